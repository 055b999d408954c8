"""The Python package beside the command and beside implicit, on MovieLens-1M.

Arguments choose among `command` and `implicit`; without any, both are run.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from common import CORES, THAW, command_seconds, print_machine, print_table, ratings_of, seconds

sys.path.insert(0, str(THAW.parent / "python"))

import numpy as np
import pandas as pd
import polars as pl
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import thawrec

FACTORS = 128
ROUNDS = 5

Row = list[str]


def race_command(ratings: pd.DataFrame, folder: Path) -> Iterator[Row]:
    """The command reads a plain CSV file, and its output is discarded."""
    path, saved = folder / "ratings.csv", folder / "model.thaw"
    ratings.to_csv(path, index=False)
    tables = {"a path": path, "pandas": ratings, "Polars": pl.read_csv(path)}

    def row(work: str, ours: Callable[[], object], theirs: float) -> Row:
        taken = seconds(ours)
        return [work, f"{taken:.3f}", f"{theirs:.3f}", f"{taken / theirs:.2f}"]

    def train_and_save(table: pd.DataFrame, name: str, settings: dict[str, int]) -> None:
        thawrec.train(table, name, settings=settings).save(saved)

    for name, settings in (("popular", {}), ("ials", {"factors": FACTORS})):
        words = [f"--set={key}={value}" for key, value in settings.items()]
        theirs = command_seconds("train", path, "--model", name, *words, "-o", saved)
        for kind, table in tables.items():
            work = partial(train_and_save, table, name, settings)
            yield row(f"Train and save `{name}`, from {kind}", work, theirs)
    yield row(
        "Load, and top 10 for all users to pandas",
        lambda: thawrec.load(saved).recommend(thawrec.ALL).to_pandas(),
        command_seconds("recommend", saved, "--all"),
    )
    yield row(
        "Load, and predict every pair to NumPy",
        lambda: thawrec.load(saved).predict(ratings).to_numpy("rating"),
        command_seconds("predict", saved, path),
    )


def median_call(work: Callable[[int], object], users: list[int]) -> float:
    times = []
    for user in users:
        start = time.perf_counter()
        work(user)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def race_implicit(ratings: pd.DataFrame) -> Iterator[Row]:
    """Every rating is an event. implicit's rows are sliced beforehand, and it gets the better of
    one thread and all."""
    events = ratings[["user", "item"]]
    matrix = csr_matrix((np.ones(len(events), np.float32), (events["user"], events["item"])))
    model = thawrec.train(events, "ials", factors=FACTORS)
    peer = AlternatingLeastSquares(FACTORS, alpha=2, regularization=40, random_state=0)
    peer.fit(matrix, show_progress=False)
    everyone = np.sort(model.ids("users"))
    users = np.random.default_rng(0).permutation(everyone)[:2000].tolist()
    rows, all_rows = {user: matrix[user] for user in users}, matrix[everyone]

    def best_of_peer(timing: Callable[[], float]) -> float:
        times = []
        for threads, blas in ((1, 1), (CORES, 1), (CORES, CORES)):
            peer.num_threads = threads
            with threadpool_limits(blas, "blas"):
                times.append(timing())
        return min(times)

    def one(user: int) -> object:
        answer = model.recommend(user=user, n=10)
        return answer["item"], answer["score"]

    def all_users() -> object:
        answer = model.recommend(thawrec.ALL, n=10)
        return answer.to_numpy("item"), answer.to_numpy("score")

    peers_one = partial(median_call, lambda user: peer.recommend(user, rows[user], N=10), users)
    peers_all = partial(seconds, lambda: peer.recommend(everyone, all_rows, N=10), 1)
    races = {
        "One `recommend` (µs)": (
            partial(median_call, lambda user: model.recommend(user=user, n=10), users),
            peers_one,
        ),
        "The same, taking items and scores (µs)": (partial(median_call, one, users), peers_one),
        "Top 10 for all users, as arrays (ms)": (partial(seconds, all_users, 1), peers_all),
    }
    for name, (our_timing, their_timing) in races.items():
        rounds = [(our_timing(), best_of_peer(their_timing)) for _ in range(ROUNDS)]
        ours, theirs = np.median(rounds, axis=0) * (1e6 if "µs" in name else 1e3)
        yield [name, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}"]


def main(chosen: list[str]) -> None:
    if unknown := set(chosen) - {"command", "implicit"}:
        sys.exit(f"no such race: {', '.join(unknown)}")
    ratings = pd.read_csv(ratings_of("ml-1m"))
    print_machine()
    if "command" in chosen:
        with tempfile.TemporaryDirectory() as folder:
            headings = ["Work", "Python (s)", "Command (s)", "Python / command"]
            print_table(headings, race_command(ratings, Path(folder)))
    if "implicit" in chosen:
        print_table(["Work", "thaw", "implicit", "implicit / thaw"], race_implicit(ratings))


if __name__ == "__main__":
    # implicit threads by itself, and asks for a BLAS that does not.
    with threadpool_limits(1, "blas"):
        main(sys.argv[1:] or ["command", "implicit"])
