"""The metrics of `thaw evaluate`, worked out again by others from the answers that it saves."""

import numpy as np
import pytest
from workshop import ROOT

pd = pytest.importorskip("pandas")
stats = pytest.importorskip("scipy.stats")
metrics = pytest.importorskip("sklearn.metrics")

RATINGS = ROOT / "examples" / "data" / "ratings.csv"
SCENARIOS = ["all", "warm", "new-user-3", "new-item-3", "both-new"]


class Run:
    def __init__(self, thaw, folder, *options, data=RATINGS):
        names = ["output", "predictions", "lists", "comparisons"]
        files = [word for name in names for word in (f"--{name}", folder / f"{name}.csv")]
        thaw("evaluate", data, *options, *files)
        self.tables = {name: pd.read_csv(folder / f"{name}.csv") for name in names}

    def rows(self, table, model, scenario):
        rows = self.tables[table]
        return rows[(rows.model == model) & (rows.scenario == scenario)]

    def figures(self, model, scenario):
        return self.rows("output", model, scenario).set_index("metric")

    def check(self, model, scenario, expected):
        found = self.figures(model, scenario).value
        for metric, value in expected.items():
            # CSV keeps six decimals, so rounding takes up half of this.
            assert found[metric] == pytest.approx(value, abs=1e-6, rel=0), metric


@pytest.fixture(scope="module")
def cold(thaw, tmp_path_factory):
    return Run(thaw, tmp_path_factory.mktemp("cold"), "--model", "ibcf", "--given", "0,3")


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize("model", ["ibcf", "popular"])
def test_ratings_agree_with_scikit_learn(cold, model, scenario):
    rows = cold.rows("predictions", model, scenario)
    truth, rating = rows.truth, rows.rating
    liked, expected_liked = truth >= 4, rating >= 4
    expected = {
        "rmse": metrics.mean_squared_error(truth, rating) ** 0.5,
        "mae": metrics.mean_absolute_error(truth, rating),
        "smape": np.mean(2 * abs(rating - truth) / (abs(truth) + abs(rating))),
        "accuracy": metrics.accuracy_score(liked, expected_liked),
        "recall": metrics.recall_score(liked, expected_liked),
        "f1": metrics.f1_score(liked, expected_liked),
        "auc": metrics.roc_auc_score(liked, rating),
    }
    if expected_liked.any():
        expected["precision"] = metrics.precision_score(liked, expected_liked)
    cold.check(model, scenario, expected)


def list_metrics(items, liked, eligible, k):
    """One user's catalogue for scikit-learn: the top k, the liked that it missed, the rest."""
    top = items[:k]
    truth = np.zeros(eligible, bool)
    truth[: len(top)] = [item in liked for item in top]
    truth[len(top) : len(top) + len(liked - set(top))] = True
    shown = np.arange(eligible) < len(top)
    score = -np.arange(eligible)
    tn, fp, fn, tp = metrics.confusion_matrix(truth, shown, labels=[False, True]).ravel()
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, shown, average="binary"
    )
    average = metrics.average_precision_score(truth[shown], score[shown]) if tp else 0
    return {
        "ndcg": metrics.ndcg_score([truth], [score], k=k),
        "map": average * tp / min(len(top), len(liked)),
        "mrr": 1 / (1 + truth.argmax()) if tp else 0,
        "hit_rate": float(tp > 0),
        **{"precision": precision, "recall": recall, "f1": f1, "tpr": recall},
        **{"tp": tp, "fp": fp, "fn": fn, "tn": tn, "fpr": fp / (fp + tn)},
    }


def by_user(run, model, scenario, k):
    held = run.rows("predictions", model, scenario)
    liked = held[held.truth >= 4].groupby("user").item.agg(set)
    lists = dict(list(run.rows("lists", model, scenario).groupby("user")))
    assert set(lists) == set(liked.index)
    return pd.DataFrame(
        list_metrics(list(own.item), liked[user], own.eligible.iloc[0], k)
        for user, own in lists.items()
    )


