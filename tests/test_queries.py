"""Conditions, diversity, audiences and questions."""

import random

import numpy as np
import pytest
from workshop import Workshop, is_even, two_camps

ITEMS = [
    (f"i{n}", n if n else "", f"all|{'Odd' if n % 2 else 'Even'}", f"2024-01-{n + 1:02}")
    for n in range(30)
]


@pytest.fixture(scope="module", params=["auto", "ibcf"])
def shop(thaw, tmp_path_factory, request):
    made = Workshop(thaw, tmp_path_factory.mktemp("queries"), request.param)
    made.train(two_camps(), "--items", made.write(ITEMS, ["item", "price", "tags", "listed"]))
    return made


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        (["price<4"], [1, 2, 3]),
        (["price >= 28"], [28, 29]),
        (["price=7.0"], [7]),
        (["tags=odd", "price<=5"], [1, 3, 5]),
        (["tags!=Odd", "listed<2024-01-06"], [0, 2, 4]),
        (["tags=none"], []),
    ],
)
def test_where_keeps_exactly_the_items_that_meet_it(shop, conditions, expected):
    options = [word for condition in conditions for word in ("--where", condition)]
    assert sorted(int(item[1:]) for item in shop.items("-n", 30, *options)) == expected


@pytest.mark.parametrize("condition", ["price", "price<cheap", "weight<3", "listed>2024", "<3"])
def test_a_condition_that_cannot_be_meant_is_refused(shop, condition):
    shop.thaw("recommend", shop.path, "--where", condition, status=2)


def test_diversity_reaches_beyond_one_camp(shop):
    liked = ("--liked", "i0=5", "--liked", "i2=5", "--liked", "i1=1", "-n", 6)
    plain = shop.items(*liked)
    assert all(map(is_even, plain))
    assert shop.items(*liked, "--diversity", 0) == plain
    rows = shop.ask("recommend", *liked, "--diversity", 0.9)
    scores = [float(row["score"]) for row in rows]
    assert rows[0]["item"] == plain[0]
    assert len({row["item"] for row in rows}) == 6
    assert not is_even(rows[1]["item"])
    assert scores == sorted(scores, reverse=True)
    shop.thaw("recommend", shop.path, "--diversity", 1.5, status=2)


def test_an_audience_lacks_the_item_and_would_like_it(shop):
    lacking = {f"u{n}" for n in range(80)} - {user for user, item, _ in two_camps() if item == "i4"}
    rows = shop.ask("audience", "--item", "i4", "-n", 100)
    assert sorted(row["user"] for row in rows) == sorted(lacking)
    assert all(is_even(row["user"]) for row in rows[:8])


def test_questions_divide_people_and_do_not_repeat(thaw, tmp_path):
    """Two independent tastes show in five items each; everyone loves the other five."""
    shop, draw, rows = Workshop(thaw, tmp_path, "popular"), random.Random(6), []
    for user in range(200):
        tastes = {"all": 5, "a": draw.choice([1, 5]), "b": draw.choice([1, 5])}
        rows += [
            (user, f"{group}-{n}", rating) for group, rating in tastes.items() for n in range(5)
        ]
    shop.train(rows)
    assert {row["item"].split("-")[0] for row in shop.ask("ask", "-n", 2)} == {"a", "b"}
    assert (
        len({row["item"] for row in shop.ask("ask", "-n", 99, "--liked", "a-0=5")} - {"a-0"}) == 14
    )


