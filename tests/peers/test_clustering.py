"""HDBSCAN against the hdbscan package, and PCA and the silhouette against scikit-learn."""

import ctypes

import numpy as np
import pytest
from clustering import thaw_hdbscan
from sklearn import datasets, decomposition, metrics

hdbscan = pytest.importorskip("hdbscan")

SHAPES = {
    "apart": lambda seed: datasets.make_blobs(600, 10, centers=8, random_state=seed)[0],
    "touching": lambda seed: datasets.make_blobs(1500, 2, centers=8, random_state=seed)[0],
    "moons": lambda seed: datasets.make_moons(1500, noise=0.1, random_state=seed)[0],
    "rounded": lambda seed: SHAPES["touching"](seed).round(1),
    "uniform": lambda seed: np.random.default_rng(seed).random((700, 3)),
}


def both(thaw, points, **options):
    """Our labels, and those of the package's exact method."""
    theirs = hdbscan.HDBSCAN(algorithm="generic", **options).fit_predict(points)
    return thaw_hdbscan(thaw.path, points, **options), theirs


def assert_same_partition(ours, theirs):
    assert ((ours < 0) == (theirs < 0)).all()
    assert metrics.adjusted_rand_score(ours, theirs) == 1


@pytest.mark.parametrize("single", [False, True])
@pytest.mark.parametrize("shape", ["apart", "touching", "moons", "uniform"])
def test_same_partition_without_ties(thaw, shape, single):
    """Beyond one neighbour, edges that share a core distance tie even among random points."""
    for seed, size in enumerate([2, 5, 30]):
        options = {"min_cluster_size": size, "min_samples": 1, "allow_single_cluster": single}
        ours, theirs = both(thaw, SHAPES[shape](seed), **options)
        assert ours.max() >= 0
        assert_same_partition(ours, theirs)


@pytest.mark.parametrize("min_samples", [5, 10, 25])
@pytest.mark.parametrize("shape", ["apart", "touching", "rounded", "moons"])
def test_nearly_the_same_with_ties(thaw, shape, min_samples):
    for seed in range(2):
        ours, theirs = both(thaw, SHAPES[shape](seed), min_cluster_size=10, min_samples=min_samples)
        assert ours.max() > 0
        assert metrics.adjusted_rand_score(ours, theirs) >= 0.99


def test_one_blob_is_noise_unless_a_single_cluster_is_allowed(thaw):
    points = np.random.default_rng(0).normal(size=(300, 5))
    ours, theirs = both(thaw, points, min_cluster_size=40)
    assert set(ours) == set(theirs) == {-1}
    ours, theirs = both(thaw, points, min_cluster_size=40, allow_single_cluster=True)
    assert set(ours) == {-1, 0}
    assert_same_partition(ours, theirs)


def test_duplicates_stay_together_and_the_largest_cluster_is_first(thaw):
    points = np.repeat([[0.0, 0], [5, 5], [9, 0]], [100, 300, 200], axis=0)
    ours, theirs = both(thaw, points, min_cluster_size=10)
    assert list(ours) == [2] * 100 + [0] * 300 + [1] * 200
    assert_same_partition(ours, theirs)
    alike = np.ones((100_000, 3))
    assert set(thaw_hdbscan(thaw.path, alike)) == {-1}
    assert set(thaw_hdbscan(thaw.path, alike, allow_single_cluster=True)) == {0}


class Dense(ctypes.Structure):
    _fields_ = (("shape", ctypes.c_int32 * 3), ("values", ctypes.c_void_p))


def dense(array):
    return Dense((*array.shape, array.shape[1]), array.ctypes.data)


@pytest.fixture(scope="module")
def probe(thaw):
    path = thaw.path.parent / "tests" / "libcluster_probe.so"
    if not path.is_file():
        pytest.skip("the C tests are not built: run make test")
    library = ctypes.CDLL(path)
    library.probe_silhouette.restype = ctypes.c_double
    return library


@pytest.mark.parametrize(("rows", "columns", "kept"), [(500, 17, 4), (5, 8, 3), (40, 1, 1)])
def test_pca(probe, rows, columns, kept):
    random = np.random.default_rng(0)
    points = random.normal(size=(rows, columns)) @ random.normal(size=(columns, columns)) + 100
    points = points.astype(np.float32)
    projected = np.empty((rows, kept), np.float32)
    assert probe.probe_pca(dense(points), dense(projected)) == 0
    expected = decomposition.PCA(kept, svd_solver="full").fit_transform(points.astype(float))
    assert projected == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("build", ["baseline", ""])
def test_silhouette(probe, monkeypatch, build):
    monkeypatch.setenv("THAW_CPU", build)
    points, labels = datasets.make_blobs(3000, 3, centers=6, cluster_std=2, random_state=0)
    points, labels = points.astype(np.float32), labels.astype(np.int32)
    labels[:100] = -1
    labels[100] = 7  # alone, after an empty cluster

    def ours(most_scored):
        return probe.probe_silhouette(dense(points), labels.ctypes, 8, most_scored)

    expected = metrics.silhouette_score(points[100:].astype(float), labels[100:])
    assert ours(3000) == pytest.approx(expected, abs=1e-6)
    assert 0 < abs(ours(1000) - ours(3000)) < 0.03
    labels[100:] = 0
    assert np.isnan(ours(3000))