@pytest.mark.parametrize(("scenario", "k"), list(zip(SCENARIOS, [10, 1, 20, 3, 20], strict=True)))
def test_lists_agree_with_scikit_learn(cold, scenario, k):
    means = by_user(cold, "ibcf", scenario, k).mean()
    cold.check("ibcf", scenario, {f"{metric}@{k}": value for metric, value in means.items()})


def test_intervals_of_lists_are_students(cold):
    ours, theirs = (by_user(cold, model, "new-user-3", 10).ndcg for model in ("ibcf", "popular"))
    found = cold.figures("ibcf", "new-user-3").loc["ndcg@10"]
    expected = stats.ttest_1samp(ours, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-6)
    pairs = cold.tables["comparisons"].set_index(["scenario", "metric", "a", "b"])
    found = pairs.loc["new-user-3", "ndcg@10", "ibcf", "popular"]
    expected = stats.ttest_rel(ours, theirs).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-6)


def test_intervals_of_ratings_match_a_jackknife_over_users(thaw, tmp_path, cold):
    """With k-fold a user is in every fold, and must still count as one."""
    folds = Run(thaw, tmp_path, "--model", "bias", "--split", "kfold", "--task", "ratings")
    measures = [
        (folds, "rmse", lambda rows: np.mean((rows.rating - rows.truth) ** 2) ** 0.5),
        (cold, "auc", lambda rows: metrics.roc_auc_score(rows.truth >= 4, rows.rating)),
    ]
    for run, metric, measure in measures:
        rows = run.rows("predictions", "bias", "all")
        without = [measure(rows[rows.user != user]) for user in rows.user.unique()]
        freedom = len(without) - 1
        margin = stats.t.ppf(0.975, freedom) * (freedom * np.var(without)) ** 0.5
        found = run.figures("bias", "all").loc[metric]
        assert found.high - found.value == pytest.approx(margin, rel=0.03)


RECOMMENDERLAB = """
suppressMessages(library(recommenderlab))
arguments <- commandArgs(TRUE)
items <- unique(as.character(read.csv(arguments[1])$item))
pooled <- function(name) subset(read.csv(file.path(arguments[2], name)), scenario == "all")
held <- pooled("predictions.csv")
lists <- pooled("lists.csv")
users <- unique(as.character(held$user))
spread <- function(values) {
  dense <- matrix(NA_real_, length(users), length(items), dimnames = list(users, items))
  dense[cbind(match(held$user, users), match(held$item, items))] <- values
  as(dense, "realRatingMatrix")
}
cat(calcPredictionAccuracy(spread(held$rating), spread(held$truth))[c("RMSE", "MAE")], "")
top <- new("topNList", items = split(match(lists$item, items), factor(lists$user, users)),
           itemLabels = items, n = 20L)
for (n in c(1, 10, 20)) {
  found <- calcPredictionAccuracy(bestN(top, n), spread(held$truth), given = 10,
                                  goodRating = as.numeric(arguments[3]))
  cat(found[c("TP", "FP", "FN", "TN", "precision", "recall", "TPR", "FPR")], "")
}
"""


@pytest.mark.parametrize("name", ["example", "jester5k"])
def test_agreement_with_recommenderlab(thaw, rscript, tmp_path, request, name):
    is_example = name == "example"
    data = RATINGS if is_example else request.getfixturevalue("data_folder") / name / "ratings.csv"
    model = "ubcf:preset=paper,measure=pearson"
    options = ["--split", "given", "--liked", 5, "--every-user", "--no-baselines"]
    run = Run(thaw, tmp_path, *options, "--model", model, data=data)
    assert (run.rows("predictions", model, "all").groupby("user").truth.max() < 5).any()
    numbers = rscript("options(digits = 15)" + RECOMMENDERLAB, data, tmp_path, 5).split()
    counts = ["tp", "fp", "fn", "tn", "precision", "recall", "tpr", "fpr"]
    names = ["rmse", "mae", *(f"{count}@{n}" for n in (1, 10, 20) for count in counts)]
    run.check(model, "all", dict(zip(names, map(float, numbers), strict=True)))
