"""Seeded splits of MovieLens-1M, and the scoring of answers on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from common import ratings_of
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix

TOP = 10
LIKED = 4


@dataclass
class Split:
    train: pd.DataFrame
    test: pd.DataFrame  # of the users and items in `train`
    newcomers: pd.DataFrame  # other users' ratings of the items in `train`, in random order


def split_movielens(held_out: float, new: float = 0) -> Split:
    """Sets aside a share of the users and of the items, then a share of the remaining ratings."""
    random = np.random.default_rng(0)
    table = pd.read_csv(ratings_of("ml-1m"))
    is_new_user, is_new_item = (
        (random.random(table[side].max() + 1) < new)[table[side]] for side in ("user", "item")
    )
    known = table[~is_new_user & ~is_new_item]
    is_test = random.random(len(known)) < held_out
    train, test = known[~is_test], known[is_test]
    return Split(
        train,
        test[test["user"].isin(train["user"]) & test["item"].isin(train["item"])],
        table[is_new_user & table["item"].isin(train["item"])].sample(frac=1, random_state=0),
    )


def attributes_of(side: str, split: Split) -> pd.DataFrame:
    """Those of the users or items in training."""
    table = pd.read_csv(ratings_of("ml-1m").with_name(f"{side}s.csv"), dtype={"zip": str})
    return table[table[side].isin(split.train[side])]


def matrix_of(table: pd.DataFrame, values: ArrayLike, shape: tuple[int, int]) -> csr_matrix:
    """Users by items. MovieLens's ids are small numbers, so they serve as indices."""
    entries = np.broadcast_to(values, len(table)).astype(np.float32)
    return csr_matrix((entries, (table["user"], table["item"])), shape)


def rmse(predicted: ArrayLike, test: pd.DataFrame) -> float:
    return float(np.sqrt(np.mean((np.clip(predicted, 1, 5) - test["rating"].to_numpy()) ** 2)))


def ndcg(lists: Mapping[int, Sequence[int]], relevant: pd.DataFrame) -> float:
    """The mean over the users who have something relevant."""
    gains = 1 / np.log2(np.arange(TOP) + 2)
    scores = [
        gains @ np.isin(lists[user], items) / gains[: len(items)].sum()
        for user, items in relevant.groupby("user")["item"]
    ]
    return float(np.mean(scores))
