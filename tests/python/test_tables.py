"""Data means the same however it arrives."""

import datetime
import decimal
import pickle
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import thawrec


@pytest.fixture(params=["arrow", "numpy"])
def route(request, monkeypatch):
    """pandas comes through PyArrow where that is installed, and otherwise as arrays."""
    if request.param == "numpy":
        monkeypatch.setattr("thawrec._frames.find_spec", lambda name: None)


def lists(*arguments, **options):
    return thawrec.train(*arguments, model="bayes", sweeps=4, **options).recommend(thawrec.ALL)


def cut_up(table):
    """In chunks, the first of one row, each at an offset into its arrays."""
    whole = pa.table(table)
    return pa.concat_tables([whole[:1], whole[1:1], whole[1:30], whole[30:]])


KINDS = {
    "polars": pl.from_pandas,
    "lazy": lambda table: pl.from_pandas(table).lazy(),
    "arrow": pa.table,
    "chunks": cut_up,
    "reader": lambda table: pa.table(table).to_reader(7),
    "dict": lambda table: table.to_dict("list"),
    "records": lambda table: table.to_dict("records"),
    "named tuples": lambda table: list(table.itertuples(index=False)),
    "record array": lambda table: table.to_records(index=False),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_table_gives_the_lists_of_the_file(files, frames, kind):
    assert lists(**{name: KINDS[kind](table) for name, table in frames.items()}) == lists(**files)


def test_pandas_gives_them_shuffled_indexed_and_typed(files, frames, route):
    ratings = frames["ratings"].sample(frac=1, random_state=1)
    ratings = ratings.astype({"user": "category", "item": object, "rating": "Int8"})
    ratings["timestamp"] = pd.to_datetime(ratings["timestamp"], unit="s", utc=True)
    users = frames["users"].sample(frac=1, random_state=2).set_index("user").rename_axis(None)
    items = frames["items"].assign(genres=frames["items"]["genres"].str.split("|"))
    given = {"ratings": ratings, "users": users, "items": items.set_index("item")[::-1]}
    assert lists(**given) == lists(**files)
    ours, theirs = (pickle.dumps(thawrec.train(**each, model="bias")) for each in (given, files))
    assert ours == theirs


def test_parquet_and_several_files(files, frames, tmp_path):
    frames["ratings"][:100].to_parquet(tmp_path / "a.parquet")
    frames["ratings"][100:].to_csv(tmp_path / "b.csv", index=False, sep=";")
    parts = [tmp_path / "a.parquet", thawrec.Source(tmp_path / "b.csv", separator=";")]
    assert lists(parts) == lists(files["ratings"])


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil"])
def test_a_sparse_matrix_gives_the_lists_of_the_file(numbered, frames, tmp_path, form):
    ratings = numbered[["user", "item", "rating"]].assign(rating=numbered["rating"] - 1.0)
    items = frames["items"].assign(item=frames["items"]["item"].str[1:].astype(int))
    ratings = ratings[ratings["rating"] != 0] if form == "lil" else ratings
    ratings.to_csv(tmp_path / "r.csv", index=False)
    items.to_csv(tmp_path / "i.csv", index=False)
    matrix = sparse.coo_array((ratings["rating"], (ratings["user"], ratings["item"])))
    from_file = thawrec.train(tmp_path / "r.csv", "mf", items=tmp_path / "i.csv").with_ids(int, int)
    from_matrix = thawrec.train(matrix.asformat(form), "mf", items=items[::-1])
    assert from_matrix.recommend(thawrec.ALL) == from_file.recommend(thawrec.ALL)


def test_rows_of_a_matrix_describe_ids(numbered):
    matrix = sparse.csr_array((numbered["rating"], (numbered["user"], numbered["item"])))
    features = np.arange(101)[:, None] % [2, 3]
    table = pd.DataFrame(features, columns=["feature0", "feature1"])
    wanted = lists(matrix, items=table.reset_index(names="item"))
    assert wanted != lists(matrix)
    for items in (features, sparse.csr_matrix(features), table):
        assert lists(matrix, items=items) == wanted
    assert thawrec.train(matrix > 3, "popular").info()["events"] == str((matrix > 3).nnz)


def test_headings_follow_the_rules_of_files(numbered, route, caplog):
    def facts(table, **options):
        return thawrec.train(table, "popular", **options).info()

    table = numbered.set_axis(["buyer", "sku", "plays", "note"], axis=1)
    assert facts(table)["feedback"] == "implicit"
    assert "not used: note; columns= changes that" in caplog.text
    assert facts(table, columns={"rating": "plays", "count": None})["scale"] == "from 1 to 5"
    assert facts(table, columns="user=sku,item=buyer")["users"] == "100"
    for unheaded in (numbered.to_numpy(), pd.DataFrame(numbered.to_numpy())):
        assert facts(unheaded) == facts(numbered)
    wide = numbered.pivot(index="user", columns="item", values="rating")
    assert facts(wide, unrated="")["ratings"] == "4799"


def test_events_and_ratings_may_share_a_table(route):
    table = pd.DataFrame(
        {"user": [1, 1, None, 2], "item": list("abab"), "event": ["view", "buy", "view", None]}
    ).assign(rating=[None, None, None, 4])
    facts = thawrec.train(table, "popular", weights={"buy": 7}).info()
    assert (facts["events"], facts["event buy"]) == ("3", "1, weight 7")


IDS = [
    ([7, 0, -3], np.int64),
    ([2**64 - 1, 2**63, 1], np.uint64),
    ([2**53 + 1, 2**53, 1], np.int64),
    (["7", "007", "é x"], object),
    (["1.0", "2.0", "3.0"], object),
    ([1.0, 2.5, 3.0], np.float64),
]


@pytest.mark.parametrize(("ids", "dtype"), IDS)
def test_ids_come_back_as_they_came(ids, dtype, route, tmp_path):
    column = pd.Series(ids, dtype=dtype)
    model = thawrec.train(pd.DataFrame({"user": column, "item": column}), "popular")
    model.save(tmp_path / "m.thaw")
    for each in (model, pickle.loads(pickle.dumps(model)), thawrec.load(tmp_path / "m.thaw")):
        answer = each.recommend(ids[0])
        assert answer["user"] == [ids[0]] * 2
        assert not any(answer["newcomer"])
        assert sorted(answer["item"]) == sorted(ids[1:])
        assert {type(item) for item in answer["item"]} == {type(ids[0])}
        assert each.ids("items").dtype == dtype


def test_nullable_integers_are_not_rounded(route):
    users = pd.array([2**53 + 1, None, 2**53], "Int64")
    model = thawrec.train(pd.DataFrame({"user": users, "item": [1, 2, 3]}), "popular")
    assert sorted(model.ids("users").tolist()) == [2**53, 2**53 + 1]


def test_other_types_of_id(route):
    users = [uuid.UUID(int=at * 2**100) for at in range(2)]
    model = thawrec.train(pd.DataFrame({"user": users, "item": [1, "x"]}), "popular")
    assert model.recommend(users[0])["item"] == ["x"]
    assert pickle.loads(pickle.dumps(model)).recommend(users[1])["user"] == [users[1]]


def test_a_new_id_that_is_no_integer_stays_text(numbered):
    model = thawrec.train(numbered, "popular")
    answer = model.recommend(1, items={"item": ["007"]}, only=["007", 0, 1], exclude_events=[])
    assert answer["item"] == [1, "007"]
    assert answer.to_arrow()["item"].to_pylist() == answer.to_polars()["item"].to_list()


NOON = datetime.datetime(1969, 7, 20, 12, 30)
TAGS = [["z"], ["a", "a long tag, and more"], None]
CELLS = [
    *((pa.array([0, 100, None], kind), "100") for kind in ("int8", "uint8", "int16", "uint32")),
    *((pa.array(np.array([0, -1.5, np.nan], kind)), "-1.5") for kind in ("f2", "f4", "f8")),
    (pa.array([0, 0.1, None], "float32"), "0.1"),
    (pa.array([False, True, None]), "true"),
    *(
        (pa.array(["z", text, None], kind), text)
        for text in ("é", "more than twelve bytes")
        for kind in (pa.string(), pa.large_string(), pa.string_view(), pa.binary())
    ),
    (pa.array(["z", "x", None]).dictionary_encode(), "x"),
    *(
        (pa.array([0, decimal.Decimal("-0.05"), None], kind(7, 3)), "-0.05")
        for kind in (pa.decimal32, pa.decimal64, pa.decimal128)
    ),
    *((pa.array([None, NOON.date(), None], kind), "1969-07-20") for kind in ("date32", "date64")),
    *(
        (pa.array([None, NOON, None], pa.timestamp(unit, "UTC")), NOON.isoformat())
        for unit in ("s", "ms", "us", "ns")
    ),
    (pa.array([0, 1500, None], pa.duration("ms")), "1.5"),
    (pa.array([0, 90, None], pa.time32("s")), "90"),
    *(
        (pa.array(TAGS, kind(pa.string())), "a|a long tag, and more")
        for kind in (pa.list_, pa.large_list, pa.list_view, pa.large_list_view)
    ),
    (pa.array([[9, 9], [0.5, 2], None], pa.list_(pa.float32(), 2)), "0.5|2"),
    (pa.array([{"a": 9, "b": "z"}, {"a": 1, "b": "x"}, None]), "1|x"),
]


@pytest.mark.parametrize(("cells", "text"), CELLS, ids=lambda each: str(getattr(each, "type", "")))
def test_arrow_types(cells, text):
    items = pa.table({"item": ["z", "a", "b"], "title": cells})[1:]
    model = thawrec.train([("u", "a"), ("v", "b")], "popular", items=items)
    assert {row["item"]: row["title"] for row in model.recommend()} == {"a": text, "b": ""}


def test_polars_categories_lists_and_embeddings():
    items = pl.DataFrame(
        {
            "item": pl.Series(["a", "b"], dtype=pl.Categorical),
            "size": pl.Series(["S", "L"], dtype=pl.Enum(["S", "L"])),
            "tags": [["x", "y"], ["x"]],
            "look": np.array([[0.1, 0.2, 0.4], [0.3, -0.2, 0.5]]),
            "none": [None, None],
        }
    )
    model = thawrec.train([("u", "a"), ("v", "b")], "popular", items=items)
    facts = model.info()
    assert [facts[f"item attribute {name}"] for name in ("tags", "look")] == ["list", "vector"]
    assert model.recommend(where=["size=L", "tags=x"])["item"] == ["b"]
