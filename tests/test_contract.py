"""What every model in the registry promises. Each test runs for each of them."""

import csv
import io
import math
import random
import resource
import subprocess
import time
from typing import ClassVar

import pytest
from workshop import QUICK, Workshop, command_path, is_even, two_camps

BASELINES = {"popular", "bias", "random"}
LIST_ONLY = {"ials", "ease"}  # their ratings come from the biases


def registered():
    listed = subprocess.run([command_path(), "models"], capture_output=True, text=True, check=True)
    return [row["model"] for row in csv.DictReader(io.StringIO(listed.stdout))]


MODELS = registered()
PERSONAL = [name for name in MODELS if name not in BASELINES]
every_model = pytest.mark.parametrize("model", MODELS)
personal_models = pytest.mark.parametrize("model", PERSONAL)
both_feedbacks = pytest.mark.parametrize("rated", [True, False], ids=["ratings", "implicit"])


class ThriftyWorkshop(Workshop):
    """Many tests begin by training on the same rows with no options, which is done only once."""

    trained: ClassVar = {}

    def train(self, rows, *options, header=None):
        if options or header:
            return super().train(rows, *options, header=header)
        key = (self.model, *rows)
        self.path = self.trained[key] = self.trained.get(key) or super().train(rows)
        return self.path


@pytest.fixture
def shop(thaw, tmp_path, model):
    return ThriftyWorkshop(thaw, tmp_path, model)


@every_model
def test_ids_are_opaque_and_strangers_are_marked(shop):
    shop.train([("7", "a", 5), ("007", "b", 4), ("7", "c", 1)])
    rows = shop.ask("recommend", "--user", "7", "--user", "007", "--user", "nobody")
    lists = {
        user: {r["item"] for r in rows if r["user"] == user} for user in ("7", "007", "nobody")
    }
    assert lists == {"7": {"b"}, "007": {"a", "c"}, "nobody": {"a", "b", "c"}}
    assert {(r["user"], r["newcomer"]) for r in rows} == {
        ("7", "no"),
        ("007", "no"),
        ("nobody", "yes"),
    }
    assert "history" not in {r["basis"] for r in rows if r["user"] == "nobody"}


@every_model
@both_feedbacks
def test_the_order_of_rows_changes_no_byte(shop, rated):
    rows = two_camps(rated)
    items = [(f"i{item}", f"kind{item % 3}", item) for item in range(32)]
    header = ["item", "kind", "price"]
    first = shop.train(rows, "--items", shop.write(items, header)).read_bytes()
    random.Random(2).shuffle(rows)
    assert shop.train(rows, "--items", shop.write(items[::-1], header)).read_bytes() == first


@every_model
@both_feedbacks
def test_a_list_holds_exactly_what_is_eligible(shop, rated):
    rows = [("A", item, 5) for item in "1234"] + [("B", item, 4) for item in "3456"]
    shop.train([row if rated else row[:2] for row in rows])
    assert sorted(shop.items("--user", "A")) == ["5", "6"]
    assert len(shop.items("--user", "A", "--exclude-events", "none")) == 6


@every_model
def test_filters_leave_full_lists(shop):
    shop.train(two_camps())
    best = shop.items("--user", "new", "-n", 5)
    blocked = shop.write([(item,) for item in best[:3]], ["item"])
    assert shop.items("--user", "new", "-n", 2, "--except", blocked) == best[3:]
    allowed = shop.write([("i3",), ("i4",), ("unheard-of",)], ["item"])
    assert sorted(shop.items("--user", "new", "-n", 5, "--only", allowed)) == ["i3", "i4"]


@every_model
@both_feedbacks
def test_lists_are_ordered_distinct_unseen_and_finite(shop, rated):
    rows = two_camps(rated)
    shop.train(rows)
    answers = shop.ask("recommend", "--all", "-n", 100, "--explain")
    for user in {row[0] for row in rows}:
        own = [row for row in answers if row["user"] == user]
        unseen = {f"i{item}" for item in range(30)} - {row[1] for row in rows if row[0] == user}
        scores = [float(row["score"]) for row in own]
        assert sorted(row["item"] for row in own) == sorted(unseen)
        assert [int(row["rank"]) for row in own] == list(range(1, len(own) + 1))
        assert all(map(math.isfinite, scores))
        assert scores == sorted(scores, reverse=True)
        assert all(row["reason"] for row in own)


