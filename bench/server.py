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

CONNECTIONS = 32


def prepare(folder: Path) -> None:
    path = ratings_of("ml-1m")
    attributes = ["--users", path.parent / "users.csv", "--items", path.parent / "items.csv"]
    words = [THAW, "train", path, *attributes, "--quiet", "-o", folder / "m.thaw"]
    subprocess.run([str(word) for word in words], check=True)
    ratings = pd.read_csv(path, dtype={"user": str, "item": str})
    rows, users = pd.factorize(ratings["user"])
    columns, items = pd.factorize(ratings["item"])
    matrix = csr_matrix((ratings["rating"].astype("float32"), (rows, columns)))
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
def serving(folder: Path, is_peer: bool) -> Iterator[tuple[int, int]]:
    """A server that has been warmed up: its port and its process."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = [str(THAW), "serve", str(folder / "m.thaw"), "--listen", str(port), "--quiet"]
    variables = dict(os.environ)
    if is_peer:
        words = [sys.executable, "-m", "uvicorn", "server_peer:app", "--port", str(port)]
        words += ["--workers", str(CORES), "--loop", "uvloop", "--http", "httptools"]
        words += ["--no-access-log", "--log-level", "warning"]
        variables |= {"PEER_MODEL": str(folder / "peer.pickle"), "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(words, cwd=ROOT / "bench", env=variables) as process:
        try:
            time.sleep(4 if is_peer else 1)
            load(folder, port, 1, 0)
            yield port, process.pid
        finally:
            process.terminate()


def race(folder: Path, seconds: int) -> None:
    shares = {"Lists": 0, "Lists, and 5% writes": 0.05}
    results = []
    for is_peer in (False, True):
        with serving(folder, is_peer) as (port, _):
            results.append([load(folder, port, seconds, share)[1:] for share in shares.values()])
    print_table(
        ["Requests", "thaw (per s)", "Peer (per s)", "Ratio", "thaw p99 (ms)", "Peer p99 (ms)"],
        (
            [name, f"{a[0]:.0f}", f"{b[0]:.0f}", f"{a[0] / b[0]:.1f}", f"{a[1]:.1f}", f"{b[1]:.1f}"]
            for name, a, b in zip(shares, *results, strict=True)
        ),
    )


def watch_memory(folder: Path) -> None:
    rows, total = [], 0.0
    with serving(folder, is_peer=False) as (port, process):
        while total < 1e6:
            total += load(folder, port, 10, 0.05)[0]
            kilobytes = Path(f"/proc/{process}/status").read_text().split("VmRSS:")[1].split()[0]
            rows.append([f"{total:.0f}", f"{int(kilobytes) / 1024:.1f}"])
    print_table(["Requests, 5% of them writes", "Resident (MB)"], rows)


if __name__ == "__main__":
    duration = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch))
        print_machine()
        if duration:
            race(Path(scratch), duration)
        else:
            watch_memory(Path(scratch))
