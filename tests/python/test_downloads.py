"""Downloads, from folders that stand in for the publishers."""

import zipfile

import pytest

import thawrec


def test_fetch(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("THAW_MOVIELENS_URL", tmp_path.as_uri())
    monkeypatch.chdir(tmp_path)
    with pytest.raises(OSError, match="cannot fetch"):
        thawrec.fetch("ml-latest-small")
    with pytest.raises(ValueError, match="no data set"):
        thawrec.fetch("--help")
    with zipfile.ZipFile("ml-latest-small.zip", "w") as published:
        published.writestr("ml-latest-small/README.txt", "These are the terms.\n")
        published.writestr("ml-latest-small/ratings.csv", "userId,movieId\n1,1\n2,2\n")
        published.writestr("ml-latest-small/movies.csv", "movieId,title\n1,One\n2,Two\n")
    files = thawrec.fetch("ml-latest-small")
    assert "These are the terms." in capsys.readouterr().out
    assert thawrec.train(**files, model="popular").recommend(1)["title"] == ["Two"]
    assert thawrec.fetch("ml-latest-small") == files


def test_csrnet_asks_for_its_weights(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", tmp_path.as_uri())
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    published = tmp_path / "timm/resnet50.a1_in1k/resolve/main/model.safetensors"
    published.parent.mkdir(parents=True)
    published.write_text("something else")
    with pytest.raises(OSError, match=r'fails its checksum.*backbone="random"'):
        thawrec.train([("u", "i")], "csrnet")


def test_csrnet_finds_them_in_the_cache(imagenet_weights):
    assert "backbone=imagenet" in thawrec.train([("u", "i")], "csrnet").info()["settings"]
