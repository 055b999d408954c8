"""The default model, on data with a known structure and on real data."""

import random
import runpy

import pytest
from workshop import ROOT, Workshop, is_even, settings, two_camps


def figures(thaw, *arguments):
    rows = thaw.rows("evaluate", *arguments, "--no-baselines")
    return {(r["model"], r["scenario"], r["metric"]): float(r["value"] or "nan") for r in rows}


def test_it_beats_the_other_models_on_a_shops_next_days(thaw, tmp_path):
    runpy.run_path(ROOT / "examples" / "make_shop.py")["write_shop"](tmp_path, 1500)
    others = ["popular", "ibcf", "ials", "ease"]
    models = [
        word for model in ["auto", "auto:validate=random", *others] for word in ("--model", model)
    ]
    scores = figures(
        thaw, tmp_path / "events.csv", "--items", tmp_path / "items.csv", "--split", "time", *models
    )
    assert scores["auto", "all", "ndcg@10"] > 1.2 * max(scores[m, "all", "ndcg@10"] for m in others)
    assert scores["auto", "all", "ndcg@10"] > scores["auto:validate=random", "all", "ndcg@10"]


@pytest.fixture(scope="module", params=["rating", "timestamp"])
def long_catalogue(thaw, tmp_path_factory, request):
    """A model of too many items to blend them all for each list, and 100 items that it lacks."""
    folder, stream = tmp_path_factory.mktemp("long"), random.Random(5)
    items = [f"i{at},g{at % 7},m{stream.randrange(150)}\n" for at in range(1000)]
    (folder / "old.csv").write_text("item,genre,maker\n" + "".join(items[:900]))
    (folder / "all.csv").write_text("item,genre,maker\n" + "".join(items))
    lines = [f"user,item,{request.param}\n"]
    for user in range(600):
        chances = [(1 + 5 * (at % 7 == user % 7)) / (at + 30) for at in range(880)]
        for at in sorted(set(stream.choices(range(880), chances, k=stream.randrange(1, 60)))):
            rating = stream.randint(1, 3) + 2 * (at % 7 == user % 7)
            value = rating if request.param == "rating" else 1.7e9 + stream.randrange(10**7)
            lines.append(f"u{user},i{at},{value:.0f}\n")
    (folder / "log.csv").write_text("".join(lines))
    (folder / "askers.csv").write_text("user\nnobody\n" + "".join(f"u{n}\n" for n in range(60)))
    inputs = (folder / "log.csv", "--items", folder / "old.csv")
    thaw("train", *inputs, "--set", "rehearsals=2", "-o", folder / "m.thaw")
    return (folder / "m.thaw", "--for", folder / "askers.csv"), folder / "all.csv"


@pytest.mark.parametrize("rules", [(), ("--where", "genre==g3"), ("--exclude-events", "none")])
def test_short_lists_are_the_head_of_the_whole_ranking(thaw, long_catalogue, rules):
    words = ("recommend", *long_catalogue[0], "--items", long_catalogue[1], *rules)
    whole = {(row["user"], row["item"]): row for row in thaw.rows(*words, "-n", 1000)}
    short = thaw.rows(*words)
    same = [whole[row["user"], row["item"]] for row in short]
    assert len(short) == 610
    assert short == same


@pytest.mark.parametrize("model", ["auto", "ials"])
def test_screened_similar_items_are_the_head_of_the_whole_ranking(thaw, tmp_path, model):
    shop, stream = Workshop(thaw, tmp_path, model), random.Random(3)
    items = [(f"i{at}", f"g{at % 7}", f"m{stream.randrange(150)}") for at in range(100, 2500)]
    old, every = (shop.write(rows, ["item", "genre", "maker"]) for rows in (items[:2200], items))
    rows = [(f"u{stream.randrange(60)}", f"i{stream.randrange(2200)}") for _ in range(5000)]
    shop.train(rows, "--items", old, *settings("rehearsals=1" if model == "auto" else "sweeps=3"))
    words = ["--items", every, "--item", "nothing"]
    words += [word for at in range(0, 2500, 245) for word in ("--item", f"i{at}")]
    for rules in ([], ["--where", "genre==g3"]):
        whole = shop.ask("similar", *words, *rules, "-n", 5000)
        head = [row for row in whole if int(row["rank"]) <= 10]
        assert shop.ask("similar", *words, *rules) == head


