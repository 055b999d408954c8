"""Similarity and clustering without a model."""

from typing import Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._source import Reader
from ._table import Table
from ._types import Data, DataOptions, Side, WorkOptions


def sample(name: str, values: ArrayLike) -> NDArray[np.float64]:
    """Observations in rows."""
    array = np.asarray(values)
    if array.dtype.kind not in "biufO":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if array.ndim not in (1, 2) or array.size == 0:
        raise ValueError(
            f"{name} must be a dense array with a row for each observation, not of shape "
            f"{array.shape}"
        )
    return np.ascontiguousarray(array, np.float64)


def bcdcor(x: ArrayLike, y: ArrayLike, **options: Unpack[WorkOptions]) -> float:
    """The bias-corrected distance correlation of two samples with equally many rows, at least 4.

    O(n log n) where both have one dimension, and otherwise O(n^2); O(n) memory.
    """
    x, y = sample("x", x), sample("y", y)
    return _core.bcdcor(x=x, y=y, x_rows=len(x), y_rows=len(y), **options)


def hdbscan(
    points: ArrayLike,
    min_cluster_size: int = 5,
    min_samples: int | None = None,
    *,
    allow_single_cluster: bool = False,
    **options: Unpack[WorkOptions],
) -> NDArray[np.int32]:
    """A label for each row: -1 for noise, 0 for the largest cluster, 1 for the next, and so on.

    Distances are Euclidean. A row's core distance is to its `min_samples`-th nearest other row, as
    in the package hdbscan; scikit-learn counts the row itself. The default is `min_cluster_size`.
    """
    points = sample("points", points)
    labels = _core.hdbscan(
        points=points,
        rows=len(points),
        min_cluster_size=min_cluster_size,
        min_samples=min_samples,
        allow_single_cluster=allow_single_cluster,
        **options,
    )
    return np.frombuffer(labels, np.int32)


def similarity(
    ratings: Data,
    between: Side,
    *,
    top: int | None = None,
    pairs: Data | None = None,
    measure: str | None = None,
    missing: Literal["pairwise", "zero"] | None = None,
    **options: Unpack[DataOptions],
) -> Table:
    """A statistic between "users" or "items", straight from ratings: a, b, similarity, overlap.

    top: each one's most similar, this many.
    pairs: instead, these pairs: a list of tuples, or a table with the columns a and b.
    measure: one of `thawrec.measures()`. Default: "bcdcor". An undefined value is NaN.
    missing: use only the entries that both have, or centre and fill with 0.
    options: those of `train` for the data.
    """
    if (top is None) == (pairs is None):
        raise ValueError("give either top= or pairs=")
    reader = Reader(options)
    a, b = (None, None) if pairs is None else Reader(reader.work).pairs("pairs", pairs)
    data = reader.read("ratings", ratings)
    request = {"between": between, "top": top, "measure": measure, "missing": missing}
    table = _core.similarity(data=data, a=a, b=b, **request, **reader.others)
    return Table(table, reader.id_types(data), between)
