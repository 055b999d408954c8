"""What the build delivers beside the command."""

import re
import runpy
import shutil
import subprocess

from workshop import ROOT


def test_the_library_exports_exactly_its_header(thaw):
    words = ["nm", "--dynamic", "--defined-only", thaw.path.parent / "libthaw.so"]
    exported = {line.split()[-1] for line in subprocess.check_output(words, text=True).splitlines()}
    header = (ROOT / "include" / "thaw.h").read_text()
    assert exported == {*re.findall(r"\nTHAW_API [^(]*?(thaw_\w+)\(", header)}


def test_the_command_and_the_server_use_only_the_public_header():
    for face, allowed in [("cli", {"cli", "server"}), ("server", {"server"})]:
        sources = "".join(path.read_text() for path in (ROOT / "src" / face).rglob("*.[ch]"))
        assert {*re.findall(r'#include "([\w.]+)', sources)} == {*allowed, "thaw.h"}


def test_the_demo_shows_what_it_says(thaw):
    output = subprocess.check_output([ROOT / "examples" / "demo.sh"], text=True)
    *_, known_user, new_user, _, new_item = output.split("\n# ")
    assert known_user.count("history") == new_user.count("because") == 5
    assert "The Marmalade Comet" in new_item


def test_the_example_data_is_what_its_script_makes(shop):
    (shop / "data").mkdir()
    runpy.run_path(shutil.copy(ROOT / "examples" / "make_data.py", shop), run_name="__main__")
    made = {path.name: path.read_text() for path in (shop / "data").iterdir()}
    assert made == {path.name: path.read_text() for path in shop.glob("*.csv")}
