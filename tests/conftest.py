"""Fixtures for every Python test: the built command, real data sets, and R."""

import csv
import fcntl
import io
import os
import shutil
import subprocess

import pytest
from workshop import EXAMPLE, ROOT, command_path, weights_path

TIMEOUT = 300


class Command:
    """The built command, which THAW names (default: build/thaw)."""

    def __init__(self, path):
        self.path = path

    def __call__(self, *arguments, status=0, **options):
        """Runs it and checks its exit status. Other options go to subprocess.run."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        words = [str(word) for word in (self.path, *arguments)]
        done = subprocess.run(words, encoding="utf-8", timeout=TIMEOUT, check=False, **options)
        assert done.returncode == status, done.stderr
        return done

    def rows(self, *arguments, **options):
        """Its CSV output, as a dict for each row."""
        return list(csv.DictReader(io.StringIO(self(*arguments, **options).stdout)))


def pytest_make_parametrize_id(val, argname):
    """Packed files hold the time of packing, and every worker must give a test the same name."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session", autouse=True)
def no_publisher(tmp_path_factory):
    """No test reaches the real publisher of MovieLens."""
    os.environ["THAW_MOVIELENS_URL"] = tmp_path_factory.mktemp("no-mirror").as_uri()


@pytest.fixture(scope="session")
def thaw():
    return Command(command_path())


@pytest.fixture(scope="session")
def example_model(thaw, tmp_path_factory):
    """The file of a model of that name for the example bookshop. Workers share it, so copy it."""
    own = tmp_path_factory.getbasetemp()
    folder = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def trained(name):
        path = folder / f"example-{name}.thaw"
        with path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not path.exists():
                tables = ["ratings.csv", "--users", "users.csv", "--items", "items.csv"]
                thaw("train", *tables, "--model", name, "-o", path, cwd=EXAMPLE)
        return path

    return trained


@pytest.fixture(scope="session")
def data_folder():
    """The folder of real data sets, which THAW_DATA names."""
    folder = ROOT / os.environ.get("THAW_DATA", "../shared/data")
    if not folder.is_dir():
        pytest.skip("no real data sets: set THAW_DATA")
    return folder.resolve()


@pytest.fixture(scope="session")
def imagenet_weights():
    """ResNet-50's, from the user's cache. No test downloads them."""
    if not weights_path().is_file():
        pytest.skip("no ImageNet weights: training csrnet once fetches them")
    return weights_path()


@pytest.fixture(scope="session")
def rscript():
    """Runs R code and returns what it prints: rscript(code, *arguments).

    RSCRIPT names the program, where it is not on the PATH.
    """
    program = shutil.which(os.environ.get("RSCRIPT", "Rscript"))
    if not program:
        pytest.skip("no Rscript: install R, or set RSCRIPT")

    def start(code, *arguments):
        words = [program, "--no-init-file", "-e", code, *map(str, arguments)]
        return subprocess.run(words, capture_output=True, text=True, timeout=TIMEOUT, check=False)

    if start("find.package('recommenderlab'); find.package('energy')").returncode:
        pytest.skip("R lacks the packages recommenderlab and energy")

    def run(code, *arguments):
        done = start(code, *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
