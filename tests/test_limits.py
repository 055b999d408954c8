"""Past a limit a file is refused quickly and in little memory; short of it, it is read."""

import fcntl
import gzip
import os
import resource
import signal

import pytest

HEADER = b"user,item,rating\n"
MEGABYTE = 1 << 20


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (700 * MEGABYTE,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def repeated(first, unit):
    """Ten gigabytes once unpacked: gzip members may follow each other."""
    return gzip.compress(first) + gzip.compress(unit * (4 * MEGABYTE // len(unit))) * 2500


def train(thaw, folder, content, *options, status):
    (folder / "data").write_bytes(content)
    words = ["train", "data", "--model", "popular", "--threads", "1", "-o", "model", *options]
    return thaw(*words, cwd=folder, preexec_fn=cap, status=status).stderr


EXCESSES = {
    "a field is longer than 1 MB": lambda: HEADER + b"a," + b"x" * (MEGABYTE + 1) + b",1\n",
    "line 2: the row is longer than 16 MB": lambda: repeated(HEADER, b"x"),
    "line 3: the row is longer than 16 MB": lambda: repeated(HEADER + b'a,x,1\nb,"', b"a,x,1\n"),
    "more than 65536 columns": lambda: HEADER + b"a," * 100_000 + b"\n",
    "nested more than 32 deep": lambda: b'{"a":' * 40 + b"1" + b"}" * 40,
    "maximum parsing depth": lambda: b'{"a":' + b"[" * MEGABYTE,
    "more than 4096 different keys": lambda: b"".join(b'{"%d":1}\n' % at for at in range(5000)),
    "expands to more than 200 times": lambda: repeated(HEADER, b"a,x,1\n"),
}


@pytest.mark.parametrize("cause", EXCESSES)
def test_an_excess_is_refused(thaw, tmp_path, cause):
    assert cause in train(thaw, tmp_path, EXCESSES[cause](), status=1)


def test_the_largest_field_and_the_widest_table_are_read(thaw, tmp_path):
    train(thaw, tmp_path, HEADER + b"a," + b"x" * MEGABYTE + b",1\n", status=0)
    wide = b"".join(b"u%d" % user + b",99,4,99" * 21_845 + b"\n" for user in range(3))
    assert "65535" in train(thaw, tmp_path, wide, "--unrated", "99", status=0)


def die_at_first_write():
    """Has the kernel kill this process as soon as anything is written in its folder."""
    folder = os.open(".", os.O_RDONLY)
    os.set_inheritable(folder, True)
    fcntl.fcntl(folder, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(folder, fcntl.F_NOTIFY, fcntl.DN_MODIFY)


def test_a_kill_while_saving_leaves_the_old_model(thaw, tmp_path):
    train(thaw, tmp_path, HEADER + b"a,x,1\n", status=0)
    old = (tmp_path / "model").read_bytes()
    (tmp_path / "data").write_bytes(b"".join(b"u%d,x,1\n" % user for user in range(20_000)))
    words = ["train", "data", "--model", "popular", "-o", "model"]
    doomed = {"preexec_fn": die_at_first_write, "close_fds": False, "status": -signal.SIGKILL}
    thaw(*words, cwd=tmp_path, **doomed)
    assert (tmp_path / "model").read_bytes() == old
    [unfinished] = tmp_path.glob(".*.tmp")
    thaw(*words, cwd=tmp_path)
    assert 0 < unfinished.stat().st_size < (tmp_path / "model").stat().st_size
