"""Gorse's API, mostly through its own client."""

import asyncio
import json
import time

import pytest
from gorse import AsyncGorse, Gorse, GorseException
from openapi_schema_validator import OAS31Validator
from openapi_spec_validator import validate
from prometheus_client.parser import text_string_to_metric_families
from serving import event, eventually, path_of

WHEN = "2024-05-06T07:08:09Z"


@pytest.fixture
def client(server):
    return Gorse(server.url, "")


def ids(scores):
    return [score.id for score in scores]


def test_users_are_inserted_patched_listed_and_deleted(client, server):
    ann = {"UserId": "ann", "Labels": {"age": 30, "home": {"town": "Zürich"}}, "Comment": "hi"}
    assert client.insert_user(ann) == {"RowAffected": 1}
    assert client.insert_users([{"UserId": "bo", "Labels": ["a", "b"]}, {"userid": 7}]) == {
        "RowAffected": 2
    }
    assert client.get_user("ann") == ann
    assert client.get_user("u1") == {
        "UserId": "u1",
        "Labels": {"age": 26, "club": "hearth"},
        "Comment": "",
    }
    server("PATCH", "/api/user/ann", {"Labels": None, "Comment": "bye"})
    assert client.get_user("ann") == {**ann, "Comment": "bye"}
    first, cursor = client.get_users(3)
    assert [user["UserId"] for user in first] == ["7", "ann", "bo"]
    assert client.get_users(1, cursor)[0] == [client.get_user("u1")]
    client.delete_user("ann")
    with pytest.raises(GorseException) as refusal:
        client.get_user("ann")
    assert refusal.value.status_code == 404
    listed = [user["UserId"] for user in server.pages("/api/users", "Users", 7)]
    assert listed == sorted(["7", "bo", *(f"u{number}" for number in range(1, 241))])


def test_items_are_inserted_patched_found_and_deleted(client, server):
    item = {
        "ItemId": "new",
        "IsHidden": False,
        "Categories": ["space"],
        "Timestamp": WHEN,
        "Labels": {"title": "Élan Vital", "at": [0.12345678901234568, -1]},
        "Comment": "x",
    }
    client.insert_item(item)
    assert client.get_item("new") == item
    client.update_item("new", comment="y")
    assert client.get_item("new") == {**item, "Comment": "y"}
    server("PUT", "/api/item/new/category/sale")
    server("PUT", "/api/item/new/category/sale")
    server("DELETE", "/api/item/new/category/space")
    assert client.get_item("new")["Categories"] == ["sale"]
    assert [found["ItemId"] for found in client.search_items("vital éLAN")] == ["new"]
    assert len(client.search_items("the", 4)) == 4
    trained = client.get_item("b1")
    assert trained["Categories"] == ["romance", "space"]
    assert trained["Labels"] == {"title": "The Eleventh Elopement", "year": 1970, "price": 29.99}
    client.update_item("b1", is_hidden=True)
    assert client.get_item("b1") == {**trained, "IsHidden": True}
    client.delete_item("new")
    items, cursor = client.get_items(100)
    assert (len(items), cursor) == (100, "")
    server("PATCH", "/api/item/new", {"Comment": "z"}, status=404)


def test_posted_events_add_up_and_ratings_replace(client, server):
    def values():
        return {e["FeedbackType"]: e["Value"] for e in server.get("/api/feedback/ann/b1")}

    client.insert_feedback("Add to cart", "ann", "b1", WHEN)
    client.insert_feedback("add_to_cart", "ann", "b1", "2024-05-07 10:00:00.25+02:00", 2)
    client.insert_feedbacks([event("rating", "ann", "b1", 4), event("rating", "ann", "b1", 0)])
    assert values() == {"add_to_cart": 3, "rating": 0}
    (cart,) = client.list_feedbacks("add_to_cart", "ann")
    assert (cart["Timestamp"], cart["Updated"]) == (WHEN, "2024-05-07T08:00:00.250Z")
    server("PUT", "/api/feedback", [event("add_to_cart", "ann", "b1", Comment="c", Labels=["l"])])
    assert values() == {"add_to_cart": 1, "rating": 0}
    cart = server.get("/api/feedback/add_to_cart/ann/b1")
    assert (cart["Comment"], cart["Labels"]) == ("c", ["l"])
    assert server("DELETE", "/api/feedback/rating/ann/b1") == {"RowAffected": 1}
    assert server.get("/api/feedback/rating/ann/b1") == {}
    assert client.delete_feedback("ann", "b1") == {"RowAffected": 1}
    assert values() == {}
    assert client.get_user("ann")["UserId"] == "ann"


