"""Python's values as the text that the library takes."""

import datetime
import math
import numbers
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any
from uuid import UUID

import numpy as np


def is_missing(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    if value is None or (pandas and (value is pandas.NA or value is pandas.NaT)):
        return True
    if isinstance(value, np.datetime64):
        return bool(np.isnat(value))
    return isinstance(value, float | np.floating) and math.isnan(value)


def number_text(value: numbers.Real) -> str:
    """4.0 is 4, so that an id is the same in a column that pandas has made real."""
    is_whole = isinstance(value, numbers.Integral) or (abs(float(value)) < 1e18 and value % 1 == 0)
    return str(math.floor(value) if is_whole else value)


def id_text(value: object) -> str:
    if is_missing(value):
        raise ValueError(f"an id is missing: {value!r}")
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return number_text(value)
    if isinstance(value, str | UUID):
        return str(value)
    raise TypeError(f"an id must be a str, a number or a UUID, not {type(value).__name__}")


def cell_text(value: object) -> str:
    """As the library writes the same value when it comes from Arrow."""
    if isinstance(value, str):
        return value
    if is_missing(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, numbers.Real):
        return number_text(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, Mapping):
        value = value.values()
    if isinstance(value, Iterable):
        members = [cell_text(member) for member in value]
        return "|".join(sorted(members) if isinstance(value, set | frozenset) else members)
    return str(value)


def setting_text(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, numbers.Real):
        return number_text(value)
    if isinstance(value, str):
        return value
    raise TypeError(f"an option must be a str, a number or a bool, not {type(value).__name__}")


def assignments(name: str, values: object) -> list[str]:
    """A mapping as KEY=VALUE. None asks for the default, and is left out."""
    if values is None:
        return []
    if not isinstance(values, Mapping):
        raise TypeError(f"{name} must be a dict, not {type(values).__name__}")
    return [f"{key}={setting_text(value)}" for key, value in values.items() if value is not None]


def spell_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options, with those that the library takes as text written so."""
    spelled = dict(options)
    for name in ("weights", "types"):
        if name in options:
            spelled[name] = assignments(name, options[name])
    for name in ("header", "unrated", "liked"):
        if options.get(name) is not None:
            spelled[name] = setting_text(options[name])
    if isinstance(columns := options.get("columns"), Mapping):
        roles = {role: "none" if column is None else column for role, column in columns.items()}
        spelled["columns"] = ",".join(assignments("columns", roles))
    return spelled


def printable(text: str) -> str:
    """With whatever a terminal would act on shown as an escape."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
