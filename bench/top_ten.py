"""Known users' top 10 from an `ials` model file, beside implicit holding the very same factors."""

import json
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from common import CORES, compile_program, seconds
from implicit.cpu.als import AlternatingLeastSquares
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

HEADINGS = ["Top 10", "thaw (µs)", "implicit (µs)", "implicit / thaw", "Same items"]
TYPES = {"U8": "u1", "I32": "<i4", "I64": "<i8", "F32": "<f4"}


def section(model: Path, name: str) -> NDArray[np.generic]:
    with model.open("rb") as file:
        part = json.loads(file.read(int.from_bytes(file.read(8), "little")))[name]
        count, offset = int(part["shape"][0]), int(part["data_offsets"][0])
        return np.fromfile(file, np.dtype(TYPES[part["dtype"]]), count, offset=offset)


def ids_of(model: Path, side: str) -> list[str]:
    return section(model, f"data.{side}.ids.bytes").tobytes().decode().split("\0")[:-1]


def thaw_lists(model: Path, users: list[str]) -> tuple[list[set[str]], float, float]:
    """The lists, the median seconds for one asked alone, and the seconds for all as a batch."""
    command: list[Path | str] = [compile_program("one_query", model.parent), model, "known"]
    lines = "".join(f"{user} - 0\n" for user in users)
    *rows, batch = map(
        str.split, subprocess.check_output(command, input=lines, text=True).splitlines()
    )
    single = np.median([float(row[-1]) for row in rows])
    return [set(row[1:-1]) for row in rows], float(single), float(batch[0])


def single_seconds(peer: AlternatingLeastSquares, matrix: csr_matrix) -> float:
    """Slicing out the user's row is not timed."""
    times = []
    for user in range(min(matrix.shape[0], 3 * 10**7 // matrix.shape[1])):
        row = matrix[user]
        start = time.perf_counter()
        peer.recommend(user, row)
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def race_top_ten(name: str, model: Path, asked: int) -> Iterator[list[str]]:
    """Times are for each user. implicit gets its best number of threads, its own and BLAS's."""
    users, items = ids_of(model, "user"), ids_of(model, "item")
    index, start = (section(model, f"data.events.{part}") for part in ("index", "start"))
    matrix = csr_matrix((np.ones(len(index), "f4"), index, start), (len(users), len(items)))[:asked]
    peer = AlternatingLeastSquares()
    peer.user_factors = section(model, "ials.user.factors").reshape(len(users) + 1, -1)[:-1]
    peer.item_factors = section(model, "ials.item.factors").reshape(len(items) + 1, -1)[:-1]
    ours, our_single, our_batch = thaw_lists(model, users[:asked])
    everyone = partial(peer.recommend, np.arange(len(ours)), matrix)
    singles, batches = [], []
    for peer.num_threads, blas_threads in ((CORES, CORES), (CORES, 1), (1, CORES), (1, 1)):
        with threadpool_limits(blas_threads, "blas"):
            singles.append(single_seconds(peer, matrix))
            batches.append(seconds(everyone, repeats=1))
    shared = [
        len(own & {items[at] for at in row}) for own, row in zip(ours, everyone()[0], strict=True)
    ]
    for how, own, theirs in (
        ("one user", our_single, min(singles)),
        (f"{len(ours):,} users", our_batch / len(ours), min(batches) / len(ours)),
    ):
        times = [f"{own * 1e6:,.1f}", f"{theirs * 1e6:,.1f}", f"{theirs / own:.1f}"]
        yield [f"{name}, {how}", *times, f"{np.mean(shared) / 10:.2%}"]
