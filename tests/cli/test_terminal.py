"""The command on a pseudo-terminal: tables, the progress bar, and stopping."""

import contextlib
import fcntl
import os
import pty
import select
import signal
import subprocess
import termios
import time
from pathlib import Path

import pytest

PATIENCE = 30


class Terminal:
    def __init__(self, words):
        self.keyboard, screen = pty.openpty()
        self.shown = b""
        self.process = subprocess.Popen(
            words,
            stdin=subprocess.PIPE,
            stdout=screen,
            stderr=screen,
            bufsize=0,
            env={**os.environ, "TERM": "xterm"},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
        )
        os.close(screen)

    def finish(self, status=0):
        """Returns everything that the command has shown."""
        with contextlib.suppress(OSError):  # how Linux says that the other side has closed
            while select.select([self.keyboard], [], [], PATIENCE)[0]:
                self.shown += os.read(self.keyboard, 65536)
        assert self.process.wait(PATIENCE) == status, self.shown
        return self.shown.decode()

    def feed_until_bar(self):
        """Pipes in events for as long as it takes for progress to show."""
        deadline = time.monotonic() + PATIENCE
        while b"\x1b[K" not in self.shown:
            assert time.monotonic() < deadline
            self.process.stdin.write(b"ann,tea\n" * 20_000)
            if select.select([self.keyboard], [], [], 0.02)[0]:
                self.shown += os.read(self.keyboard, 65536)


@pytest.fixture
def start(thaw):
    started = []

    def begin(*arguments):
        started.append(Terminal([thaw.path, *arguments]))
        return started[-1]

    yield begin
    for terminal in started:
        with terminal.process:
            terminal.process.kill()
        os.close(terminal.keyboard)


def test_results_are_aligned_with_titles(start):
    lines = start("recommend", "books.thaw", "--user", "u1").finish().split("\x1b[K")[-1]
    header, *rows = lines.splitlines()
    assert header.split()[:5] == ["user", "rank", "item", "score", "basis"]
    assert [row.index("The ") for row in rows] == [header.index("title")] * 10


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_no_format_passes_controls_to_a_terminal(start, form):
    shown = start(
        "recommend", "books.thaw", "--user", "a\x1b[2J\x9b\u202eb", "--format", form, "-q"
    )
    assert "a\\u001b[2j\\u009b\\u202eb" in shown.finish().lower()


def test_short_work_shows_no_bar(start):
    began = time.monotonic()
    shown = start("models").finish()
    assert "\x1b" not in shown or time.monotonic() - began > 0.3


def test_the_bar_is_erased_before_the_facts(start):
    terminal = start("train", "-", "-o", "m")
    terminal.feed_until_bar()
    terminal.process.stdin.close()
    # A notice erases the bar too, and the bar may or may not be drawn again after it.
    lines = terminal.finish().split("\r\x1b[K")[-1].splitlines()
    heading = lines[1] if lines[0].startswith("thaw: merged") else lines[0]
    assert heading.startswith("key")


def test_ctrl_c_leaves_the_old_model(start, shop):
    before = Path("books.thaw").read_bytes(), sorted(shop.iterdir())
    terminal = start("train", "-", "-o", "books.thaw")
    terminal.feed_until_bar()
    os.write(terminal.keyboard, b"\x03")
    assert terminal.finish(130).endswith("\r\x1b[Kthaw: stopped\r\n")
    assert (Path("books.thaw").read_bytes(), sorted(shop.iterdir())) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_wait_for_input(start, number):
    os.mkfifo("pipe")
    terminal = start("train", "pipe", "-o", "m")
    with Path("pipe").open("w"):  # returns once the command has opened it
        terminal.process.send_signal(number)
        terminal.finish(128 + number)
    assert not Path("m").exists()


def test_a_signal_ends_a_wait_for_a_reader(thaw):
    words = [thaw.path, "recommend", "books.thaw", "--all", "-n", "100"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait(PATIENCE) == 143
