"""With preset=paper, ubcf and ibcf predict what recommenderlab does."""

import csv
import io
import random

import pytest

PREDICT = """
suppressMessages(library(recommenderlab))
words <- commandArgs(TRUE)
all <- as(rbind(read.csv(words[1]), read.csv(words[2])), "realRatingMatrix")
is_new <- startsWith(rownames(all), "new")
size <- if (words[3] == "UBCF") list(nn = 12) else list(k = 12)
model <- Recommender(all[!is_new], words[3], c(size, method = words[4]))
predicted <- predict(model, all[is_new], type = "ratings")
write.csv(as(predicted, "data.frame"), row.names = FALSE)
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


@pytest.mark.parametrize("measure", ["pearson", "cosine"])
@pytest.mark.parametrize("model", ["ubcf", "ibcf"])
def test_predictions_match(thaw, rscript, tmp_path, model, measure):
    known = write_ratings(tmp_path / "known.csv", "old", 150, 28)
    history = write_ratings(tmp_path / "history.csv", "new", 30, 14)
    expected = rscript(PREDICT, known, history, model.upper(), measure)
    (tmp_path / "pairs.csv").write_text(expected)
    settings = ["--set", "preset=paper", "--set", f"measure={measure}", "--set", "k=12"]
    thaw("train", known, "--model", model, *settings, "-o", tmp_path / "m.thaw")
    rows = thaw.rows("predict", tmp_path / "m.thaw", tmp_path / "pairs.csv", "--history", history)
    theirs = [float(row["rating"]) for row in csv.DictReader(io.StringIO(expected))]
    assert len(theirs) > 700
    assert [float(row["rating"]) for row in rows] == pytest.approx(theirs, abs=1e-4)
