"""Similarities and lists that several processes make are those that one makes."""

import pytest
from ranks import ratings, run, slow
from workshop import Workshop, settings


@pytest.mark.parametrize(
    "options",
    [
        ("--between", "users"),
        pytest.param(("--between", "items", "--measure", "conditional"), marks=slow),
        pytest.param(
            ("--between", "users", "--measure", "pearson", "--missing", "zero"), marks=slow
        ),
    ],
)
def test_all_pairs(thaw, tmp_path, options):
    words = (
        "similarity",
        Workshop(thaw, tmp_path, None).write(ratings(6000)),
        "--top",
        7,
        *options,
    )
    expected = thaw(*words).stdout
    assert expected.count("\n") > 500
    assert run(3, *words).stdout == expected


@slow
def test_given_pairs(thaw, tmp_path):
    shop = Workshop(thaw, tmp_path, None)
    pairs = shop.write([(f"u{at}", f"u{at * 9}") for at in range(50)], ["a", "b"])
    words = ("similarity", shop.write(ratings(6000)), "--between", "users", "--pairs", pairs)
    expected, found = thaw(*words), run(2, *words)
    assert (found.stdout, found.stderr) == (expected.stdout, expected.stderr)


@pytest.mark.parametrize(
    "words",
    [
        ("recommend", "--all", "--explain"),
        pytest.param(("recommend", "--user", "u3"), marks=slow),
        pytest.param(("similar", "--all"), marks=slow),
    ],
)
def test_lists(thaw, tmp_path, words):
    shop = Workshop(thaw, tmp_path, "ials")
    model = shop.train(ratings(6000), *settings("factors=8"))
    history = shop.write([("u3", "i100", 5), ("visitor", "i1", 5)])
    words = (words[0], model, *words[1:], "--history", history)
    run(3, *words, "-o", tmp_path / "lists.csv")
    assert (tmp_path / "lists.csv").read_text() == thaw(*words).stdout