def test_feedback_lists_hold_the_models_and_the_logs(client, server):
    before = server.totals()
    assert len(before) == 4799
    server.post(event("rating", "u1", "b4", 1), event("view", "u1", "b4"), event("view", "a", "b4"))
    client.delete_feedback("u1", "b50")
    del before["rating", "u1", "b50"]
    changed = {("rating", "u1", "b4"): 1, ("view", "u1", "b4"): 1, ("view", "a", "b4"): 1}
    assert server.totals() == before | changed
    first, cursor = client.get_feedbacks(2)
    assert first + client.get_feedbacks(3, cursor)[0] == client.get_feedbacks(5)[0]
    assert [e["UserId"] for e in server.pages("/api/feedback/view", "Feedback", 1)] == ["a", "u1"]
    for path, place, name in [("user/u1/feedback", 1, "u1"), ("item/b4/feedback/", 2, "b4")]:
        found = {(e["FeedbackType"], e["UserId"], e["ItemId"]) for e in server.get(f"/api/{path}")}
        assert found == {key for key in before | changed if key[place] == name}
    assert len(server.get("/api/item/b4/feedback/view")) == 2


def test_lists_come_in_pages_and_categories(client, server):
    best = client.get_recommend("u1", n=6)
    assert ids(best) == server.get("/api/recommend/u1?n=6")
    assert [score.score for score in best] == sorted((score.score for score in best), reverse=True)
    assert ids(client.get_recommend("u1", n=3, offset=3)) == ids(best)[3:]
    everything = server.scores("u1")
    genres = {item: set(client.get_item(item)["Categories"]) for item in everything}
    assert ids(client.get_recommend("u1", "space", 100)) == [
        i for i in everything if "space" in genres[i]
    ]
    both = [item for item in everything if {"space", "romance"} <= genres[item]]
    assert both
    assert list(server.scores("u1", "category=space&category=romance&n=100")) == both
    assert client.get_recommend("u1", "no such thing") == []


def test_writing_back_leaves_items_out_and_moves_no_score(client, server):
    before = server.scores("u1")
    shown = ids(client.get_recommend("u1", n=3, write_back_type="read"))
    assert shown == list(before)[:3]
    assert server.scores("u1") == {item: before[item] for item in list(before)[3:]}
    assert {e["ItemId"] for e in client.list_feedbacks("read", "u1")} == set(shown)
    assert server.scores("u1", "n=1000&exclude-events=rating") == before


def test_a_delayed_write_back_counts_only_later(client, server):
    best = server.get("/api/recommend/u1?n=2")
    client.get_recommend("u1", n=2, write_back_type="read", write_back_delay="1h30m")
    server.retrain()
    assert server.get("/api/recommend/u1?n=2") == best
    assert client.list_feedbacks("read", "u1") == []
    began = time.time()
    client.get_recommend("u1", n=1, write_back_type="read", write_back_delay="300ms")
    eventually(lambda: server.get("/api/recommend/u1?n=1") == best[1:])
    assert time.time() - began >= 0.3


def test_sessions_and_neighbours(client, server):
    likes = [event("like", "ann", item, Timestamp=WHEN) for item in ("b2", "b9", "unheard of")]
    session = client.session_recommend(likes, 5)
    assert server.get("/api/status")["Writes"] == 0
    server.post(*likes[:2])
    assert {entry["Id"]: entry["Score"] for entry in session} == server.scores("ann", "n=5")
    near = client.get_neighbors("b1", 6)
    assert client.get_neighbors("b1", 3, 3) == near[3:]
    server.post(event("view", "ann", near[0]["Id"]))
    assert near[0] not in server.get("/api/item/b1/neighbors?user-id=ann")
    assert len(server.get("/api/user/ann/neighbors/?n=4")) == 4


