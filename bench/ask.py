"""Do the questions of `thaw ask` tell more about a newcomer than the most rated items do?

A fifth of the users are held out. Half of each one's ratings are answers they can give, and the
liked items of the other half are the test. Items that either side asks about are left out of the
test for both, so that only what was learned differs.
"""

import io
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import THAW, print_table, ratings_of

QUESTIONS = (5, 10)
GAINS = 1 / np.log2(np.arange(10) + 2)


def thaw(*words: object) -> pd.DataFrame:
    printed = subprocess.check_output([str(word) for word in (THAW, *words, "--quiet")])
    return pd.read_csv(io.BytesIO(printed), dtype=str) if printed else pd.DataFrame()


def saved(table: pd.DataFrame, path: Path) -> Path:
    table.to_csv(path, index=False)
    return path


def ndcg(model: Path, answers: pd.DataFrame, wanted: pd.DataFrame, asked: list[str]) -> pd.Series:
    """NDCG@10 of each user."""
    folder = model.parent
    lists = thaw(
        *("recommend", model, "--for", saved(wanted[["user"]].drop_duplicates(), folder / "u.csv")),
        *("--history", saved(answers, folder / "answers.csv")),
        *("--except", saved(pd.DataFrame({"item": asked}), folder / "asked.csv")),
    )
    hits = lists.merge(wanted, on=["user", "item"])
    gained = pd.Series(GAINS[hits["rank"].astype(int) - 1]).groupby(hits["user"]).sum()
    counts = wanted.groupby("user").size()
    return gained.reindex(counts.index, fill_value=0) / GAINS.cumsum()[counts.clip(upper=10) - 1]


def compare(name: str, folder: Path) -> list[list[str]]:
    ratings = pd.read_csv(ratings_of(name), dtype={"user": str, "item": str})
    draw = np.random.default_rng(0)
    users = ratings["user"].unique()
    is_new = ratings["user"].isin(users[draw.random(len(users)) < 0.2])
    is_answer = draw.random(len(ratings)) < 0.5
    known, answerable = ratings[~is_new], ratings[is_new & is_answer]
    test = ratings[is_new & ~is_answer]
    if "rating" in test:
        low, high = ratings["rating"].min(), ratings["rating"].max()
        test = test[test["rating"] >= high - (high - low) / 4]
    model = folder / f"{name}.thaw"
    thaw("train", saved(known, folder / "known.csv"), "-o", model)
    rows = []
    for count in QUESTIONS:
        ours = list(thaw("ask", model, "-n", count)["item"])
        popular = list(known["item"].value_counts().index[:count])
        wanted = test[~test["item"].isin(ours + popular)]
        scores = [
            ndcg(model, answerable[answerable["item"].isin(asked)], wanted, ours + popular)
            for asked in (ours, popular)
        ]
        gain = scores[0] - scores[1]
        means = [f"{score.mean():.4f}" for score in scores]
        rows.append([name, str(count), *means, f"{gain.mean():+.4f} ± {1.96 * gain.sem():.4f}"])
    return rows


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        names = ("ml-100k", "ml-1m", "citeulike-a", "jester5k")
        print_table(
            ["Data", "Questions", "ask", "Most rated", "Difference (95%)"],
            [row for name in names for row in compare(name, Path(scratch))],
        )
