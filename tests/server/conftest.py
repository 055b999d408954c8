import shutil
import signal

import pytest
from serving import Server


@pytest.fixture
def start(thaw, example_model, tmp_path, monkeypatch):
    """Starts a server on m.thaw in the test's folder, which is made first if need be."""
    monkeypatch.chdir(tmp_path)
    started = []

    def run(*options, model="mf", key=None):
        if not (tmp_path / "m.thaw").exists():
            shutil.copy(example_model(model), "m.thaw")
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
