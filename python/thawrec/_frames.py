"""Tables of every kind, as the library's frames: an Arrow stream, or columns of NumPy arrays."""

import sys
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._table import Table
from ._text import id_text

# The values of thaw_storage.
STRINGS, INT32S, INT64S, FLOATS, DOUBLES, TIMES, UINT64S = range(7)
MISSING_INTEGER = -(2**63)

MOST_DENSE_CELLS = 50_000_000

# Whatever a caller passed, or an object of a package that may not be installed.
Foreign: TypeAlias = Any
Column: TypeAlias = tuple[str | None, Foreign]


def is_pandas(data: object, kind: str = "DataFrame") -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, getattr(pandas, kind))


def is_sparse(data: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(data))


def is_column(values: object) -> bool:
    return hasattr(values, "__len__") and not isinstance(values, str | bytes | Mapping | set)


def as_array(values: Foreign) -> NDArray[Any]:
    """One column, without rounding an id or making text of a number."""
    if is_pandas(values, "Series") and getattr(values.dtype, "tz", None):
        values = values.dt.tz_convert(None)
    if hasattr(values, "__array__"):
        array = np.asarray(values)
        is_rounded = array.dtype.kind == "f" and "int" in str(getattr(values, "dtype", "")).lower()
        values = np.array(values.to_list(), object) if is_rounded else array
    else:
        values = np.fromiter(values, object, len(values))
    if values.ndim != 1:
        raise ValueError(f"a column must have one dimension, not the shape {values.shape}")
    return narrowed(values) if values.dtype == object else np.asarray(values)


def narrowed(objects: NDArray[Any]) -> NDArray[Any]:
    """Objects that are all integers or all floats, as such."""
    kinds = set(map(type, objects))
    gaps = {kind for kind in kinds if kind.__name__ in ("NoneType", "NAType")}
    if kinds - gaps == {float} and gaps <= {type(None)}:
        return objects.astype(float)
    if kinds == gaps or not all(
        each is int or issubclass(each, np.integer) for each in kinds - gaps
    ):
        return objects
    is_gap = np.fromiter(map(gaps.__contains__, map(type, objects)), bool, len(objects))
    low, high = objects[~is_gap].min(), objects[~is_gap].max()
    if low > MISSING_INTEGER and high < 2**63:
        return np.where(is_gap, MISSING_INTEGER, objects).astype(np.int64)
    return objects.astype(np.uint64) if low >= 0 and high < 2**64 and not gaps else objects


