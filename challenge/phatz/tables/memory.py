"""Tables that are already in memory: DataFrames, astropy Tables, structured arrays and dicts of arrays."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from phatz.arrays import Array
from phatz.errors import Refusal, reading
from phatz.tables.table import Block, Column, Table, sliced


def from_memory(data: Any, source: str) -> Table:
    if hasattr(data, "reset_index") and data.index.names != [None]:
        data = data.reset_index(allow_duplicates=True)
    if isinstance(data, Mapping) or hasattr(data, "items"):
        named = list(data.items())
    elif getattr(getattr(data, "dtype", None), "names", None):
        named = [(name, data[name]) for name in data.dtype.names]
    else:
        raise Refusal(f"{source} is not a table. Give a path, a DataFrame, an astropy Table or a dict of arrays.")
    with reading(source, "a table"):
        arrays = [plain(values) for _, values in named]
    columns = [
        Column.shaped(str(name), index, array.shape, str(getattr(values, "unit", None) or ""))
        for index, ((name, values), array) in enumerate(zip(named, arrays, strict=True))
    ]

    def scan(wanted: Sequence[Column], size: int) -> Iterator[Block]:
        for block in sliced(lambda rows, some: [arrays[column.key][rows] for column in some], wanted, size):
            yield Block.holding(wanted, block.read(wanted))

    # astropy's metadata, or pandas's.
    meta = next((found for name in ("meta", "attrs") if isinstance(found := getattr(data, name, None), dict)), {})
    return Table(source, columns, scan, {str(key).lower(): value for key, value in meta.items()})


def plain(values: Any, width: int = 1) -> Array:
    """A NumPy array in which masked values are NaN or None, and cells that hold vectors are a second axis.

    An empty cell among vectors becomes NaNs: `width` of them, if all the others are empty too.
    """
    if hasattr(values, "iloc") and values.dtype.kind in "iu" and values.hasnans:
        return values.to_numpy(object, na_value=None)
    array = np.atleast_1d(np.asarray(values))
    mask = values.mask if isinstance(getattr(values, "mask", None), np.ndarray) else False
    if np.any(mask):
        return np.where(mask, np.nan, array) if array.dtype.kind == "f" else np.where(mask, np.array(None), array)
    if array.dtype == object and array.ndim == 1:
        first = next((cell for cell in array if cell is not None and not _is_nan(cell)), None)
        if isinstance(first, np.ndarray | list | tuple):
            cells = [() if cell is None or _is_nan(cell) else cell for cell in array]
            blank = np.full(max(map(len, cells)) or width, np.nan)
            if any(len(cell) not in (0, len(blank)) for cell in cells):
                raise ValueError("the rows of a vector column differ in length")
            return np.array([cell if len(cell) else blank for cell in cells])
    return array


def _is_nan(cell: Any) -> bool:
    """As a join in pandas leaves where it found no row."""
    return isinstance(cell, float) and np.isnan(cell)


def is_bare(source: Any) -> bool:
    """An array, a Series or a list of numbers, as opposed to a table."""
    if isinstance(source, Mapping) or hasattr(source, "columns"):
        return False
    if isinstance(source, list | tuple):
        return bool(source) and isinstance(source[0], int | float | np.number)
    return hasattr(source, "dtype") and not getattr(source.dtype, "names", None)
