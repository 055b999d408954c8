"""A recommender engine for new users and new items.

>>> model = thawrec.train(ratings, users=users, items=items)
>>> model.recommend(user="42", n=10)
>>> model.recommend(history={"50": 5, "172": 4}, attributes={"age": 30})
>>> thawrec.evaluate(ratings, models=["auto", "ubcf"])

The scikit-learn estimator is `thawrec.Recommender`.
"""

from typing import TYPE_CHECKING

from ._core import version as _version
from ._evaluation import Evaluation, Tuning, evaluate, tune
from ._fetch import fetch
from ._model import Embeddings, Model, load, train
from ._registry import measures, models, options, splits
from ._reporter import DataError
from ._source import Source
from ._statistics import bcdcor, hdbscan, similarity
from ._table import Table
from ._view import ALL, View

__version__ = _version

__all__ = [
    "ALL",
    "DataError",
    "Embeddings",
    "Evaluation",
    "Model",
    "Source",
    "Table",
    "Tuning",
    "View",
    "bcdcor",
    "evaluate",
    "fetch",
    "hdbscan",
    "load",
    "measures",
    "models",
    "options",
    "similarity",
    "splits",
    "train",
    "tune",
]

if TYPE_CHECKING:
    from ._estimator import Recommender as Recommender
else:

    def __getattr__(name: str) -> object:
        """scikit-learn is optional, and slow to import."""
        if name != "Recommender":
            raise AttributeError(f"module 'thawrec' has no attribute {name!r}")
        from ._estimator import Recommender

        return Recommender
