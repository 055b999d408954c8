"""What `csrnet` promises beyond the contract: its training, checkpoints and backbones."""

import json
import random
import re
import signal
import struct
import subprocess

import pytest
from workshop import Workshop, settings, two_camps

PLAIN = settings("backbone=none")


@pytest.fixture
def shop(thaw, tmp_path):
    return Workshop(thaw, tmp_path, "csrnet")


def clubs(users=400):
    """Each user keeps to the items of one of three clubs, and rates them at random. Factors of the
    ratings cannot see that; only a reader of the history can."""
    draw = random.Random(1)
    return [
        (f"u{user}", f"i{3 * item + user % 3}", draw.randint(1, 5), draw.random())
        for user in range(users)
        for item in draw.sample(range(15), 10)
    ]


def share_in_own_club(shop):
    rows = shop.ask("recommend", "--all", "-n", 3)
    return sum(int(row["user"][1:]) % 3 == int(row["item"][1:]) % 3 for row in rows) / len(rows)


def attempt(shop, rows, *options, status=0):
    words = shop.training_words(shop.write(rows), shop.folder / "m.thaw")
    return shop.thaw(*words, *options, status=status).stderr


# The auxiliary loss is what first draws a club's items together.
LEARNING = PLAIN + settings(
    "folds=4", "hidden=16", "batch=64", "rate=0.01", "epochs=6", "auxiliary=2"
)


@pytest.mark.parametrize("ablation", [(), ("attention=no",)], ids=str)
def test_the_network_learns_what_the_first_stage_cannot(shop, ablation):
    shop.train(clubs(), *LEARNING, *settings("epochs=0"))
    assert share_in_own_club(shop) < 0.5
    shop.train(clubs(), *LEARNING, *settings(*ablation))
    assert share_in_own_club(shop) > 0.9


def test_the_latest_events_are_the_ones_read(shop):
    shop.train(clubs(), *LEARNING, *settings("history=4"))
    for club in (0, 1):
        history = shop.write(
            [("me", f"i{n}", 3, int(n % 3 == club)) for n in range(12) if n % 3 < 2]
        )
        listed = shop.items("--user", "me", "--history", history, "-n", 3)
        assert {int(item[1:]) % 3 for item in listed} == {club}


def test_no_rating_reaches_its_own_prediction(shop):
    """These ratings are noise with a deviation of 1.41, so any lower error is a leak."""
    shown = attempt(shop, clubs(), *LEARNING, *settings("epochs=3"))
    errors = re.findall(r"epoch \d: loss [\d.]+; validation loss [\d.]+, .*RMSE ([\d.]+)", shown)
    assert len(errors) == 3
    assert min(map(float, errors)) > 1.33


def test_training_stops_early_and_keeps_the_best_epoch(shop):
    shown = attempt(shop, clubs(60), *LEARNING, *settings("epochs=200", "patience=2"))
    last, kept = (
        int(re.findall(r"epoch (\d+):", shown)[-1]),
        re.search(r"keeping epoch (\d+)", shown),
    )
    assert last == int(kept[1]) + 2 < 200
    shop.train(clubs(60), *LEARNING, *settings(f"epochs={kept[1]}"))
    assert shop.ask("recommend", "--all") == shop.thaw.rows(
        "recommend", shop.folder / "m.thaw", "--all"
    )


def test_items_off_the_shortlist_follow_it_in_the_first_stages_order(shop):
    shop.train(clubs(), *LEARNING, *settings("epochs=0"))
    first = shop.items("--user", "new", "-n", 45)
    shop.train(clubs(), *LEARNING, *settings("shortlist=20"))
    both = shop.items("--user", "new", "-n", 45)
    assert both[20:] == first[20:]
    assert both[:20] != first[:20]


def test_a_continuous_scale_is_binned_without_losing_its_mean(shop):
    draw = random.Random(2)
    rows = [(user, item, 2.1 * rating - 7 + draw.random()) for user, item, rating in two_camps()]
    shop.train(rows, *PLAIN)
    predicted = shop.predict([row[:2] for row in rows])
    errors = [guess - row[2] for guess, row in zip(predicted, rows, strict=True)]
    assert abs(sum(errors)) / len(errors) < 0.2
    assert sum(map(abs, errors)) / len(errors) < 1.2


def test_an_interrupted_run_resumes_to_the_same_bytes(shop):
    options = (*LEARNING, *settings("epochs=12", "patience=12"))
    expected = shop.train(clubs(), *options).read_bytes()
    options += settings(f"checkpoint={shop.folder / 'run'}")
    words = [shop.thaw.path, *shop.training_words(shop.write(clubs()), shop.folder / "m.thaw")]
    with subprocess.Popen([*words, *options], stderr=subprocess.PIPE, text=True) as running:
        assert any("epoch 2:" in line for line in running.stderr)
        running.send_signal(signal.SIGINT)
        assert running.wait() == 128 + signal.SIGINT
    shown = attempt(shop, clubs(), *options)
    assert "resuming after epoch" in shown
    assert "epoch 1:" not in shown
    assert (shop.folder / "m.thaw").read_bytes() == expected


