"""Keys, other origins, limits and malformed requests."""

import contextlib
import random
import resource
import socket
from pathlib import Path

import pytest
from serving import PATIENCE, event, eventually

GOOD = event("view", "ann", "b1")
BARE = {"Content-Type": None}


def test_other_machines_need_a_key(server, thaw, monkeypatch):
    monkeypatch.delenv("THAW_API_KEY", raising=False)
    for address in ["0.0.0.0:0", "[::]:0"]:
        refusal = thaw("serve", "m.thaw", "--data", "other", "--listen", address, status=2)
        assert "needs an API key" in refusal.stderr
    assert not Path("other").exists()
    assert not any(
        path.stat().st_mode & 0o077 for path in [server.folder, *server.folder.iterdir()]
    )


@pytest.mark.parametrize("saved", [None, b"s3cret", b"\xef\xbb\xbfs3cret \r\n"])
def test_a_key_guards_all_but_health_and_the_page(start, saved):
    Path("key").write_bytes(saved or b"")
    server = start("--key-file", "key") if saved else start(key="s3cret")
    for wrong in [None, "", "s3cre", "s3crett", "S3CRET"]:
        for path in ["/api/recommend/u1", "/metrics", "/api/nothing", "/api/recommend/u1?n=x"]:
            server.get(path, headers={"X-API-Key": wrong}, status=401)
    for path in ["/", "/api/health/ready", "/openapi.json"]:
        assert server.send("GET", path, headers={"X-API-Key": None})[0] == 200
    server.get("/api/status", headers={"X-API-Key": "s3cret", "Host": "shop.example"})
    server.get("/api/status", headers={"X-API-Key": None, "Authorization": "Bearer s3cret"})
    assert "s3cre" not in server.log()


@pytest.mark.parametrize("saved", [b"", b"\n", b"a\nb", "key".encode("utf-16")])
def test_an_unusable_key_file_is_no_key(server, thaw, saved):
    Path("key").write_bytes(saved)
    assert "key" in thaw("serve", "m.thaw", "--listen", "0", "--key-file", "key", status=1).stderr