def head_and_list(thaw, *words):
    return thaw.rows("recommend", *words, "-n", 5000)[:10], thaw.rows("recommend", *words)


def test_a_visitors_list_is_the_head_where_items_tie(thaw, tmp_path):
    shop = Workshop(thaw, tmp_path, "auto")
    log = shop.write([(f"u{at}", f"i{at}") for at in range(500)], ["user", "item"])
    thaw("train", log, "--set", "rehearsals=1", "-o", tmp_path / "m.thaw")
    head, listed = head_and_list(thaw, tmp_path / "m.thaw")
    assert listed == head


def test_a_users_own_items_are_not_missed_where_they_may_be_listed(thaw, long_catalogue, tmp_path):
    model = long_catalogue[0][0]
    heading, first, *_ = (model.parent / "log.csv").read_text().split()
    rows = [("all", f"i{at}", first.split(",")[2]) for at in range(870)]
    history = Workshop(thaw, tmp_path, "auto").write(rows, heading.split(","))
    words = ("--user", "all", "--history", history, "--exclude-events", "none")
    head, listed = head_and_list(thaw, model, *words)
    assert listed == head


def test_a_users_scores_add_up_to_about_one(thaw, long_catalogue):
    totals = {}
    for row in thaw.rows("recommend", *long_catalogue[0], "-n", 1000):
        totals[row["user"]] = totals.get(row["user"], 0) + float(row["score"])
    assert list(totals.values()) == pytest.approx([1] * 61, abs=0.25)


@pytest.mark.parametrize(
    "setting", ["affinity=yes", "csrnet=backbone=none folds=2 units=16 epochs=2 sweeps=40"]
)
def test_csrnet_can_be_a_member(thaw, tmp_path, setting):
    shop = Workshop(thaw, tmp_path, "auto")
    shop.train(two_camps(), "--set", "rehearsals=1")
    pairs = [("u0", "i0"), ("u1", "i0"), ("new", "new")]
    without = shop.predict(pairs)
    shop.train(two_camps(), "--set", "rehearsals=1", "--set", setting)
    assert shop.predict(pairs) != without
    assert shop.predict(pairs) == pytest.approx(without, abs=0.5)
    assert all(map(is_even, shop.items("--liked", "i0=5", "--liked", "i1=1", "-n", 5)))


@pytest.fixture(scope="module")
def movielens(thaw, data_folder):
    folder = data_folder / "ml-100k"
    attributes = ("--users", folder / "users.csv", "--items", folder / "items.csv")
    models = [word for model in ("auto", "ubcf", "mf", "ials") for word in ("--model", model)]
    return figures(thaw, folder / "ratings.csv", *attributes, *models)


@pytest.mark.parametrize("scenario", ["warm", "new-user-5", "new-item"])
def test_it_beats_the_other_models_on_movielens(movielens, scenario):
    for model in ("ubcf", "mf", "ials"):
        assert movielens["auto", scenario, "rmse"] < movielens[model, scenario, "rmse"]
        if (model, scenario) != ("ials", "new-item"):
            assert movielens["auto", scenario, "ndcg@10"] > movielens[model, scenario, "ndcg@10"]


@pytest.mark.xfail(reason="with only a year and genres to go on, it is level with ials")
def test_it_beats_ials_on_movielenss_new_items(movielens):
    assert movielens["auto", "new-item", "ndcg@10"] > movielens["ials", "new-item", "ndcg@10"]


@pytest.mark.parametrize("scenario", ["warm", "new-user", "new-user-5", "new-item", "both-new"])
def test_its_intervals_cover_nine_in_ten(movielens, scenario):
    assert 0.87 <= movielens["auto", scenario, "interval_coverage"] <= 0.93


def test_light_members_say_so_and_still_learn(thaw, tmp_path):
    shop = Workshop(thaw, tmp_path, "auto")
    shop.path = tmp_path / "light.thaw"
    words = shop.training_words(shop.write(two_camps()), shop.path)
    assert "mf in place of bayes" in thaw(*words, "--set", "members=light").stderr
    assert all(map(is_even, shop.items("--liked", "i0=5", "--liked", "i1=1", "-n", 5)))
    loved, hated = shop.predict([("u0", "i2"), ("u0", "i3")])
    assert loved > 3.5 > 2.5 > hated
