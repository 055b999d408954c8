"""Small data sets, and a model to ask about them."""

import csv
import os
import random
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples" / "data"


def command_path():
    path = Path(os.environ.get("THAW", ROOT / "build" / "thaw")).resolve()
    assert path.is_file(), f"{path} is not built: run make"
    return path


def settings(*pairs):
    return tuple(word for pair in pairs for word in ("--set", pair))


# Settings that keep a model's tests quick and offline.
QUICK = {"csrnet": settings("backbone=random", "folds=2", "units=16", "epochs=2", "sweeps=40")}


def weights_path():
    """Where the command keeps ResNet-50's ImageNet weights."""
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(cache, "thaw/timm/resnet50.a1_in1k.safetensors")


def fetch_weights(program):
    """Has the command fetch them, by training on next to nothing."""
    with tempfile.TemporaryDirectory() as folder:
        words = [program, "train", "-", "--model", "csrnet", "--quiet", "-o", f"{folder}/m.thaw"]
        subprocess.run(words, input=b"user,item\nu,i\n", check=True)
    return weights_path()


class Workshop:
    """Writes files, trains one kind of model, and asks it questions."""

    def __init__(self, thaw, folder, model):
        self.thaw, self.folder, self.model, self.files = thaw, folder, model, 0

    def write(self, rows, header=None):
        self.files += 1
        path = self.folder / f"{self.files}.csv"
        header = header or ["user", "item", "rating", "timestamp"][: len(rows[0])]
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *rows])
        return path

    def training_words(self, data, path):
        return ("train", data, "--model", self.model, *QUICK.get(self.model, ()), "-o", path)

    def train(self, rows, *options, header=None):
        data = self.write(rows, header)
        self.path = data.with_suffix(".thaw")
        self.thaw(*self.training_words(data, self.path), *options)
        return self.path

    def ask(self, command, *options):
        return self.thaw.rows(command, self.path, *options)

    def items(self, *options):
        return [row["item"] for row in self.ask("recommend", *options)]

    def predict(self, pairs, *options):
        return [float(row["rating"]) for row in self.ask("predict", self.write(pairs), *options)]

    def facts(self):
        return {row["key"]: row["value"] for row in self.ask("info")}


def two_camps(rated=True, users=80):
    """Even users love the even items and odd users the odd ones. All rate some of each."""
    draw = random.Random(1)
    rows = []
    for user in range(users):
        for item in draw.sample(range(30), 18):
            loves = item % 2 == user % 2
            if rated:
                rows.append(
                    (f"u{user}", f"i{item}", draw.choice([4, 5, 5] if loves else [1, 1, 2]))
                )
            elif loves or draw.random() < 0.05:
                rows.append((f"u{user}", f"i{item}"))
    return rows


def is_even(item):
    return int(item[1:]) % 2 == 0
