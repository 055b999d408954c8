import shutil
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "data"


@pytest.fixture(scope="session")
def trained(thaw, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
    attributes = ["--users", "users.csv", "--items", "items.csv"]
    thaw("train", "ratings.csv", *attributes, "-o", "books.thaw", cwd=folder)
    return folder


@pytest.fixture(autouse=True)
def shop(trained, tmp_path, monkeypatch):
    """Each test works in its own copy of the example data, beside the model books.thaw."""
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path
