"""Each command's options reach the library, and its answer reaches the user."""

import csv
import json
from pathlib import Path

import pytest


def column(rows, name):
    return [row[name] for row in rows]


def facts(thaw, model):
    return {row["key"]: row["value"] for row in thaw.rows("info", model)}


@pytest.fixture
def recommend(thaw):
    return lambda *arguments, **options: thaw.rows("recommend", "books.thaw", *arguments, **options)


def test_train_says_what_it_understood_unless_quiet(thaw):
    train = ["train", "ratings.csv", "--model", "bias", "-o", "m"]
    done = thaw(*train)
    assert not done.stdout
    assert all(key in done.stderr for key in facts(thaw, "m"))
    assert not thaw(*train, "--quiet").stderr


def test_train_options_change_the_model(thaw):
    def model(source, *options, **more):
        thaw("train", source, "-o", "m", *options, **more)
        return Path("m").read_bytes()

    lines = Path("ratings.csv").read_text().splitlines(keepends=True)
    Path("ratings.csv").write_text("".join(lines[:300]))
    plain = model("ratings.csv")
    assert model("-", input=Path("ratings.csv").read_text()) == plain
    for option in [
        "--seed 1",
        "--model popular",
        "--set rehearsals=1",
        "--feedback implicit",
        "--columns user=item,item=user",
        "--users users.csv",
        "--items items.csv --strip",
    ]:
        assert model("ratings.csv", *option.split()) != plain, option


def test_weights_and_excluded_events(thaw):
    Path("events.csv").write_text("user,item,event\na,x,view\na,y,purchase\nb,z,cart\n")

    def items(*arguments):
        return column(thaw.rows("recommend", "m", *arguments), "item")

    thaw("train", "events.csv", "-o", "m", "--model", "popular", "--weight", "purchase=-1")
    assert items()[-1] == "y"
    thaw("train", "events.csv", "-o", "m", "--model", "popular")
    assert items()[0] == "y"
    assert items("--user", "a") == ["z"]
    for events, expected in [("purchase", "xz"), ("view,purchase", "z"), ("none", "xyz")]:
        assert sorted(items("--user", "a", "--exclude-events", events)) == [*expected]


def test_ways_to_name_users_agree(recommend):
    named = recommend("--user", "u2", "--user", "u1")
    assert list(named[0])[:5] == ["user", "rank", "item", "score", "basis"]
    assert column(named, "user") == ["u2"] * 10 + ["u1"] * 10
    assert recommend("--for", "-", input="user\nu2\nu1\n") == named
    everyone = recommend("--all")
    assert len(everyone) == 2400
    assert all(row in everyone for row in named)


def test_only_and_except(recommend):
    Path("only").write_text("b1\nb2\nb3\n")
    Path("except").write_text("item\nb2\n")
    assert sorted(column(recommend("--only", "only", "--except", "except"), "item")) == ["b1", "b3"]


@pytest.mark.parametrize("option", ["--for", "--only"])
@pytest.mark.parametrize("content", ["", "id\n"])
def test_an_empty_id_file_means_nobody(thaw, option, content):
    output = thaw("recommend", "books.thaw", option, "-", input=content).stdout
    assert output.startswith("user,rank,item")
    assert output.count("\n") == 1


def test_a_visitor_with_no_history(recommend):
    assert [(row["user"], row["basis"]) for row in recommend()] == [("", "popularity")] * 10


def test_liked_is_a_history(recommend):
    liked = recommend("--liked", "b2=5", "--liked", "b10=1.5", "--explain")
    history = "user,item,rating\nann,b2,5\nann,b10,1.5\n"
    named = recommend("--user", "ann", "--history", "-", "--explain", input=history)
    assert column(liked, "score") == column(named, "score")
    assert liked[0]["basis"] == "history"
    assert liked[0]["reason"]


@pytest.mark.parametrize(
    ("liked", "item"), [("k=v", "k=v"), ("k=v=4", "k=v"), ("n=1=-2.5", "n=1"), ("e=", "e=")]
)
def test_liked_splits_only_before_a_number(thaw, liked, item):
    Path("odd.csv").write_text("user,item,rating\na,k=v,5\na,n=1,4\nb,e=,3\n")
    thaw("train", "odd.csv", "-o", "m")
    listed = column(thaw.rows("recommend", "m", "--liked", liked), "item")
    assert {*listed} == {"k=v", "n=1", "e="} - {item}


def test_a_new_item_becomes_a_candidate(recommend):
    assert "b101" not in column(recommend("-n", 999), "item")
    assert "The Marmalade Comet" in column(recommend("-n", 999, "--items", "new-item.csv"), "title")


def test_predict_keeps_the_order(thaw):
    pairs = [("u2", "b1"), ("nobody", "b1"), ("u1", "nothing"), ("u2", "b1")]
    text = "sku,buyer\n" + "".join(f"{item},{user}\n" for user, item in pairs)
    Path("today.csv").write_text("buyer,sku,mark\nnobody,b2,5\n")
    history = ["--history", "today.csv", "--columns", "user=buyer,item=sku,rating=mark"]
    rows = thaw.rows("predict", "books.thaw", "-", *history, input=text)
    assert [(row["user"], row["item"]) for row in rows] == pairs
    assert all(1 <= float(row["rating"]) <= 5 for row in rows)


@pytest.mark.parametrize(
    ("line", "side", "count"),
    [
        ("--item b1 --item b2", "item", 2),
        ("--user u1", "user", 1),
        ("--all", "item", 100),
        ("--all --between users", "user", 240),
        ("--for items.csv", "item", 100),
        ("--for users.csv --between users", "user", 240),
    ],
)
def test_similar_picks_its_side(thaw, line, side, count):
    rows = thaw.rows("similar", "books.thaw", "-n", 1, *line.split())
    assert len({*column(rows, side)}) == len(rows) == count
    assert all(row["similar"][0] == row[side][0] for row in rows)


def test_similarity_of_pairs_matches_the_top(thaw):
    common = ["similarity", "ratings.csv", "--between", "items", "--measure", "pearson"]
    top = thaw.rows(*common, "--top", 1)
    assert list(top[0]) == ["a", "b", "similarity", "overlap"]
    pairs = "a,b\n" + "".join(f"{row['a']},{row['b']}\n" for row in top)
    expected = pytest.approx([float(value) for value in column(top, "similarity")], abs=1e-5)
    for missing in ["pairwise", "zero"]:
        rows = thaw.rows(*common, "--pairs", "-", "--missing", missing, input=pairs)
        values = [float(value) for value in column(rows, "similarity")]
        assert (values == expected) == (missing == "pairwise")


def test_formats_hold_the_same_answer(thaw):
    ask = ["recommend", "books.thaw", "--user", 'é "x", y']
    for name in ["out.json", "out.txt"]:
        assert not thaw(*ask, "-o", name).stdout
    thaw(*ask, "-o", "forced.json", "--format", "csv")
    text = thaw(*ask, "-o", "-").stdout
    assert Path("out.txt").read_text() == Path("forced.json").read_text() == text
    objects = json.loads(Path("out.json").read_text())
    assert objects == json.loads(thaw(*ask, "--format", "json").stdout)
    for row, each in zip(csv.DictReader(text.splitlines()), objects, strict=True):
        assert (each["user"], each["item"]) == (ask[-1], row["item"])
        assert (each["rank"], each["score"]) == (int(row["rank"]), float(row["score"]))