@every_model
@pytest.mark.parametrize(("side", "count"), [("item", 30), ("user", 80)])
def test_nothing_is_its_own_neighbour(shop, side, count):
    shop.train(two_camps())
    rows = shop.ask("similar", f"--{side}", f"{side[0]}4", "-n", 1000)
    assert len({row["similar"] for row in rows} - {f"{side[0]}4"}) == len(rows) == count - 1
    assert all(is_even(row["similar"]) for row in rows[:5])


@every_model
@both_feedbacks
def test_a_diagonal_gives_finite_scores(shop, rated):
    shop.train([(f"u{n}", f"i{n}", 1 + n % 5)[: 2 + rated] for n in range(10)])
    rows = shop.ask("recommend", "--all")
    assert len(rows) == 90
    assert all(math.isfinite(float(row["score"])) for row in rows)


@every_model
def test_one_rating_is_enough(shop):
    shop.train([("u", "i", 4)])
    assert shop.items("--user", "u") == []
    assert shop.items("--user", "new") == ["i"]
    assert shop.predict([("new", "i"), ("u", "new")]) == [4, 4]


@every_model
def test_every_scenario_is_predicted_within_the_scale(shop):
    shop.train(two_camps())
    pairs = [("u1", "i1"), ("new", "i1"), ("u1", "new"), ("new", "new"), ("u1", "i1")]
    rows = shop.ask("predict", shop.write(pairs))
    assert [(row["user"], row["item"]) for row in rows] == pairs
    assert [row["newcomer"] for row in rows] == ["no", "user", "item", "both", "no"]
    assert all(1 <= float(row["rating"]) <= 5 for row in rows)


@every_model
def test_constant_raters_and_a_rating_of_zero(shop):
    flat = [
        (name, f"i{item}", value)
        for name, value in (("zero", 0), ("three", 3))
        for item in range(25)
    ]
    shop.train(two_camps() + flat)
    assert shop.facts()["scale"] == "from 0 to 5"
    for user in ("zero", "three"):
        assert sorted(shop.items("--user", user)) == [f"i{item}" for item in range(25, 30)]
    zero, three = shop.predict([("zero", "i27"), ("three", "i27")])
    assert 0 <= zero <= 5
    assert zero < three or shop.model in ("popular", "random")


@every_model
def test_few_users_are_all_answered(shop):
    users = shop.write([("a", 30), ("b", 40), ("silent", 50)], ["user", "age"])
    shop.train([("a", "x", 5), ("a", "y", 2), ("b", "x", 4), ("b", "z", 5)], "--users", users)
    rows = shop.ask("recommend", "--all")
    assert [row["user"] for row in rows] == ["a", "b", "silent", "silent", "silent"]


@every_model
def test_the_latest_rating_counts_and_the_merge_is_reported(shop):
    rows = [(*row, 100) for row in two_camps()]
    shop.train([*rows, ("twice", "i0", 5, 300)])
    expected = shop.ask("recommend", "--all")
    shop.train([("twice", "i0", 5, 300), *rows, ("twice", "i0", 1, 200)])
    assert shop.ask("recommend", "--all") == expected
    assert shop.facts()["duplicates merged"] == "1"


@every_model
@both_feedbacks
def test_the_training_files_as_history_change_nothing(shop, rated):
    rows = two_camps(rated)
    rows += rows[:40]
    items = shop.write([(f"i{n}", f"kind{n % 3}") for n in range(33)], ["item", "kind"])
    users = shop.write([(f"u{n}", 20 + n % 40) for n in range(83)], ["user", "age"])
    again = ("--items", items, "--users", users)
    shop.train(rows, *again)
    assert shop.ask("recommend", "--all", "--history", shop.write(rows), *again) == shop.ask(
        "recommend", "--all"
    )


