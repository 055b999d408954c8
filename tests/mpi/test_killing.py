"""A killed process ends the job and leaves no model, and the job resumes."""

import os
import signal
import time
from pathlib import Path

import pytest
from ranks import TIMEOUT, assert_same_model, finish, ratings, run, sections, slow, start
from workshop import Workshop, settings


def processes_of(job):
    tasks = Path(f"/proc/{job.pid}/task").iterdir()
    return sorted(int(pid) for task in tasks for pid in (task / "children").read_text().split())


def wait_for_a_sweep(job, checkpoint):
    deadline = time.monotonic() + TIMEOUT
    while not (checkpoint.exists() and "rounds" in sections(checkpoint)):
        assert job.poll() is None, job.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.mark.parametrize(
    ("model", "victim", "later_ranks"), [("ials", 1, 2), pytest.param("bayes", 0, 3, marks=slow)]
)
def test_a_killed_job_resumes(thaw, tmp_path, model, victim, later_ranks):
    data = Workshop(thaw, tmp_path, model).write(ratings(6000))
    path, whole, checkpoint = (tmp_path / name for name in ("model", "whole", "checkpoint"))
    words = ("train", data, "--model", model, "--threads", 1, *settings("sweeps=60", "factors=8"))
    resumable = (*words, *settings(f"checkpoint={checkpoint}"), "-o", path)
    path.write_text("an earlier model")
    job = start(2, *resumable)
    wait_for_a_sweep(job, checkpoint)
    os.kill(processes_of(job)[victim], signal.SIGKILL)
    assert finish(job).returncode != 0
    assert path.read_text() == "an earlier model"
    done = sections(checkpoint)["rounds"][0]
    assert 0 < done < 60
    assert f"resuming after sweep {done}," in run(later_ranks, *resumable).stderr
    thaw(*words, "-o", whole)
    assert_same_model(whole, path)


@slow
def test_a_fault_in_one_process_ends_the_others(thaw, tmp_path):
    data = Workshop(thaw, tmp_path, "mf").write(ratings(6000))
    said = run(2, "train", data, "--model", "mf", "-o", tmp_path / "no" / "model", status=1).stderr
    assert "cannot write" in said


@pytest.mark.parametrize(("model", "suffix"), [("mf", ""), ("auto", ".tastes")])
def test_a_checkpoint_serves_only_its_own_run(thaw, tmp_path, model, suffix):
    shop, rows = Workshop(thaw, tmp_path, model), ratings(600, users=40, items=30)
    keeping = settings(f"checkpoint={tmp_path / 'run'}")
    plain = shop.train(rows).read_bytes()
    assert shop.train(rows, *keeping).read_bytes() == plain
    again = shop.training_words(shop.write(rows), shop.path)
    assert f"from {tmp_path / 'run'}{suffix}\n" in thaw(*again, *keeping).stderr
    assert shop.path.read_bytes() == plain
    other = shop.training_words(shop.write(rows[:-50]), shop.path)
    assert "other data, options or seed" in thaw(*other, *keeping, status=1).stderr
