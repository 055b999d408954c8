"""Failures name their cause and lose nothing."""

import resource
import signal
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def nothing_changes(shop):
    def contents():
        return {path.name: path.exists() and path.read_bytes() for path in shop.iterdir()}

    (shop / "ahead").symlink_to("out")
    (shop / "link").symlink_to("ratings.csv")
    (shop / "bad.csv").write_text("user,item,rating\na,x,5\na,y,\x1b[2Jgood\n")
    before = contents()
    yield
    assert contents() == before


@pytest.mark.parametrize(
    "line",
    [
        "train ratings.csv -o ratings.csv",
        "train ratings.csv -o link",
        "train - -o ratings.csv",
        "train ratings.csv --items items.csv -o ./items.csv",
        "recommend books.thaw -o books.thaw",
        "predict books.thaw ratings.csv -o link",
    ],
)
def test_an_input_is_never_overwritten(thaw, line):
    with Path("ratings.csv").open() as ratings:
        assert "is an input" in thaw(*line.split(), stdin=ratings, status=2).stderr


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("clusters books.thaw --report out -o out", "--report and -o name the same file"),
        ("evaluate ratings.csv --lists out --predictions ./out", "name the same file"),
        ("evaluate items.csv --lists link -o ratings.csv", "name the same file"),
        ("evaluate ratings.csv --lists ahead -o out", "name the same file"),
        ("clusters books.thaw --report -", "--report needs a file"),
    ],
)
def test_each_output_needs_a_file_of_its_own(thaw, line, words):
    assert words in thaw(*line.split(), status=2).stderr


@pytest.mark.parametrize("output", ["missing/m", "missing/", ".", "ratings.csv/m"])
def test_the_output_is_checked_before_reading(thaw, output):
    assert f"{output}: cannot write" in thaw("train", "bad.csv", "-o", output, status=1).stderr


def test_bad_input_is_located_and_shown_harmlessly(thaw):
    message = thaw("train", "bad.csv", "-o", "books.thaw", status=1).stderr
    assert "bad.csv" in message
    assert "3" in message
    assert "\\u001b[2Jgood" in message


@pytest.mark.parametrize("line", ["info missing", "info ratings.csv", "train missing -o m"])
def test_an_unusable_file_is_named(thaw, line):
    assert line.split()[1] in thaw(*line.split(), status=1).stderr


@pytest.mark.parametrize("line", ["recommend books.thaw", "recommend books.thaw --all", "help"])
def test_a_full_disk_is_a_failure(thaw, line):
    with Path("/dev/full").open("w") as full:
        assert "No space left" in thaw(*line.split(), stdout=full, status=1).stderr


@pytest.mark.parametrize(
    "line",
    ["train ratings.csv --model bias -o books.thaw", "recommend books.thaw --all -o items.csv"],
)
def test_a_size_limit_is_a_failure(thaw, line):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    assert "File too large" in thaw(*line.split(), preexec_fn=limit, status=1).stderr


def test_a_closed_pipe_is_quiet(thaw):
    words = [thaw.path, "recommend", "books.thaw", "--all", "-n", "100"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == -signal.SIGPIPE


def test_dev_stdout_appends_to_an_open_file(thaw, tmp_path_factory):
    log = tmp_path_factory.mktemp("log") / "log"
    log.write_text("earlier\n")
    with log.open("a") as stream:
        thaw("models", "-o", "/dev/stdout", stdout=stream)
    assert log.read_text() == "earlier\n" + thaw("models").stdout
