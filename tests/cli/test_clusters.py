"""`thaw clusters` and its report, on three planted camps of users and kinds of item."""

import csv
import html
import itertools
import random
import re
from pathlib import Path

import pytest
from workshop import settings

STAGE_ONE = ["--model", "csrnet", *settings("epochs=0", "backbone=none", "sweeps=40")]
MARKUP = "</script><img src=x onerror=alert(1)>"
GENRES = ["Horror", "Science Fiction", MARKUP]

# Added after the page's own script: counts each chart's strongly coloured pixels.
PROBE = """<script>
for (const canvas of document.querySelectorAll("canvas")) {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const isColoured = (red, at) => at % 4 == 0 && Math.abs(data[at + 1] - red) > 70;
  canvas.dataset.coloured = data.filter(isColoured).length;
}
document.body.dataset.overflow = document.documentElement.scrollWidth - innerWidth;
</script>"""


def write(name, header, rows):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])


@pytest.fixture
def train(thaw):
    """The camps have 60, 50 and 40 users; the kinds 40, 30 and 20 items."""
    draw = random.Random(0)
    camps = [camp for camp in range(3) for _ in range(60 - 10 * camp)]
    kinds = [kind for kind in range(3) for _ in range(40 - 10 * kind)]
    ratings = [
        (f"u{user}", f"i{item}", draw.choice([4, 5] if camp == kind else [1, 2]))
        for user, camp in enumerate(camps)
        for item, kind in enumerate(kinds)
        if draw.random() < 0.6
    ]
    users = [(f"u{u}", [20, 45, 70][camp], draw.choice("abc")) for u, camp in enumerate(camps)]
    items = [
        (f"i{i}", f"{MARKUP} {kind}{'x' * i}", f"{GENRES[kind]}|Any", f"{2000 + kind}-03-01")
        for i, kind in enumerate(kinds)
    ]
    write("camps.csv", "user item rating", ratings)
    write("users.csv", "user age luck", users)
    write("items.csv", "item title genres released", items)

    def run(*options):
        thaw("train", "camps.csv", *STAGE_ONE, "-o", "camps.thaw", *options)
        return "camps.thaw"

    return run


ATTRIBUTES = ["--users", "users.csv", "--items", "items.csv", "--type", "age=number"]
LARGE = ["--set", "min_cluster_size=18"]


def test_clusters_have_sizes_aspects_and_members(thaw, train):
    rows = thaw.rows("clusters", train(*ATTRIBUTES, *LARGE))
    assert [(row["side"], row["cluster"]) for row in rows] == [
        (side, number) for side in ("user", "item") for number in "123"
    ]
    assert [int(row["size"]) + int(row["joined"]) for row in rows] == [60, 50, 40, 40, 30, 20]
    assert all(float(row["silhouette"]) > 0.7 and float(row["noise"]) < 0.1 for row in rows)
    assert [rows[0]["aspects"], rows[2]["aspects"]] == ["age at most 20", "age above 45"]
    assert not any("luck" in row["aspects"] or "Any" in row["aspects"] for row in rows)
    assert "released after 2001-03-01" in rows[5]["aspects"]
    assert [int(user[1:]) < 60 for user in rows[0]["typical"].split("; ")] == [True] * 3
    for kind, row in enumerate(rows[3:]):
        assert f"genres: {GENRES[kind]}" in row["aspects"].split("; ")
        assert row["typical"].count(f"{MARKUP} {kind}") == 3
    for one, other in itertools.combinations([int(row["descriptor"], 16) for row in rows[:3]], 2):
        assert (one ^ other).bit_count() > 8
    assert thaw.rows("clusters", train(*ATTRIBUTES, *LARGE, "--strip")) == rows


def test_without_attributes_members_are_ids(thaw, train):
    rows = thaw.rows("clusters", train(*LARGE))
    assert [row["aspects"] for row in rows] == [""] * 6
    assert all(re.fullmatch(r"[ui]\d+(; [ui]\d+){2}", row["typical"]) for row in rows)


def test_other_models_have_no_clusters(thaw):
    done = thaw("clusters", "books.thaw", "--report", "report.html", status=1)
    assert "has no clusters; train the model 'csrnet'" in done.stderr
    assert not Path("report.html").exists()


def test_report_draws_trees_and_maps_and_keeps_text_as_text(thaw, train, browse):
    thaw("clusters", train(*ATTRIBUTES, *LARGE), "--report", "report.html")
    assert not re.search(r"<[a-z]+ [^<>]*\b(src|href)=", Path("report.html").read_text())
    shown = browse(PROBE)
    assert ">3 clusters of users and 3 clusters of items</h1>" in shown
    assert re.findall(r"<figcaption>([^<]*)", shown) == ["Condensed tree", "Map"] * 2
    assert [int(count) > 50 for count in re.findall(r'coloured="(\d+)"', shown)] == [True] * 4
    assert int(re.search(r'data-overflow="(-?\d+)"', shown)[1]) <= 0
    assert "<img" not in shown
    assert f"genres: {html.escape(MARKUP)}" in shown


@pytest.mark.parametrize("users", [1, 30])
def test_finding_none_is_said_plainly(thaw, browse, users):
    write("few.csv", "user item", [(f"u{user}", "i") for user in range(users)])
    thaw("train", "few.csv", *STAGE_ONE, "--set", "min_cluster_size=20", "-o", "few.thaw")
    done = thaw("clusters", "few.thaw", "--report", "report.html")
    assert len(done.stdout.splitlines()) == 1
    assert f"no clusters among {users} user" in done.stderr
    assert browse().count("No clusters were found") == 2
