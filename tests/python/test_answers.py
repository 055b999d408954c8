"""The package answers as the command does."""

import html
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from workshop import settings

import thawrec
from thawrec import ALL

QUICK = {"csrnet": {"backbone": "none", "folds": 2, "rank": 2, "epochs": 2, "sweeps": 10}}


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.thaw"
    model.save(path)
    return path


@pytest.fixture
def csv(tmp_path):
    def write(table):
        table.save(tmp_path / "table.csv")
        return (tmp_path / "table.csv").read_text()

    return write


@pytest.mark.parametrize("name", thawrec.models()["model"])
def test_each_model_is_the_one_that_the_command_trains(thaw, files, frames, tmp_path, name):
    chosen = QUICK.get(name, {})
    quick = settings(*(f"{key}={value}" for key, value in chosen.items()))
    ours, theirs = tmp_path / "ours.thaw", tmp_path / "theirs.thaw"
    words = ("--users", files["users"], "--items", files["items"], "--seed", 3, "--model", name)
    thaw("train", files["ratings"], *words, *quick, "-o", theirs)
    model = thawrec.train(**frames, model=name, settings=chosen, seed=3)
    model.save(ours)
    assert ours.read_bytes() == theirs.read_bytes()
    for copy in (thawrec.load(theirs), pickle.loads(pickle.dumps(model))):
        assert copy.recommend(["u1", "nobody"]) == model.recommend(["u1", "nobody"])
    if name == "csrnet":
        assert model.clusters(report=tmp_path / "c.html").columns[0] == "side"
        assert "<html" in (tmp_path / "c.html").read_text()
        assert max(model.curves()["epoch"]) == 2
        assert model.embeddings("items").vectors.shape == (100, 2)


QUESTIONS = {
    "recommend --user u1 -n 3 --explain": lambda model: model.recommend("u1", 3, explain=True),
    "recommend --user u2 --user x": lambda model: model.recommend(np.array(["u2", "x"])),
    "recommend --all --diversity 0.5": lambda model: model.recommend(ALL, diversity=0.5),
    "recommend": lambda model: model.recommend(),
    "recommend --liked b2=5 --liked b10=1 --attr age=30": lambda model: model.recommend(
        history={"b2": 5, "b10": np.float32(1)}, attributes={"age": 30.0}
    ),
    "recommend --liked b2 --where price<20 --exclude-events none": lambda model: model.recommend(
        history=["b2"], where="price<20", exclude_events=[]
    ),
    "ask --liked b2=5 -n 4": lambda model: model.ask(history={"b2": 5}, n=4),
    "similar --item b2": lambda model: model.similar("b2"),
    "similar --all --between users -n 2": lambda model: model.similar(user=ALL, n=2),
    "similar --attr genres=space|romance": lambda model: model.similar(
        attributes={"genres": ["space", "romance"]}
    ),
    "audience --item b2 --where age>=30": lambda model: model.audience("b2", where=["age>=30"]),
}


@pytest.mark.parametrize("words", QUESTIONS)
def test_questions(thaw, model, saved, csv, words):
    command, *options = words.split()
    assert csv(QUESTIONS[words](model)) == thaw(command, saved, *options).stdout


def test_lists_of_ids_and_pairs(thaw, model, saved, csv, files, frames, tmp_path):
    (tmp_path / "only.csv").write_text("item\nb1\nb2\nb3\n")
    wanted = thaw("recommend", saved, "--for", files["users"], "--only", tmp_path / "only.csv")
    for users in (files["users"], frames["users"], pl.Series(frames["users"]["user"])):
        answer = model.recommend(users, only={"b1", "b2", "b3", "b4"}, exclude="b4")
        assert csv(answer) == wanted.stdout
    assert len(model.recommend([])) == len(model.recommend("u1", only=[])) == 0
    pairs = frames["ratings"]
    wanted = thaw("predict", saved, files["ratings"]).stdout
    assert csv(model.predict(pairs)) == csv(model.predict(pairs["user"], pairs["item"])) == wanted
    assert model.predict("u1", ["b1", "b2"]) == model.predict([("u1", "b1"), ("u1", "b2")])
    liked, disliked = (model.predict(item="b2", history={"b96": stars})[0] for stars in (5, 1))
    assert liked["rating"] > disliked["rating"]


