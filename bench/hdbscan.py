"""HDBSCAN against fast_hdbscan and hdbscan. Arguments, if any, choose samples by number.

The argument `ties` prints how far ties move the partition instead.
"""

import importlib
import sys
from collections.abc import Callable
from functools import partial
from itertools import product

import common
import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_digits, make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

# This file would hide the package of the same name.
sys.path[0] = str(common.ROOT / "tests" / "support")
clustering, fast_hdbscan, hdbscan = map(
    importlib.import_module, ["clustering", "fast_hdbscan", "hdbscan"]
)

Points = NDArray[np.float64]
SIZE = 10  # both min_cluster_size and min_samples


def blobs(rows: int, columns: int, centres: int) -> Points:
    return np.asarray(make_blobs(rows, columns, centers=centres, random_state=0)[0])


def sphere(rows: int, columns: int) -> Points:
    points = blobs(rows, columns, 30)
    return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True))


SAMPLES: dict[str, Callable[[], Points]] = {
    "50,000 x 10, 20 blobs": lambda: blobs(50_000, 10, 20),
    "200,000 x 2, two moons": lambda: make_moons(200_000, noise=0.08, random_state=0)[0],
    "100,000 x 4, unit length": lambda: sphere(100_000, 4),
    "20,000 x 8, uniform": lambda: np.random.default_rng(0).random((20_000, 8)),
    "10,000 x 24, 5 blobs": lambda: blobs(10_000, 24, 5),
    "2,000 x 5, 10 blobs": lambda: blobs(2_000, 5, 10),
}

METHODS: dict[str, Callable[[Points], object]] = {
    "thaw": partial(clustering.thaw_hdbscan, common.THAW, min_cluster_size=SIZE),
    "fast_hdbscan": fast_hdbscan.HDBSCAN(min_cluster_size=SIZE, min_samples=SIZE).fit_predict,
    "hdbscan": hdbscan.HDBSCAN(min_cluster_size=SIZE, core_dist_n_jobs=common.CORES).fit_predict,
}


def race(name: str) -> list[str]:
    points = SAMPLES[name]()
    labels = {}

    def run(method: str) -> None:
        labels[method] = METHODS[method](points)

    ours, *theirs = (common.seconds(partial(run, method), repeats=3) for method in METHODS)
    agreement = adjusted_rand_score(labels["thaw"], labels["fast_hdbscan"])
    times = [f"{time:.3g}" for time in (ours, *theirs)]
    return [name, *times, f"{min(theirs) / ours:.1f}", f"{agreement:.3f}"]


TIED: dict[str, Callable[[int], Points]] = {
    "Blobs that touch": lambda seed: make_blobs(1500, 2, centers=8, random_state=seed)[0],
    "The same, rounded to 0.1": lambda seed: TIED["Blobs that touch"](seed).round(1),
    "Two moons": lambda seed: make_moons(1500, noise=0.1, random_state=seed)[0],
    "Digits": lambda seed: np.random.default_rng(seed).permutation(load_digits().data)[:1000],
    "Uniform noise": lambda seed: np.random.default_rng(seed).random((700, 3)),
}


def agreement_with_ties(name: str) -> list[str]:
    """With the package's exact method: thaw's, and its own when the rows are reversed."""
    scores = []
    for seed, min_samples in product(range(10), (5, 10, 25)):
        points, options = TIED[name](seed), {"min_cluster_size": SIZE, "min_samples": min_samples}
        exact = hdbscan.HDBSCAN(algorithm="generic", **options).fit_predict
        others = clustering.thaw_hdbscan(common.THAW, points, **options), exact(points[::-1])[::-1]
        scores.append(list(map(partial(adjusted_rand_score, exact(points)), others)))
    return [name, *(f"{of(side):.3f}" for side in np.transpose(scores) for of in (np.median, min))]


def main() -> None:
    if sys.argv[1:] == ["ties"]:
        headings = ["Sample", "thaw: median", "Least", "Reversed: median", "Least"]
        common.print_table(headings, map(agreement_with_ties, TIED))
        return
    for method in METHODS.values():  # so that no compiling or starting of workers is timed
        method(blobs(20_000, 2, 5))
    names = [list(SAMPLES)[int(word) - 1] for word in sys.argv[1:]] or list(SAMPLES)
    times = [f"{method} (s)" for method in METHODS]
    common.print_table(["Sample", *times, "Faster peer / thaw", "ARI"], map(race, names))


if __name__ == "__main__":
    main()
