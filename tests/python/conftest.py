"""Finds thawrec: in the folder that THAWREC names, or else in the build folder of the command."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from workshop import ROOT, command_path

FOLDER = Path(os.environ.get("THAWREC") or command_path().parent / "python").resolve()
EXAMPLES = ROOT / "examples" / "data"

if sys.version_info < (3, 11):  # noqa: UP036
    pytest.skip("thawrec needs Python 3.11", allow_module_level=True)
sys.path.insert(0, str(FOLDER))


@pytest.fixture(scope="session")
def files():
    return {name: EXAMPLES / f"{name}.csv" for name in ("ratings", "users", "items")}


@pytest.fixture(scope="session")
def frames(files):
    return {name: pd.read_csv(path) for name, path in files.items()}


@pytest.fixture(scope="session")
def numbered(frames):
    """The ratings, with integers for ids."""
    table = frames["ratings"]
    return table.assign(**{side: table[side].str[1:].astype(int) for side in ("user", "item")})


@pytest.fixture(scope="session")
def model(frames):
    import thawrec

    return thawrec.train(**frames)


@pytest.fixture(scope="session")
def python():
    """Runs code in a new interpreter, among the example's files, and returns what it prints."""

    def run(code, *arguments, program=sys.executable, **variables):
        done = subprocess.run(
            [program, "-c", code, *map(str, arguments)],
            cwd=EXAMPLES,
            env={**os.environ, "PYTHONPATH": str(FOLDER), **variables},
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
