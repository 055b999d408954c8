"""No acknowledged write is lost or counted twice, whatever happens to the server or its model."""

import collections
import contextlib
import http.client
import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from serving import event, eventually


def serve_and_fail(thaw, *options, status=1):
    return thaw("serve", "m.thaw", "--listen", "127.0.0.1:0", *options, status=status).stderr


def export(server):
    for table in ["feedback", "users", "items"]:
        Path(f"{table}.jsonl").write_text(server.send("GET", f"/api/export/{table}")[1])
    return ["feedback.jsonl", "--users", "users.jsonl", "--items", "items.jsonl"]


def test_fifty_kills_lose_and_repeat_nothing(start):
    def write(server, user):
        """How many batches were acknowledged. One more was cut off."""
        count = 0
        with contextlib.suppress(OSError, http.client.HTTPException):
            while server.post(event("view", user, "b1"), event("view", user, "b2")):
                count += 1
        return count

    draw = random.Random(1)
    known = {f"writer{number}": 0 for number in range(4)}
    server = start()
    for turn in range(50):
        writes = server.get("/api/status")["Writes"]
        if turn % 5 == 0:
            server("POST", "/api/retrain", status=202)
        with ThreadPoolExecutor() as pool:
            counts = pool.map(write, [server] * len(known), list(known))
            eventually(lambda now=server, old=writes: now.get("/api/status")["Writes"] > old + 4)
            time.sleep(draw.random() * (0.2 if turn % 5 == 0 else 0.02))
            server.stop(signal.SIGKILL)
        server = start()
        for user, count in zip(list(known), counts, strict=True):
            values = [entry["Value"] for entry in server.get(f"/api/user/{user}/feedback")] or [
                0,
                0,
            ]
            assert values[0] == values[1]
            assert values[0] - known[user] in (count, count + 1)
            known[user] = values[0]
    assert sum(known.values()) == server.get("/api/status")["Writes"] > 200
    assert not list(server.folder.glob(".*"))


def test_a_full_disk_refuses_writes_while_reads_go_on(server):
    server.post(event("view", "ann", "b1"))
    before = server.scores("ann")
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (8192, limits[1]))
    for path, body in [
        ("feedback", [event("view", "ann", "b2")]),
        ("retrain?wait=true", None),
        ("reload", None),
    ]:
        server("POST", f"/api/{path}", body, status=507)
    server.get("/api/export/feedback", status=507)
    assert server.scores("ann") == before
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
    server.post(event("view", "ann", "b3"))
    assert [entry["ItemId"] for entry in server.get("/api/user/ann/feedback")] == ["b1", "b3"]


def test_swaps_fail_no_request_and_lose_no_event(server):
    def work(number):
        draw = random.Random(number)
        added = collections.Counter()
        while not finished:
            user, item = f"u{draw.randrange(1, 300)}", f"b{draw.randrange(1, 120)}"
            server.post(event("view", user, item))
            added["view", user, item] += 1
            assert item not in server.scores(user)
            server("PATCH", f"/api/item/{item}", {"Comment": user})
            for path in [
                f"explain/{user}",
                f"item/{item}/neighbors",
                f"user/{user}/feedback",
                "status",
            ]:
                server.get(f"/api/{path}")
        return added

    before, finished = server.totals(), False
    with ThreadPoolExecutor() as pool:
        added = pool.map(work, range(4))
        try:
            for path in ["retrain?wait=true", "reload", "retrain?wait=true"] * 2:
                server("POST", f"/api/{path}")
                server.get("/api/audience/b1")
        finally:
            finished = True
    added = sum(added, collections.Counter())
    assert added
    assert server.totals() == before | added
    status = server.retrain()
    assert (status["Generation"], status["Absorbed"]) == (8, status["Writes"])
    assert server.totals() == before | added
    assert len(list(server.folder.glob("*.thaw"))) == 2


def test_retraining_is_training_on_the_export_with_the_same_options(start, thaw):
    rows = "".join(f"u{n % 40},b{n * n % 23},{['view', 'cart'][n % 3 == 0]}\n" for n in range(600))
    Path("events.csv").write_text("user,item,event\n" + rows)
    Path("items.csv").write_text("item,size\n" + "".join(f"b{n},{n % 4}\n" for n in range(25)))
    options = [
        "--model",
        "ials",
        "--set",
        "factors=3",
        "--seed",
        "5",
        "--weight",
        "cart=9",
        "--type",
        "size=category",
    ]
    thaw("train", "events.csv", "--items", "items.csv", *options, "-o", "m.thaw")
    server = start()
    server.post(
        event("view", "u1", "b1"),
        event("rating", "u2", "b1", 4),
        event("rating", "u3", "b1", 1),
        event("read", "ann", "b9"),
    )
    server("POST", "/api/item", {"ItemId": "new", "Categories": ["a", "b"], "Labels": {"size": 2}})
    thaw("train", *export(server), *options, "-o", "elsewhere.thaw")
    facts = {row["key"]: row["value"] for row in thaw.rows("info", "elsewhere.thaw")}
    assert server.retrain()["Model"] == facts
    expected = thaw.rows("recommend", "elsewhere.thaw", "--user", "u1", "-n", "5")
    assert server.scores("u1", "n=5") == pytest.approx(
        {r["item"]: float(r["score"]) for r in expected}, rel=1e-4
    )


def test_a_model_trained_elsewhere_counts_no_event_twice(server, thaw):
    view = event("view", "ann", "b1")
    server.post(view, view)
    server("POST", "/api/item", {"ItemId": "new", "Labels": {"year": 2024}})
    thaw("train", *export(server), "--model", "bias", "-o", "m.thaw")
    status = server("POST", "/api/reload")
    assert (status["Model"]["model"], status["Writes"], status["Absorbed"]) == ("bias", 2, 2)
    server.post(view)
    for path in ["reload", "retrain?wait=true", "reload"]:
        assert server("POST", f"/api/{path}")["Absorbed"] in (2, 3)
        assert server.totals()["view", "ann", "b1"] == 3