def test_a_page_of_another_origin_can_neither_read_nor_write(server):
    write_back = "/api/recommend/u1?write-back-type=read"
    for headers in [
        {"Host": "shop.example"},
        {"Host": "127.0.0.1.shop.example"},
        {"Host": "localhost.example:80"},
        {"Origin": "https://shop.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ]:
        server.get("/api/users", headers=headers, status=403)
        server.get(write_back, headers=headers, status=403)
        server("POST", "/api/feedback", [GOOD], headers=headers, status=403)
        server("OPTIONS", "/api/feedback", headers=headers, status=403)
    for media in [
        None,
        "text/plain",
        "application/x-www-form-urlencoded",
        "text/plain; application/json",
    ]:
        server("POST", "/api/feedback", [GOOD], headers={"Content-Type": media}, status=415)
        for method, path in [("GET", write_back), ("POST", "/api/retrain")]:
            server(method, path, headers={"Content-Type": media}, status=403)
    server("HEAD", write_back, status=405)
    assert server.get("/api/status", headers=BARE)["Writes"] == 0
    own = {
        "Origin": server.url,
        "Sec-Fetch-Site": "same-origin",
        "Content-Type": "application/json; charset=utf-8",
    }
    server("POST", "/api/feedback", [GOOD], headers=own)
    server.get("/api/users", headers={"Host": f"localhost:{server.port}"})


def test_a_bad_batch_names_its_fault_and_stores_nothing(server):
    deep = {"a": {"a": {"a": {"a": {"a": {"a": {"a": {"a": {"a": 1}}}}}}}}}
    item = {"ItemId": "good"}
    for path, body, status, words in [
        ("feedback", b'[{"UserId": "ann",', 400, "line 1"),
        ("feedback", b"", 400, "not valid JSON"),
        ("feedback", b"[" * 100000, 400, "depth"),
        ("feedback", b'["\xff"]', 400, "not valid JSON"),
        ("feedback", GOOD, 400, "must be a JSON array"),
        ("feedback", [GOOD, {**GOOD, "UserId": None}], 400, "body[1] lacks UserId"),
        ("feedback", [GOOD, {**GOOD, "ItemId": ""}], 400, "body[1].ItemId is empty"),
        ("feedback", [GOOD, {**GOOD, "ItemId": "a\0b"}], 400, "u0000"),
        ("feedback", [GOOD, {**GOOD, "ItemId": "x" * 1025}], 400, "1024 bytes"),
        ("feedback", [GOOD, {**GOOD, "Rating": 5}], 400, "unknown field: Rating"),
        ("feedback", [GOOD, {**GOOD, "Value": "5"}], 400, "Value must be a JSON number"),
        ("feedback", [GOOD, {**GOOD, "Value": 1e300}], 400, "Value"),
        ("feedback", [GOOD, {**GOOD, "Value": -1}], 400, "Value"),
        ("feedback", [GOOD, event("rating", "ann", "b1")], 400, "no Value"),
        ("feedback", [GOOD, {**GOOD, "Timestamp": "01/02/2024"}], 400, "Timestamp"),
        ("feedback", [GOOD, {**GOOD, "Timestamp": "2999-01-01"}], 400, "ahead"),
        ("feedback", [GOOD, {**GOOD, "FeedbackType": ""}], 400, "type of feedback"),
        ("feedback", [event(f"kind{n}", "ann", "b1") for n in range(65)], 400, "64 types"),
        ("feedback", [GOOD] * 10001, 413, "10000 entries"),
        ("items", [item, {"ItemId": "a", "Labels": deep}], 400, "nested"),
        ("items", [item, {"ItemId": "a", "Labels": [[1]]}], 400, "in an array"),
        ("items", [item, {"ItemId": "a", "Labels": "x" * 300000}], 413, "256 kB"),
        ("items", [item, {"ItemId": "a", "Categories": ["a|b"]}], 400, "separates"),
    ]:
        assert words in server("POST", f"/api/{path}", body, status=status)
    assert server.get("/api/status")["Writes"] == 0
    server.get("/api/user/ann", status=404)
    server.get("/api/item/good", status=404)
    assert server.post(*[GOOD] * 10000) == {"RowAffected": 10000}
    server("POST", "/api/item", b'\xef\xbb\xbf{"ItemId": "saved by Notepad"}\r\n')


def test_types_that_are_no_longer_used_make_room(server):
    server.post(*(event(f"kind{number}", "junk", "b1") for number in range(64)))
    server.post(event("rating", "ann", "b1", 5))
    server("POST", "/api/feedback", [GOOD], status=400)
    server("DELETE", "/api/user/junk")
    server.post(GOOD)


def test_bad_parameters_are_named(server):
    for query, words in [
        ("n=1001", "1 to 1000"),
        ("n=-1", "n must"),
        ("n=1.5", "whole"),
        ("n=nan", "n must"),
        ("n=1&n=2", "too often"),
        ("diversity=0.5&n=201", "at most 200"),
        ("write-back-type=read&write-back-delay=31d", "30 days"),
        ("offset=10001", "offset"),
        ("count=5", "no parameter 'count'"),
        ("where=price", "condition"),
        ("category=%FF", "UTF-8"),
        ("category=a%00b", "NUL"),
        ("write-back-type=rating", "rating"),
        ("write-back-type=read&write-back-delay=10", "10m"),
    ]:
        assert words in server.get(f"/api/recommend/u1?{query}", status=400)
    assert "UTF-8" in server.get("/api/user/u1%00x", status=400)
    assert "cursor" in server.get("/api/users?cursor=zz", status=400)


def test_a_large_body_is_refused_before_it_is_sent(server):
    claim = {"Content-Length": str(1 << 40)}
    assert "8 MB" in server("POST", "/api/feedback", headers=claim, status=413)
    with contextlib.closing(server.connect()) as connection:
        pieces = (b" " * 65536 for _ in range(130))
        connection.request("POST", "/api/feedback", pieces, {"Content-Type": "application/json"})
        assert connection.getresponse().status == 413


def test_connections_are_limited_in_number(server):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with contextlib.ExitStack() as held:
        for _ in range(1010):
            held.enter_context(socket.create_connection(("127.0.0.1", server.port)))
        assert "1000 connections" in server.get("/api/status", status=429)
    eventually(lambda: server.send("GET", "/api/status")[0] == 200)


def test_an_idle_connection_is_closed(start):
    with socket.create_connection(("127.0.0.1", start("--timeout", "1").port), PATIENCE) as idle:
        idle.sendall(b"GET /api/status HTTP/1.1\r\n")
        idle.settimeout(15)
        assert idle.recv(1) == b""


def test_no_request_is_the_servers_fault(server):
    draw = random.Random(1)
    words = ["", "u1", "b1", "new", "rating", "view", "a|b", "=", "雪", "2024-01-01", "x" * 70]
    names = [
        "UserId",
        "ItemId",
        "FeedbackType",
        "Value",
        "Timestamp",
        "Labels",
        "Categories",
        "IsHidden",
        "Comment",
        "Feedback",
        "price",
        "",
    ]

    def value(depth=0):
        kinds = [lambda: draw.choice(words), lambda: draw.choice([0, 1, -7, 2.5, 1e18, None, True])]
        if depth < 3:
            kinds += [
                lambda: [value(depth + 1) for _ in range(draw.randrange(3))],
                lambda: fields(depth + 1),
            ]
        return draw.choice(kinds)()

    def fields(depth=0):
        return {name: value(depth) for name in draw.sample(names, draw.randrange(3))}

    paths = server.get("/openapi.json")["paths"]
    calls = [
        (method.upper(), path)
        for path in paths
        for method in paths[path]
        if path not in ("/api/retrain", "/api/reload")
    ]
    statuses = set()
    for _ in range(2000):
        method, path = draw.choice(calls)
        parts = ["user-id", "item-id", "feedback-type", "category", "table"]
        path = path.format_map(
            {name: draw.choice(["u1", "b1", "new", "view", "%3D"]) for name in parts}
        )
        body = draw.choice([{}, GOOD, {"ItemId": draw.choice(words)}, {"UserId": "new"}]) | fields()
        status, text = server.send(method, path, draw.choice([body, [body]]))
        assert status < 500, (method, path, body, text)
        statuses.add(status)
    assert {200, 400, 404} <= statuses
    status = server.retrain()
    assert status["Absorbed"] == status["Writes"] > 100
