"""Fetching ResNet-50's weights, from a hub on the loopback interface."""

import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from workshop import settings

WEIGHTS = "/timm/resnet50.a1_in1k/resolve/main/model.safetensors"
CACHED = Path("cache/thaw/timm/resnet50.a1_in1k.safetensors")


class Hub(BaseHTTPRequestHandler):
    """Redirects to the file, as the real one does."""

    def do_GET(self):
        self.server.asked.append(self.path)
        content = self.server.content if self.path == "/file" else None
        self.send_response(302 if self.path == WEIGHTS else 200 if content else 404)
        self.send_header("Location", "/file")
        self.send_header("Content-Length", len(content) + self.server.missing if content else 0)
        self.end_headers()
        self.wfile.write(content or b"")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub():
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.content, server.missing = [], None, 0
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def run(thaw, hub, tmp_path):
    Path("few.csv").write_text("user,item,rating\na,x,5\na,y,1\nb,x,4\n")
    own = {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}/",
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "no_proxy": "127.0.0.1",
    }
    training = ["train", "few.csv", "--model", "csrnet", *settings("units=16"), "-o", "m.thaw"]
    return lambda *words, status: (
        thaw(*words or training, status=status, env=os.environ | own).stderr
    )


@pytest.mark.parametrize(
    ("content", "missing", "words"),
    [
        (None, 0, "404"),
        (b"<html>Sign in</html>", 0, "fails its checksum"),
        (b"half", 4321, " 4321 bytes"),
    ],
)
def test_a_failed_download_says_what_to_do_and_leaves_nothing(run, hub, content, missing, words):
    hub.content, hub.missing = content, missing
    shown = run(status=1)
    assert words in shown
    assert "--set backbone=PATH" in shown
    assert "--set backbone=random" in shown
    assert hub.asked == [WEIGHTS, "/file"]
    assert not Path("cache").exists()
    assert not Path("m.thaw").exists()


def test_evaluate_fetches_too(run, hub):
    assert "backbone=random" in run("evaluate", "ratings.csv", "--model", "csrnet", status=1)
    assert WEIGHTS in hub.asked


def test_the_weights_are_fetched_once_and_again_if_damaged(run, hub, imagenet_weights):
    hub.content = imagenet_weights.read_bytes()
    assert "fetching" in run(status=0)
    assert "fetching" not in run(status=0)
    assert hub.asked.count(WEIGHTS) == 1
    CACHED.write_bytes(hub.content[:-1] + b"?")
    assert "fetching" in run(status=0)
    assert CACHED.read_bytes() == hub.content
    assert list(CACHED.parent.iterdir()) == [CACHED]


def test_the_command_starts_without_libcurl(thaw):
    loaded = thaw("--version", env=os.environ | {"LD_TRACE_LOADED_OBJECTS": "1"}).stdout
    assert "libc.so" in loaded
    assert "libcurl" not in loaded