def long_tail(rated=True):
    """Of 3,000 items a few are well known, and of 300 users a few rate very many."""
    draw, weights = random.Random(4), [1 / (rank + 5) for rank in range(3000)]
    ratings = {
        (f"u{user}", f"i{item}"): draw.randint(1, 5)
        for user in range(300)
        for item in draw.choices(range(3000), weights, k=2 + 3000 // (user + 5))
    }
    return [(*pair, rating) if rated else pair for pair, rating in ratings.items()]


def test_the_first_question_explains_the_most(thaw, tmp_path):
    rows = [(user, item) for user, item in long_tail(rated=False) if int(item[1:]) < 300]
    answers = np.zeros((300, 300))
    for user, item in rows:
        answers[int(user[1:]), int(item[1:])] = 1
    answers = answers[answers.any(axis=1)]
    covariance = np.cov(answers / np.sqrt(answers.sum(axis=1, keepdims=True)), rowvar=False)
    best = []
    for _ in range(3):
        variances = covariance.diagonal().clip(1e-9)
        gains = (covariance**2).sum(axis=1) / variances - variances
        best.append((gains.argmax(), gains.max()))
        known = covariance[gains.argmax()]
        covariance = covariance - np.outer(known, known) / known[gains.argmax()]
    shop = Workshop(thaw, tmp_path, "popular")
    shop.train(rows)
    asked = [(row["item"], float(row["score"])) for row in shop.ask("ask", "-n", 3)]
    assert asked == [(f"i{item}", pytest.approx(gain / best[0][1], 1e-3)) for item, gain in best]


@pytest.mark.parametrize("rated", [True, False])
@pytest.mark.parametrize("model", ["ibcf", "ubcf", "mf", "popular"])
def test_items_that_are_passed_over_could_not_have_been_listed(thaw, tmp_path, model, rated):
    shop = Workshop(thaw, tmp_path, model)
    shop.train(long_tail(rated), *(["--set", "k=5"] if model.endswith("cf") else []))
    users = ("--for", shop.write([(f"u{user}",) for user in range(15, 300, 30)], ["user"]))
    whole = shop.ask("recommend", *users, "-n", 3000, "--explain")
    for length in (3, 100):
        head = [row for row in whole if int(row["rank"]) <= length]
        assert shop.ask("recommend", *users, "-n", length, "--explain") == head
    diverse = shop.ask("recommend", *users, "--diversity", 0.5)
    assert shop.ask("recommend", "--user", "u285", "--diversity", 0.5) == diverse[-10:]


@pytest.mark.parametrize("model", ["bias", "random"])
def test_a_short_catalogue_gives_many_users_what_it_gives_one(thaw, tmp_path, model):
    """For many users, only its items are scored."""
    shop = Workshop(thaw, tmp_path, model)
    shop.train(long_tail())
    only = ("--only", shop.write([(f"i{item}",) for item in range(0, 90, 3)], ["item"]))
    alone = [shop.ask("recommend", "--user", user, *only) for user in ("u15", "u45")]
    assert shop.ask("recommend", "--user", "u15", "--user", "u45", *only) == alone[0] + alone[1]


@pytest.mark.parametrize("rated", [True, False])
def test_similar_items_are_the_head_of_the_whole_order(thaw, tmp_path, rated):
    """Asking for every item leaves no short cut."""
    shop = Workshop(thaw, tmp_path, "mf")
    shop.train(long_tail(rated))
    items = ("--item", "i0", "--item", "i9", "--item", "unknown")
    head = [row for row in shop.ask("similar", *items, "-n", 3000) if int(row["rank"]) <= 20]
    assert shop.ask("similar", *items, "-n", 20) == head


def test_a_longer_diverse_list_begins_with_the_shorter(thaw, tmp_path):
    draw = random.Random(0)
    shop = Workshop(thaw, tmp_path, "ials")
    shop.train([(f"u{user}", f"i{n}") for user in range(60) for n in draw.sample(range(400), 40)])
    diverse = ("recommend", "--user", "u0", "--diversity", 0.8, "-n")
    longest = shop.ask(*diverse, 60)
    scores = [float(row["score"]) for row in longest]
    assert scores == sorted(scores, reverse=True)
    for length in (3, 10, 20):
        assert shop.ask(*diverse, length) == longest[:length]


def test_a_rating_without_a_time_does_not_let_an_older_one_win(thaw, tmp_path):
    shop = Workshop(thaw, tmp_path, "popular")
    others = [("v", "low", 1, 100), ("v", "high", 5, 100)]
    shop.train([*others, ("u", "i", 5, 300)])
    expected = shop.predict([("w", "i")])
    shop.train([*others, ("u", "i", 5, 300), ("u", "i", 5, ""), ("u", "i", 1, 200)])
    assert shop.predict([("w", "i")]) == expected


def test_an_unknown_item_is_reported_and_is_no_reason(shop):
    assert "'typo'" in shop.thaw("recommend", shop.path, "--liked", "typo").stderr
    assert shop.thaw("recommend", shop.path, "--liked", "i0").stderr == ""
    rows = shop.ask("recommend", "--liked", "typo", "--explain")
    assert {(row["basis"], row["reason"]) for row in rows} == {("popularity", "popular")}
    rows = shop.ask("recommend", "--liked", "typo", "--liked", "i0", "--explain", "-n", 30)
    assert rows[0]["basis"] == "history"
    assert not any("typo" in row["reason"] for row in rows)


def test_a_condition_that_nothing_meets_is_reported(shop):
    assert "no item meets 'tags>3'" in shop.thaw("recommend", shop.path, "--where", "tags>3").stderr
    apart = ("--where", "price<3", "--where", "price>5")
    assert shop.thaw("recommend", shop.path, *apart).stderr == ""


def test_ratings_given_to_a_model_of_events_are_reported_as_counts(thaw, tmp_path):
    model = Workshop(thaw, tmp_path, "popular").train(two_camps(rated=False))
    assert "read as counts" in thaw("recommend", model, "--liked", "i0=1").stderr
    assert thaw("recommend", model, "--liked", "i0").stderr == ""


def test_ratings_that_are_all_one_are_events(thaw, tmp_path):
    shop = Workshop(thaw, tmp_path, "mf")
    events = two_camps(rated=False)
    shop.train(events)
    expected = shop.ask("recommend", "--all")
    shop.train([(*event, 1) for event in events])
    assert shop.ask("recommend", "--all") == expected


def test_eases_audience_has_the_scores_of_the_lists_in_a_long_catalogue(thaw, tmp_path):
    shop = Workshop(thaw, tmp_path, "ease")
    rows = [
        (f"u{user}", f"i{at}") for at in range(4200) for user in {at % 30, at * at % 29, at // 140}
    ]
    shop.train(rows)
    history = ("--history", shop.write([("u1", "novelty"), ("u2", "novelty"), ("u2", "i7")]))
    for item in ("i5", "i4000", "novelty"):
        audience = shop.ask("audience", "--item", item, "-n", 3, *history)
        assert len(audience) == 3
        for row in audience:
            listed = shop.ask("recommend", "--user", row["user"], "-n", 5000, *history)
            same = next(entry for entry in listed if entry["item"] == item)
            assert (row["score"], row["basis"]) == (same["score"], same["basis"])


def test_a_diverse_list_avoids_a_twin_in_a_long_catalogue(thaw, tmp_path):
    """There the candidates' histories are compared one by one."""
    shop = Workshop(thaw, tmp_path, "popular")
    fans = {"first": range(6), "twin": range(5), "other": range(10, 14)}
    rows = [(f"u{user}", item) for item, users in fans.items() for user in users]
    shop.train(rows + [(f"v{at}", f"i{at}") for at in range(400)])
    assert shop.items("-n", 2) == ["first", "twin"]
    assert shop.items("-n", 2, "--diversity", 0.3) == ["first", "other"]
