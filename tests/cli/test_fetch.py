"""thaw fetch, against a server on the loopback address."""

import functools
import http.server
import threading
import zipfile
from pathlib import Path

import pytest

TERMS = "Summary\n\nUsage License\n=====\nFor \x1b[2Jresearch.\n\nCitation\nA paper\n"
MILLION = {
    "README": TERMS,
    "ratings.dat": "1::1::5::978300760\n2::2::3::978300761\n",
    "users.dat": "1::F::1::10::01234\n2::M::56::16::70072\n",
    "movies.dat": "1::Café: A Film (1995)::Drama|War\n2::Other (1996)::Drama\n".encode("latin-1"),
    "../../escaped": "x",
}
LATEST = {
    "README.txt": TERMS,
    "ratings.csv": "userId,movieId,rating,timestamp\r\n1,1,4.5,964982703\r\n2,2,3.0,964982704\r\n",
    "movies.csv": 'movieId,title,genres\r\n1,"Café: A Film (1995)",Drama|War\r\n2,Other,Drama\r\n',
}


@pytest.fixture(autouse=True)
def publish(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("publisher")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)

    def add(name, members):
        with zipfile.ZipFile(folder / f"{name}.zip", "w") as archive:
            for member, content in members.items():
                archive.writestr(f"{name}/{member}", content)
        return folder / f"{name}.zip"

    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("THAW_MOVIELENS_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "*")
        yield add
        server.shutdown()


def train_as_told(thaw, shown):
    return thaw(*shown.splitlines()[-1].split()[1:], "--model", "popular").stderr


@pytest.mark.parametrize(("name", "members"), [("ml-1m", MILLION), ("ml-latest-small", LATEST)])
def test_it_shows_the_terms_and_leaves_what_train_reads(thaw, publish, name, members):
    publish(name, members)
    shown = thaw("fetch", name).stdout
    assert "Usage License\n=====\nFor \\u001b[2Jresearch." in shown
    assert "genres" in train_as_told(thaw, shown)
    [first] = thaw.rows("recommend", f"{name}.thaw", "--user", "2")
    assert first["title"] == "Café: A Film (1995)"
    assert not list(Path().rglob("escaped"))
    assert "exists" in thaw("fetch", name, status=1).stderr


def test_the_published_files_pass_their_checksums(thaw, publish, data_folder):
    files = (data_folder / "ml-100k" / "original").iterdir()
    publish("ml-100k", {path.name: path.read_bytes() for path in files})
    said = train_as_told(thaw, thaw("fetch", "ml-100k", "-o", "a/b").stdout)
    assert all(word in said for word in ["100000", "943", "1682", "occupation", "western"])


def test_a_bad_download_leaves_nothing(thaw, publish):
    def refusal(name):
        return thaw("fetch", name, "-o", "new", status=1).stderr

    assert "404" in refusal("ml-1m")
    publish("ml-100k", {"README": TERMS, "u.data": "1\t1\t5\t0\n"})
    assert "fails its checksum" in refusal("ml-100k")
    publish("ml-1m", {"README": TERMS})
    assert "holds ratings.dat" in refusal("ml-1m")
    path = publish("ml-1m", MILLION)
    path.write_bytes(path.read_bytes().replace(b"978300761", b"978300762"))
    assert "fails its checksum" in refusal("ml-1m")
    assert "ml-latest-small" in thaw("fetch", "ml-2m", status=2).stderr
    assert not Path("new").exists()
