"""What the library offers."""

from collections.abc import Callable, Iterable

from . import _core
from ._table import Table
from ._types import Setting

PARSERS: dict[str, Callable[[str], Setting]] = {"integer": int, "real": float, "flag": "yes".__eq__}


def models() -> Table:
    """The kinds of model: model, default, summary."""
    return Table(_core.listing(name="models"))


def options(model: str | None = None) -> Table:
    """The options of a model, or of the default one: option, type, default, range, help."""
    return Table(_core.listing(name="options", model=model))


def measures() -> Table:
    """The measures of similarity: measure, summary."""
    return Table(_core.listing(name="measures"))


def splits() -> Table:
    """The ways to hold data out: split, summary."""
    return Table(_core.listing(name="splits"))


def typed_settings(model: str | None, settings: Iterable[str]) -> dict[str, Setting]:
    """KEY=VALUE as a dict of ints, floats, bools and text."""
    types = {row["option"]: row["type"] for row in options(model)}
    parts = (setting.partition("=") for setting in settings)
    return {key: PARSERS.get(types[key], str)(value) for key, _, value in parts}