def test_events_add_to_those_that_the_model_was_trained_on(start, thaw):
    thaw(
        "train",
        "-",
        "--model",
        "popular",
        "-o",
        "m.thaw",
        input="user,item,event\nu,i,View\nu,i,view\n",
    )
    server = start()
    server.post(event("view", "u", "i"))
    server.retrain()
    server.post(event("view", "u", "i"))
    assert server.totals() == {("view", "u", "i"): 4}


def test_failures_leave_the_old_model_serving(start, thaw):
    thaw("train", "-", "--model", "popular", "-o", "m.thaw", input="user,item\nu,i\n")
    server = start()
    server("DELETE", "/api/user/u")
    assert "no ratings or events" in server("POST", "/api/retrain?wait=true", status=422)
    assert "no ratings or events" in server.get("/api/status")["TrainingError"]
    server.model.write_bytes(server.model.read_bytes()[:-9])  # in place, as cp writes
    assert "m.thaw" in server("POST", "/api/reload", status=422)
    assert server.get("/api/recommend/ann") == ["i"]
    server.stop()
    assert start().get("/api/recommend/ann") == ["i"]


def test_a_stripped_model_serves_but_is_not_retrained(start, thaw):
    thaw("train", "-", "--model", "popular", "--strip", "-o", "m.thaw", input="user,item\nu,i\n")
    assert "--strip" in start()("POST", "/api/retrain?wait=true", status=409)


def test_the_newest_good_model_serves_after_a_restart(start, example_model):
    def restart(server):
        server.stop()
        again = start()
        assert again.totals()["like", "ann", "b1"] == 1
        status = again.get("/api/status")
        return again, (status["Generation"], status["Model"]["model"], status["Absorbed"])

    server = start()
    server.post(event("like", "ann", "b1"))
    server.retrain()
    os.utime("m.thaw")
    server, state = restart(server)
    assert state == (2, "mf", 1)
    server.stop()
    max(server.folder.glob("*.thaw")).write_bytes(b"damaged")
    server, state = restart(server)
    assert state == (1, "mf", 0)
    shutil.copy(example_model("ials"), "m.thaw")
    assert restart(server)[1] == (3, "ials", 0)


def test_retraining_happens_on_request_and_on_schedule(start):
    server = start("--retrain-every", "200ms")
    time.sleep(0.6)
    assert server.get("/api/status")["Generation"] == 1
    server.post(event("like", "ann", "b1"))
    eventually(lambda: server.get("/api/status")["Absorbed"] == 1)
    server("POST", "/api/retrain", status=202)
    eventually(lambda: not server.get("/api/status")["Training"])
    assert server.get("/api/status")["Generation"] == 3


def test_a_folder_has_one_server_and_a_known_schema(server, thaw):
    assert "another server" in serve_and_fail(thaw)
    server.stop()
    with contextlib.closing(sqlite3.connect(server.folder / "log.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    assert "schema version 2" in serve_and_fail(thaw)
    (server.folder / "log.sqlite").write_text("something else" * 100)
    assert "not a database" in serve_and_fail(thaw)
    assert (server.folder / "log.sqlite").read_text() == "something else" * 100


def test_a_replica_follows_its_primary(start):
    primary = start()
    replica = start("--read-only")
    for method, path in [
        ("POST", "feedback"),
        ("POST", "retrain"),
        ("GET", "recommend/u1?write-back-type=read"),
    ]:
        assert "read-only" in replica(method, f"/api/{path}", status=403)
    primary.post(event("like", "ann", "b1"))
    assert replica.scores("ann") == primary.scores("ann")
    primary("PATCH", "/api/item/b2", {"IsHidden": True})
    eventually(lambda: "b2" not in replica.scores("ann"))
    primary.retrain()
    eventually(lambda: replica.get("/api/status")["Generation"] == 2)
    assert replica.scores("ann") == primary.scores("ann")


def test_a_backup_of_a_running_server_restores_it(start):
    server = start()
    server.post(event("like", "ann", "b1"))
    server.retrain()
    server.post(event("like", "ann", "b1"))
    Path("backup").mkdir()
    with contextlib.closing(sqlite3.connect(server.folder / "log.sqlite")) as database:
        database.execute("VACUUM INTO 'backup/log.sqlite'")
    assert start("--data", "backup").totals() == server.totals()


def test_sigterm_finishes_the_requests_in_flight(start):
    server = start()
    body = json.dumps([event("like", "ann", "b1")]).encode()
    with contextlib.closing(server.connect()) as connection:
        connection.putrequest("POST", "/api/feedback")
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            "Expect": "100-continue",
        }.items():
            connection.putheader(name, value)
        connection.endheaders()
        assert b" 100 " in connection.sock.recv(100)
        server.process.terminate()
        eventually(lambda: "stopping" in server.log())
        time.sleep(0.2)
        with pytest.raises(ConnectionError):
            server.get("/api/status")
        connection.send(body)
        assert connection.getresponse().status == 200
    server.stop()
    assert start().totals()["like", "ann", "b1"] == 1


def test_sigterm_amid_new_connections_is_a_clean_stop(start):
    def knock(server):
        with contextlib.suppress(OSError, http.client.HTTPException):
            while True:
                server.send("GET", "/api/status")

    for _ in range(10):
        server = start()
        with ThreadPoolExecutor(4) as pool:
            pool.map(knock, [server] * 4)
            time.sleep(0.02)
            server.stop()
        assert server.log().endswith("stopping\n")
