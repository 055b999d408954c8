"""HDBSCAN against fast_hdbscan and hdbscan. Arguments, if any, choose samples by number."""

import importlib
import sys
from collections.abc import Callable
from functools import partial

import common
import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import make_blobs, make_moons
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


if __name__ == "__main__":
    for method in METHODS.values():  # so that no compiling or starting of workers is timed
        method(blobs(20_000, 2, 5))
    names = [list(SAMPLES)[int(word) - 1] for word in sys.argv[1:]] or list(SAMPLES)
    times = [f"{method} (s)" for method in METHODS]
    common.print_table(["Sample", *times, "Faster peer / thaw", "ARI"], map(race, names))