@every_model
def test_a_history_replaces_a_stored_rating(shop):
    rows = two_camps()
    shop.train(rows)
    own = [row for row in rows if row[0] == "u0"]
    history = shop.write([(user, item, 6 - rating) for user, item, rating in own])
    unseen = shop.items("--user", "u0", "-n", 30)
    changed = shop.items("--user", "u0", "-n", 30, "--history", history)
    assert sorted(changed) == sorted(unseen)
    if shop.model in PERSONAL:
        assert is_even(unseen[0])
        assert not is_even(changed[0])


@every_model
@both_feedbacks
def test_an_answer_ignores_the_batch_and_the_threads(shop, rated):
    rows = two_camps(rated)
    shop.train(rows, "--threads", 1)
    alone = shop.ask("recommend", "--user", "u7", "--threads", 1)
    assert [row for row in shop.ask("recommend", "--all") if row["user"] == "u7"] == alone
    shop.train(rows, "--threads", 2)
    threaded = shop.ask("recommend", "--user", "u7")
    assert [row["item"] for row in threaded] == [row["item"] for row in alone]
    assert [float(r["score"]) for r in threaded] == pytest.approx(
        [float(r["score"]) for r in alone], abs=1e-3
    )


@every_model
def test_one_thread_uses_one_core(shop):
    data = shop.write(two_camps(users=200 if shop.model in QUICK else 2000))
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    shop.thaw(*shop.training_words(data, shop.folder / "m.thaw"), "--threads", 1)
    shop.thaw("recommend", shop.folder / "m.thaw", "--user", "u1", "--threads", 1)
    elapsed, after = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime <= elapsed + 0.02


@every_model
def test_new_items_become_candidates(shop):
    shop.train(two_camps())
    items = shop.write([("fresh", "Fresh <b>")], ["item", "title"])
    rows = shop.ask("recommend", "--user", "u1", "-n", 100, "--items", items)
    assert [row["title"] for row in rows if row["item"] == "fresh"] == ["Fresh <b>"]
    assert len(rows) == 30 - 18 + 1


@every_model
def test_ratings_far_from_zero_give_the_same_answers(shop):
    rows = two_camps()
    pairs = [(f"u{n}", f"i{n}") for n in range(30)]
    shop.train(rows)
    expected = shop.predict(pairs)
    shop.train([(user, item, rating + 1_000_000) for user, item, rating in rows])
    assert [rating - 1_000_000 for rating in shop.predict(pairs)] == pytest.approx(
        expected, abs=0.02
    )


@every_model
def test_a_stripped_model_answers_alike(shop):
    rows = [(*row, 1_700_000_000 + at) for at, row in enumerate(two_camps())]
    users = shop.write([(f"u{n}", f"mail{n}@example.org") for n in range(80)], ["user", "mail"])
    assert b"mail7@example.org" in shop.train(rows, "--users", users).read_bytes()
    expected = shop.ask("recommend", "--all")
    assert b"mail7@example.org" not in shop.train(rows, "--users", users, "--strip").read_bytes()
    assert shop.ask("recommend", "--all") == expected


@every_model
def test_an_unknown_option_is_refused(shop):
    options = ("--model", shop.model, "--set", "colour=red", "-o", shop.folder / "m.thaw")
    assert "colour" in shop.thaw("train", shop.write(two_camps()), *options, status=2).stderr


@personal_models
@both_feedbacks
def test_a_newcomer_is_answered_from_a_history(shop, rated):
    shop.train(two_camps(rated))
    liked = ["i0=5", "i2=5", "i4=4", "i1=1", "i3=2"] if rated else ["i0", "i2", "i4"]
    rows = shop.ask("recommend", "-n", 5, *[word for one in liked for word in ("--liked", one)])
    assert [(is_even(row["item"]), row["basis"]) for row in rows] == [(True, "history")] * 5


@both_feedbacks
def test_bayes_learns_from_very_many_short_histories(thaw, tmp_path, rated):
    shop = Workshop(thaw, tmp_path, "bayes")
    rows = two_camps(rated, users=11000)[::2]
    shop.train(rows, "--set", "sweeps=12")
    for user in range(10):
        assert is_even(shop.items("--user", f"u{user}")[0]) == (user % 2 == 0)


