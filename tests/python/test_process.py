"""Living in a Python process: threads, signals, forks, and other libraries."""

import gc
import importlib.util
import os
import re
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from workshop import ROOT

import thawrec

ENDLESS = {"model": "ials", "sweeps": 20000}


def test_ctrl_c_stops_training_while_other_threads_run(frames):
    """The thread that sends the signal could not run if the GIL were held."""
    is_training = threading.Event()

    def interrupt():
        is_training.wait(20)
        time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    is_training.set()
    with pytest.raises(KeyboardInterrupt):
        thawrec.train(frames["ratings"], **ENDLESS)
    signal.signal(signal.SIGINT, before)


def test_progress_is_told_and_may_raise(frames):
    def watch(stage, done, total):
        if total >= ENDLESS["sweeps"] and done > 0:
            raise TimeoutError(stage)

    with pytest.raises(TimeoutError, match=r"\w"):
        thawrec.train(frames["ratings"], **ENDLESS, progress=watch)


@pytest.mark.parametrize(("progress", "is_drawn"), [(True, True), (None, False)])
def test_a_bar_is_drawn_and_erased(frames, capsys, progress, is_drawn):
    thawrec.tune(frames["ratings"], "ibcf", budget=0.6, progress=progress)
    assert bool(re.fullmatch(r"(\r[A-Z][^\r]*)+\r +\r", capsys.readouterr().err)) == is_drawn


def test_a_notice_does_not_flood_the_log(model, caplog):
    for _ in range(100):
        model.recommend(history={"b2": 5, "unheard of": 5})
    assert 5 <= caplog.text.count("'unheard of'") <= 10  # a minute may end meanwhile


def test_threads_share_a_model(model):
    def ask(at):
        return model.recommend(f"u{at}", history={f"b{at % 9 + 1}": 5})

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(200))) == list(map(ask, range(200)))


def test_answers_outlive_their_model(frames):
    model = thawrec.train(frames["ratings"], "ials")
    view, table, vectors = model.with_data(), model.recommend("u1"), model.embeddings("items")[1]
    total = vectors.sum()
    del model
    gc.collect()
    assert view.recommend("u1") == table
    assert vectors.sum() == total


def test_calls_leave_no_objects_behind(model, caplog):
    caplog.set_level("ERROR", "thawrec")  # pytest would keep each notice

    def work():
        for _ in range(300):
            list(model.recommend(["u1", 7], history={"user": [7], "item": ["b1"]}, only=[1, "b2"]))
            with pytest.raises(ValueError, match="colour"):
                model.recommend(attributes={"age": 30}, where="colour=red")
        gc.collect()
        return sys.getallocatedblocks()

    work()
    assert -work() + work() < 100


POOL = """
import multiprocessing, sys
import thawrec

model = thawrec.train("ratings.csv", "ease")
with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
    trained = pool.apply(thawrec.train, ("ratings.csv", "ease"))
    lists = pool.map(model.recommend, [thawrec.ALL] * 2)
assert lists[0] == lists[1] == model.recommend(thawrec.ALL)
assert trained.recommend("u1")["item"] == model.recommend("u1")["item"]
"""


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing(python, method):
    python(POOL, method, OMP_NUM_THREADS="2")


IMPORT_AFTER_FORK = """
import ctypes, os, signal, sys

body = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
ctypes.CDLL("libgomp.so.1").GOMP_parallel(body, None, 2, 0)
if os.fork() == 0:
    signal.alarm(30)
    import thawrec
    thawrec.train("ratings.csv", "ease", threads=2)
    os._exit(0)
sys.exit(os.wait()[1] != 0)
"""


def test_import_in_the_child_of_a_process_that_used_openmp(python):
    python(IMPORT_AFTER_FORK)


NEIGHBOURS = """
import sys

def thawrec():
    import thawrec
    print(thawrec.train("ratings.csv", "ease").recommend("u1")["item"])

def sklearn():
    import numpy, sklearn.cluster
    points = numpy.eye(300)
    assert numpy.linalg.inv(points @ points).trace() == 300
    sklearn.cluster.KMeans(2).fit(points)

def torch():
    import torch
    assert (torch.ones(300, 300) @ torch.ones(300, 300)).exp2().isinf().all()

for name in sys.argv[1:] * 2:
    globals()[name]()
"""


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("other", ["sklearn", "torch"])
def test_beside_other_libraries(python, files, other, order):
    program = os.environ.get("TORCH_PYTHON") if other == "torch" else None
    if not program and not importlib.util.find_spec(other):
        pytest.skip("no PyTorch: set TORCH_PYTHON")
    wanted = thawrec.train(files["ratings"], "ease").recommend("u1")["item"]
    printed = python(NEIGHBOURS, *["thawrec", other][::order], program=program or sys.executable)
    assert printed == f"{wanted}\n" * 2


def test_importing_needs_only_numpy(python):
    loaded = python("import sys, thawrec; print(*sys.modules)").split()
    assert not {"pandas", "polars", "pyarrow", "scipy", "sklearn"} & set(loaded)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_run(tmp_path, monkeypatch, page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks), page, "exec"), {})
