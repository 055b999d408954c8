"""Repeats the experiments of Bias-Corr-CF (Tran and Huynh, PLoS One 20(6), 2025) on Jester5k.

Prints the tables of docs/bias-corr-cf.md and draws its curves.
"""

import argparse
import csv
import itertools
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from common import ROOT, THAW, print_table, ratings_of

LENGTHS = range(1, 20)
# The paper names none of these. They are the usual ones for recommenderlab on this data.
PROTOCOL = ["--split", "given", "--folds", "5", "--liked", "5", "--every-user"]
PROPOSED = {
    "bcdcor, pairwise": "measure=bcdcor,missing=pairwise",
    "bcdcor, zero": "measure=bcdcor,missing=zero",
}
RIVALS = {
    "ubcf": ["matching", "cosine", "pearson", "phi", "dice"],
    "ibcf": ["pearson", "affinity", "karypis", "conditional"],
}
REFERENCES = ["popular", "our default"]
AXIS_NAMES = {"n": "list length", "fpr": "false positive rate", "tpr": "true positive rate"}


@dataclass(frozen=True)
class Setting:
    model: str
    k: int
    given: int
    control: bool = False  # fill with zeros for every measure, to see what that alone does

    def specs(self) -> dict[str, str]:
        paper = f"{self.model}:preset=paper,k={self.k}"
        if self.control:
            names = ["bcdcor", "pearson", "cosine"]
            return {f"{name}, zero": f"{paper},measure={name},missing=zero" for name in names}
        measures = PROPOSED | {name: f"measure={name}" for name in RIVALS[self.model]}
        specs = {label: f"{paper},{measure}" for label, measure in measures.items()}
        return specs | dict(zip(REFERENCES, ["popular", self.model], strict=True))


USER_BASED = [Setting("ubcf", k, 10) for k in (30, 40, 50, 60)]
ITEM_BASED = [
    Setting("ibcf", k, given) for given in (5, 10, 12, 14) for k in (20, 25, 30, 50, 70, 100)
]
CONTROLS = [Setting(model, 30, 10, control=True) for model in RIVALS]


def item_based(ks: list[int], givens: list[int]) -> list[Setting]:
    return [Setting("ibcf", k, given) for k in ks for given in givens]


class Results:
    """Each setting's figures, from the folder if it has them and otherwise from thaw."""

    def __init__(self, folder: Path) -> None:
        self.figures: dict[tuple[Setting, str, str], float] = {}
        self.margins: list[float] = []
        for setting in USER_BASED + ITEM_BASED + CONTROLS:
            name = f"{setting.model}-k{setting.k}-given{setting.given}"
            path = folder / f"{name}{'-control' * setting.control}.csv"
            if not path.exists():
                print(f"Evaluating {setting}", file=sys.stderr)
                evaluate(setting, path)
            labels = {spec: label for label, spec in setting.specs().items()}
            for row in csv.DictReader(path.read_text().splitlines()):
                if row["scenario"] == "all":
                    self.figures[setting, labels[row["model"]], row["metric"]] = float(row["value"])
                if row["metric"] == "precision@10":
                    self.margins.append(float(row["high"]) - float(row["value"]))

    def at(self, setting: Setting, label: str, metric: str, n: int) -> float:
        return n if metric == "n" else self.figures[setting, label, f"{metric}@{n}"]

    def wins(self, settings: list[Setting], label: str, metrics: list[str]) -> str:
        """At how many settings and lengths it is above every rival in all the metrics."""
        ahead = [
            all(
                self.at(setting, label, metric, n) > self.at(setting, rival, metric, n)
                for rival, metric in itertools.product(RIVALS[setting.model], metrics)
            )
            for setting, n in itertools.product(settings, LENGTHS)
        ]
        return f"{sum(ahead)} of {len(ahead)}"

    def span(self, labels: list[str], metric: str) -> str:
        points = itertools.product(USER_BASED, labels, LENGTHS)
        values = [self.at(setting, label, metric, n) for setting, label, n in points]
        return f"{min(values):.3f} to {max(values):.3f}"


