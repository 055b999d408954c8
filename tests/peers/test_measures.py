"""The measures against Python's dcor, and R's energy, recommenderlab and arules."""

import ctypes
import io
import itertools

import numpy as np
import pytest

# dcor's functions, in the order of the C enum.
DISTANCES = {
    "bcdcor": "u_distance_correlation_sqr",
    "dcor": "distance_correlation",
    "dcov": "u_distance_covariance_sqr",
}


@pytest.fixture(scope="module")
def peer():
    """peer(measure, x, y) by dcor's naive method. Importing it takes some ten seconds."""
    dcor = pytest.importorskip("dcor")
    return lambda measure, x, y: getattr(dcor, DISTANCES[measure])(x, y, method="naive")


class Sample(ctypes.Structure):
    _fields_ = (("values", ctypes.c_void_p), ("rows", ctypes.c_int64), ("columns", ctypes.c_int64))


@pytest.fixture(scope="module")
def oracle(thaw):
    """The function that the C tests take as the truth."""
    path = thaw.path.parent / "tests" / "liboracle.so"
    if not path.is_file():
        pytest.skip("the C tests are not built: run make test")
    function = ctypes.CDLL(path).oracle_distance
    function.argtypes = (ctypes.c_int, Sample, Sample)
    function.restype = ctypes.c_double

    def call(measure, *samples):
        arguments = (Sample(sample.ctypes.data, *sample.shape) for sample in samples)
        return function(list(DISTANCES).index(measure), *arguments)

    return call


def ratings(kind):
    """Users by items, with NaN for a gap. Each kind takes a different path through the search."""
    random = np.random.default_rng(0)
    items = 400 if kind == "long" else 24
    values = random.normal(size=(18, 2)) @ random.normal(size=(2, items))
    values += random.normal(size=values.shape)
    values = np.clip(values.round() + 3, 1, 5) if kind == "stars" else values.round(2)
    values[1:][random.random((17, items)) < 0.35] = np.nan
    return values


def similarities(thaw, folder, values, *options):
    """The command's answer for every two users, from its top lists and from a file of pairs."""
    path = folder / "ratings.csv"
    lines = [f"u{u},i{i},{values[u, i]}\n" for u, i in np.argwhere(~np.isnan(values))]
    path.write_text("user,item,rating\n" + "".join(lines))
    pairs = folder / "pairs.csv"
    users = range(len(values))
    pairs.write_text("a,b\n" + "".join(f"u{a},u{b}\n" for a, b in itertools.permutations(users, 2)))
    for selection in (("--top", len(values)), ("--pairs", pairs)):
        found = np.full((len(values), len(values)), np.nan)
        for row in thaw.rows("similarity", path, "--between", "users", *selection, *options):
            found[int(row["a"][1:]), int(row["b"][1:])] = float(row["similarity"] or "nan")
        yield found


def assert_agree(answers, expected):
    np.fill_diagonal(expected, np.nan)
    assert np.isfinite(expected).mean() > 0.8
    for found in answers:
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)


def in_r(rscript, folder, values, expression):
    """The matrix that R computes from `m`. each(f) applies f to the overlap of every two rows."""
    path = folder / "matrix.txt"
    np.savetxt(path, values)
    code = (
        "suppressMessages(library(recommenderlab));"
        "m <- unname(as.matrix(read.table(commandArgs(TRUE)[1]))); m[is.nan(m)] <- NA;"
        "has <- 1 * !is.na(m); real <- as(m, 'realRatingMatrix');"
        "each <- function(f) outer(1:nrow(m), 1:nrow(m), Vectorize(function(a, b) {"
        "  both <- has[a, ] & has[b, ]; if (sum(both) < 4) NA else f(m[a, both], m[b, both]) }));"
        f"write.table(as.matrix({expression}), na='nan', row.names=FALSE, col.names=FALSE)"
    )
    return np.loadtxt(io.StringIO(rscript(code, path)))


def varies(values):
    """Where this is false, the unbiased statistics are 0 and peers return their rounding error."""
    ordered = np.sort(values)
    return ordered[1] != ordered[-2]


@pytest.mark.parametrize("measure", DISTANCES)
def test_oracle_matches_dcor(oracle, peer, measure):
    random = np.random.default_rng(1)
    for rows, dimensions in itertools.product((4, 5, 17, 300), (1, 3)):
        x = random.normal(size=(rows, dimensions))
        y = (3 * x[:, :1] ** 2 + 9 * random.normal(size=(rows, 1))).round()
        expected = peer(measure, x, y)
        assert oracle(measure, x, y) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("kind", ["stars", "short", "long"])
@pytest.mark.parametrize("missing", ["pairwise", "zero"])
@pytest.mark.parametrize("measure", DISTANCES)
def test_command_matches_dcor(thaw, peer, tmp_path, measure, missing, kind):
    values = ratings(kind)
    treated = values
    if missing == "zero":
        treated = np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))
    expected = np.full((len(values), len(values)), np.nan)
    for a, b in itertools.combinations(range(len(values)), 2):
        x, y = treated[[a, b]][:, ~np.isnan(treated[a] + treated[b])]
        assert len(x) >= 4
        is_zero = measure != "dcor" and not (varies(x) and varies(y))
        expected[a, b] = expected[b, a] = 0 if is_zero else peer(measure, x, y)
    options = ("--measure", measure, "--missing", missing)
    assert_agree(similarities(thaw, tmp_path, values, *options), expected)


IN_R = {
    "bcdcor": "each(energy::bcdcor)",
    "dcor": "each(energy::dcor)",
    "dcov": "each(energy::dcovU)",
    # recommenderlab maps these two onto [0, 1].
    "pearson": "2 * as.matrix(similarity(real, method='pearson')) - 1",
    "cosine": "2 * as.matrix(similarity(real, method='cosine')) - 1",
    "euclidean": "similarity(real, method='euclidean')",
    "jaccard": "1 - dissimilarity(has, method='jaccard')",
    "dice": "1 - dissimilarity(has, method='dice')",
    "matching": "1 - dissimilarity(has, method='matching')",
    "affinity": "1 - dissimilarity(has, method='affinity')",
    "phi": "suppressWarnings(cor(t(has)))",
    "conditional": "recommenderlab:::.conditional(t(has), dist=FALSE)",
}


def test_command_matches_r(thaw, rscript, tmp_path):
    values = ratings("short")
    stacked = ", ".join(f"unclass(as.matrix({code}))" for code in IN_R.values())
    answers = np.split(in_r(rscript, tmp_path, values, f"rbind({stacked})"), len(IN_R))
    for measure, expected in zip(IN_R, answers, strict=True):
        print(measure)  # shown on a failure
        assert_agree(similarities(thaw, tmp_path, values, "--measure", measure), expected)


@pytest.mark.parametrize("name", ["jester5k", "ml-100k"])
def test_real_ratings_match_energy(thaw, rscript, data_folder, tmp_path, name):
    """The 30 most rated items, over 150 users."""
    path = data_folder / name / "ratings.csv"
    table = np.loadtxt(path, str, delimiter=",", skiprows=1, usecols=(0, 1, 2))
    users, items = (np.unique(column, return_inverse=True)[1] for column in table.T[:2])
    values = np.full((items.max() + 1, users.max() + 1), np.nan)
    values[items, users] = table[:, 2].astype(float)
    values = values[np.argsort(np.isnan(values).sum(axis=1), kind="stable")[:30], :150]
    expected = in_r(rscript, tmp_path, values, "each(energy::bcdcor)")
    assert_agree(similarities(thaw, tmp_path, values), expected)