@personal_models
def test_one_click_is_a_history(shop):
    shop.train(two_camps(rated=False))
    assert all(map(is_even, shop.items("--liked", "i0", "-n", 5)))
    assert not any(map(is_even, shop.items("--liked", "i1", "-n", 5)))


@personal_models
@both_feedbacks
def test_a_new_item_is_placed_by_its_history(shop, rated):
    shop.train(two_camps(rated))
    history = [(f"u{n}", "fresh", 1 if n % 2 else 5) for n in range(40)]
    history = shop.write(history if rated else [row[:2] for row in history[::2]])
    users = shop.write([(f"u{n}",) for n in range(40, 80)], ["user"])
    only = ("--only", shop.write([("fresh",)], ["item"]), "--history", history)
    if shop.model in LIST_ONLY:
        scores = [float(row["score"]) for row in shop.ask("recommend", "--for", users, *only)]
    else:
        scores = shop.predict([(f"u{n}", "fresh") for n in range(40, 80)], "--history", history)
    assert sum(even > odd for even, odd in zip(scores[::2], scores[1::2], strict=True)) >= 18
    assert is_even(shop.ask("similar", "--item", "fresh", "--history", history)[0]["similar"])


@personal_models
def test_my_mirror_images_favourites_are_not_for_me(shop):
    mine = [5, 5, 4, 2, 1, 1]
    rows = [("me", f"i{n}", rating) for n, rating in enumerate(mine)]
    for copy in range(12):
        rows += [(f"mirror{copy}", f"i{n}", 6 - rating) for n, rating in enumerate(mine)]
        rows += [(f"mirror{copy}", "theirs", 5)]
    for copy in range(8):
        rows += [(f"twin{copy}", f"i{n}", rating) for n, rating in enumerate(mine)]
        rows += [(f"twin{copy}", "ours", 5)]
    shop.train(rows)
    assert shop.items("--user", "me") == ["ours", "theirs"]


@personal_models
def test_event_kinds_weigh_and_exclude(shop):
    rows = [(*row, "purchase") for row in two_camps(rated=False)]
    rows += [
        ("me", "i0", "purchase"),
        ("me", "i2", "view"),
        ("me", "i1", "dislike"),
        ("me", "i3", "return"),
    ]
    shop.train(rows, header=["user", "item", "event"])
    assert all(map(is_even, shop.items("--user", "me", "-n", 5)))
    assert not {"i0", "i1", "i2", "i3"} & set(shop.items("--user", "me", "-n", 30))
    again = shop.items("--user", "me", "-n", 30, "--exclude-events", "purchase")
    assert "i2" in again
    assert "i0" not in again


@pytest.mark.parametrize("model", ["auto", "ease", "ibcf"])
def test_two_dislikes_do_not_make_a_recommendation(shop):
    rows = [(*row, "purchase") for row in two_camps(rated=False)]
    rows += [(f"u{n}", item, "dislike") for n in range(40) for item in ("bad", "worse")]
    shop.train([*rows, ("me", "bad", "dislike")], header=["user", "item", "event"])
    assert "worse" not in shop.items("--user", "me", "-n", 10)


@every_model
@both_feedbacks
def test_an_item_that_was_only_shown_leaves_the_list_and_moves_no_score(shop, rated):
    header = ["user", "item", "event", "rating"]
    rows = [
        (row[0], row[1], "" if rated else "view", row[2] if rated else "")
        for row in two_camps(rated)
    ]

    def scores(*options):
        listed = shop.ask("recommend", "--user", "u1", "--user", "new", "-n", "30", *options)
        return {(row["user"], row["item"]): (row["score"], row["basis"]) for row in listed}

    shop.train(rows, header=header)
    before = scores()
    shown = [(user, item, "read", "") for user, item in list(before)[::4]]
    expected = {pair: score for pair, score in before.items() if (*pair, "read", "") not in shown}
    assert scores("--history", shop.write(shown, header)) == expected
    shop.train(rows + [row for row in shown if row[0] == "u1"], header=header)
    assert scores("--history", shop.write(shown, header)) == expected
