"""HDF5 files: every dataset, or field of a compound dataset, is a column named by the last part of its path."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from phatz.arrays import Array
from phatz.chunks import spans
from phatz.errors import Refusal, reading
from phatz.tables.table import BLOCK_VALUES, Block, Column, Fetch, Limits, Table

#: A compressed chunk is unpacked whole, however little of it is read.
LARGEST_CHUNK = 2**31


def open_hdf5(path: Path, source: str, limits: Limits) -> Table:
    columns: list[Column] = []
    with reading(source, "HDF5"), h5py.File(path) as file:
        links: dict[str, Any] = {}
        file.visititems_links(links.__setitem__)
        meta = dict(file.attrs)
        for name, link in links.items():
            if isinstance(link, h5py.SoftLink):
                continue
            item = file[name] if isinstance(link, h5py.HardLink) else None
            if item is None or (isinstance(item, h5py.Dataset) and (item.is_virtual or item.external)):
                raise Refusal(f"{source}: {name!r} points into another file. Write the data into the file itself.")
            if isinstance(item, h5py.Dataset) and item.shape is not None:
                unpacked = int(np.prod(item.chunks or (1,), dtype=float)) * item.dtype.itemsize
                Limits(size=min(limits.size, LARGEST_CHUNK)).check_size(f"{source}: one chunk of {name!r}", unpacked)
                limits.check_size(source, item.nbytes)
                columns += _describe(name, item)
    scan = partial(_scan, partial(_fetch, path.resolve(), source))
    return Table(source, columns, scan, {key.lower(): value for key, value in meta.items()})


def _describe(name: str, dataset: h5py.Dataset) -> list[Column]:
    shape = dataset.shape or (1,)
    if dataset.dtype.names:
        return [Column.shaped(part, (name, part), shape + dataset.dtype[part].shape) for part in dataset.dtype.names]
    unit = dataset.attrs.get("unit", "")
    return [Column.shaped(name.rpartition("/")[2], (name, None), shape + dataset.dtype.shape, str(unit))]


def _scan(fetch: Fetch, columns: Sequence[Column], size: int) -> Iterator[Block]:
    """Opening the file takes longer than reading a block's ids, so narrow columns are read for many blocks at once."""
    narrow, total = [column for column in columns if column.width == 1], columns[0].rows or 0
    for batch in spans(total, size * max(1, BLOCK_VALUES // 8 // size)):
        ahead = dict(zip(narrow, fetch(batch, narrow), strict=True))
        for rows in spans(batch.stop - batch.start, size):
            held = {column: values[rows] for column, values in ahead.items()}
            place = slice(batch.start + rows.start, batch.start + rows.stop)
            yield Block(rows.stop - rows.start, partial(_fetch_rest, fetch, place, held))


def _fetch_rest(fetch: Fetch, rows: slice, held: dict[Column, Array], columns: Sequence[Column]) -> list[Array]:
    if rest := [column for column in columns if column not in held]:
        held = held | dict(zip(rest, fetch(rows, rest), strict=True))
    return [held[column] for column in columns]


def _fetch(path: Path, source: str, rows: slice, columns: Sequence[Column]) -> list[Array]:
    # Each chunk is read once, so a cache of them would only be one more copy.
    with reading(source, "HDF5"), h5py.File(path, rdcc_nbytes=0) as file:
        arrays = []
        for name, part in (column.key for column in columns):
            dataset = file[name]
            arrays.append(np.atleast_1d((dataset.fields(part) if part else dataset)[rows if dataset.shape else ()]))
        return arrays
