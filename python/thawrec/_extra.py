"""Tables that training never saw."""

import copy
import numbers
from typing import Any, NamedTuple

from . import _core
from ._frames import Foreign, is_pandas
from ._source import Reader
from ._types import Handle


class Extra(NamedTuple):
    events: Foreign
    users: Foreign
    items: Foreign
    reading: dict[str, Any]


def refuse_ids(side: str, given: Foreign) -> None:
    """`recommend(users=[1, 2])` is an easy mistake."""
    is_flat = isinstance(given, list | tuple | range) or getattr(given, "ndim", 2) == 1
    first = next(iter(given), None) if is_flat else None
    if isinstance(first, str | numbers.Real) and not (
        is_pandas(given, "Series") and given.index.name
    ):
        raise TypeError(
            f"{side}= takes a table of attributes; give ids as {side[:-1]}= or only=, and several "
            "files as Paths"
        )


def take_extra(reader: Reader, events: Foreign) -> Extra | None:
    """Takes `users` and `items` out of the call's options. None if there is no table at all."""
    users, items = reader.others.pop("users", None), reader.others.pop("items", None)
    if events is None and users is None and items is None:
        return None
    refuse_ids("users", users)
    refuse_ids("items", items)
    return Extra(events, users, items, {**reader.reading, "threads": reader.work.get("threads")})


def snapshot(extra: Extra) -> Extra:
    """A view may have to read its tables again, and they must not have changed or run dry."""

    def kept(table: Foreign) -> Foreign:
        if hasattr(table, "read_all"):
            return table.read_all()
        try:
            return copy.deepcopy(table)
        except TypeError:  # a database's query, which runs again
            return table

    return Extra(*map(kept, extra))


def gather(*extras: Extra | None) -> Handle:
    data = _core.new_data()
    for extra in filter(None, extras):
        reader = Reader(extra.reading)
        reader.add(data, "history", extra.events, users=extra.users, items=extra.items)
    return data
