"""The HTML report, as headless Chromium shows it."""

import html
import os
import re
import shutil
from pathlib import Path

# Added after the page's own script: picks a scenario, and counts each chart's coloured pixels.
PROBE = """<script>
const picker = document.getElementById("scenario");
picker.selectedIndex = picker.options.length - 1;
picker.dispatchEvent(new Event("change"));
for (const canvas of document.querySelectorAll("canvas")) {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  canvas.dataset.blue = data.filter((red, at) => at % 4 == 0 && data[at + 2] - red > 100).length;
}
document.body.dataset.overflow = document.documentElement.scrollWidth - innerWidth;
</script>"""


def test_report_shows_the_verdict_the_figures_and_every_chart(thaw, browse):
    options = ["ratings.csv", "--model", "ibcf", "--folds", 3, "--report", "report.html"]
    verdict = thaw("evaluate", *options).stderr.splitlines()[0]
    rows = thaw.rows("evaluate", *options)
    assert not re.search(r"<[a-z]+ [^<>]*\b(src|href)=", Path("report.html").read_text())
    shown = browse(PROBE)
    assert f">{verdict}</h1>" in shown
    for row in rows:
        if (row["scenario"], row["metric"]) == (rows[-1]["scenario"], "ndcg@10"):
            assert f'class="{row["standing"]}">{float(row["value"]):.4f}<' in shown
    assert {
        "Precision and recall",
        "ROC",
        "Spread of ndcg@10 over folds",
        "Rating error",
        "List quality for new users",
        "Rating error for new items",
        "Do new items get shown?",
        "Ratings",
        "Where the matrix is filled",
    } <= set(re.findall(r"<figcaption>([^<]*)", shown))
    painted = re.findall(r'data-blue="(\d+)"', shown)
    assert len(painted) == shown.count("<canvas") == 12
    assert min(map(int, painted)) > 20
    assert int(re.search(r'data-overflow="(-?\d+)"', shown)[1]) <= 0
    assert "Permission is hereby granted" in shown


def test_users_text_stays_text(thaw, browse):
    markup = "<img src=x onerror=alert(1)>"
    name = f"{markup}<!--<script>&amp;.csv"
    genre = f"</script>{markup}"
    rows = [
        f"u{u},i{(u + i) % 9},{genre if i % 2 else 'view'}" for u in range(30) for i in range(5)
    ]
    Path(name).write_text("\n".join(["user,item,event", *rows]))
    Path("items.csv").write_text(f"item,genre\ni1,{genre}\ni2,plain\n")
    options = ["--items", "items.csv", "--new-items", f"genre={genre}", "--model", "ibcf"]
    thaw("evaluate", name, *options, "--report", "report.html")
    assert "<img" not in Path("report.html").read_text()
    shown = browse()
    assert "<img" not in shown
    assert html.escape(name) in shown
    assert html.escape(genre) in shown


def test_report_of_ratings_alone_under_a_name_that_is_not_utf8(thaw, browse):
    name = os.fsdecode(b"caf\xe9.csv")
    shutil.copy("ratings.csv", name)
    options = ["--split", "all-but", "--task", "ratings", "--model", "bias", "--no-baselines"]
    thaw("evaluate", name, *options, "--report", "report.html")
    shown = browse()
    assert "evaluation of caf?.csv" in shown
    assert "Rating error" in shown
    assert "ROC" not in shown


def test_report_draws_a_networks_learning_curves(thaw, browse):
    spec = "csrnet:backbone=none,folds=2,epochs=2,sweeps=10,history=5,hidden=16"
    options = ["--model", spec, "--task", "ratings", "--report", "report.html"]
    thaw("evaluate", "ratings.csv", *options)
    training = re.search(r'id="training".*?</section>', browse(PROBE), flags=re.DOTALL)[0]
    titles = re.findall(r"<figcaption>([^<]*)", training)
    assert titles == ["Loss by epoch", "Accuracy by epoch", "MAE by epoch"]
    assert min(map(int, re.findall(r'data-blue="(\d+)"', training))) > 20
