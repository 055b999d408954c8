import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from tables import Reader
from workshop import EXAMPLE


@pytest.fixture(autouse=True)
def shop(example_model, tmp_path, monkeypatch):
    """Each test works in its own copy of the example data, beside the model books.thaw."""
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    shutil.copy(example_model("auto"), tmp_path / "books.thaw")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def reader(thaw):
    return Reader(thaw)


@pytest.fixture
def browse(tmp_path):
    """The page once its scripts have run, without them."""
    program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    if not program:
        pytest.skip("no Chromium: install it, or set CHROMIUM")

    def load(probe=""):
        page = tmp_path / "probed.html"
        page.write_text(Path("report.html").read_text() + probe)
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--window-size=500,900"]
        offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        own = [f"--user-data-dir={tmp_path / 'profile'}", "--enable-logging=stderr", "--dump-dom"]
        words = [program, *flags, *offline, *own, page.as_uri()]
        done = subprocess.run(words, capture_output=True, text=True, timeout=120, check=True)
        assert "CONSOLE" not in done.stderr
        shown = re.sub(r"<script.*?</script>", "", done.stdout, flags=re.DOTALL)
        assert 'data-state="complete"' in shown
        return shown

    return load
