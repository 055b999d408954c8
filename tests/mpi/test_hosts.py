"""Ranks that reach one another only by TCP, from network namespaces of their own."""

import shutil
import subprocess
from pathlib import Path

import pytest
from ranks import ratings, run, slow
from workshop import Workshop, settings

ACROSS_HOSTS = Path(__file__).with_name("across_hosts")


@slow
def test_hosts_train_what_one_machine_does(thaw, tmp_path):
    probe = "unshare --map-root-user --net --mount ip link add name one type veth peer name two"
    if not shutil.which("ip") or subprocess.run(probe.split(), check=False).returncode != 0:
        pytest.skip("cannot make network namespaces: it takes iproute2, and the right to")
    data = Workshop(thaw, tmp_path, "ials").write(ratings(6000))
    words = ("train", data, "--model", "ials", "--threads", 1, *settings("sweeps=10"), "-o")
    run(3, *words, tmp_path / "here")
    said = run(3, *words, tmp_path / "there", launcher=[ACROSS_HOSTS]).stderr
    assert (tmp_path / "there").read_bytes() == (tmp_path / "here").read_bytes()
    factor_bytes = 400 * 64 * 4
    assert int(said.rpartition("bytes sent: ")[2]) > 10 * 2 * factor_bytes
