"""`thaw tune`: what it searches, what it never sees, and the command that it prints."""

import csv
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

IBCF = ["tune", "ratings.csv", "--model", "ibcf"]


def trials(thaw, *arguments):
    rows = thaw.rows(*arguments, "--format", "csv")
    return [{**row, "seconds": None} for row in rows]


def test_a_count_of_trials_is_repeatable_and_starts_with_the_defaults(thaw):
    rows = trials(thaw, *IBCF, "--trials", 12)
    assert rows[0]["model"] == "ibcf"
    assert len({row["model"] for row in rows}) == 12
    assert trials(thaw, *IBCF, "--trials", 12, "--threads", 1) == rows
    assert trials(thaw, *IBCF, "--trials", 12, "--seed", 1)[1]["model"] != rows[1]["model"]


@pytest.mark.parametrize(
    ("metric", "scenario", "best"), [("recall@5", "new-user-3", max), ("rmse", "all", min)]
)
def test_the_best_trial_is_chosen_and_scores_as_in_evaluate(thaw, metric, scenario, best):
    goal = ["--metric", metric, "--scenario", scenario, "--trials", 10]
    rows = trials(thaw, *IBCF, *goal)
    (chosen,) = (row for row in rows if row["chosen"] == "yes")
    assert float(chosen["value"]) == best(float(row["value"]) for row in rows)
    figures = thaw.rows("evaluate", "ratings.csv", "--no-baselines", "--model", chosen["model"])
    (again,) = (row for row in figures if (row["scenario"], row["metric"]) == (scenario, metric))
    assert again["value"] == chosen["value"]
    words = shlex.split(thaw(*IBCF, *goal).stdout)
    settings = [words[at + 1] for at, word in enumerate(words) if word == "--set"]
    assert ",".join(settings) == chosen["model"].partition(":")[2]


def test_fixed_options_stay_fixed(thaw):
    for row in trials(thaw, *IBCF, "--set", "k=7", "--set", "measure=cosine", "--trials", 5):
        assert row["model"].startswith("ibcf:k=7,measure=cosine")
        assert row["model"].count(",k=") == 0


def test_it_says_when_there_is_nothing_to_gain(thaw):
    done = thaw("tune", "ratings.csv", "--model", "popular")
    assert "nothing to tune in popular" in done.stderr
    assert done.stdout == "thaw train ratings.csv --model popular -o model.thaw\n"
    # With no history, every setting gives the same list.
    done = thaw(*IBCF, "--scenario", "new-user", "--trials", 5)
    assert "No other trial beat the defaults" in done.stderr
    assert "--set" not in done.stdout


def test_the_budget_ends_the_search_but_not_the_first_trial(thaw):
    assert len(trials(thaw, *IBCF, "--budget", "1e-9")) == 1
    assert "only one trial" in thaw(*IBCF, "--budget", "1e-9").stderr


def test_held_out_ratings_do_not_change_the_choice(thaw):
    header, *rows = csv.reader(Path("ratings.csv").read_text().splitlines())
    flipped = [[user, item, str(6 - int(rating)), time] for user, item, rating, time in rows[::5]]
    parts = {"a.csv": rows[::5], "b.csv": flipped, "rest.csv": rows}
    del rows[::5]
    for name, part in parts.items():
        Path(name).write_text("\n".join(map(",".join, [header, *part])))
    search = ["tune", "rest.csv", "--model", "ibcf", "--metric", "rmse", "--trials", 10]
    plain, first, second = thaw(*search), *(thaw(*search, "--test", f) for f in ("a.csv", "b.csv"))
    assert "--set" in plain.stdout
    assert plain.stdout == first.stdout == second.stdout
    assert "On the test data" in first.stderr
    assert first.stderr != second.stderr


def test_nested_search_sees_only_its_outer_training_data(thaw):
    """One outer fold equals tuning on the rest with the fold as the test file."""
    split = ["--split", "holdout"]
    thaw("evaluate", "ratings.csv", *split, "--model", "bias", "--predictions", "held.csv")
    held = {
        (row["user"], row["item"]) for row in csv.DictReader(Path("held.csv").read_text().split())
    }
    header, *rows = Path("ratings.csv").read_text().split()
    for name, is_held in [("rest.csv", False), ("test.csv", True)]:
        part = [row for row in rows if (tuple(row.split(",")[:2]) in held) == is_held]
        Path(name).write_text("\n".join([header, *part]))
    search = ["--model", "ibcf", *split, "--metric", "rmse", "--trials", 8]
    nested = thaw("tune", "ratings.csv", *search, "--nested", 1).stderr
    by_hand = thaw("tune", "rest.csv", *search, "--test", "test.csv").stderr
    assert nested.split("of its own,")[1] == by_hand.split("On the test data,")[1]


@pytest.mark.parametrize("name", ["it's $HOME `id` *.csv", "-r.csv", "a\x1b[1m\nb.csv", "é.csv"])
def test_the_printed_command_runs_whatever_the_names(thaw, name):
    shutil.copy("ratings.csv", name)
    options = ["--items", "items.csv", "--weight", "a b=2", "--seed", 3, "--trials", 3]
    printed = thaw("tune", "--model", "ibcf", *options, "--", name).stdout
    assert printed[:-1].isprintable()
    path = f"{thaw.path.parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["bash", "-c", printed], env={**os.environ, "PATH": path}, check=True)
    facts = {row["key"]: row["value"] for row in thaw.rows("info", "model.thaw")}
    assert (facts["model"], facts["seed"]) == ("ibcf", "3")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--metric coverage@10", "cannot tune for 'coverage@10'"),
        ("--metric ndcg", "ndcg@N"),
        ("--scenario cold", "no scenario 'cold'; it has all, warm"),
        ("--budget 0", "above 0"),
        ("--set kk=1", "no option 'kk'"),
        ("--nested 2 --test x.csv", "cannot be used together"),
    ],
)
def test_mistakes_are_explained(thaw, options, words):
    assert words in thaw(*IBCF, *options.split(), status=2).stderr
