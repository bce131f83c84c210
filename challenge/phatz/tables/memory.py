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

    meta = getattr(data, "meta", None)
    return Table(source, columns, scan, {str(k).lower(): v for k, v in meta.items()} if isinstance(meta, dict) else {})


def plain(values: Any) -> Array:
    """A NumPy array in which masked values are NaN or None, and cells that hold vectors are a second axis."""
    if hasattr(values, "iloc") and values.dtype.kind in "iu" and values.hasnans:
        return values.to_numpy(object, na_value=None)
    array = np.atleast_1d(np.asarray(values))
    mask = values.mask if isinstance(getattr(values, "mask", None), np.ndarray) else False
    if np.any(mask):
        return np.where(mask, np.nan, array) if array.dtype.kind == "f" else np.where(mask, np.array(None), array)
    if array.dtype == object and array.ndim == 1:
        first = next((cell for cell in array if cell is not None), None)
        if isinstance(first, np.ndarray | list):
            return np.stack([np.full(len(first), np.nan) if cell is None else cell for cell in array])
    return array
