"""thaw for scikit-learn's searches and cross-validation."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from ._evaluation import evaluate
from ._frames import Foreign, columns_of, is_sparse
from ._model import train
from ._registry import options as model_options
from ._source import READING, Source
from ._types import Data, DataOptions, Setting

DATA_OPTIONS = frozenset(DataOptions.__annotations__)
ERRORS = frozenset({"rmse", "mae", "smape", "fp", "fn", "fpr"})


class Recommender(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn estimator. Its parameters are the keywords of `train`, the model's included.

    X has a row for each event. With ratings in y, it is a regressor, and `score` is R^2. Without y,
    X is the whole table, and `score` is the `metric` of `evaluate`, which trains a second time.

    >>> GridSearchCV(Recommender("ials"), {"factors": [32, 128]}, cv=KFold(shuffle=True)).fit(table)

    After `fit`, `model_` is the `Model`.
    """

    __module__ = "thawrec"

    def __init__(
        self,
        model: str | None = None,
        *,
        users: Data | None = None,
        items: Data | None = None,
        metric: str = "ndcg@10",
        **options: object,
    ) -> None:
        self.model = model
        self.users = users
        self.items = items
        self.metric = metric
        self._options = options

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {**super().get_params(deep=False), **self._options}

    def set_params(self, **params: object) -> Self:
        """`fit` checks the model's options, since the model may change too."""
        named = super().get_params(deep=False)
        for name, value in params.items():
            if name in named:
                setattr(self, name, value)
            else:
                self._options = {**self._options, name: value}
        return self

    def _keywords(self, names: frozenset[str]) -> dict[str, Any]:
        return {name: value for name, value in self._options.items() if name in names}

    def _with_ratings(self, table: Foreign, ratings: ArrayLike) -> Source:
        given = columns_of("X", table)
        usual = {0: "user", 1: "item"}
        columns = {
            heading or usual.get(at, f"column{at + 1}"): values
            for at, (heading, values) in enumerate(given)
        }
        columns["(y)"] = np.asarray(ratings)
        roles: Foreign = self._options.get("columns") or {}
        if isinstance(roles, str):
            return Source(columns, columns=f"{roles},rating={len(columns)}")
        return Source(columns, columns={**roles, "rating": len(columns)})

    def fit(self, X: Data, y: ArrayLike | None = None) -> Self:
        self._events = X if y is None else self._with_ratings(X, y)
        keywords: dict[str, Any] = {"users": self.users, "items": self.items, **self._options}
        self.model_ = train(self._events, self.model, **keywords)
        if y is not None:
            del self._events
        return self

    def predict(self, X: Data) -> NDArray[np.float64]:
        """A rating for each row's user and item."""
        check_is_fitted(self)
        reading = self._keywords(READING | {"threads"})
        return self.model_.predict(X, **reading).to_numpy("rating")

    def score(
        self, X: Data, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Higher is better, so an error such as "rmse" is negated."""
        if y is not None:
            return float(super().score(X, y, sample_weight))
        check_is_fitted(self)
        if is_sparse(X):
            raise TypeError(
                "splitting a sparse matrix by rows renumbers its users; give X as a table of events"
            )
        if not hasattr(self, "_events") or sample_weight is not None:
            raise ValueError("score needs y if fit had one, or if there are sample weights")
        names = model_options(self.model)["option"]
        fixed: Foreign = self._options.get("settings") or {}
        settings: Mapping[str, Setting] = {**fixed, **self._keywords(frozenset(names))}
        name, _, length = self.metric.partition("@")
        evaluation = evaluate(
            self._events,
            [(self.model_.name, settings)],
            users=self.users,
            items=self.items,
            test=X,
            baselines=False,
            n=int(length) if length else None,
            **self._keywords(DATA_OPTIONS),
        )
        return evaluation.value(self.metric) * (-1 if name in ERRORS else 1)
