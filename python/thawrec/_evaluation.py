"""Comparing models on held-out data, and searching for their best options."""

import html
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias, Unpack

from . import _core
from ._registry import typed_settings
from ._source import Reader
from ._table import Table
from ._text import assignments, printable
from ._types import Data, FilePath, Handle, IdTypes, Setting, SplitOptions

ModelSpec: TypeAlias = str | tuple[str, Mapping[str, Setting]]

TABLES = ("metrics", "summary", "comparisons", "folds", "predictions", "lists", "curves", "facts")


class Evaluation:
    """A comparison of models. In a notebook it shows as its report."""

    __module__ = "thawrec"

    def __init__(self, handle: Handle, verdict: list[str], types: IdTypes) -> None:
        self._handle: Handle | None = handle
        self._id_types = types
        self._tables: dict[str | None, Table] = {}
        self.verdict = verdict
        """Sentences that say which model is best, the overall one first."""

    def _table(self, name: str | None) -> Table:
        """Without a name, the report."""
        if name not in self._tables and self._handle is not None:
            table = _core.evaluation_table(evaluation=self._handle, name=name)
            self._tables[name] = Table(table, self._id_types)
        return self._tables[name]

    @property
    def metrics(self) -> Table:
        """Every figure, with its 95% interval: model, scenario, metric, value, low, high."""
        return self._table("metrics")

    @property
    def summary(self) -> Table:
        """The main figures as text, with a column for each main scenario."""
        return self._table("summary")

    @property
    def comparisons(self) -> Table:
        """Paired differences: scenario, metric, a, b, difference, low, high, distinct."""
        return self._table("comparisons")

    @property
    def folds(self) -> Table:
        """The figures of each fold, or of groups of users where there is one fold."""
        return self._table("folds")

    @property
    def predictions(self) -> Table:
        """Each held-out pair, with its truth and each model's rating."""
        return self._table("predictions")

    @property
    def lists(self) -> Table:
        """Each model's lists."""
        return self._table("lists")

    @property
    def curves(self) -> Table:
        """The learning curves of models that have epochs, in the first fold."""
        return self._table("curves")

    @property
    def facts(self) -> Table:
        """The data and the protocol: key, value."""
        return self._table("facts")

    def value(self, metric: str, model: str | None = None, scenario: str = "all") -> float:
        """One figure, such as value("ndcg@10", "ibcf"). The default model is the first."""
        figures = self.metrics.to_dict()
        keys = zip(figures["metric"], figures["model"], figures["scenario"], strict=True)
        values: dict[tuple[str, str, str], float] = dict(zip(keys, figures["value"], strict=True))
        wanted = (metric, model or figures["model"][0], scenario)
        for name, part in zip(("metric", "model", "scenario"), wanted, strict=True):
            if part not in figures[name]:
                known = ", ".join(dict.fromkeys(figures[name]))
                raise KeyError(f"no {name} {part!r} among {known}")
        return values[wanted]

    def html(self) -> str:
        """The report: one page that needs no other file."""
        return str(self._table(None)["html"][0])

    def save_report(self, path: FilePath, title: str | None = None) -> None:
        if self._handle is not None:
            _core.save_report(evaluation=self._handle, path=path, title=title)
        elif title is None:
            Path(path).write_text(self.html(), encoding="utf-8")
        else:
            raise ValueError("the report of a pickled evaluation cannot be given a title")

    def __getstate__(self) -> dict[str, object]:
        tables = {name: self._table(name) for name in (*TABLES, None)}
        return {**vars(self), "_handle": None, "_tables": tables}

    def __repr__(self) -> str:
        return "\n".join([self.summary.to_text(), "", *map(printable, self.verdict)])

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and scripts apart from the notebook's.
        return (
            '<iframe title="Evaluation report" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: 800px; border: 0" srcdoc="{html.escape(self.html())}">'
            "</iframe>"
        )


@dataclass(frozen=True)
class Tuning:
    """The outcome of a search: `train(ratings, tuning.model, settings=tuning.settings)`."""

    model: str
    settings: dict[str, Setting]
    verdict: list[str]
    trials: Table


def spec_text(spec: object) -> str:
    if isinstance(spec, str):
        return spec
    if isinstance(spec, tuple) and len(spec) == 2 and isinstance(spec[0], str):
        settings = ",".join(assignments("a model's settings", spec[1]))
        return f"{spec[0]}:{settings}" if settings else spec[0]
    raise TypeError(f"a model must be a name, or a name and a dict of options, not {spec!r}")


def held_out(reader: Reader, test: Data | None) -> Handle | None:
    return None if test is None else reader.read("test", test)


def evaluate(
    ratings: Data,
    models: str | Iterable[ModelSpec] | Mapping[str, Mapping[str, Setting]] | None = None,
    *,
    users: Data | None = None,
    items: Data | None = None,
    test: Data | None = None,
    baselines: bool = True,
    task: Literal["lists", "ratings"] | None = None,
    n: int | Iterable[int] | None = None,
    **options: Unpack[SplitOptions],
) -> Evaluation:
    """Trains and tests each model on the same held-out data, by default for newcomers too.

    models: such as ["auto", "ubcf:k=50", ("ials", {"factors": 128})].
    test: held-out events, instead of a split.
    baselines: whether to add popular, bias and random.
    task: test only lists, or only ratings.
    n: the lengths of list.
    options: split, folds, share, given, all_but, new_users, new_items, liked and every_user; and
        those of `train` for the data.
    """
    reader = Reader(options)
    specs = models.items() if isinstance(models, Mapping) else models
    plan: dict[str, Any] = {
        "models": specs if isinstance(specs, str | None) else list(map(spec_text, specs)),
        "no_baselines": not baselines,
        "task": task,
        "n": settled(n),
        **reader.others,
        "given": settled(options.get("given")),
    }
    _core.evaluate(data=None, test=None if test is None else _core.new_data(), **plan)
    data = reader.read("ratings", ratings, users=users, items=items)
    handle, verdict = _core.evaluate(data=data, test=held_out(reader, test), **plan)
    return Evaluation(handle, verdict, reader.id_types(data))


def settled(numbers: object) -> object:
    """The options are read twice, which would use a generator up."""
    return list(numbers) if isinstance(numbers, Iterable) else numbers


def tune(
    ratings: Data,
    model: str,
    *,
    users: Data | None = None,
    items: Data | None = None,
    settings: Mapping[str, Setting] | None = None,
    metric: str | None = None,
    scenario: str | None = None,
    budget: float | None = None,
    trials: int | None = None,
    test: Data | None = None,
    nested: int | None = None,
    **options: Unpack[SplitOptions],
) -> Tuning:
    """Searches a model's options on validation data.

    settings: options that stay as they are.
    metric, scenario: what and whom to tune for. Defaults: "ndcg@10" and "all".
    budget, trials: when to stop. Default: after 60 seconds.
    test: afterwards, test the chosen settings and the defaults on these events.
    nested: instead, test the search by repeating it inside this many outer folds.
    options: as in `evaluate`.
    """
    reader = Reader(options)
    plan: dict[str, Any] = {
        "model": model,
        "settings": assignments("settings", settings),
        "metric": metric,
        "scenario": scenario,
        "budget": budget,
        "trials": trials,
        "nested": nested,
        **reader.others,
        "given": settled(options.get("given")),
    }
    _core.tune(data=None, test=None if test is None else _core.new_data(), **plan)
    data = reader.read("ratings", ratings, users=users, items=items)
    chosen, verdict, table = _core.tune(data=data, test=held_out(reader, test), **plan)
    return Tuning(model, typed_settings(model, chosen), verdict, Table(table))
