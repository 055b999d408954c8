"""thawrec.Recommender inside scikit-learn."""

import pickle

import polars as pl
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score

import thawrec
from thawrec import Recommender

FOLDS = KFold(2, shuffle=True, random_state=0)


@pytest.mark.parametrize("kind", [lambda table: table, pl.from_pandas, lambda table: table.values])
def test_a_search_over_ratings(numbered, kind):
    pairs, ratings = kind(numbered[["user", "item"]]), numbered["rating"].to_numpy()
    grid = [{"model": ["random", "bias"]}, {"model": ["mf"], "regularization": [1, 1000]}]
    search = GridSearchCV(Recommender(), grid, cv=FOLDS, error_score="raise").fit(pairs, ratings)
    assert search.best_params_ == {"model": "mf", "regularization": 1}
    direct = thawrec.train(numbered[["user", "item", "rating"]], "mf").predict(pairs)
    assert pickle.loads(pickle.dumps(search)).predict(pairs).tolist() == direct["rating"]
    assert isinstance(search.best_estimator_.model_.recommend(1)["item"][0], int)


def test_a_search_over_lists_in_several_processes(frames):
    events = frames["ratings"].query("rating >= 4")[["user", "item"]]
    estimator = Recommender("ials", items=frames["items"], metric="recall@7", seed=1)
    grid = {"regularization": [1, 10000]}
    search = GridSearchCV(estimator, grid, cv=FOLDS, n_jobs=2, error_score="raise").fit(events)
    assert search.best_params_ == {"regularization": 1}
    train, test = (events.iloc[rows] for rows in next(FOLDS.split(events)))
    wanted = thawrec.evaluate(train, "ials", test=test, items=frames["items"], n=7, seed=1)
    assert search.cv_results_["split0_test_score"][0] == pytest.approx(wanted.value("recall@7"))


def test_errors_are_negated_and_columns_are_passed_on(numbered):
    table = numbered[["item", "user", "rating"]].set_axis(["p", "q", "r"], axis=1)
    estimator = Recommender("bias", metric="rmse", columns={"user": "q", "item": "p", "rating": 3})
    ours = cross_val_score(estimator, table, cv=FOLDS)
    scoring = "neg_root_mean_squared_error"
    theirs = cross_val_score(estimator, table[["p", "q"]], table["r"], cv=FOLDS, scoring=scoring)
    assert ours == pytest.approx(theirs)


def test_parameters(numbered):
    estimator = clone(Recommender("ials", factors=8)).set_params(sweeps=2)
    assert repr(estimator) == "Recommender(factors=8, model='ials', sweeps=2)"
    with pytest.raises(NotFittedError):
        estimator.predict(numbered)
    assert "factors=8 sweeps=2" in estimator.fit(numbered).model_.info()["settings"]
    with pytest.raises(ValueError, match="factors"):
        estimator.set_params(model="popular").fit(numbered)