def test_a_file_that_is_not_this_runs_checkpoint_is_left_alone(shop):
    path = shop.folder / "run"
    options = (*PLAIN, *settings(f"checkpoint={path}"))
    model = shop.train(two_camps(), *options).read_bytes()
    saved = path.read_bytes()
    for content, rows, more, words in [
        (saved, two_camps()[1:], (), "other data"),
        (saved, two_camps(), settings("rate=0.1"), "other data"),
        (saved, two_camps(), ("--seed", 1), "other data"),
        (saved[:-9], two_camps(), (), "truncated"),
        (model, two_camps(), (), "not a checkpoint"),
    ]:
        path.write_bytes(content)
        assert words in attempt(shop, rows, *options, *more, status=1)
        assert path.read_bytes() == content


def test_a_checkpoint_knows_the_attributes_types(shop):
    ages = shop.write([(f"u{n}", 20 + n % 4 * 10) for n in range(80)], ["user", "age"])
    options = (*PLAIN, *settings(f"checkpoint={shop.folder / 'run'}"), "--users", ages, "--type")
    attempt(shop, two_camps(), *options, "age=number")
    assert "other data" in attempt(shop, two_camps(), *options, "age=category", status=1)


def test_auto_refuses_a_checkpoint_rather_than_ignoring_it(shop):
    words = ("train", shop.write(two_camps()), "-o", shop.folder / "m.thaw")
    asked = settings("csrnet=backbone=none checkpoint=run")
    assert "no checkpoint" in shop.thaw(*words, *asked, status=2).stderr


def test_what_cannot_work_is_refused_before_any_work(shop):
    """With this many sweeps, the first stage alone would take many minutes."""
    rows = [(f"u{user}", f"i{item}") for user in range(200) for item in range(user, user + 1000)]
    slow = (*PLAIN, *settings("sweeps=100000"))
    huge = settings("batch=65536", "negatives=100", "history=1000", "hidden=512")
    shown = attempt(shop, rows, *slow, *huge, status=1)
    assert re.search(r"needs [\d.]+ GB of memory.*lower batch", shown)
    for path, words in [(shop.folder / "no" / "run", "No such"), (shop.write(rows[:9]), "afresh")]:
        assert words in attempt(shop, rows, *slow, *settings(f"checkpoint={path}"), status=1)


def test_a_random_backbone_is_not_stored(shop):
    rows = two_camps(users=12)
    assert shop.train(rows, *settings("preset=paper", "units=16")).stat().st_size < 2e6
    assert "needs a backbone" in attempt(shop, rows, *PLAIN, *settings("fine_tune=yes"), status=2)


def test_a_newcomer_with_a_known_users_history_passes_through_the_backbone_alike(shop):
    """The known user's vector was stored; the copy's is computed, after the weights are gone."""
    rows = [(*row, at) for at, row in enumerate(two_camps())]
    shop.train(rows, *settings("batch=64", "epochs=4"))
    history = shop.write([(copy, *row[1:]) for row in rows if row[0] == "u3" for copy in "ab"])
    pairs = [(user, f"i{item}") for user in ("u3", "a", "b") for item in range(30)]
    known, first, second = zip(*[iter(shop.predict(pairs, "--history", history))] * 30, strict=True)
    assert first == second == tuple(shop.predict(pairs[60:], "--history", history))
    assert first == pytest.approx(known, abs=0.25)


def test_a_bad_backbone_is_refused(shop):
    header = {"conv1.weight": {"dtype": "F16", "shape": [1], "data_offsets": [0, 2]}}
    other = struct.pack("<Q", 128) + json.dumps(header).ljust(128).encode() + bytes(2)
    path = shop.folder / "weights"
    option = settings(f"backbone={path}")
    assert "No such file" in attempt(shop, two_camps(), *option, status=1)
    for content, words in [(b"user,item\n" * 3, "not a safetensors"), (other, "'conv1.weight'")]:
        path.write_bytes(content)
        assert words in attempt(shop, two_camps(), *option, status=1)
    assert "shorter" in attempt(shop, two_camps(), *settings("backbone=" + "x" * 2000), status=2)


def test_a_model_with_imagenet_weights_needs_no_other_file(shop, imagenet_weights):
    link = shop.folder / "weights"
    link.symlink_to(imagenet_weights)
    shop.train(two_camps(users=20), *settings(f"backbone={link}"))
    link.unlink()
    history = shop.write([("u0", "fresh", 5), ("u1", "fresh", 1)])
    assert "fresh" in shop.items("--liked", "i0=5", "--history", history, "-n", 30)