def evaluate(setting: Setting, path: Path) -> None:
    models = [word for spec in setting.specs().values() for word in ("--model", spec)]
    lists = ["--task", "lists", "-n", f"{LENGTHS[0]}-{LENGTHS[-1]}", "--given", str(setting.given)]
    options = [*PROTOCOL, *lists, *models, "--no-baselines", "--quiet", "-o", str(path)]
    subprocess.run([str(THAW), "evaluate", str(ratings_of("jester5k")), *options], check=True)


def print_claims(results: Results) -> None:
    claims = {
        "User-based: precision": (USER_BASED, ["precision"]),
        "User-based: true positive rate": (USER_BASED, ["tpr"]),
        "Item-based: precision, k = 20, 25, 30": (item_based([20, 25, 30], [10]), ["precision"]),
        "Item-based: recall, k = 50, 70, 100": (item_based([50, 70, 100], [10]), ["recall"]),
        "Item-based: both, given 5, 12, 14": (
            item_based([30], [5, 12, 14]),
            ["precision", "recall"],
        ),
        "Item-based: precision, every setting": (ITEM_BASED, ["precision"]),
    }
    print_table(
        ["Above every rival in", *PROPOSED],
        (
            [name, *(results.wins(settings, label, metrics) for label in PROPOSED)]
            for name, (settings, metrics) in claims.items()
        ),
    )
    groups = {label: [label] for label in PROPOSED} | {"The rivals": RIVALS["ubcf"]}
    print_table(
        ["User-based", "Precision", "Recall"],
        (
            [name, results.span(labels, "precision"), results.span(labels, "recall")]
            for name, labels in groups.items()
        ),
    )


def print_precision(results: Results, settings: list[Setting]) -> None:
    labels = list(settings[0].specs())
    print_table(
        ["Model", "k", "given", *labels],
        (
            [setting.model, str(setting.k), str(setting.given)]
            + [f"{results.at(setting, label, 'precision', 10):.3f}" for label in labels]
            for setting in settings
        ),
    )


def draw(results: Results, rows: list[tuple[list[Setting], str, str]], path: Path) -> None:
    """A row of panels for each (settings, x metric, y metric)."""
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "thaw", "font.size": 8})
    size = (9, 2.3 * len(rows) + 0.5)
    figure, panels = plt.subplots(
        len(rows), len(rows[0][0]), sharey="row", figsize=size, layout="constrained"
    )
    for row, (settings, x, y) in zip(panels, rows, strict=True):
        row[0].set_ylabel(AXIS_NAMES.get(y, y))
        for panel, setting in zip(row, settings, strict=True):
            for label in setting.specs():
                curve = [[results.at(setting, label, axis, n) for n in LENGTHS] for axis in (x, y)]
                style = "--" if label in REFERENCES else "-"
                panel.plot(*curve, style, label=label, linewidth=2.4 if label in PROPOSED else 1)
            panel.set(title=f"k = {setting.k}, given {setting.given}", xlabel=AXIS_NAMES.get(x, x))
            panel.locator_params(nbins=4)
    figure.legend(*panels[0][0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
    # A tenth of a point is enough, and keeps the file small.
    path.write_text(re.sub(r"(\d\.\d)\d{3,}", r"\1", " ".join(path.read_text().split())) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="keep the figures here, and resume from them")
    parser.add_argument("--images", type=Path, default=ROOT / "docs" / "images")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        results = Results(folder)
    print_claims(results)
    print_precision(results, USER_BASED)
    print_precision(results, ITEM_BASED)
    print_precision(results, CONTROLS)
    print(f"\nThe widest 95% interval of a precision at 10 is ±{max(results.margins):.3f}.")
    users = [(USER_BASED, "recall", "precision"), (USER_BASED, "fpr", "tpr")]
    items = [
        (item_based([20, 25, 30], [10]), "n", "precision"),
        (item_based([50, 70, 100], [10]), "n", "recall"),
        (item_based([30], [5, 12, 14]), "recall", "precision"),
    ]
    arguments.images.mkdir(parents=True, exist_ok=True)
    draw(results, users, arguments.images / "bias-corr-cf-users.svg")
    draw(results, items, arguments.images / "bias-corr-cf-items.svg")


if __name__ == "__main__":
    main()
