"""Gathering files and tables into the library's data."""

import os
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any, Unpack
from uuid import UUID

import numpy as np

from . import _core
from ._frames import Foreign, first_cell, frame_of, is_pandas, is_sparse
from ._text import spell_options
from ._types import Data, Handle, IdType, IdTypes, ReadOptions, WorkOptions

READING = frozenset(ReadOptions.__annotations__)
WORKING = frozenset(WorkOptions.__annotations__)

# By thaw_type.
ID_TYPES: tuple[IdType, ...] = (str, int, float)


class Source:
    """A file or a table with options for reading that hold for it alone.

    >>> thawrec.train(Source("sales.csv", dates="dmy"), items=Source(stock, columns={"id": "sku"}))
    """

    __module__ = "thawrec"

    def __init__(self, data: Data, **reading: Unpack[ReadOptions]) -> None:
        for name in reading.keys() - READING:
            raise TypeError(f"got an unexpected keyword argument '{name}'")
        self.data = data
        self.reading = reading

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.reading.items())
        return f"Source({self.data!r}{options})"


def id_types(numbers: tuple[int, int], are_uuids: Sequence[bool] = (False, False)) -> IdTypes:
    users, items = (uuid_or_text if are_uuids[side] else ID_TYPES[numbers[side]] for side in (0, 1))
    return users, items


def uuid_or_text(text: str) -> UUID | str:
    try:
        return value if str(value := UUID(text)) == text else text
    except ValueError:
        return text


def is_table(data: Foreign) -> bool:
    """Whether it is a table or a file, rather than an id or a list of ids. A str is an id."""
    if isinstance(data, Source | os.PathLike) or is_pandas(data) or is_sparse(data):
        return True
    is_columnar = hasattr(data, "columns") or hasattr(data, "read_next_batch")
    return is_columnar and not isinstance(data, str)


def parts_of(data: Foreign) -> Sequence[Foreign]:
    """A list of files or tables stands for them all."""
    is_list = isinstance(data, list | tuple) and len(data) > 0
    if is_list and (isinstance(data[0], str) or is_table(data[0])):
        return list(data)
    return [] if data is None else [data]


def open_columnar(path: str) -> object:
    """The library reads Parquet and Feather only from memory."""
    is_parquet = path.lower().endswith(".parquet")
    if find_spec("pyarrow"):
        from pyarrow import feather, parquet

        return (parquet if is_parquet else feather).read_table(path)
    if find_spec("polars"):
        import polars

        return polars.read_parquet(path) if is_parquet else polars.read_ipc(path)
    raise ImportError(f"reading {path} needs pyarrow or polars")


class Reader:
    """Reads one call's tables. Takes the options that concern reading out of the call's."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.work = {name: options[name] for name in WORKING & options.keys()}
        self.reading = {name: options[name] for name in READING & options.keys()}
        self.others = spell_options({key: options[key] for key in options if key not in READING})
        self.is_numbered = False
        self.are_uuids = [False, False]

    def source(self, name: str, data: Foreign, is_attributes: bool = False) -> dict[str, Any]:
        """One file or table, as the extension's keywords."""
        reading = self.reading
        if isinstance(data, Source):
            data, reading = data.data, {**reading, **data.reading}
        keywords = {**spell_options(reading), **self.work}
        if isinstance(data, str | os.PathLike):
            name = os.path.expanduser(os.fsdecode(data))
            if not name.lower().endswith((".parquet", ".feather", ".arrow")):
                return {"path": name, **keywords}
            data = open_columnar(name)
        self.is_numbered |= is_sparse(data) and not is_attributes
        frame = frame_of(name, data, is_attributes, self.is_numbered)
        return {"path": name, "frame": frame, **keywords}

    def add(self, data: Handle, name: str, events: Foreign, **attributes: Foreign) -> Handle:
        """Messages call the events `name`. The attributes are `users` and `items`."""
        for part in parts_of(events):
            columns = _core.read_events(data=data, **self.source(name, part))
            table = part.data if isinstance(part, Source) else part
            for side, number in enumerate(_core.data_id_types(data=data)):
                if ID_TYPES[number] is str and columns[side] >= 0:
                    self.are_uuids[side] |= isinstance(first_cell(table, columns[side]), UUID)
        for side_name, tables in attributes.items():
            for part in parts_of(tables):
                source = self.source(side_name, part, is_attributes=True)
                _core.read_attributes(data=data, side=side_name, **source)
        return data

    def read(self, name: str, events: Foreign, **attributes: Foreign) -> Handle:
        if events is None:
            raise TypeError(f"{name} must be a path or a table, not None")
        return self.add(_core.new_data(), name, events, **attributes)

    def id_types(self, data: Handle) -> IdTypes:
        """Those that the events' ids came in."""
        return id_types(_core.data_id_types(data=data), self.are_uuids)

    def pairs(self, name: str, data: Foreign) -> tuple[object, object]:
        """The two columns of ids, for the extension."""
        table = _core.read_ids(pairs=True, **self.source(name, data))
        return (table, 0), (table, 1)

    def ids(self, name: str, ids: Foreign) -> object:
        """One id, many, or a table or file of them, for the extension."""
        if ids is None:
            return None
        if is_table(ids):
            return _core.read_ids(pairs=False, **self.source(name, ids)), 0
        return id_list(ids)


def id_list(ids: Foreign) -> list[object]:
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(ids, method):
            ids = getattr(ids, method)()
            break
    return list(ids) if is_many(ids) else [ids]


def packed_ids(ids: Foreign) -> list[object] | memoryview:
    """For the extension, which reads an array of integers without making an int of each."""
    dtype = getattr(ids, "dtype", None)
    is_plain = isinstance(dtype, np.dtype) and not isinstance(ids, np.ma.MaskedArray)
    if is_plain and ids.ndim == 1 and ids.dtype.kind in "iu" and np.can_cast(ids.dtype, np.int64):
        return np.array(ids, np.int64).data
    return id_list(ids)


def paired_ids(user: Foreign, item: Foreign) -> tuple[object, object]:
    """Equally many users and items, for the extension. A lone id goes with each of the others."""
    users, items = packed_ids(user), packed_ids(item)
    users = users if is_many(user) else [*users] * len(items)
    items = items if is_many(item) else [*items] * len(users)
    if len(users) != len(items):
        raise ValueError(f"there are {len(users)} users but {len(items)} items")
    return users, items


def is_many(ids: object) -> bool:
    return hasattr(ids, "__iter__") and not isinstance(ids, str | bytes)