def test_data_that_training_never_saw(thaw, model, saved, csv, files):
    item, events = (files["items"].with_name(f"new-item{end}.csv") for end in ("", "-ratings"))
    wanted = thaw("similar", saved, "--item", "b101", "--items", item, "--history", events).stdout
    assert csv(model.similar("b101", items=item, history=pd.read_csv(events))) == wanted
    view = model.with_data(items=pl.read_csv(item)).with_data(events)
    assert csv(view.similar("b101")) == wanted
    assert csv(pickle.loads(pickle.dumps(view)).similar("b101")) == wanted
    for user in (None, "u8"):
        at_once = model.with_data(events, items=item).recommend(user, 200, history={"b2": 5})
        assert view.recommend(user, 200, history={"b2": 5}) == at_once
        assert ("b101" in at_once["item"]) == (user is None)
    assert model.with_data(items=item).ask(history=["b2"]) == model.ask(history=["b2"], items=item)
    assert model.recommend(only="b101")["item"] == []


def test_a_view_is_not_changed_by_its_tables(model):
    items = pd.DataFrame({"item": ["new"], "price": [1.0]})
    view = model.with_data(items=items)
    items.loc[0, "item"] = "other"
    assert view.recommend(history=["b2"], only=["new", "other"])["item"] == ["new"]
    assert view.recommend("x", users={"user": ["x"]}, only=["new", "other"])["item"] == ["new"]


def test_a_history_adds_to_a_known_users(numbered):
    model = thawrec.train(numbered, "ials")
    best = model.recommend(1)["item"][0]
    answer = model.recommend(1, history={best: 5})
    assert best not in answer["item"]
    assert model.recommend(1, history=sparse.csr_array(([5], ([0], [best])))) == answer


def test_embeddings_give_the_scores(numbered):
    model = thawrec.train(numbered, "ials", factors=20)
    (users, by_user), (items, by_item) = map(model.embeddings, ("users", "items"))
    assert by_item.shape == (100, 20)
    answer = model.recommend(users[5])
    scores = dict(zip(items, by_item @ by_user[5], strict=True))
    assert answer["score"] == pytest.approx([scores[item] for item in answer["item"]], abs=1e-5)


def test_a_table_converts(numbered):
    table = thawrec.train(numbered, "bias").recommend([1, 999], 2)
    frame = table.to_pandas()
    assert [dtype.kind for dtype in frame.dtypes[:4]] == ["i", "i", "i", "f"]
    assert frame["newcomer"].tolist() == [False, False, True, True]
    assert list(table) == frame.to_dict("records") == pd.DataFrame(table).to_dict("records")
    assert list(table) == pa.table(table).to_pylist() == pl.DataFrame(table).to_dicts()
    assert (table[-1], table[1:3]) == (list(table)[3], list(table)[1:3])
    assert pickle.loads(pickle.dumps(table)) == table
    with pytest.raises(KeyError, match="among user, rank"):
        table["rating"]
    with pytest.raises(IndexError):
        table[4]


@pytest.mark.parametrize("user", [0, -7, 10**17, -(2**63), 2**63 - 1, 2**63, -(2**70)])
def test_an_integer_of_any_size_comes_back(numbered, user):
    ratings = thawrec.train(numbered, "bias").predict([user, 1], [1, 1])
    assert ratings.to_numpy("user").tolist() == ratings["user"] == [user, 1]
    assert ratings.to_numpy("rating").tolist() == ratings["rating"]


def test_text_stays_text():
    text = "<script>\x1b[2J"
    table = thawrec.train([("u", text), ("v", "b")], "popular").recommend("v")
    assert table["item"] == [text]
    assert "\x1b" not in repr(table)
    assert "&lt;script&gt;" in table._repr_html_()