def test_the_asynchronous_client_works(server):
    async def use(client):
        await client.insert_feedback("like", "ann", "b1", WHEN)
        return await client.get_recommend("ann")

    assert ids(asyncio.run(use(AsyncGorse(server.url, "")))) == server.get("/api/recommend/ann")


@pytest.mark.parametrize(
    "name", ["a/b?c#d", "007", " 7 ", "%41+", "'); DROP TABLE log; --", "雪\r\nX: y"]
)
def test_any_text_is_an_id(server, name):
    server.post(event("view", name, name))
    for _ in range(2):
        assert server.get(path_of("user", name, "feedback"))[0]["ItemId"] == name
        eventually(lambda: name in server.scores("u1"))
        assert name not in server.scores(name)
        server.retrain()


def test_other_routes_say_what_they_are(server):
    for path in ["latest", "non-personalized/x", "item-to-item/x/b1", "collaborative-filtering/u1"]:
        assert "Gorse" in server.get(f"/api/{path}", status=501)
    server.get("/api/nothing", status=404)
    server("DELETE", "/api/users", status=405)
    assert server.get("/api/health/live")["Ready"]
    assert server.get("/api/health/ready")["DataStoreConnected"]


def test_each_route_answers_as_the_openapi_document_says(server):
    document = server.get("/openapi.json")
    validate(document)
    values = {
        "user-id": "u1",
        "item-id": "b4",
        "feedback-type": "rating",
        "category": "space",
        "table": "users",
    }
    feedback = [event("rating", "u1", "b4", 5)]
    bodies = {
        "Feedbacks": feedback,
        "Profile": {"Feedback": feedback},
        "Pairs": [{"UserId": "u1", "ItemId": "b4"}],
        "User": {"UserId": "a"},
        "Users": [],
        "UserPatch": {},
        "Item": {"ItemId": "a"},
        "Items": [],
        "ItemPatch": {},
    }
    calls = [
        (method, path, about)
        for path, methods in document["paths"].items()
        for method, about in methods.items()
    ]
    assert len(calls) > 40
    for method, path, about in sorted(calls, key=lambda call: (call[0] == "delete", -len(call[1]))):
        body = about.get("requestBody", {}).get("content", {}).get("application/json")
        body = body and bodies[body["schema"]["$ref"].split("/")[-1]]
        status, text = server.send(method.upper(), path.format_map(values), body)
        assert status in (200, 202), (path, text)
        if content := about["responses"]["2XX"].get("content"):
            schema = {**content["application/json"]["schema"], "components": document["components"]}
            OAS31Validator(schema).validate(json.loads(text))


def test_what_other_clients_send_is_understood(server):
    go_time = "2024-05-06 15:08:09 +0800 CST m=+0.001"
    server.post(event("view", "ann", "b1", Timestamp=go_time))
    assert server.get("/api/feedback/view/ann/b1?n=10")["Timestamp"] == WHEN
    assert len(server.get("/api/items?N=3&Cursor=")["Items"]) == 3
    assert '"price":29.99,' in server.send("GET", "/api/item/b1")[1]
    assert server("POST", "/api/retrain?wait")["Generation"] == 2


def test_metrics_count_requests_and_writes(server):
    server.post(event("view", "ann", "b1"))
    server.get("/api/recommend/ann")
    server.get("/api/recommend/ann?n=0", status=400)
    families = text_string_to_metric_families(server.send("GET", "/metrics")[1])
    found = {(s.name, *sorted(s.labels.values())): s.value for f in families for s in f.samples}
    route = "/api/recommend/{user-id}"
    assert found["thaw_requests_total", route, "2xx", "GET"] == 1
    assert found["thaw_requests_total", route, "4xx", "GET"] == 1
    assert found["thaw_request_seconds_bucket", "+Inf", route, "GET"] == 2
    assert (found["thaw_writes_total",], found["thaw_writes_absorbed",]) == (1, 0)
