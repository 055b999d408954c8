"""Attributes: their types, and what the models that use them make of newcomers."""

import random

import pytest
from workshop import Workshop, is_even, two_camps

USE_ATTRIBUTES = ["auto", "mf", "ials", "bayes"]

# One way for each type to tell even ids from odd ones.
TELLS = {
    "number": lambda n, draw: round(draw.gauss(50 if n % 2 else 20, 4), 2),
    "category": lambda n, draw: "Odd" if n % 2 else "Even",
    "list": lambda n, draw: f"tag{draw.randrange(3)}|{'odd' if n % 2 else 'even'}",
    "date": lambda n, draw: f"{2020 if n % 2 else 2010}-0{draw.randint(1, 9)}-15",
    "text": lambda n, draw: f"The {'odd' if n % 2 else 'even'} tale, part {draw.randrange(999)}",
    "vector": lambda n, draw: str(
        [round(draw.gauss((n % 2) * (at % 3 - 1), 0.2), 3) for at in range(8)]
    ),
}


def described(shop, side, numbers, kind):
    draw = random.Random(str(numbers))
    return shop.write([(f"{side[0]}{n}", TELLS[kind](n, draw)) for n in numbers], [side, "x"])


@pytest.fixture
def shop(thaw, tmp_path):
    return Workshop(thaw, tmp_path, "popular")


def test_types_are_inferred_and_can_be_overridden(shop):
    draw = random.Random(0)
    columns = {
        "latitude": lambda n: round(draw.uniform(-60, 60), 4),
        "where": lambda n: f"{draw.randrange(100000):05}",
        "postcode": lambda n: draw.randint(1000, 9999),
        "salary": lambda n: 1000 * draw.randint(20, 90),
        "year": lambda n: draw.randint(1950, 2020) if n else "unknown",
        "empty": lambda n: "",
    }
    items = shop.write(
        [(f"i{n}", *(make(n) for make in columns.values())) for n in range(30)], ["item", *columns]
    )
    shop.train(two_camps(), "--items", items)
    types = [shop.facts()[f"item attribute {name}"] for name in columns]
    assert types == ["number", "category", "category", "number", "number", "ignore"]
    shop.train(two_camps(), "--items", items, "--type", "year=category")
    assert shop.facts()["item attribute year"] == "category"


@pytest.mark.parametrize(
    ("setting", "words"), [("x=colour", "KIND"), ("y=text", "no attribute 'y'")]
)
def test_a_wrong_type_is_refused(shop, setting, words):
    options = ("--items", described(shop, "item", range(30), "text"), "--type", setting)
    train = ("train", shop.write(two_camps()), "-o", shop.folder / "m.thaw")
    assert words in shop.thaw(*train, *options, status=2).stderr


@pytest.mark.parametrize(
    ("model", "kind"),
    [*((model, "category") for model in USE_ATTRIBUTES[1:]), *(("auto", kind) for kind in TELLS)],
)
def test_newcomers_are_placed_by_their_attributes(thaw, tmp_path, model, kind):
    shop = Workshop(thaw, tmp_path, model)
    users, items = (
        described(shop, "user", range(80), kind),
        described(shop, "item", range(30), kind),
    )
    shop.train(two_camps(), "--users", users, "--items", items)
    assert shop.facts()["item attribute x"] == kind
    new = ("--users", described(shop, "user", [100, 101], kind))
    new += ("--items", described(shop, "item", range(100, 110), kind))
    only = ("--only", shop.write([(f"i{n}",) for n in range(100, 110)], ["item"]))
    for user in ("u0", "u1", "u100", "u101"):
        rows = shop.ask("recommend", "--user", user, "-n", 4, *new, *only)
        assert [(is_even(r["item"]), r["basis"]) for r in rows] == [
            (is_even(user), "attributes")
        ] * 4
    assert not any(map(is_even, shop.items("--user", "u101", "-n", 5, *new)))
    assert all(is_even(r["similar"]) for r in shop.ask("similar", "--item", "i100", "-n", 5, *new))
    assert not any(is_even(r["user"]) for r in shop.ask("audience", "--item", "i101", *new))


def test_unknown_values_and_attributes_are_tolerated(thaw, tmp_path):
    shop = Workshop(thaw, tmp_path, "auto")
    shop.train(two_camps(), "--users", described(shop, "user", range(80), "category"))
    assert shop.ask("recommend", "--attr", "x=never seen") == shop.ask("recommend")
    assert "'y'" in thaw("recommend", shop.path, "--attr", "y=1").stderr
    assert all(map(is_even, shop.items("--attr", "X=even", "-n", 5)))


@pytest.mark.parametrize("model", ["auto", "bayes"])
def test_useless_attributes_do_no_harm(thaw, tmp_path, model):
    shop, draw = Workshop(thaw, tmp_path, model), random.Random(5)
    rows = two_camps(users=400)
    held = [row for row in rows if int(row[0][1:]) >= 300] + rows[:5400:9]
    known = [row for row in rows if row not in set(held)]

    def error(*columns):
        table = [(f"u{n}", n % 2 * 10, *(make() for make in columns)) for n in range(400)]
        shop.train(known, "--users", shop.write(table, ["user", *"abcd"[: 1 + len(columns)]]))
        predicted = shop.predict([row[:2] for row in held])
        return (
            sum((p - row[2]) ** 2 for p, row in zip(predicted, held, strict=True)) / len(held)
        ) ** 0.5

    plain = error()
    assert plain < 0.6
    assert error(lambda: "same", draw.random, lambda: f"c{draw.randrange(30)}") < plain + 0.02


@pytest.mark.parametrize("kind", ["number", "date", "vector"])
def test_words_for_a_missing_value_do_not_change_a_type(shop, kind):
    draw = random.Random(0)
    missing = ["NaN", "null", "N/A", "None", "?", "\\N"]
    rows = [(f"i{n}", missing[n] if n < 6 else TELLS[kind](n, draw)) for n in range(30)]
    shop.train(two_camps(), "--items", shop.write(rows, ["item", "x"]))
    assert shop.facts()["item attribute x"] == kind