def test_evaluate(thaw, files, frames, numbered, csv, tmp_path):
    models = ["mf", ("ubcf", {"k": 5, "signed": False})]
    found = thawrec.evaluate(**frames, models=models, given=range(3), n=5, liked=5, seed=2)
    words = ["--model", "mf", "--model", "ubcf:k=5,signed=no", "--given", "0-2", "-n", 5]
    words += ["--liked", 5, "--seed", 2, "--users", files["users"], "--items", files["items"]]
    done = thaw("evaluate", files["ratings"], *words)
    ours, theirs = (
        [line for line in text.splitlines() if "seconds" not in line]
        for text in (csv(found.metrics), done.stdout)
    )
    assert ours == theirs
    assert found.verdict[0] in done.stderr
    assert found.verdict[0] in repr(found)
    assert found.value("rmse", "bias") < found.value("rmse", "random")
    assert html.escape(found.html()) in found._repr_html_()
    for each in (found, pickle.loads(pickle.dumps(found))):
        each.save_report(tmp_path / "report.html")
        assert (tmp_path / "report.html").read_text() == found.html()
        assert each.comparisons["a"][0] == "mf"
    found = thawrec.evaluate(numbered[::2], "bias", test=numbered[1::2], baselines=False)
    assert set(found.predictions["user"]) == set(numbered["user"])


def test_tune(thaw, files, frames):
    tuning = thawrec.tune(frames["ratings"], "ials", trials=3, settings={"sweeps": 3})
    words = ("--model", "ials", "--trials", 3, "--set", "sweeps=3")
    command = thaw("tune", files["ratings"], *words).stdout
    assert command.count("--set") == len(tuning.settings)
    assert all(f"--set {key}={value} " in command for key, value in tuning.settings.items())
    assert tuning.settings["sweeps"] == 3
    assert sum(tuning.trials["chosen"]) == 1


def test_similarity(thaw, files, frames, numbered, csv):
    words = ("--between", "items", "--top", 3, "--measure", "pearson")
    found = thawrec.similarity(frames["ratings"], "items", top=3, measure="pearson")
    assert csv(found) == thaw("similarity", files["ratings"], *words).stdout
    both = numbered.pivot(index="user", columns="item", values="rating")[[1, 2]].dropna()
    known, unknown = thawrec.similarity(numbered, "items", pairs=[(1, 2), (1, 999)])
    assert (known["a"], known["b"], known["overlap"]) == (1, 2, len(both))
    assert known["similarity"] == pytest.approx(thawrec.bcdcor(both[1], both[2]), abs=1e-6)
    assert np.isnan(unknown["similarity"])


def test_bcdcor_follows_its_definition():
    def centred(sample):
        distances = np.linalg.norm(sample[:, None] - sample, axis=2)
        sums = distances.sum(0)
        distances += sums.sum() / 29 / 28 - (sums + sums[:, None]) / 28
        return distances * (1 - np.eye(30))

    x = np.random.default_rng(0).normal(size=(3, 30)).T
    a, b = centred(x), centred(x[:, :1] ** 2)
    wanted = (a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum())
    assert thawrec.bcdcor(x, list(x[:, 0] ** 2)) == pytest.approx(wanted)


def test_hdbscan():
    draw = np.random.default_rng(0)
    points = np.vstack([draw.normal(size=(60, 2)), draw.normal(30, size=(40, 2)), [[900, 0]]])
    assert thawrec.hdbscan(points, 25).tolist() == [0] * 60 + [1] * 40 + [-1]


def test_the_registry(thaw, csv):
    assert csv(thawrec.options("ubcf")) == thaw("models", "ubcf").stdout
    assert thawrec.models()[0]["default"] is True
    assert "bcdcor" in thawrec.measures()["measure"]
    assert "kfold" in thawrec.splits()["split"]
    assert thaw("--version").stdout.split()[-1] == thawrec.__version__


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.uint32, np.uint64, ">i8"])
def test_arrays_of_integers_are_the_ids_that_they_spell(dtype):
    rows = [(user, item, 1 + (user + item) % 5) for user in range(9) for item in range(user + 1)]
    model = thawrec.train(rows, "bias")
    users, items = [3, 0, 3, 100, 8, 0], [1, 1, 2, 0, 77, 1]
    if np.can_cast(np.int64, dtype):
        users[1], users[3], items[2] = 3 + 4096, -(2**63), 1 - 4096
    expected = model.predict(list(map(str, users)), list(map(str, items)))
    spaced = np.array(users, dtype).repeat(2)[::2]
    assert model.predict(spaced, np.array(items, dtype)) == expected
    assert model.predict(3, np.array(items, dtype)) == model.predict(3, items)
    assert len(model.predict(spaced[:0], spaced[:0])) == 0
