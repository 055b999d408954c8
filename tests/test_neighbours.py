"""What is particular to ubcf and ibcf."""

import random
import subprocess
import sys

import pytest
from workshop import Workshop, two_camps

PLAIN = ("--set", "center=none", "--set", "damping=0")


@pytest.fixture
def ubcf(thaw, tmp_path):
    return Workshop(thaw, tmp_path, "ubcf")


def rate(user, ratings):
    return [(user, f"i{item}", rating) for item, rating in enumerate(ratings)]


def test_a_neighbour_who_did_not_rate_does_not_count_as_zero(ubcf):
    taste = [1, 2, 3, 4, 5, 5]
    ubcf.train(rate("me", taste) + rate("a", [*taste, 4]) + rate("b", taste), *PLAIN)
    assert ubcf.predict([("me", "i6")]) == pytest.approx([4])


@pytest.mark.parametrize("overlap", range(6))
def test_neighbours_need_an_overlap_of_four(ubcf, overlap):
    taste = [1, 2, 4, 5, 3]
    ubcf.train([*rate("me", taste), *rate("other", taste[:overlap]), ("other", "x", 5)], *PLAIN)
    [row] = ubcf.ask("predict", ubcf.write([("me", "x")]))
    assert row["basis"] == ("history" if overlap >= 4 else "popularity")


def test_a_lone_mirror_counts_against_its_favourite(ubcf):
    taste = [1, 2, 3, 4, 5, 5]
    rows = rate("me", taste) + rate("mirror", [6 - rating for rating in taste])
    ubcf.train([*rows, ("mirror", "theirs", 5), ("stranger", "neutral", 5)])
    assert ubcf.items("--user", "me") == ["neutral", "theirs"]


def test_the_papers_form_is_blind_to_sign(ubcf):
    taste = [1, 2, 3, 4, 5, 6]
    ubcf.train(rate("me", taste) + rate("mirror", [*taste[::-1], 7]), "--set", "preset=paper")
    assert ubcf.predict([("me", "i6")]) == pytest.approx([3.5 + 7 - 4])


def test_explanations_name_who_liked_it(ubcf):
    rows = two_camps()
    ubcf.train(rows)
    for row in ubcf.ask("recommend", "--user", "u0", "-n", 3, "--explain"):
        named = row["reason"].removeprefix("liked by similar users ").split("; ")
        assert len(named) == 3
        assert set(named) <= {user for user, item, r in rows if item == row["item"] and r >= 4}


def test_explanations_name_what_the_user_liked(thaw, tmp_path):
    rows, ibcf = two_camps(), Workshop(thaw, tmp_path, "ibcf")
    titles = ibcf.write([(f"i{n}", f"Title {n}") for n in range(30)], ["item", "title"])
    ibcf.train(rows, "--items", titles)
    liked = {f"Title {item[1:]}" for user, item, rating in rows if user == "u0" and rating >= 4}
    for row in ibcf.ask("recommend", "--user", "u0", "-n", 3, "--explain"):
        assert set(row["reason"].removeprefix("because you liked ").split("; ")) <= liked


def test_memory_does_not_grow_with_users_squared(ubcf):
    draw = random.Random(3)
    users = range(150_000)
    ubcf.train(
        [(u, item, draw.randint(1, 5)) for u in users for item in draw.sample(range(20_000), 5)]
    )
    some = ubcf.write([(user,) for user in users[::300]], ["user"])
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    words = [sys.executable, "-c", measure, ubcf.thaw.path, "recommend", ubcf.path, "--for", some]
    lines = subprocess.run(words, capture_output=True, text=True, check=True).stdout.splitlines()
    assert len(lines) == 1 + 500 * 10 + 1
    assert int(lines[-1]) < 600_000  # kB; a byte for each pair of users would be 22 GB


@pytest.mark.parametrize("rated", [True, False])
def test_the_similar_items_that_ibcf_keeps_are_those_that_it_would_find(thaw, tmp_path, rated):
    ibcf = Workshop(thaw, tmp_path, "ibcf")
    assert b"ibcf.nearest.index" in ibcf.train(two_camps(rated)).read_bytes()
    kept, found = (ibcf.ask("similar", "--all", "-n", length) for length in (24, 25))
    found = [row for row in found if row["rank"] != "25"]
    for rows in (kept, found):
        assert {row["basis"] for row in rows} == {"history", "popularity"}
    assert [float(row.pop("score")) for row in kept] == pytest.approx(
        [float(row.pop("score")) for row in found], abs=1e-5
    )
    assert kept == found


@pytest.mark.parametrize("measure", ["bcdcor", "dcov"])
def test_rounding_makes_no_item_similar(thaw, tmp_path, measure):
    draw = random.Random(0)
    pairs = [(user, item) for user in range(200) for item in draw.sample(range(60), 12)]
    ibcf = Workshop(thaw, tmp_path, "ibcf")
    rows = [(f"u{user}", f"i{item}", draw.randint(1, 5)) for user, item in pairs]
    ibcf.train(rows, "--set", f"measure={measure}")
    for length in (24, 59):
        listed = ibcf.ask("similar", "--all", "-n", length)
        assert min(float(row["score"]) for row in listed if row["basis"] == "history") > 1e-9
