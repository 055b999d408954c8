"""Parsing, help and exit statuses."""

import re
import shlex
import subprocess

import pytest
from workshop import ROOT


@pytest.fixture(scope="module")
def helps(thaw):
    names = re.findall(r"^  (\w+)  ", thaw("help").stdout, re.MULTILINE)
    assert {"train", "recommend", "predict", "similar", "similarity", "info", "models"} <= {*names}
    return {name: thaw("help", name).stdout for name in names}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("recomend", "'recomend' is not a command"),
        ("help nothing", "'nothing' is not a command"),
        ("--version now", "unexpected argument 'now'"),
        ("recommend", "needs MODEL"),
        ("recommend books.thaw extra", "unexpected argument 'extra'"),
        ("recommend books.thaw --colour", "no option '--colour'"),
        ("recommend books.thaw -z", "no option '-z'"),
        ("recommend books.thaw --strip", "no option '--strip'"),
        ("recommend books.thaw --expl", "did you mean --explain?"),
        ("recommend books.thaw --thr=1", "did you mean --threads?"),
        ("recommend books.thaw --item b1", "did you mean --items?"),
        ("recommend books.thaw --ex x", "unknown option '--ex'"),
        ("recommend books.thaw --all=yes", "takes no value"),
        ("recommend books.thaw --user", "--user needs a value"),
        ("recommend books.thaw -n", "-n needs a value"),
        ("recommend books.thaw --user ''", "cannot be empty"),
        ("recommend books.thaw --user u1 --all", "cannot be used together"),
        ("recommend books.thaw --user u1 --liked b1", "cannot be used together"),
        ("recommend books.thaw --liked =5", "ITEM=RATING"),
        ("recommend books.thaw --liked b1=1e999", "ITEM=RATING"),
        ("recommend books.thaw -n 0", "1 or more"),
        ("recommend books.thaw -n x", "not 'x'"),
        ("recommend books.thaw -n 2.5", "whole number"),
        ("recommend books.thaw -n 99999999999999999999", "at most"),
        ("recommend books.thaw -n 1 -n 2", "only once"),
        ("recommend books.thaw --threads -1", "0 or more"),
        ("recommend books.thaw --format xml", "table, csv, json"),
        ("recommend books.thaw --columns user=1", "--history"),
        ("recommend books.thaw --for - --only -", "standard input"),
        ("predict books.thaw", "needs PAIRS"),
        ("similar books.thaw", "name the item"),
        ("similar books.thaw --item b1 --between users", "cannot be used together"),
        ("similarity ratings.csv --top 1", "needs --between"),
        ("similarity ratings.csv --between users", "needs one of --top, --pairs"),
        ("similarity missing.csv --between users --top 1 --measure x", "bcdcor"),
        ("models nothing", "ubcf"),
        ("train ratings.csv", "needs -o"),
        ("train ratings.csv -o -", "cannot be -"),
        ("train missing.csv -o m --model nothing", "ubcf"),
        ("train missing.csv -o m --set nothing=1", "nothing"),
    ],
)
def test_wrong_usage(thaw, line, words):
    done = thaw(*shlex.split(line), status=2)
    assert words in done.stderr
    assert "Try 'thaw help" in done.stderr
    assert not done.stdout


def test_order_and_spelling_do_not_matter(thaw):
    expected = thaw("recommend", "books.thaw", "--user", "u1", "-n", "3").stdout
    for line in ["-n3 --user=u1 books.thaw", "--length=3 --user u1 -q -- books.thaw"]:
        assert thaw("recommend", *line.split()).stdout == expected


def test_no_arguments_and_version(thaw):
    assert thaw(status=2).stderr == thaw("--help").stdout
    assert re.fullmatch(r"thaw \d+\.\d+\.\d+\n", thaw("--version").stdout)


def test_help_fits_a_terminal(thaw, helps):
    for name, text in helps.items():
        assert thaw(name, "--help").stdout == text
        assert max(len(line) for line in text.splitlines()) <= 80


def test_help_lists_the_registries(thaw, helps):
    assert "karypis" in helps["similarity"]
    for row in thaw.rows("models"):
        assert f"\n  {row['model']} " in helps["train"]
    assert "measure" in [row["option"] for row in thaw.rows("models", "ubcf")]


def test_every_example_in_help_runs(thaw, helps, shop):
    lines = (shop / "ratings.csv").read_text().splitlines(keepends=True)
    (shop / "ratings.csv").write_text("".join(lines[:400]))
    (shop / "today.csv").write_text("user,item,rating\nann,b1,5\n")
    (shop / "pairs.csv").write_text("user,item\nann,b2\n")
    (shop / "ab.csv").write_text("a,b\nb1,b2\n")
    stage_one = ["--model", "csrnet", "--set", "epochs=0", "--set", "backbone=none"]
    thaw("train", "today.csv", *stage_one, "-o", "csrnet.thaw")
    for name, text in helps.items():
        examples = text.split("Examples:\n")[1].splitlines()
        assert examples
        for example in examples:
            assert example.startswith(f"  thaw {name}")
            # There is no mirror to fetch from; test_fetch.py has one.
            # A server would take a fixed port, so its options are only read; tests/server runs it.
            thaw(
                *shlex.split(example)[1:],
                *["--help"] * (name == "serve"),
                status=int(name == "fetch"),
            )


def test_every_option_is_documented_and_completed(thaw, helps):
    built = [thaw.path.parent / name for name in ["thaw.1", "thaw.bash", "_thaw", "thaw.fish"]]
    for path in [ROOT / "docs" / "commands.md", *built]:
        text = path.read_text().replace("\\-", "-").replace("-l ", "--")
        for option in re.findall(r"--[a-z-]+", "".join(helps.values())):
            assert option in text, path


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("thaw simi", "similar similarity"),
        ("thaw train --model u", "ubcf"),
        ("thaw models i", "ibcf"),
        ("thaw recommend books.thaw --exp", "--explain"),
        ("thaw info --format = j", "json"),
    ],
)
def test_bash_completion(thaw, line, offered):
    script = """
        source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _thaw thaw "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"
    """
    words = ["bash", "-c", script, thaw.path.parent / "thaw.bash", *line.split()]
    assert {*offered.split()} <= {*subprocess.check_output(words, text=True).split()}
