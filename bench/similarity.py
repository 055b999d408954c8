"""`thaw similarity` beside dcor, implicit, recommenderlab and energy, and on large sparse data."""

import math
import tempfile
import warnings
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import (
    CORES,
    Race,
    command_seconds,
    print_races,
    print_table,
    r_numbers,
    ratings_of,
    reading_seconds,
    seconds,
)
from scipy.sparse import csr_matrix

SAMPLED_PAIRS = 20_000


def top_seconds(path: Path, between: str, top: int) -> float:
    return command_seconds("similarity", path, "--between", between, "--top", top)


def dcor_seconds_a_pair(table: pd.DataFrame) -> float:
    """The better of its serial and parallel modes. Compiling and finding overlaps are not timed."""
    import dcor  # here, because importing it compiles for many seconds

    dense = table.to_numpy()
    random = np.random.default_rng(0)
    by_length = defaultdict(list)
    for _ in range(SAMPLED_PAIRS):
        pair = dense[random.choice(len(dense), 2, replace=False)]
        pair = pair[:, ~np.isnan(pair.sum(axis=0))]
        by_length[pair.shape[1]].append(pair)
    batches = [np.stack(pairs, axis=1) for pairs in by_length.values()]

    def run(mode: object) -> None:
        for x, y in batches:
            dcor.rowwise(dcor.u_distance_correlation_sqr, x, y, compile_mode=mode)

    modes = (dcor.CompileMode.COMPILE_CPU, dcor.CompileMode.COMPILE_PARALLEL)
    return min(seconds(partial(run, mode), repeats=3) for mode in modes) / SAMPLED_PAIRS


def implicit_seconds(path: Path, top: int) -> float:
    from implicit.nearest_neighbours import CosineRecommender

    table = pd.read_csv(path)
    users, items = (pd.factorize(table[name])[0] for name in ("user", "item"))
    matrix = csr_matrix((table["rating"].astype(float), (users, items)))
    model = CosineRecommender(K=top, num_threads=CORES)
    return seconds(partial(model.fit, matrix, show_progress=False))


def race_on_jester() -> list[Race]:
    path = ratings_of("jester5k")
    table = pd.read_csv(path).pivot(index="user", columns="item", values="rating")
    user_pairs, item_pairs = (math.comb(count, 2) for count in table.shape)
    users = partial(Race, "Jester5k users, top 50", top_seconds(path, "users", 50))
    items = partial(Race, "Jester5k items, top 50", top_seconds(path, "items", 50))
    in_r = r_numbers("similarity.R", path)
    return [
        users("dcor.rowwise", dcor_seconds_a_pair(table) * user_pairs),
        users("energy::bcdcor", in_r[1] * user_pairs if in_r else None),
        users("recommenderlab, Pearson", in_r[0] if in_r else None),
        items("energy::dcor2d", in_r[2] * item_pairs if in_r else None),
    ]


def race_on_movielens() -> list[Race]:
    path = ratings_of("ml-1m")
    ours = top_seconds(path, "items", 100)
    theirs = implicit_seconds(path, 100)
    work = "MovieLens-1M items, top 100"
    return [
        Race(f"{work}, less reading", ours - reading_seconds(path), "implicit, cosine", theirs),
        Race(f"{work}, with reading", ours, "implicit, cosine", theirs),
    ]


def print_sparse_runs() -> None:
    random = np.random.default_rng(0)

    def power_law(count: int, exponent: float) -> object:
        weights = np.arange(1.0, count + 1) ** -exponent
        return random.choice(count, 2_000_000, p=weights / weights.sum())

    short_rows = np.arange(750_000) // 5, random.integers(2000, size=750_000)
    long_tail = power_law(100_000, 0.5), power_law(200_000, 0.9)
    rows = []
    for name, between, (users, items) in (
        ("150,000 users with 5 of 2,000 items", "users", short_rows),
        ("200,000 items with 2 million ratings", "items", long_tail),
    ):
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            table = pd.DataFrame({"user": users, "item": items})
            table["rating"] = random.integers(1, 6, len(table))
            table.to_csv(file.name, index=False)
            for measure in ("bcdcor", "bcdcor --missing zero", "jaccard"):
                options = ["--between", between, "--top", "20", "--measure", *measure.split()]
                elapsed = command_seconds("similarity", file.name, *options, repeats=1)
                rows.append([name, measure, f"{elapsed:.1f}"])
    print_table(["Synthetic data, top 20", "Measure", "thaw (s)"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_races(race_on_movielens() + race_on_jester())
    print_sparse_runs()
