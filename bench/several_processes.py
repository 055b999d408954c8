"""thaw-mpi beside thaw, on the synthetic data of synthetic.c: speed, memory and traffic.

Every process has one thread. A size is in millions of ratings, as in scale.py, and traffic is
measured on one. `bayes` and `auto` get a tenth of the size. At size 10 `csrnet` gets half of
MovieLens-100k's ratings, users and items. Its epochs are fixed, since two runs might stop early at
different ones.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from common import CORES, ROOT, THAW, print_machine, print_table
from scale import MILLION, Cost, Row, cost_of, data_of, generate

THAW_MPI = THAW.with_name("thaw-mpi")
PARTS = ["speed", "memory", "traffic"]
FACTOR_MODELS = ["mf", "ials", "bayes"]
JOBS = [*FACTOR_MODELS, "auto", "csrnet", "similarity", "recommend-mf", "recommend-auto"]
RANKS = [1, 2, 4]
EPOCHS = 6
QUIETLY = ["--threads", "1", "--quiet"]

os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")


def launcher(ranks: int) -> list[object]:
    if ranks == 1:
        return [THAW]
    crowded = ["--oversubscribe", "--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"]
    # Open MPI otherwise spends a fifth of a second looking for network hardware.
    return [
        "mpirun",
        "--mca",
        "pml",
        "ob1",
        *(crowded if ranks > CORES else []),
        "-n",
        ranks,
        THAW_MPI,
    ]


def training(data: Path, model: str, sweeps: int | None = None) -> list[object]:
    chosen = ["--set", f"sweeps={sweeps}"] if sweeps else []
    return ["train", data / "ratings.csv", "--model", model, *chosen, "-o", data / "model.thaw"]


def words_of(job: str, data: Path) -> Sequence[object]:
    output = ["-o", data / "output.csv"]
    if job == "similarity":
        return [job, data / "ratings.csv", "--between", "items", "--top", 50, *output]
    if job.startswith("recommend-"):
        model = job.removeprefix("recommend-")
        cost_of(THAW, *training(data, model, sweeps=2 if model == "mf" else None), "--quiet")
        return ["recommend", data / "model.thaw", "--all", *output]
    if job == "csrnet":
        return [*training(data, job), "--set", f"epochs={EPOCHS}", "--set", f"patience={EPOCHS}"]
    return training(data, job)


def cost_on(ranks: int, words: Sequence[object]) -> Cost:
    return cost_of(*launcher(ranks), *words, *QUIETLY)


def race_speed(folder: Path, size: int, job: str, repeats: int) -> Row:
    if job == "csrnet":
        millions, data = size / 200, generate(folder, size * 5_000, size * 50, size * 85)
    else:
        size = max(size // 10, 1) if job in ("bayes", "auto") else size
        millions, data = size, data_of(folder, size)
    words = words_of(job, data)
    rounds = [[cost_on(ranks, words).seconds for ranks in (1, 2)] for _ in range(repeats)]
    one, two = map(statistics.median, zip(*rounds, strict=True))
    return [f"`{job}`", f"{millions:g}", f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}"]


def measure_memory(folder: Path, size: int, ranks: int) -> Row:
    """The same users and items with half the ratings show what the ratings themselves take."""
    half = generate(folder, size * MILLION // 2, size * 20_000, size * 2_000)
    less, more = (
        cost_on(ranks, training(data, "mf", sweeps=1)).megabytes
        for data in (half, data_of(folder, size))
    )
    return [str(ranks), f"{less:,.0f}", f"{more:,.0f}", f"{(more - less) / (size / 2):.1f}"]


def megabytes_sent(ranks: int, words: Sequence[object]) -> float:
    hosts = [ROOT / "tests" / "mpi" / "across_hosts", "-n", ranks, "--bind-to", "none"]
    command = [*hosts, "--mca", "mpi_yield_when_idle", 1, THAW_MPI, *words, *QUIETLY]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    return int(done.stderr.rpartition("bytes sent: ")[2]) / 1e6


def measure_traffic(data: Path, model: str, ranks: int) -> Row:
    one, three = (megabytes_sent(ranks, training(data, model, sweeps)) for sweeps in (1, 3))
    sweep = (three - one) / 2
    return [f"`{model}`", str(ranks), f"{sweep:,.1f}", f"{one - sweep:,.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--size", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the data")
    chosen = parser.parse_args()
    if not THAW_MPI.exists():
        print("SKIPPED: thaw-mpi is not built, since Open MPI is not installed")
        return
    print_machine()
    with tempfile.TemporaryDirectory() as name:
        folder = chosen.keep or Path(name)
        folder.mkdir(parents=True, exist_ok=True)
        if "speed" in chosen.parts:
            rows = (race_speed(folder, chosen.size, job, chosen.repeats) for job in chosen.jobs)
            print_table(["Job", "Million ratings", "thaw (s)", "2 ranks (s)", "Ratio"], rows)
        if "memory" in chosen.parts:
            peaks = [f"{size:g} million (MB)" for size in (chosen.size / 2, chosen.size)]
            rows = (measure_memory(folder, chosen.size, ranks) for ranks in RANKS)
            print_table(["Ranks", *peaks, "Bytes for each further rating"], rows)
        if "traffic" in chosen.parts:
            data = data_of(folder, 1)
            models = [job for job in chosen.jobs if job in FACTOR_MODELS]
            rows = (measure_traffic(data, model, ranks) for model in models for ranks in RANKS[1:])
            print_table(["Model", "Hosts", "Each sweep (MB)", "Once (MB)"], rows)


if __name__ == "__main__":
    main()
