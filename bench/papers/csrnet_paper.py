"""CSRNet on the paper's own split of MovieLens-100k: Table 4, the other claims, and an ablation.

    python bench/papers/csrnet_paper.py [VARIANT]...

Fails if a cell of Table 4 is not beaten. The variants are the names in VARIANTS; all by default.
"""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from common import THAW, print_table, ratings_of

SEED = 1
SHARE = 0.2
FIRST_NEW_YEAR = 1997
LIKED = 4

# RMSE, MAE and SMAPE in percent.
TABLE_4 = {
    "Known user, known item": (1.1033, 0.9047, 30.16),
    "New user": (1.1084, 1.0694, 35.65),
    "New item": (1.3453, 1.1655, 38.85),
    "Both new": (1.4190, 1.1320, 37.73),
}
CLAIMS = {
    "Precision": 0.902,
    "Recall": 0.909,
    "F1": 0.909,
    "AUC": 0.92,
    "NDCG@3": 0.91,
    "Top-5 hit rate": 0.97,
}
VARIANTS = {
    "default": [],
    "stage-one": ["epochs=0", "backbone=none"],
    "no-resnet": ["backbone=none"],
    "random-weights": ["backbone=random"],
    "no-bigru": ["bigru=no"],
    "plain-gru": ["attention=no"],
    "paper": ["preset=paper"],
}


class Split:
    """A fifth of the users are new, and the films from 1997 on. The paper does not say how known
    pairs are tested; here a fifth of them are held out."""

    def __init__(self, folder: Path) -> None:
        source = ratings_of("ml-100k")
        ratings = pd.read_csv(source)
        random = np.random.default_rng(SEED)
        self.folder, self.described = folder, source.parent
        users, items = (
            pd.read_csv(source.parent / f"{side}s.csv", dtype={"zip": str})
            for side in ("user", "item")
        )
        new_user = ratings.user.isin(random.choice(users.user, round(SHARE * len(users)), False))
        new_item = ratings.item.isin(items.item[items.year >= FIRST_NEW_YEAR])
        ratings["scenario"] = np.array(list(TABLE_4))[new_user + 2 * new_item]
        is_tested = new_user | new_item | (random.random(len(ratings)) < SHARE)
        self.train, self.test = ratings[~is_tested].drop(columns="scenario"), ratings[is_tested]
        self.train.to_csv(folder / "train.csv", index=False)
        self.test[["user", "item"]].to_csv(folder / "pairs.csv", index=False)
        users[users.user.isin(self.train.user)].to_csv(folder / "users.csv", index=False)
        items[items.item.isin(self.train.item)].to_csv(folder / "items.csv", index=False)

    def thaw(self, attributes: Path, *arguments: object) -> str:
        described = ["--users", attributes / "users.csv", "--items", attributes / "items.csv"]
        words = [str(word) for word in (THAW, *arguments, *described, "--quiet")]
        return subprocess.check_output(words, text=True, cwd=self.folder)

    def ask(self, command: str, *arguments: object) -> pd.DataFrame:
        return pd.read_csv(
            io.StringIO(self.thaw(self.described.resolve(), command, "m.thaw", *arguments))
        )


def cpu_seconds() -> float:
    return os.times().children_user + os.times().children_system


def errors(rows: pd.DataFrame) -> tuple[float, float, float]:
    size = (rows.predicted - rows.rating).abs()
    smape = 2 * size / (rows.predicted.abs() + rows.rating.abs())
    return float(np.sqrt((size**2).mean())), float(size.mean()), float(100 * smape.mean())


def ndcg(gains: "pd.Series[float]", ideal: "pd.Series[float]", length: int) -> float:
    def total(values: "pd.Series[float]") -> float:
        top = values.to_numpy()[:length]
        return float((top / np.log2(np.arange(len(top)) + 2)).sum())

    return total(gains) / total(ideal.sort_values(ascending=False))


def claimed_metrics(rows: pd.DataFrame) -> list[float]:
    """The paper gives no protocol. This generous one ranks only each user's held-out ratings."""
    liked = rows.rating >= LIKED
    classified = precision_recall_fscore_support(
        liked, rows.predicted >= LIKED - 0.5, average="binary"
    )
    ranked = [
        own.rating for _, own in rows.sort_values("predicted", ascending=False).groupby("user")
    ]
    return [
        *classified[:3],
        roc_auc_score(liked, rows.predicted),
        float(np.mean([ndcg(own, own, 3) for own in ranked])),
        float(np.mean([own.head(5).max() >= LIKED for own in ranked])),
    ]


def list_quality(split: Split) -> float:
    """NDCG@10 for known users, over all the known items."""
    warm = split.test[(split.test.scenario == next(iter(TABLE_4))) & (split.test.rating >= LIKED)]
    warm[["user"]].drop_duplicates().to_csv(split.folder / "warm.csv", index=False)
    lists = dict(
        list(split.ask("recommend", "--for", "warm.csv", "--only", "items.csv").groupby("user"))
    )
    return float(
        np.mean(
            [
                ndcg(lists[user].item.isin(own.item), own.rating >= LIKED, 10)
                for user, own in warm.groupby("user")
            ]
        )
    )


def compare_with_paper(rows: pd.DataFrame) -> bool:
    ours = {name: errors(rows[rows.scenario == name]) for name in TABLE_4}
    print_table(
        ["Scenario", "Ratings", "RMSE", "Paper", "MAE", "Paper", "SMAPE %", "Paper"],
        [
            [
                name,
                str((rows.scenario == name).sum()),
                *(
                    f"{x:.{digits}f}"
                    for *pair, digits in zip(ours[name], theirs, (4, 4, 2), strict=True)
                    for x in pair
                ),
            ]
            for name, theirs in TABLE_4.items()
        ],
    )
    chance = rows.assign(predicted=np.random.default_rng(SEED).permutation(rows.predicted))
    measured = {
        "Paper": list(CLAIMS.values()),
        "thaw": claimed_metrics(rows),
        "Shuffled predictions": claimed_metrics(chance),
    }
    print_table(
        ["", *CLAIMS], [[name, *(f"{x:.3f}" for x in row)] for name, row in measured.items()]
    )
    return bool(np.less(list(ours.values()), list(TABLE_4.values())).all())


def main() -> None:
    ablation, is_beaten = [], True
    with tempfile.TemporaryDirectory() as folder:
        split = Split(Path(folder))
        for name in sys.argv[1:] or VARIANTS:
            options = [word for setting in VARIANTS[name] for word in ("--set", setting)]
            start = cpu_seconds()
            split.thaw(
                split.folder, "train", "train.csv", "--model", "csrnet", "-o", "m.thaw", *options
            )
            elapsed = cpu_seconds() - start
            rows = split.test.assign(predicted=split.ask("predict", "pairs.csv").rating.to_numpy())
            if name == "default":
                is_beaten = compare_with_paper(rows)
            figures = [errors(rows[rows.scenario == scenario])[0] for scenario in TABLE_4]
            ablation.append(
                [name, *(f"{x:.4f}" for x in (*figures, list_quality(split))), f"{elapsed:.0f}"]
            )
    print_table(["Variant", *TABLE_4, "NDCG@10", "Training (CPU s)"], ablation)
    if not is_beaten:
        sys.exit("Table 4 is not beaten in every cell")


if __name__ == "__main__":
    main()
