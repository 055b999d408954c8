"""With preset=paper, ubcf and ibcf predict what recommenderlab does."""

import csv
import random

import pytest

PREDICT = """
suppressMessages(library(recommenderlab))
words <- commandArgs(TRUE)
all <- as(rbind(read.csv(words[1]), read.csv(words[2])), "realRatingMatrix")
is_new <- startsWith(rownames(all), "new")
for (method in c("ubcf", "ibcf")) for (measure in c("pearson", "cosine")) {
  size <- if (method == "ubcf") list(nn = 12) else list(k = 12)
  model <- Recommender(all[!is_new], toupper(method), c(size, method = measure))
  predicted <- predict(model, all[is_new], type = "ratings")
  path <- file.path(words[3], paste0(method, "-", measure, ".csv"))
  write.csv(as(predicted, "data.frame"), path, row.names = FALSE)
}
"""


def write_ratings(path, prefix, users, each):
    """Continuous ratings with a planted taste, so that no two similarities tie."""
    draw = random.Random(prefix)
    lines = ["user,item,rating"]
    for user in range(users):
        taste, level = draw.gauss(0, 1), draw.gauss(0, 2)
        lines += [
            f"{prefix}{user},j{item},{level + taste * (item % 7 - 3) + draw.gauss(0, 1.5):.3f}"
            for item in draw.sample(range(40), each)
        ]
    path.write_text("\n".join(lines))
    return path


@pytest.fixture(scope="module")
def folder(rscript, tmp_path_factory):
    """The ratings, and recommenderlab's predictions for each model and measure."""
    made = tmp_path_factory.mktemp("recommenderlab")
    known = write_ratings(made / "known.csv", "old", 150, 28)
    rscript(PREDICT, known, write_ratings(made / "history.csv", "new", 30, 14), made)
    return made


@pytest.mark.parametrize("measure", ["pearson", "cosine"])
@pytest.mark.parametrize("model", ["ubcf", "ibcf"])
def test_predictions_match(thaw, folder, tmp_path, model, measure):
    expected, path = folder / f"{model}-{measure}.csv", tmp_path / "m.thaw"
    settings = ["--set", "preset=paper", "--set", f"measure={measure}", "--set", "k=12"]
    thaw("train", folder / "known.csv", "--model", model, *settings, "-o", path)
    rows = thaw.rows("predict", path, expected, "--history", folder / "history.csv")
    theirs = [float(row["rating"]) for row in csv.DictReader(expected.read_text().splitlines())]
    assert len(theirs) > 700
    assert [float(row["rating"]) for row in rows] == pytest.approx(theirs, abs=1e-4)
