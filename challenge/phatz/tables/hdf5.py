"""HDF5 files: every dataset, or field of a compound dataset, is a column named by the last part of its path."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from phatz.arrays import Array
from phatz.chunks import spans
from phatz.errors import Refusal, reading
from phatz.tables.numbers import as_text
from phatz.tables.pandas_hdf5 import Place, frame_columns, is_frame
from phatz.tables.table import BLOCK_VALUES, Block, Column, Fetch, Limits, Table
from phatz.tables.unstreamed import with_stored_meta

#: A compressed chunk is unpacked whole, however little of it is read.
LARGEST_CHUNK = 2**31
_ASTROPY_META = ".__table_column_meta__"


def open_hdf5(path: Path, source: str, limits: Limits) -> Table:
    columns: list[Column] = []
    headers: dict[Any, dict[str, Any]] = {}
    held = {}
    with reading(source, "HDF5"), h5py.File(path) as file:
        items = _items(file, source, limits)
        frames = [name for name, item in items.items() if isinstance(item, h5py.Group) and is_frame(item)]
        for frame in frames:
            for name, shape, place in frame_columns(items[frame], source, limits):
                if isinstance(place, Place):
                    columns.append(Column.shaped(name, place, shape, group=_group(frame)))
                else:
                    held[Column.shaped(name, (frame, name), shape, group=_group(frame))] = place.__getitem__
        for name, item in items.items():
            is_column = isinstance(item, h5py.Dataset) and item.shape is not None and not name.endswith(_ASTROPY_META)
            if is_column and not any(name.startswith(f"{frame}/") for frame in frames):
                own, header = _describe(name, item, items.get(name + _ASTROPY_META))
                columns += own
                headers.update((column.key, header) for column in own)
        meta = _attributes(file)
    scan = partial(_scan, partial(_fetch, path.resolve(), source))
    return Table(source, columns, scan, meta, headers=headers).adding(held)


def _items(file: h5py.File, source: str, limits: Limits) -> dict[str, Any]:
    """Every group and dataset, once each is known to be readable, within the limits, and in this file."""
    links: dict[str, Any] = {}
    file.visititems_links(links.__setitem__)
    items = {}
    for name, link in links.items():
        # PyTables keeps its search indexes in groups called _i_<table>.
        if isinstance(link, h5py.SoftLink) or "/_i_" in f"/{name}":
            continue
        item = file[name] if isinstance(link, h5py.HardLink) else None
        if item is None or (isinstance(item, h5py.Dataset) and (item.is_virtual or item.external)):
            raise Refusal(f"{source}: {name!r} points into another file. Write the data into the file itself.")
        if isinstance(item, h5py.Dataset) and item.shape is not None:
            unpacked = int(np.prod(item.chunks or (1,), dtype=float)) * item.dtype.itemsize
            Limits(size=min(limits.size, LARGEST_CHUNK)).check_size(f"{source}: one chunk of {name!r}", unpacked)
            limits.check_size(source, item.nbytes)
            _check_compression(item, source)
        items[name] = item
    return items


def _check_compression(dataset: h5py.Dataset, source: str) -> None:
    properties = dataset.id.get_create_plist()
    for number, _, _, name in map(properties.get_filter, range(properties.get_nfilters())):
        if not h5py.h5z.filter_avail(number):
            raise Refusal(
                f"{source} is compressed by {as_text(name)[:30] or number}, which h5py does not read. "
                "Write it again with gzip (in pandas, complib='zlib'), or as Parquet."
            )


def _group(path: str) -> str:
    """The three parts of a qp ensemble are one table."""
    parent, last = posixpath.split(path)
    return parent if last in ("meta", "data", "ancil") else path


def _attributes(item: Any) -> dict[str, Any]:
    # h5py cannot read the bit fields that PyTables writes for true and false.
    readable = (key for key in item.attrs if item.attrs.get_id(key).get_type().get_class() != h5py.h5t.BITFIELD)
    return {key.lower(): item.attrs[key] for key in readable}


def _describe(name: str, dataset: h5py.Dataset, yaml: h5py.Dataset | None) -> tuple[list[Column], dict[str, Any]]:
    """A dataset's columns, and its attributes with those of its group. `yaml` is what astropy stored beside it."""
    shape = dataset.shape or (1,)
    header = _attributes(dataset.parent) | _attributes(dataset)
    if not dataset.dtype.names:
        parent, last = posixpath.split(name)
        unit = as_text(dataset.attrs.get("unit", dataset.attrs.get("units", "")))
        return [Column.shaped(last, Place(name), shape + dataset.dtype.shape, unit, _group(parent))], header
    columns = [
        Column.shaped(field, Place(name, field), shape + dataset.dtype[field].shape, group=_group(name))
        for field in dataset.dtype.names
    ]
    columns, meta = with_stored_meta(columns, [] if yaml is None else [line.decode() for line in yaml[()]])
    return columns, {**header, **meta}


def _scan(fetch: Fetch, columns: Sequence[Column], size: int) -> Iterator[Block]:
    """Opening the file takes longer than reading a block's ids, so narrow columns are read for many blocks at once."""
    narrow, total = [column for column in columns if column.width == 1], columns[0].rows or 0
    for batch in spans(total, size * max(1, BLOCK_VALUES // 8 // size)):
        ahead = dict(zip(narrow, fetch(batch, narrow), strict=True))
        for rows in spans(batch.stop - batch.start, size):
            held = {column: values[rows] for column, values in ahead.items()}
            place = slice(batch.start + rows.start, batch.start + rows.stop)
            yield Block(rows.stop - rows.start, partial(fetch, place)).adding(held)


def _fetch(path: Path, source: str, rows: slice, columns: Sequence[Column]) -> list[Array]:
    # Each chunk is read once, so a cache of them would only be one more copy.
    with reading(source, "HDF5"), h5py.File(path, rdcc_nbytes=0) as file:
        # A DataFrame's columns share a block, which is read once for them all.
        blocks = {}
        for name, field in {column.key[:2] for column in columns}:
            blocks[name, field] = _read(file[name], field, rows)
        places = (column.key for column in columns)
        return [blocks[name, field] if at is None else blocks[name, field][:, at] for name, field, at in places]


def _read(dataset: h5py.Dataset, field: str | None, rows: slice) -> Array:
    stored = dataset.id.get_type()
    if not (dataset.shape and stored.detect_class(h5py.h5t.BITFIELD)) or dataset.dtype.hasobject:
        return np.atleast_1d((dataset.fields(field) if field else dataset)[rows if dataset.shape else ()])
    # HDF5 will not convert the bit fields in which PyTables keeps true and false, so the bytes are taken as they are.
    if stored.get_size() != dataset.dtype.itemsize:
        raise ValueError("a type has the wrong size")
    shape = (rows.stop - rows.start, *dataset.shape[1:])
    values = np.empty(shape, dataset.dtype)
    space = dataset.id.get_space()
    space.select_hyperslab((rows.start,) + (0,) * (len(shape) - 1), shape)
    dataset.id.read(h5py.h5s.create_simple(shape), space, values, stored)
    return values[field] if field else values
