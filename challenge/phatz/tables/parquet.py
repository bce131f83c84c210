"""Parquet files, and Arrow's arrays as NumPy's."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from phatz.arrays import Array
from phatz.errors import reading
from phatz.files import signature
from phatz.tables.memory import plain
from phatz.tables.table import Block, Column, Limits, Table
from phatz.tables.unstreamed import with_stored_meta


def open_parquet(path: Path, source: str, limits: Limits) -> Table:
    with reading(source, "Parquet"), pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
        rows = file.metadata.num_rows
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        limits.check_size(source, sum(group.total_byte_size for group in groups))
        columns = [column for field in file.schema_arrow for column in _describe(file, field)]
        if limits != Limits():
            limits.check_size(source, _unpacked_size(file))
        meta = {key.decode().lower(): value for key, value in (file.schema_arrow.metadata or {}).items()}
        columns, stored = with_stored_meta(columns, meta.get("table_meta_yaml", b"").decode().splitlines())
        meta.update(stored)
        meta.update((key.lower(), value) for key, value in json.loads(meta.get("pandas_attrs", "{}")).items())
        indexes = _range_indexes(json.loads(meta.get("pandas", "{}")), columns, rows)
    return Table(source, columns, partial(_scan, path.resolve(), source), meta).adding(indexes)


def _describe(file: pq.ParquetFile, field: pa.Field) -> list[Column]:
    """A nested column gives one for each of its parts, such as `pdf.xvals`. A key is the field and any part."""
    inner = field.type.value_type if _is_list(field.type) else field.type
    parts = [(part.name, part) for part in inner] if pa.types.is_struct(inner) else [(None, field)]
    columns = []
    for name, part in parts:
        key = (field.name, name)
        width = _width(file, key) if _is_list(field.type) or _is_list(part.type) else 1
        unit = (part.metadata or {}).get(b"unit", b"").decode()
        columns.append(Column(".".join(filter(None, key)).strip(), key, file.metadata.num_rows, width, unit))
    return columns


def _range_indexes(pandas: Mapping[str, Any], columns: Sequence[Column], rows: int) -> dict[Column, Any]:
    """pandas stores an index of evenly spaced integers as its ends alone."""
    indexes = {}
    for index in pandas.get("index_columns", []):
        if isinstance(index, dict) and index["name"] and all(column.name != index["name"] for column in columns):
            values = range(index["start"], index["stop"], index["step"])
            # A program that cut the table may have left the ends as they were.
            if len(values) == rows:
                indexes[Column(str(index["name"]), "index", rows)] = partial(_range_rows, values)
    return indexes


def _range_rows(values: range, rows: slice) -> Array:
    some = values[rows]
    return np.arange(some.start, some.stop, some.step)


def _select(rows: pa.Table | pa.RecordBatch, key: tuple[str, str | None]) -> pa.Array | pa.ChunkedArray:
    field, part = key
    values = rows[field]
    if part is None:
        return values
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if not _is_list(values.type):
        return values.flatten()[values.type.get_field_index(part)]
    ends = values.value_lengths().fill_null(0).to_numpy().cumsum()
    return pa.LargeListArray.from_arrays(np.r_[0, ends], values.flatten().field(part))


def _fields(columns: Sequence[Column]) -> list[str]:
    return list(dict.fromkeys(column.key[0] for column in columns))


def _arrays(rows: pa.Table | pa.RecordBatch, columns: Sequence[Column]) -> list[Array]:
    return [from_arrow(_select(rows, column.key), column.width) for column in columns]


def to_arrow(columns: Mapping[str, Array]) -> pa.Table:
    return pa.table(
        {
            name: values if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
            for name, values in columns.items()
        }
    )


def from_arrow(values: pa.Array | pa.ChunkedArray, width: int = 1) -> Array:
    if isinstance(values, pa.ChunkedArray):
        values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    if _is_list(values.type):
        if values.null_count == len(values):
            return np.full((len(values), width), np.nan)
        lengths = values.value_lengths().to_numpy(zero_copy_only=False)
        if (lengths == width).all():
            return from_arrow(values.flatten()).reshape(len(values), width)
        if not (np.isin(lengths, (0, width)) | np.isnan(lengths)).all():
            raise ValueError("the rows of a vector column differ in length")
        filled = np.full((len(values), width), np.nan)
        filled[lengths == width] = from_arrow(values.flatten()).reshape(-1, width)
        return filled
    if pa.types.is_integer(values.type) and values.null_count:
        return np.array(values.to_pylist(), object)
    if not values.null_count and (pa.types.is_integer(values.type) or pa.types.is_floating(values.type)):
        # Unlike to_numpy, this does not import pandas, which would be a third of a small command's time.
        return np.from_dlpack(values)
    return plain(values.to_numpy(zero_copy_only=False))


def _is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)


def _width(file: pq.ParquetFile, key: tuple[str, str | None]) -> int:
    for batch in file.iter_batches(16, columns=[key[0]]):
        if longest := _select(batch, key).value_lengths().fill_null(0).to_numpy().max():
            return int(longest)
    return 1


def _unpacked_size(file: pq.ParquetFile) -> int:
    """Repeated values are stored once, so a small file can hold any number. It costs a page of each row group."""
    size = 0
    for index in range(file.num_row_groups):
        # If a column's metadata is damaged, reading a row raises, where asking for the metadata aborts the process.
        if next(file.iter_batches(1, [index], use_threads=False), None):
            group = file.metadata.row_group(index)
            size += 4 * sum(group.column(at).num_values for at in range(group.num_columns))
    return size


def _scan(path: Path, source: str, columns: Sequence[Column], size: int) -> Iterator[Block]:
    with reading(source, "Parquet"), pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
        sizes = [file.metadata.row_group(index).num_rows for index in range(file.num_row_groups)]
        # Row groups of about a block's size are left for the workers to decode.
        if len(sizes) > 1 and size / 4 <= max(sizes) <= 4 * size:
            yield from (Block(rows, partial(_fetch, path, source, index)) for index, rows in enumerate(sizes) if rows)
            return
        for batch in file.iter_batches(size, columns=_fields(columns)):
            yield Block.holding(columns, _arrays(batch, columns))


@lru_cache(maxsize=8)
def _footer(path: Path, _signature: str) -> pq.FileMetaData:
    """It grows with the file, so parsing it for every block would take quadratic time."""
    return pq.read_metadata(path)


def _fetch(path: Path, source: str, group: int, columns: Sequence[Column]) -> list[Array]:
    with reading(source, "Parquet"), pq.ParquetFile(path, metadata=_footer(path, signature(path))) as file:
        return _arrays(file.read_row_group(group, _fields(columns), use_threads=False), columns)
