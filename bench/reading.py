"""Reading ratings with string ids into a matrix: thaw against pandas.read_csv and factorize.

thaw reads the file, numbers the ids, sorts the ratings into rows, merges repeats and fits biases:
once in this process, as pandas runs, and once as a whole command. pandas only reads and numbers.
"""

import ctypes
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import THAW, print_table, seconds

SHAPES = {
    "plain": "user{0},item{1},{2}\n",
    "with times": "user{0},item{1},{2},2024-03-{3:02}T12:{3:02}:00Z\n",
    "quoted": '"user{0}","item{1}","{2}"\n',
}
CASES = [
    (10_000, "plain"),
    (100_000, "plain"),
    (1_000_000, "plain"),
    (10_000_000, "plain"),
    (1_000_000, "with times"),
    (10_000_000, "with times"),
    (1_000_000, "quoted"),
]
# A child's peak memory starts from its parent's, so a small parent must run the command.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def write_ratings(path: Path, count: int, shape: str) -> None:
    """In random order, with 50 ratings to a user and 200 to an item; some items are popular."""
    draw = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("user,item,rating,timestamp\n" if "{3" in shape else "user,item,rating\n")
        for first in range(0, count, 100_000):
            size = min(100_000, count - first)
            users = draw.integers(count // 50, size=size)
            items = (draw.random(size) ** 2 * (count // 200)).astype(int)
            columns = users, items, draw.integers(1, 11, size) / 2, draw.integers(1, 29, size)
            file.writelines(map(shape.format, *(column.tolist() for column in columns)))


def read_with_pandas(path: Path, dtype: dict[str, str] | None) -> None:
    frame = pd.read_csv(path, dtype=dtype)
    pd.factorize(frame["user"])
    pd.factorize(frame["item"])


def read_with_thaw(library: ctypes.CDLL, path: Path) -> None:
    context = ctypes.create_string_buffer(4096)  # a zeroed thaw_context, with room to spare
    options = (ctypes.c_char_p * 64)(b"popular")  # and thaw_train_options, whose model is first
    data, model = ctypes.c_void_p(), ctypes.c_void_p()
    if (
        library.thaw_data_new(context, ctypes.byref(data))
        or library.thaw_data_read_events(context, data, bytes(path), None)
        or library.thaw_train_consuming(context, data, options, ctypes.byref(model))
    ):
        raise RuntimeError(f"could not read {path}")
    library.thaw_model_free(model)


def race(folder: Path, count: int, shape: str) -> list[str]:
    ratings = folder / "ratings.csv"
    write_ratings(ratings, count, SHAPES[shape])
    arguments = ["train", ratings, "--model", "popular", "-o", os.devnull]
    words = [str(word) for word in (THAW, *arguments, "--quiet")]
    library = ctypes.CDLL(str(THAW.parent / "libthaw.so"))
    repeats = 1 if count > 1_000_000 else 5
    ours = seconds(lambda: read_with_thaw(library, ratings), repeats)
    whole = seconds(lambda: subprocess.run(words, check=True), repeats)
    peak = int(subprocess.check_output([sys.executable, "-c", PEAK, *words])) * 1024
    categories = {"user": "category", "item": "category"}
    theirs = min(
        seconds(lambda: read_with_pandas(ratings, None), repeats),
        seconds(lambda: read_with_pandas(ratings, categories), repeats),
    )
    figures = [f"{theirs:.3f}", f"{ours:.3f}", f"{theirs / ours:.1f}"]
    figures += [f"{whole:.3f}", f"{theirs / whole:.1f}", f"{peak / 1e6:.0f}"]
    return [f"{count:,}, {shape}", *figures]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = [race(Path(folder), count, shape) for count, shape in CASES]
    timings = ["pandas (s)", "Library (s)", "pandas / library", "Command (s)", "pandas / command"]
    print_table(["Ratings", *timings, "Command's peak (MB)"], rows)


if __name__ == "__main__":
    main()
