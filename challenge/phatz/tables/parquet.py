"""Parquet files, and Arrow's arrays as NumPy's."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from phatz.arrays import Array
from phatz.errors import reading
from phatz.files import signature
from phatz.tables.memory import plain
from phatz.tables.table import Block, Column, Limits, Table


def open_parquet(path: Path, source: str, limits: Limits) -> Table:
    with reading(source, "Parquet"), pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
        rows = file.metadata.num_rows
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        limits.check_size(source, sum(group.total_byte_size for group in groups))
        columns = [
            Column(
                field.name.strip(),
                field.name,
                rows,
                _width(file, field),
                (field.metadata or {}).get(b"unit", b"").decode(),
            )
            for field in file.schema_arrow
        ]
        if limits != Limits():
            limits.check_size(source, _unpacked_size(file))
        meta = {key.decode().lower(): value for key, value in (file.schema_arrow.metadata or {}).items()}
    return Table(source, columns, partial(_scan, path.resolve(), source), meta)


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
    return plain(values.to_numpy(zero_copy_only=False))


def _is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)


def _width(file: pq.ParquetFile, field: pa.Field) -> int:
    if not _is_list(field.type):
        return 1
    for batch in file.iter_batches(16, columns=[field.name]):
        if longest := batch.column(0).value_lengths().fill_null(0).to_numpy().max():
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
        for batch in file.iter_batches(size, columns=list(dict.fromkeys(column.key for column in columns))):
            yield Block.holding(columns, [from_arrow(batch[column.key], column.width) for column in columns])


@lru_cache(maxsize=8)
def _footer(path: Path, _signature: str) -> pq.FileMetaData:
    """It grows with the file, so parsing it for every block would take quadratic time."""
    return pq.read_metadata(path)


def _fetch(path: Path, source: str, group: int, columns: Sequence[Column]) -> list[Array]:
    with reading(source, "Parquet"), pq.ParquetFile(path, metadata=_footer(path, signature(path))) as file:
        rows = file.read_row_group(group, list(dict.fromkeys(column.key for column in columns)), use_threads=False)
        return [from_arrow(rows[column.key], column.width) for column in columns]
