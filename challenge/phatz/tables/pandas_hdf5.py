"""DataFrames as pandas lays them out in HDF5: columns of one type share a block, and their names lie elsewhere."""

import pickle
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import h5py
import numpy as np

from phatz.arrays import Array
from phatz.errors import Refusal
from phatz.tables.memory import plain
from phatz.tables.numbers import as_text
from phatz.tables.pickles import unpickled
from phatz.tables.table import Limits


class Place(NamedTuple):
    """Where an HDF5 file keeps a column: a dataset, any field of it, and any index on its last axis."""

    dataset: str
    field: str | None = None
    position: int | None = None


#: A column's name and shape; and its place, or its values if they cannot be read a few rows at a time.
Stored = tuple[str, tuple[int, ...], Place | Array]
#: How PyTables stores a name of None.
_UNNAMED = b"N."


def is_frame(group: h5py.Group) -> bool:
    return group.attrs.get("pandas_type") in (b"frame", b"frame_table", "frame", "frame_table")


def frame_columns(group: h5py.Group, source: str, limits: Limits) -> list[Stored]:
    """With the index, if it has a name."""
    try:
        if "table" in group:
            return list(_from_table(group))
        return [*_index(group), *_from_blocks(group, partial(limits.check_size, source))]
    except pickle.UnpicklingError as error:
        raise Refusal(f"{source} is a pandas table, and {error}. Save it with to_parquet.") from error


def _index(group: h5py.Group) -> Iterator[Stored]:
    if "axis1" in group:
        index = group["axis1"]
        if (name := index.attrs.get("name", _UNNAMED)) != _UNNAMED:
            yield as_text(name), index.shape, Place(index.name)
    for number in range(group.attrs.get("axis1_nlevels", 0)):
        level = group[f"axis1_level{number}"]
        values = _decoded(level[()], group[f"axis1_label{number}"][()])
        yield as_text(level.attrs["name"]), values.shape, values


def _from_blocks(group: h5py.Group, check_size: Callable[[int], None]) -> Iterator[Stored]:
    """The "fixed" layout, in which text and vectors are pickled."""
    for number in range(group.attrs["nblocks"]):
        names = [as_text(name) for name in group[f"block{number}_items"]]
        block = group[f"block{number}_values"]
        if block.dtype != object:
            for position, name in enumerate(names):
                yield name, block.shape[:1], Place(block.name, None, position if block.ndim > 1 else None)
            continue
        cells = unpickled(block[0].tobytes()).reshape(-1, len(names))
        # A pickle stores a repeated cell once.
        check_size(sum(map(_size, cells.flat)))
        for name, column in zip(names, cells.T, strict=True):
            values = plain(column)
            yield name, values.shape, values


def _size(cell: Any) -> int:
    if isinstance(cell, np.ndarray) and cell.dtype != object:
        return cell.nbytes
    if isinstance(cell, list | tuple) and all(isinstance(value, int | float) for value in cell):
        return 8 * len(cell)
    if isinstance(cell, str | bytes):
        return len(cell)
    if cell is None or np.isscalar(cell):
        return 8
    raise pickle.UnpicklingError(f"it holds a pickled {type(cell).__name__}, and only numbers and text are read")


def _from_table(group: h5py.Group) -> Iterator[Stored]:
    """The "table" layout: a compound dataset, with a field for the index and for each block."""
    table = group["table"]
    if name := _index_name(group):
        yield name, table.shape, Place(table.name, "index")
    for field in unpickled(group.attrs["values_cols"]):
        for position, name in enumerate(unpickled(table.attrs[f"{field}_kind"])):
            place = Place(table.name, field, position if table.dtype[field].shape else None)
            categories = group.get(f"meta/{field}/meta/table")
            values = place if categories is None else _decoded(categories["values"], table[field].ravel())
            yield as_text(name), table.shape, values


def _index_name(group: h5py.Group) -> str | None:
    name = unpickled(group.attrs["info"]).get("index", {}).get("index_name")
    return name if isinstance(name, str) else None


def _decoded(categories: Array, codes: Array) -> Array:
    return plain(np.ma.array(categories[codes], mask=codes < 0))
