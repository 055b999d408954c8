"""`thaw evaluate`: its splits, what it keeps from training, and its output."""

import csv
import itertools
import json
import math
import random
import subprocess
from collections import Counter
from pathlib import Path

import pytest

ALONE = ["--no-baselines", "--model"]
BRIEF = "auto:rehearsals=2"  # of the six that such small data gets
SPLITS = [
    "cold",
    "holdout",
    "kfold",
    "stratified",
    "leave-one-out",
    "bootstrap",
    "time",
    "given",
    "all-but",
]


def read(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def lines(path, text):
    Path(path).write_text("\n".join(text.split()) + "\n")
    return path


def pair(row):
    return row["user"], row["item"]


def figures(thaw, *arguments):
    """{(model, scenario, metric): value}, without the times."""
    rows = thaw.rows("evaluate", *arguments)
    return {
        (row["model"], row["scenario"], row["metric"]): float(row["value"])
        for row in rows
        if not row["metric"].endswith("_seconds")
    }


def held_out(thaw, *arguments, data="ratings.csv", model="bias", scenario="all"):
    thaw("evaluate", data, *ALONE, model, "--predictions", "held.csv", *arguments)
    return [row for row in read("held.csv") if scenario in (None, row["scenario"])]


def event_log(users=120):
    draw = random.Random(3)
    rows = []
    for user in range(users):
        for item in draw.sample(range(40), 12):
            time = draw.randrange(10**6)
            for step, event in enumerate(["view", "cart", "purchase"][: draw.randint(1, 3)]):
                rows.append(
                    {"user": f"u{user}", "item": f"i{item}", "event": event, "time": time + step}
                )
    return rows


def test_default_compares_the_default_model_with_the_baselines(thaw):
    done = thaw("evaluate", "ratings.csv", "--items", "items.csv", "--users", "users.csv")
    assert done.stdout.startswith("model,scenario,metric,value,low,high")
    rows = list(csv.DictReader(done.stdout.splitlines()))
    default = next(row["model"] for row in thaw.rows("models") if row["default"] == "yes")
    assert {row["model"] for row in rows} == {default, "popular", "bias", "random"}
    levels = ["", "-1", "-3", "-5", "-10"]
    kinds = ["new-user", "new-item", "both-new"]
    expected = {"all", "warm", *map("".join, itertools.product(kinds, levels))}
    assert {row["scenario"] for row in rows} == expected
    for row in rows:
        assert math.isfinite(float(row["value"]))
        assert not row["low"] or float(row["low"]) <= float(row["value"]) <= float(row["high"])
    assert done.stderr.startswith(f"Overall, {default} is best")


def test_people_get_a_summary_and_programs_get_json(thaw):
    shown = thaw(
        "evaluate", "ratings.csv", *ALONE, "ibcf", "--model", "random", "--format", "table"
    )
    assert len(shown.stdout.splitlines()) < 20
    assert "Overall, ibcf is best" in shown.stdout
    thaw("evaluate", "ratings.csv", *ALONE, "bias", "-o", "out.json")
    assert json.loads(Path("out.json").read_text())[0]["metric"] == "rmse"


@pytest.mark.parametrize("split", SPLITS)
def test_row_order_repeats_and_threads_change_nothing(thaw, split):
    rows = read("ratings.csv") * 2
    random.Random(0).shuffle(rows)
    options = ["--split", split, "--model", "ibcf"]
    first = figures(thaw, "ratings.csv", *options, "--threads", 1)
    assert figures(thaw, write("twice.csv", rows), *options, "--threads", 2) == first
    assert figures(thaw, "ratings.csv", *options, "--seed", 1) != first


@pytest.mark.parametrize("split", SPLITS)
def test_held_out_ratings_reach_no_model(thaw, split):
    """They are moved far off the scale, which a model clips its predictions to."""
    options = ["--split", split, "--items", "items.csv", "--liked", 4, "--every-user"]

    def answers(data):
        models = ["--model", BRIEF] if split == "cold" else ["--model", "ibcf", "--model", "ubcf"]
        folds = ["--folds", 2 if split == "kfold" else 1]
        quick = ["--given", 3] if split == "cold" else []
        files = ["--predictions", "held.csv", "--lists", "lists.csv"]
        thaw("evaluate", data, *options, *folds, *quick, *models, *files)
        return [[row for row in read(name) if row["fold"] == "1"] for name in files[1::2]]

    predictions, lists = answers("ratings.csv")
    tested = set(map(pair, predictions))
    rows = read("ratings.csv")
    for row in rows:
        row["rating"] = 100 - int(row["rating"]) if pair(row) in tested else row["rating"]
    new_predictions, new_lists = answers(write("changed.csv", rows))
    assert all(float(row["truth"]) > 90 for row in new_predictions)
    assert [row["rating"] for row in new_predictions] == [row["rating"] for row in predictions]
    assert list(map(pair, new_lists)) == list(map(pair, lists))


def test_answers_are_those_of_train_predict_and_recommend(thaw):
    """The cold split by hand, with the newcomers' attributes given only to the queries."""
    attributes = ["--users", "users.csv", "--items", "items.csv"]
    held = held_out(thaw, *attributes, "--given", 0, "--lists", "lists.csv", model=BRIEF)
    tested = set(map(pair, held))
    rest = [row for row in read("ratings.csv") if pair(row) not in tested]
    known = []
    for side in ("user", "item"):
        new = {row[side] for row in held} - {row[side] for row in rest}
        rows = [row for row in read(f"{side}s.csv") if row[side] not in new]
        known += [f"--{side}s", write(f"known-{side}s.csv", rows)]
    thaw("train", write("rest.csv", rest), *known, "--set", "rehearsals=2", "-o", "rest.thaw")
    pairs = write("pairs.csv", [{"user": row["user"], "item": row["item"]} for row in held])
    predicted = thaw.rows("predict", "rest.thaw", pairs, *attributes)
    assert [row["rating"] for row in predicted] == [row["rating"] for row in held]
    listed = [row for row in read("lists.csv") if row["scenario"] == "all"]
    expected = thaw.rows("recommend", "rest.thaw", "--all", "-n", 20, *attributes)
    users = {row["user"] for row in listed}

    def places(rows):
        return {(*pair(row), row["rank"]) for row in rows if row["user"] in users}

    assert places(listed) == places(expected)


def test_sizes_of_the_splits(thaw):
    rows = read("ratings.csv")
    everything = Counter(map(pair, rows))
    sizes = Counter(row["user"] for row in rows)

    def per_user(*options):
        return Counter(row["user"] for row in held_out(thaw, "--split", *options))

    assert Counter(map(pair, held_out(thaw, "--split", "kfold", "--folds", 3))) == everything
    assert per_user("holdout", "--share", 0.3).total() == round(0.3 * len(rows))
    assert per_user("stratified") == +Counter({user: round(n / 5) for user, n in sizes.items()})
    assert per_user("leave-one-out") == {user: 1 for user, n in sizes.items() if n > 1}
    assert per_user("bootstrap").total() / 5 / len(rows) == pytest.approx(1 / math.e, abs=0.01)
    given = +Counter({user: n - 12 for user, n in sizes.items()})
    assert per_user("given", "--given", 12, "--folds", 4) == given
    assert per_user("kfold", "--given", 12) == given
    assert per_user("all-but", "--all-but", 2, "--folds", 4) == {
        user: 2 for user, n in sizes.items() if n > 2
    }
    out_of_bag = per_user("bootstrap", "--given", 12, "--folds", 1)
    assert 0 < len(out_of_bag) < len(sizes) / 2
    assert out_of_bag.items() <= given.items()


def test_five_cold_folds_make_every_user_new_once(thaw):
    held = held_out(thaw, "--folds", 5, "--given", 0, scenario="new-user")
    folds = Counter(user for user, _ in {(row["user"], row["fold"]) for row in held})
    assert folds == dict.fromkeys({row["user"] for row in read("ratings.csv")}, 1)


def test_levels_share_their_pairs_and_all_pools_the_scenarios(thaw):
    found = figures(thaw, "ratings.csv", "--model", "ibcf")
    for metric in ("ndcg@10", "tn@10", "rmse", "pairs"):
        assert found["popular", "new-user", metric] == found["popular", "new-user-10", metric]
    assert found["ibcf", "new-user-10", "rmse"] < found["ibcf", "new-user", "rmse"]
    assert found["bias", "new-item-10", "rmse"] < found["bias", "new-item", "rmse"]
    found = figures(thaw, "ratings.csv", *ALONE, "bias", "--given", 0)
    squares = {
        name: found["bias", name, "pairs"] * found["bias", name, "rmse"] ** 2
        for name in ("all", "warm", "new-user", "new-item", "both-new")
    }
    assert squares.pop("all") == pytest.approx(sum(squares.values()), rel=1e-5)


@pytest.mark.parametrize(
    ("condition", "is_new"),
    [
        ("year>=2015", lambda row: int(row["year"]) >= 2015),
        ("Year < 1980", lambda row: int(row["year"]) < 1980),
        ("genres=space", lambda row: "space" in row["genres"].split("|")),
    ],
)
def test_new_items_by_attribute(thaw, condition, is_new):
    options = ["--items", "items.csv", "--new-items", condition, "--lists", "lists.csv"]
    held = held_out(thaw, *options, scenario="new-item")
    expected = {row["item"] for row in read("items.csv") if is_new(row)}
    assert {row["item"] for row in held} == expected
    for row in read("lists.csv"):
        assert (row["item"] in expected) == (row["new"] == "yes")
        assert row["scenario"] == "all" or (row["new"] == "yes") == (
            row["scenario"].startswith(("new-item", "both-new"))
        )


def test_time_split_tests_later_and_later_stretches(thaw):
    time = {pair(row): int(row["timestamp"]) for row in read("ratings.csv")}
    held = held_out(thaw, "--split", "time", "--folds", 3)
    ordered = [when for _, when in sorted((row["fold"], time[pair(row)]) for row in held)]
    assert ordered == sorted(time.values())[-round(len(time) / 5) :]


def test_time_split_with_equal_times_is_repeatable(thaw):
    rows = [{**row, "timestamp": 5} for row in read("ratings.csv")]
    first = held_out(thaw, "--split", "time", data=write("a.csv", rows))
    assert len(first) == round(len(rows) / 5)
    assert held_out(thaw, "--split", "time", data=write("b.csv", rows[::-1])) == first


def test_event_log_holds_out_the_latest_and_likes_the_strongest(thaw):
    rows = event_log()
    latest = {pair(row): row["time"] for row in rows}
    kinds = {
        event: {pair(r) for r in rows if r["event"] == event} for event in ("cart", "purchase")
    }
    returned = max(kinds["purchase"], key=latest.get)
    rows.append({"user": returned[0], "item": returned[1], "event": "return", "time": 10**7})
    log = write("log.csv", rows)
    cut = sorted(latest.values())[-len(latest) // 5]
    assert min(latest[pair(row)] for row in held_out(thaw, data=log, scenario="warm")) >= cut
    for event, options in [("purchase", []), ("cart", ["--liked", "cart"])]:
        held = held_out(thaw, "--split", "holdout", *options, data=log)
        assert set(map(pair, held)) == {key for key, time in latest.items() if time >= cut}
        liked = {pair(row) for row in held if row["liked"] == "yes"}
        assert liked == (kinds[event] - {returned}) & set(map(pair, held))
    for row in held_out(thaw, "--split", "leave-one-out", data=log):
        assert latest[pair(row)] == max(t for key, t in latest.items() if key[0] == row["user"])


def ladder():
    """Item i0 is the most popular and i19 the least. Ann has only a rare item."""
    rows = [f"u{user},i{item},5" for item in range(20) for user in range(21 - item)]
    return lines("train.csv", " ".join(["user,item,rating", *rows, "ann,rare,1", "bob,rare,1"]))


def test_one_relevant_item_found_in_a_top_ten(thaw):
    test = lines("test.csv", "user,item,rating ann,i2,5")
    found = figures(thaw, ladder(), "--test", test, *ALONE, "popular")
    expected = {"precision": 0.1, "recall": 1, "f1": 2 / 11, "ndcg": 0.5, "map": 1 / 3}
    expected |= {"mrr": 1 / 3, "hit_rate": 1, "tp": 1, "fp": 9, "fn": 0, "tn": 10, "fpr": 9 / 19}
    expected |= {"coverage": 10 / 21, "novelty": sum(math.log2(24 / n) for n in range(13, 23)) / 10}
    for metric, value in expected.items():
        assert found["popular", "all", f"{metric}@10"] == pytest.approx(value, abs=1e-6), metric


def test_users_with_nothing_liked_are_counted_and_strangers_are_scored(thaw):
    test = lines("test.csv", "user,item,rating ann,i0,5 bob,i0,1 eve,i0,5 eve,novel,5 u0,i0,1")
    assert "in the training data: 1" in thaw("evaluate", ladder(), "--test", test).stderr
    found = figures(thaw, "train.csv", "--test", test, *ALONE, "popular")
    assert all(map(math.isfinite, found.values()))
    pooled = {metric: value for (_, name, metric), value in found.items() if name == "all"}
    assert (pooled["pairs"], pooled["users"], pooled["skipped_users"]) == (4, 3, 1)
    assert (pooled["precision@1"], pooled["recall@1"], pooled["new_liked"]) == (1, 0.75, 0.25)
    assert found["popular", "new-user", "pairs"] == found["popular", "both-new", "pairs"] == 1
    every = figures(thaw, "train.csv", "--test", test, *ALONE, "popular", "--every-user")
    assert every["popular", "all", "precision@1"] == pytest.approx(2 / 3)
    assert every["popular", "all", "recall@1"] == 0.75


def test_scoring_everything_alike_is_chance(thaw):
    """New items are all alike to `popular`. Their ids and rows are in order of popularity."""
    draw = random.Random(1)
    rows = [
        {"user": f"u{user}", "item": f"{item:03}", "rating": draw.choice([1, 5])}
        for item in range(300)
        for user in draw.sample(range(150), 60 - item // 6)
    ]
    options = [write("sorted.csv", rows), *ALONE, "popular", "--model", "random", "--given", 0]
    found = figures(thaw, *options, "--folds", 20)
    assert found["popular", "both-new", "auc"] == 0.5
    chance = found["random", "new-item", "precision@10"]
    assert found["popular", "new-item", "precision@10"] == pytest.approx(chance, rel=0.1)
    verdict = thaw("evaluate", "sorted.csv", *ALONE, "popular", "--model", "bias").stderr
    assert "For new items with no history, no model can be shown to beat chance" in verdict


def test_equal_models_cannot_be_told_apart(thaw):
    models = [*ALONE, "ibcf", "--model", "ibcf:clip=yes", "--model", "random"]
    done = thaw("evaluate", "ratings.csv", *models, "--comparisons", "pairs.csv")
    assert "Overall, ibcf and ibcf:clip=yes lead and cannot be told apart" in done.stderr
    pooled = [row for row in read("pairs.csv") if row["scenario"] == "all"]
    assert [row["distinct"] for row in pooled] == ["no", "yes", "yes"] * 3
    rows = csv.DictReader(done.stdout.splitlines())
    standings = [r["standing"] for r in rows if (r["scenario"], r["metric"]) == ("all", "rmse")]
    assert standings == ["best", "tied", "worse"]


@pytest.mark.parametrize("columns", [("user", "item"), ("user", "item", "rating")])
def test_tiny_data_gives_figures_or_a_reason(thaw, columns):
    draw = random.Random(2)
    for size in (1, 2, 3, 5, 8, 13, 40, 80):
        rows = [{name: draw.randint(1, 1 + size // 4) for name in columns} for _ in range(size)]
        for split in SPLITS:
            options = ["--split", split] + ["--model", "ubcf"] * (split != "cold")
            done = subprocess.run(
                [thaw.path, "evaluate", write("tiny.csv", rows), *options],
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0 or size < 40 or split in ("time", "given")
            if done.returncode:
                assert done.returncode == 1
                assert "nothing to t" in done.stderr or "needs timestamps" in done.stderr
            for row in csv.DictReader(done.stdout.splitlines()):
                assert math.isfinite(float(row["value"]))


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--split given --given 500", 1, "needs a held-out user with more than 500 items"),
        ("--test ratings.csv", 1, "every pair of the test file is in the training data"),
        ("--task lists --liked 9", 1, "is liked (a rating of 9 or more)"),
        ("--feedback implicit --task ratings", 1, "the task is ratings"),
        ("--items items.csv --new-items year>3000", 1, "no item meets 'year>3000'"),
        ("--items items.csv --new-items year>0", 1, "nothing to train on"),
        ("--new-items year>2000", 2, "no attribute 'year'"),
        ("--new-items year", 2, "a condition is written like"),
        ("--model nothing", 2, "there is no model 'nothing'"),
        ("--model ibcf:k=0", 2, "k must be"),
        ("--model ibcf:", 2, "KEY=VALUE"),
        ("--split kfold --share 0.1", 2, "has no use for --share"),
        ("--split kfold --folds 1", 2, "2 to 1000 folds"),
        ("--split time --test x.csv", 2, "cannot be used together"),
        ("--share 1", 2, "between 0 and 1"),
        ("--given 1,,2", 2, "whole numbers"),
        ("-n 0", 2, "length must be from 1"),
        ("-n 1-99999999999", 2, "at most 100 values"),
        ("--liked purchase", 2, "the data has ratings"),
        ("--lists a.csv -o a.csv", 2, "name the same file"),
        ("--report ratings.csv", 2, "would be overwritten"),
    ],
)
def test_mistakes_are_explained(thaw, options, status, words):
    done = thaw("evaluate", "ratings.csv", *options.split(), status=status)
    assert words in done.stderr
    assert not done.stdout