def stored(array: NDArray[Any]) -> tuple[int, object]:
    """The thaw_storage that holds the array, and its cells."""
    kind = array.dtype.kind
    if kind == "u":
        return UINT64S, np.ascontiguousarray(array, np.uint64)
    if kind == "i":
        is_narrow = array.dtype == np.int32 and array.min(initial=0) > -(2**31)
        wide = np.int32 if is_narrow else np.int64
        return INT32S if is_narrow else INT64S, np.ascontiguousarray(array, wide)
    if kind == "f":
        is_single = array.itemsize <= 4
        real = np.float32 if is_single else np.float64
        return FLOATS if is_single else DOUBLES, np.ascontiguousarray(array, real)
    if kind == "M":
        return TIMES, (array - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    if kind == "m":
        return DOUBLES, array / np.timedelta64(1, "s")
    if kind == "b":
        return STRINGS, np.array(["false", "true"], object)[array.astype(np.intp)].tolist()
    if kind == "c":
        raise TypeError("a column cannot hold complex numbers")
    return STRINGS, array.tolist()


def plain_frame(name: str, columns: Sequence[Column]) -> object:
    for heading, values in columns:
        if not is_column(values):
            raise TypeError(
                f"{name}: the column {heading!r} must be a list or an array, "
                f"not {type(values).__name__}"
            )
        if len(values) != len(columns[0][1]):
            raise ValueError(
                f"{name}: the columns differ in length: {columns[0][0]!r} has "
                f"{len(columns[0][1])} rows and {heading!r} has {len(values)}"
            )
    rows = len(columns[0][1]) if columns else 0
    return rows, [(heading, *stored(as_array(values))) for heading, values in columns]


def sparse_columns(matrix: Foreign) -> list[Column]:
    """A row for each stored entry. A stored 0 is a rating; a matrix of bools has only events."""
    if matrix.ndim != 2:
        raise ValueError(f"a sparse matrix must be users by items, not of shape {matrix.shape}")
    # Repeated entries add up, as in SciPy. Diagonals and blocks are padded with zeros.
    is_padded = matrix.format in ("dia", "bsr")
    entries = (matrix.tocsr() if matrix.format == "coo" else matrix).tocoo()
    kept = entries.data != 0 if is_padded or entries.dtype == bool else slice(None)
    pairs: list[Column] = [("user", entries.row[kept]), ("item", entries.col[kept])]
    return pairs if entries.dtype == bool else [*pairs, ("rating", entries.data[kept])]


def feature_columns(name: str, matrix: Foreign) -> list[Column]:
    """Row i of a matrix describes the id i."""
    if is_sparse(matrix):
        if matrix.shape[0] * matrix.shape[1] > MOST_DENSE_CELLS:
            raise ValueError(
                f"{name}: a matrix of {matrix.shape[0]} by {matrix.shape[1]} is too large; give "
                "a table with each row's tags in a column of lists"
            )
        matrix = matrix.toarray()
    features = ((f"feature{at}", values) for at, values in enumerate(np.asarray(matrix).T))
    return [("id", np.arange(len(matrix))), *features]


def row_columns(name: str, rows: Sequence[Foreign]) -> list[Column]:
    """From dicts, named tuples, or tuples without headings."""
    if all(issubclass(kind, Mapping) for kind in set(map(type, rows))):
        headings = dict.fromkeys(key for row in rows for key in row)
        return [(str(key), [row.get(key) for row in rows]) for key in headings]
    if not all(map(is_column, rows)) or len(set(map(len, rows))) > 1:
        raise ValueError(f"{name}: the rows must be tuples of one length, or dicts")
    names = getattr(rows[0], "_fields", [None] * len(rows[0]))
    return [(heading, list(map(itemgetter(at), rows))) for at, heading in enumerate(names)]


def columns_of(name: str, data: Foreign) -> list[Column]:
    if is_pandas(data):
        is_headed = not is_pandas(data.columns, "RangeIndex")
        return [(str(heading) if is_headed else None, values) for heading, values in data.items()]
    if is_sparse(data):
        return sparse_columns(data)
    if isinstance(data, Table):
        return list(data.to_dict().items())
    if isinstance(data, Mapping):
        return [(id_text(heading), values) for heading, values in data.items()]
    if isinstance(data, np.ndarray) and data.dtype.names:
        return [(heading, data[heading]) for heading in data.dtype.names]
    if isinstance(data, np.ndarray) and data.ndim == 2:
        return [(None, values) for values in np.asarray(data).T]
    if isinstance(data, list | tuple):
        return row_columns(name, data) if data else [(None, [])]
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns"):
        return [(each, data[each]) for each in getattr(data, "column_names", data.columns)]
    raise TypeError(
        f"{name} must be a path, a data frame, a sparse matrix, a dict of columns or a list of "
        f"rows, not {type(data).__name__}"
    )


def with_index(table: Foreign, is_attributes: bool, is_numbered: bool) -> Foreign:
    """An index with a name is a column. One without is the ids of attributes, unless it is of
    integers, which may be no more than row numbers."""
    if not any(table.index.names):
        is_ids = is_attributes and (is_numbered or table.index.dtype.kind not in "iu")
        return table.reset_index(names="", allow_duplicates=True) if is_ids else table
    levels = [name for name in table.index.names if name and name not in table.columns]
    return table.reset_index(levels) if levels else table


def pandas_frame(name: str, table: Foreign) -> object:
    """pandas gives a stream only through PyArrow, which refuses a column of mixed types."""
    if not is_pandas(table.columns, "RangeIndex") and find_spec("pyarrow"):
        import pyarrow

        try:
            named = table.rename(columns=str)
            arrow = pyarrow.Table.from_pandas(named, preserve_index=False, nthreads=1)
            return arrow.__arrow_c_stream__()
        except (pyarrow.ArrowException, OverflowError, TypeError, ValueError):
            pass
    return plain_frame(name, columns_of(name, table))


def first_cell(data: Foreign, column: int) -> object:
    """Of a table of events that may hold Python's objects; otherwise None."""
    if is_pandas(data):
        data = with_index(data.iloc[:1], False, False)
    elif isinstance(data, list | tuple) or hasattr(data, "column_names"):
        data = data[:1]
    elif not isinstance(data, Mapping):
        return None
    cell: Foreign = next(iter(columns_of("ratings", data)[column][1]), None)
    return cell.as_py() if hasattr(cell, "as_py") else cell


def frame_of(
    name: str, data: Foreign, is_attributes: bool = False, is_numbered: bool = False
) -> object:
    """`is_numbered` says that ids are row numbers, as those of a sparse matrix are."""
    if hasattr(data, "collect_schema") and hasattr(data, "collect"):
        data = data.collect()
    if is_pandas(data, "Series"):
        data = data.to_frame("" if data.name is None else data.name)
    if is_pandas(data):
        return pandas_frame(name, with_index(data, is_attributes, is_numbered))
    if hasattr(data, "__arrow_c_stream__") and not isinstance(data, Table):
        return data.__arrow_c_stream__()
    is_matrix = isinstance(data, np.ndarray) and data.ndim == 2 and data.dtype.kind in "biuf"
    if is_attributes and (is_matrix or is_sparse(data)):
        return plain_frame(name, feature_columns(name, data))
    return plain_frame(name, columns_of(name, data))
