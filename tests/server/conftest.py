import shutil
import signal

import pytest
from serving import Server
from workshop import ROOT

EXAMPLE = ROOT / "examples" / "data"


@pytest.fixture(scope="session")
def models(thaw, tmp_path_factory):
    """The example bookshop under a model of that name."""
    folder = tmp_path_factory.mktemp("models")

    def trained(name):
        path = folder / f"{name}.thaw"
        if not path.exists():
            attributes = ["--users", "users.csv", "--items", "items.csv"]
            thaw("train", "ratings.csv", *attributes, "--model", name, "-o", path, cwd=EXAMPLE)
        return path

    return trained


@pytest.fixture
def start(thaw, models, tmp_path, monkeypatch):
    """Starts a server on m.thaw in the test's folder, which is made first if need be."""
    monkeypatch.chdir(tmp_path)
    started = []

    def run(*options, model="mf", key=None):
        if not (tmp_path / "m.thaw").exists():
            shutil.copy(models(model), "m.thaw")
        started.append(Server(thaw.path, tmp_path / "m.thaw", *options, key=key))
        return started[-1]

    yield run
    for server in started:
        if server.process.poll() != -signal.SIGKILL:
            server.stop()


@pytest.fixture
def server(start):
    """With a model that retrains quickly."""
    return start()


@pytest.fixture
def auto(start):
    return start(model="auto")
