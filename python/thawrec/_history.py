"""One user's history and one user's or item's attributes, as plain Python values."""

import math
import numbers
from array import array
from collections.abc import Mapping

from . import _core
from ._frames import Foreign, is_column, is_pandas, is_sparse
from ._source import id_list, is_many, is_table
from ._text import cell_text
from ._types import Handle


def own_history(history: Foreign) -> list[tuple[object, object]] | None:
    """Each item with its rating or event; None if this is a table, which names its own users."""
    if isinstance(history, Mapping):
        return None if is_column(next(iter(history.values()), None)) else list(history.items())
    if is_sparse(history) and (history.ndim == 1 or history.shape[0] == 1):
        row = history.reshape(1, -1).tocsr()
        if row.dtype == bool:
            return [(item, "event") for item in row.indices[row.data].tolist()]
        return list(zip(row.indices.tolist(), row.data.tolist(), strict=True))
    if isinstance(history, str) or is_table(history) or getattr(history, "ndim", 1) > 1:
        return None
    if is_pandas(history, "Series"):
        raise TypeError(
            "a Series as history may be items or their ratings; give its to_list() or to_dict()"
        )
    if not is_many(history):
        raise TypeError(f"history must be a dict, a list or a table, not {type(history).__name__}")
    items = id_list(history)
    if items and (is_many(items[0]) or is_table(items[0])):
        return None
    if hasattr(history, "dtype") and items.count(0) > max(1, len(items) // 2):
        raise TypeError("history looks like a dense row of ratings; give a sparse row or a dict")
    return [(item, "like") for item in items]


def add_history(data: Handle, user: object, events: list[tuple[object, object]]) -> None:
    kinds = []
    values = array("d")
    for item, event in events:
        if isinstance(event, str) and event[:1].isalpha():
            kinds.append(event)
            values.append(1)
        elif isinstance(event, bool) or not isinstance(event, int | float | numbers.Real):
            raise TypeError(
                f"history: the item {item!r} needs a rating or an event's name, not {event!r}"
            )
        elif math.isfinite(event):
            kinds.append("rating")
            values.append(float(event))
        else:
            raise ValueError(f"history: the rating of the item {item!r} is {event}")
    items = [item for item, _ in events]
    _core.add_history(data=data, user=user, items=items, kinds=kinds, values=values)


def add_attributes(data: Handle, side: str, owner: object, attributes: object) -> None:
    if not isinstance(attributes, Mapping):
        raise TypeError(f"attributes must be a dict, not {type(attributes).__name__}")
    for name, value in attributes.items():
        _core.add_attribute(data=data, side=side, id=owner, name=name, value=cell_text(value))
