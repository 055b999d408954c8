"""Training and answering on the synthetic data of synthetic.c, as it grows.

The races are `train` (each model's time, memory and first answer), `ials` (beside implicit) and
`items` (top 10 from a million). A size is in millions of ratings, with 20,000 users and 2,000 items
to the million. 100 takes 15 GB of disk.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from common import CORES, THAW, compile_program, print_machine, print_table, working_folder
from top_ten import HEADINGS, race_top_ten

MILLION = 10**6
RACES = ["train", "ials", "items"]
# A child's peak memory starts from its parent's, so a small parent must run the command.
MEASURE = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
output = subprocess.check_output(sys.argv[1:], text=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
cpu, megabytes = used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6
print(json.dumps([time.perf_counter() - start, cpu, megabytes, output]))
"""
PEER_READS = """
import sys, numpy, pyarrow.csv, scipy.sparse
events = pyarrow.csv.read_csv(sys.argv[1])
places = [ids.dictionary_encode().combine_chunks().indices.to_numpy() for ids in events.columns]
matrix = scipy.sparse.csr_matrix((numpy.ones(len(events), "f4"), places))
scipy.sparse.save_npz(sys.argv[2], matrix, compressed=False)
"""
PEER_FITS = f"""
import sys, time, scipy.sparse, threadpoolctl
from implicit.cpu.als import AlternatingLeastSquares
threadpoolctl.threadpool_limits(1, "blas")
matrix, start = scipy.sparse.load_npz(sys.argv[1]), time.perf_counter()
AlternatingLeastSquares(64, iterations=15, num_threads={CORES}).fit(matrix, show_progress=False)
print(time.perf_counter() - start)
"""

Row = list[str]


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def cost_of(*command: object) -> Cost:
    words = [sys.executable, "-S", "-c", MEASURE, *map(str, command)]
    return Cost(*json.loads(subprocess.check_output(words)))


def generate(folder: Path, ratings: int, users: int, items: int) -> Path:
    """Data that an earlier run left is used again."""
    data = folder / f"{ratings}-{users}-{items}"
    if not data.exists():
        partial = Path(tempfile.mkdtemp(dir=folder))
        sizes = map(str, (ratings, users, items))
        subprocess.run([compile_program("synthetic", folder), partial, *sizes], check=True)
        partial.rename(data)
    return data


def data_of(folder: Path, size: int) -> Path:
    return generate(folder, size * MILLION, size * 20_000, size * 2_000)


def unused_model(folder: Path) -> Path:
    """Replacing a large one, or waiting for other files to reach the disk, would be timed."""
    path = folder / "model.thaw"
    path.unlink(missing_ok=True)
    os.sync()
    return path


def race_train(folder: Path, size: int, name: str) -> Row:
    data, model = data_of(folder, size), unused_model(folder)
    inputs = [data / "ratings.csv", "--users", data / "users.csv", "--items", data / "items.csv"]
    training = cost_of(THAW, "train", *inputs, "--model", name, "-o", model, "--quiet")
    answer = cost_of(THAW, "recommend", model, "--user", "u7")
    return [
        f"`{name}`",
        str(size),
        f"{training.seconds:.1f}",
        f"{training.cpu_seconds:.1f}",
        f"{training.megabytes:,.0f}",
        f"{model.stat().st_size / 1e6:,.0f}",
        f"{answer.seconds:.2f}",
        f"{answer.megabytes:,.0f}",
    ]


def race_ials(folder: Path, size: int) -> Row:
    """Every rating is an event. Both sides run 15 sweeps at 64 factors."""
    events, matrix = folder / "events.csv", folder / "events.npz"
    with events.open("w") as file:
        ratings = data_of(folder, size) / "ratings.csv"
        subprocess.run(["cut", "-d,", "-f1,2", ratings], stdout=file, check=True)
    ours = cost_of(THAW, "train", events, "--model", "ials", "-o", unused_model(folder), "--quiet")
    reading = cost_of(sys.executable, "-c", PEER_READS, events, matrix)
    fitting = cost_of(sys.executable, "-c", PEER_FITS, matrix)
    theirs = float(fitting.output)
    times = (ours.seconds, theirs, theirs / ours.seconds, fitting.cpu_seconds / ours.cpu_seconds)
    peaks = (f"{side.megabytes:,.0f}" for side in (ours, fitting, reading))
    return [str(size), *(f"{value:.1f}" for value in times), *peaks]


def race_items(folder: Path) -> Iterator[Row]:
    """Where all items are equally popular, their factors' lengths rule out few of them."""
    data, model = generate(folder, 5 * MILLION, 100_000, MILLION), folder / "model.thaw"
    even = folder / "even.csv"
    users = np.random.default_rng(0).integers(100_000, size=3 * MILLION).tolist()
    even.write_text(
        "user,item\n" + "".join(f"u{user},i{at % MILLION}\n" for at, user in enumerate(users))
    )
    for name, inputs in (
        ("A million items", [data / "ratings.csv", "--items", data / "items.csv"]),
        ("A million equally popular items", [even]),
    ):
        cost_of(
            THAW, "train", *inputs, "--model", "ials", "--set", "sweeps=3", "-o", model, "--quiet"
        )
        yield from race_top_ten(name, model, asked=200)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--races", nargs="+", choices=RACES, default=RACES)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1, 10])
    parser.add_argument("--models", nargs="+", default=["auto", "ials", "ibcf", "ubcf"])
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the data")
    chosen = parser.parse_args()
    print_machine()
    with working_folder(chosen.keep) as folder:
        if "train" in chosen.races:
            costs = ["Training (s)", "CPU (s)", "Peak (MB)", "File (MB)", "First answer (s)"]
            rows = (
                race_train(folder, size, model) for model in chosen.models for size in chosen.sizes
            )
            print_table(["Model", "Million ratings", *costs, "Its peak (MB)"], rows)
        if "ials" in chosen.races:
            times = ["thaw (s)", "implicit (s)", "implicit / thaw", "In CPU time"]
            peaks = ["thaw (MB)", "implicit (MB)", "Arrow, making the matrix (MB)"]
            print_table(
                ["Million events", *times, *peaks],
                (race_ials(folder, size) for size in chosen.sizes),
            )
        if "items" in chosen.races:
            print_table(HEADINGS, race_items(folder))


if __name__ == "__main__":
    main()
