"""Running thaw-mpi on this machine, and comparing what it writes with what thaw does."""

import json
import os
import random
import shutil
import subprocess

import numpy as np
import pytest
from workshop import command_path

TIMEOUT = 120
TYPES = {"U8": "u1", "I16": "<i2", "I32": "<i4", "I64": "<i8", "F32": "<f4", "F64": "<f8"}
# There may be more ranks than cores, so a rank that waits must give its core up.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
}

slow = pytest.mark.skipif(not os.environ.get("THAW_SLOW_TESTS"), reason="set THAW_SLOW_TESTS")


def program():
    path = command_path().with_name("thaw-mpi")
    if not path.is_file() or not shutil.which("mpirun"):
        pytest.skip("no thaw-mpi: install Open MPI and build again")
    return path


def start(ranks, *arguments, launcher=("mpirun",)):
    words = [*launcher, "-n", ranks, program(), *arguments]
    return subprocess.Popen(
        [str(word) for word in words],
        env={**os.environ, **OPEN_MPI},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )


def finish(job):
    try:
        output, errors = job.communicate(timeout=TIMEOUT)
    finally:
        job.terminate()
    return subprocess.CompletedProcess(job.args, job.returncode, output, errors)


def run(ranks, *arguments, status=0, **options):
    done = finish(start(ranks, *arguments, **options))
    assert done.returncode == status, done.stderr
    return done


def ratings(count, users=300, items=120):
    """Rows of user, item, rating and time, from three tastes. Some pairs repeat, at equal times."""
    draw = random.Random(count)
    rows = []
    for at in range(count):
        user, item = int(users * draw.random() ** 2), int(items * draw.random() ** 2)
        stars = draw.choice([3, 4, 5, 5] if user % 3 == item % 3 else [1, 2, 2, 3])
        rows.append((f"u{user}", f"i{item}", stars, 1_600_000_000 + at * 7 % 50 * 1000))
    return rows


def sections(path):
    content = path.read_bytes()
    size = int.from_bytes(content[:8], "little")
    header, body = json.loads(content[8 : 8 + size]), content[8 + size :]
    del header["__metadata__"]
    return {
        name: np.frombuffer(body[slice(*part["data_offsets"])], TYPES[part["dtype"]])
        for name, part in header.items()
    }


def assert_same_model(one, other, apart=()):
    """The data is the same to the bit, and the rest within rounding, but for sections `apart`."""
    expected, found = sections(one), sections(other)
    assert list(found) == list(expected)
    for name, values in expected.items():
        if name.startswith("data."):
            np.testing.assert_array_equal(found[name], values, err_msg=name)
        elif not name.startswith(apart):
            np.testing.assert_allclose(found[name], values, rtol=1e-5, atol=1e-5, err_msg=name)
