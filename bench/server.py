"""`thaw serve` against implicit's ALS behind FastAPI and uvicorn, by wrk on loopback.

Usage: server.py [SECONDS]. With 0 seconds, it shows thaw's memory over a million requests instead.
"""

import contextlib
import os
import pickle
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from common import CORES, ROOT, THAW, print_machine, print_table, ratings_of
from implicit.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

CONNECTIONS = 32
MODELS = ["auto", "ials"]


def prepare(folder: Path) -> None:
    path = ratings_of("ml-1m")
    attributes = ["--users", path.parent / "users.csv", "--items", path.parent / "items.csv"]
    for name in MODELS:
        words = [THAW, "train", path, *attributes, "--model", name, "-q", "-o", folder / name]
        subprocess.run([str(word) for word in words], check=True)
    ratings = pd.read_csv(path, dtype={"user": str, "item": str})
    rows, users = pd.factorize(ratings["user"])
    columns, items = pd.factorize(ratings["item"])
    matrix = csr_matrix((ratings["rating"].astype("float32"), (rows, columns)))
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(factors=64, iterations=3, num_threads=1)
        model.fit(matrix, show_progress=False)
    row_of = {user: row for row, user in enumerate(users)}
    (folder / "peer.pickle").write_bytes(pickle.dumps((model, matrix, row_of, list(items))))
    (folder / "users").write_text("\n".join(users))
    (folder / "items").write_text("\n".join(items))


def load(folder: Path, port: int, seconds: int, share: float) -> tuple[float, float, float]:
    """The number of requests, their rate, and the 99th percentile in milliseconds."""
    words = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", ROOT / "bench/server.lua"]
    words += [f"http://127.0.0.1:{port}", "--", folder / "users", folder / "items", share]
    shown = subprocess.check_output([str(word) for word in words], text=True)
    requests, elapsed, slowest, errors = map(float, shown.splitlines()[-1].split())
    if errors:
        sys.exit(shown)
    return requests, requests / elapsed, slowest


@contextlib.contextmanager
def serving(folder: Path, name: str) -> Iterator[tuple[int, int]]:
    """A server that has been warmed up: its port and its process."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = [str(THAW), "serve", str(folder / name), "--listen", str(port), "--quiet"]
    variables = dict(os.environ)
    if name == "peer":
        words = [sys.executable, "-m", "uvicorn", "server_peer:app", "--port", str(port)]
        words += ["--workers", str(CORES), "--loop", "uvloop", "--http", "httptools"]
        words += ["--no-access-log", "--log-level", "warning"]
        variables |= {"PEER_MODEL": str(folder / "peer.pickle"), "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(words, cwd=ROOT / "bench", env=variables) as process:
        try:
            time.sleep(4 if name == "peer" else 1)
            load(folder, port, 1, 0)
            yield port, process.pid
        finally:
            process.terminate()


def race(folder: Path, seconds: int) -> None:
    results = {}
    for name in ["peer", *MODELS]:
        with serving(folder, name) as (port, _):
            for share in (0, 0.05):
                results[share, name] = load(folder, port, seconds, share)[1:]
    rows = [
        [
            f"{share:.0%}",
            name,
            f"{rate:.0f}",
            f"{rate / results[share, 'peer'][0]:.1f}",
            f"{p99:.1f}",
        ]
        for (share, name), (rate, p99) in sorted(results.items())
    ]
    print_table(["Writes", "Server", "Requests a second", "To the peer's", "p99 (ms)"], rows)


def watch_memory(folder: Path) -> None:
    rows, total = [], 0.0
    with serving(folder, "auto") as (port, process):
        while total < 1e6:
            total += load(folder, port, 10, 0.05)[0]
            kilobytes = Path(f"/proc/{process}/status").read_text().split("VmRSS:")[1].split()[0]
            rows.append([f"{total:.0f}", f"{int(kilobytes) / 1024:.1f}"])
    print_table(["Requests, 5% of them writes", "Resident (MB)"], rows)


if __name__ == "__main__":
    duration = int(sys.argv[1]) if len(sys.argv) > 1 else 8
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch))
        print_machine()
        if duration:
            race(Path(scratch), duration)
        else:
            watch_memory(Path(scratch))
