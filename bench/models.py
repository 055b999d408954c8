"""The factor models and `auto` beside implicit, cmfrec and myFM, on MovieLens-1M.

Arguments choose among the races `ials`, `mf`, `auto`, `query` and `known`; by default all are run.
"""

import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from cmfrec import CMF
from common import (
    CORES,
    THAW,
    command_seconds,
    compile_program,
    print_machine,
    print_table,
    ratings_of,
    reading_seconds,
    seconds,
)
from held_out import LIKED, TOP, Split, attributes_of, matrix_of, ndcg, rmse, split_movielens
from implicit.cpu.als import AlternatingLeastSquares
from myfm import MyFMRegressor, RelationBlock
from scipy.sparse import csr_matrix, diags, hstack, identity
from threadpoolctl import threadpool_limits
from top_ten import HEADINGS, race_top_ten

SWEEPS = 15
SHAPE = (6041, 3953)
# For ALS each side has the best of a small grid of settings, scored on the held-out part.
IMPLICIT = {64: {"alpha": 2, "regularization": 30}, 128: {"alpha": 2, "regularization": 40}}
IMPLICIT_FOR_NEWCOMERS = {"alpha": 4, "regularization": 60}
CMFREC = {"lambda_": 0.07, "scale_lam": True}
IALS = {64: "confidence=0.15 regularization=1.4", 128: "confidence=0.3 regularization=1.5"}

Row = list[str]


def save(table: pd.DataFrame, path: Path) -> Path:
    table.to_csv(path, index=False)
    return path


def ask(*arguments: object) -> pd.DataFrame:
    words = [str(word) for word in (THAW, *arguments, "--quiet")]
    return pd.read_csv(io.BytesIO(subprocess.check_output(words)))


def model_options(name: str, settings: str) -> list[str]:
    each = [f"sweeps={SWEEPS}", *settings.split()]
    return ["--model", name, *(word for setting in each for word in ("--set", setting))]


def thaw_rmse(model: Path, test: pd.DataFrame) -> float:
    pairs = save(test[["user", "item"]], model.with_name("pairs.csv"))
    return rmse(ask("predict", model, pairs)["rating"].to_numpy(), test)


def timings(whole: float, ratings: Path, theirs: float) -> Row:
    """thaw's whole command and the same less reading, the peer, and the two ratios."""
    fitting = whole - reading_seconds(ratings)
    times = [f"{value:.2f}" for value in (whole, fitting, theirs)]
    return [*times, f"{theirs / whole:.1f}", f"{theirs / fitting:.1f}"]


def fit_implicit(
    matrix: csr_matrix, factors: int, settings: dict[str, int]
) -> AlternatingLeastSquares:
    peer = AlternatingLeastSquares(
        factors, iterations=SWEEPS, num_threads=CORES, random_state=0, **settings
    )
    peer.fit(matrix, show_progress=False)
    return peer


def race_ials(folder: Path) -> Iterator[Row]:
    """Every rating is an event."""
    split = split_movielens(held_out=0.1)
    events = save(split.train[["user", "item"]], folder / "events.csv")
    matrix = matrix_of(split.train, 1, SHAPE)
    model = folder / "ials.thaw"
    for factors, settings in IMPLICIT.items():
        options = model_options("ials", f"factors={factors} {IALS[factors]}")
        whole = command_seconds("train", events, *options, "-o", model)
        ours = ask("recommend", model, "--all").groupby("user")["item"].agg(list)
        fit = partial(fit_implicit, matrix, factors, settings)
        theirs = fit().recommend(np.arange(SHAPE[0]), matrix, N=TOP)[0]
        yield [
            f"`ials`, {factors} factors",
            "implicit",
            *timings(whole, events, seconds(fit, repeats=3)),
            f"NDCG@10 {ndcg(ours, split.test):.4f}",
            f"{ndcg(theirs, split.test):.4f}",
        ]


def race_mf(folder: Path) -> Iterator[Row]:
    split = split_movielens(held_out=0.1)
    ratings = save(split.train, folder / "ratings.csv")
    matrix = matrix_of(split.train, split.train["rating"], SHAPE).tocoo()
    model = folder / "mf.thaw"
    options = model_options("mf", "factors=50")
    whole = command_seconds("train", ratings, *options, "-o", model)
    quickest = {"use_float": True, "finalize_chol": False, "precompute_for_predictions": False}
    peer = CMF(k=50, niter=SWEEPS, use_cg=True, nthreads=CORES, **quickest, **CMFREC)
    yield [
        "`mf`, 50 factors",
        "cmfrec",
        *timings(whole, ratings, seconds(partial(peer.fit, matrix), repeats=3)),
        f"RMSE {thaw_rmse(model, split.test):.4f}",
        f"{rmse(peer.predict(split.test['user'], split.test['item']), split.test):.4f}",
    ]


def auto_command(split: Split, folder: Path) -> list[object]:
    words: list[object] = ["train", save(split.train, folder / "known.csv")]
    for side in ("user", "item"):
        words += [f"--{side}s", save(attributes_of(side, split), folder / f"{side}s.csv")]
    return [*words, "--model", "auto", "-o", folder / "auto.thaw"]


def myfm_groups(side: str, split: Split) -> list[csr_matrix]:
    """For each user or item: its id, its history, and each attribute's values that recur."""
    rated = matrix_of(split.train, 1, SHAPE)
    rated = rated if side == "user" else rated.T
    counts = np.maximum(rated.sum(axis=1).A1, 1)
    groups = [identity(len(counts)), diags(counts**-0.5) @ rated]
    table = attributes_of(side, split).set_index(side).drop(columns="title", errors="ignore")
    for name in table:
        values = table[name].dropna().astype(str).str.split("|").explode()
        values = values[values.map(values.value_counts()) >= 5]
        codes, distinct = pd.factorize(values)
        shape = (len(counts), len(distinct))
        groups.append(csr_matrix((np.ones(len(codes)), (values.index, codes)), shape))
    return groups


def race_auto(folder: Path) -> Iterator[Row]:
    split = split_movielens(held_out=0.2, new=0.2)
    whole = command_seconds(*auto_command(split, folder), repeats=1)
    groups = {side: myfm_groups(side, split) for side in ("user", "item")}
    train, test = (
        [RelationBlock(part[side].to_numpy(), hstack(groups[side]).tocsr()) for side in groups]
        for part in (split.train, split.test)
    )
    shapes = [group.shape[1] for side in groups for group in groups[side]]
    peer = MyFMRegressor(rank=16)
    options = {"n_iter": 120, "n_kept_samples": 110, "group_shapes": shapes}
    fit = partial(peer.fit, None, split.train["rating"].to_numpy(float), train, **options)
    yield [
        "All of `auto`",
        "myFM",
        *timings(whole, folder / "known.csv", seconds(fit, repeats=1)),
        f"RMSE {thaw_rmse(folder / 'auto.thaw', split.test):.4f}",
        f"{rmse(peer.predict(None, test), split.test):.4f}",
    ]


Answers = dict[int, tuple[list[int], float]]  # each user's list, and the seconds that it took


def thaw_answers(folder: Path, given: pd.DataFrame) -> Answers:
    lines = given.sort_values("user", kind="stable").to_csv(sep=" ", header=False, index=False)
    command = [folder / "one_query", folder / "auto.thaw"]
    rows = map(str.split, subprocess.check_output(command, input=lines, text=True).splitlines())
    return {int(user): (list(map(int, items)), float(taken)) for user, *items, taken in rows}


def implicit_answers(peer: AlternatingLeastSquares, given: pd.DataFrame) -> Answers:
    """Building the user's row is not timed. One thread is quicker than several."""
    matrix = matrix_of(given, given["rating"] >= LIKED, SHAPE)
    peer.num_threads = 1
    answers = {}
    for user in given["user"].unique():
        row = matrix[user]
        disliked = row.indices[row.data == 0]
        row.eliminate_zeros()
        start = time.perf_counter()
        items = peer.recommend(0, row, N=TOP, filter_items=disliked, recalculate_user=True)[0]
        answers[user] = (items, time.perf_counter() - start)
    return answers


def race_query(folder: Path) -> Iterator[Row]:
    split = split_movielens(held_out=0.2, new=0.2)
    if not (folder / "auto.thaw").exists():
        command_seconds(*auto_command(split, folder), repeats=1)
    compile_program("one_query", folder)
    liked = matrix_of(split.train[split.train["rating"] >= LIKED], 1, SHAPE)
    peer = fit_implicit(liked, 128, IMPLICIT_FOR_NEWCOMERS)
    by_user = split.newcomers.groupby("user")["item"]
    most = 0.8 * by_user.transform("size")
    for name, length in (("5 ratings", 5), ("20 ratings", 20), ("80% of the user's ratings", most)):
        is_given = by_user.cumcount() < length
        given, rest = split.newcomers[is_given], split.newcomers[~is_given]
        relevant = rest[rest["rating"] >= LIKED]
        sides = thaw_answers(folder, given), implicit_answers(peer, given)
        ours, theirs = (np.median([taken for _, taken in side.values()]) for side in sides)
        lists = ({user: items for user, (items, _) in side.items()} for side in sides)
        times = [f"{ours * 1e6:.0f}", f"{theirs * 1e6:.0f}", f"{theirs / ours:.1f}"]
        yield [name, *times, *(f"{ndcg(side, relevant):.4f}" for side in lists)]


def race_known(folder: Path) -> Iterator[Row]:
    model = folder / "known.thaw"
    options = model_options("ials", "factors=128")
    command_seconds("train", ratings_of("ml-1m"), *options, "-o", model, repeats=1)
    return race_top_ten("MovieLens-1M", model, asked=SHAPE[0])


def main(chosen: list[str]) -> None:
    training = {"ials": race_ials, "mf": race_mf, "auto": race_auto}
    if unknown := set(chosen) - {*training, "query", "known"}:
        sys.exit(f"no such race: {', '.join(unknown)}")
    print_machine()
    # The peers write nothing, so thaw's model file goes to memory where that is possible.
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else None) as name:
        folder = Path(name)
        if rows := [row for race in chosen if race in training for row in training[race](folder)]:
            times = ["thaw (s)", "Less reading (s)", "Peer (s)", "Peer / thaw", "Less reading"]
            print_table(["Training", "Peer", *times, "thaw's quality", "Peer's"], rows)
        if "query" in chosen:
            times = ["thaw (µs)", "implicit (µs)", "implicit / thaw"]
            print_table(["History", *times, "thaw's NDCG@10", "implicit's"], race_query(folder))
        if "known" in chosen:
            print_table(HEADINGS, race_known(folder))


if __name__ == "__main__":
    # implicit and cmfrec thread by themselves, and ask for a BLAS that does not.
    with threadpool_limits(1, "blas"):
        main(sys.argv[1:] or ["ials", "mf", "auto", "query", "known"])
