"""The one way in: open any supported file, or an object in memory, as a table."""

import gzip
import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from phatz.errors import Refusal, reading
from phatz.files import user_path
from phatz.tables.folders import expand, partition_of, with_partition
from phatz.tables.formats import START_BYTES, find_format
from phatz.tables.memory import from_memory, plain
from phatz.tables.separate import Suits, choose_table
from phatz.tables.table import Block, Column, Limits, Table
from phatz.tables.unstreamed import open_whole


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def open_tables(
    source: Any, label: str = "the table", table: str | None = None, suits: Suits | None = None, strict: bool = True
) -> Iterator[Table]:
    """One table for each file of a path, folder or glob; or the one table in memory. See `open_table`."""
    if not is_path(source):
        yield open_table(source, label, None, table, suits, strict)
        return
    for path in expand(source):
        yield with_partition(open_table(path, None, None, table, suits, strict), partition_of(path, source))


def open_table(
    source: Any,
    label: str | None = None,
    limits: Limits | None = None,
    table: str | None = None,
    suits: Suits | None = None,
    strict: bool = True,
) -> Table:
    """Little but the header is read. `label` is what messages call the table.

    Of a file with several tables, the one called `table` is taken, or else the only one that `suits`. Unless `strict`,
    a file may lack the table that is named.
    """
    limits = limits or Limits()
    if is_path(source):
        file = _open_file(user_path(source), label or str(source), limits)
    else:
        file = from_memory(source, label or "the table")
    if not file.columns:
        raise Refusal(f"{file.source} holds no table. Is it the right file?")
    limits.check_width(file.source, max(len(file.columns) - 100, *(column.width for column in file.columns)))
    # A grid beside the rows may be longer than they are.
    longest = max(column.rows or 0 for column in file.columns)
    limits.check_rows(file.source, longest if longest > limits.width else 0)
    return _with_masks(choose_table(file, table, suits, strict))


def _with_masks(table: Table) -> Table:
    """astropy saves a masked column's mask as a column of its own, and leaves stale values under it."""
    named = {column.name: column for column in table.columns}
    masks = {column: named[f"{column.name}.mask"] for column in table.columns if f"{column.name}.mask" in named}

    def scan(columns: Sequence[Column], size: int) -> Iterator[Block]:
        for block in table.scan([*columns, *(masks[column] for column in columns if column in masks)], size):
            arrays = zip(columns, block.read(columns), strict=True)
            masked = [np.ma.array(v, mask=block.read([masks[c]])[0]) if c in masks else v for c, v in arrays]
            yield Block.holding(columns, list(map(plain, masked)))

    return replace(table, columns=[c for c in table.columns if c not in masks.values()], scan=scan) if masks else table


def _open_file(path: Path, source: str, limits: Limits) -> Table:
    if not path.is_file():
        cause = "is not a file" if path.exists() else "does not exist"
        raise Refusal(f"{source} {cause}. Check the path.")
    limits.check_size(source, path.stat().st_size)
    with reading(source, "a table"):
        with path.open("rb") as file:
            start = file.read(START_BYTES)
        if compressed := start.startswith(b"\x1f\x8b"):
            with gzip.open(path) as unpacked:
                start = unpacked.read(START_BYTES)
    form = find_format(start, path, source)
    if form == "text":
        from phatz.tables.text import open_text

        return open_text(path, source, limits, compressed)
    if compressed:
        return _open_unpacked(path, source, limits, form)
    return _open_as(form, path, source, limits)


def _open_as(form: str, path: Path, source: str, limits: Limits) -> Table:
    # Each library is imported only for its own format: start-up is most of the time that a small file takes.
    if form == "fits":
        from phatz.tables.fits import open_fits

        return open_fits(path, source, limits)
    if form == "hdf5":
        from phatz.tables.hdf5 import open_hdf5

        return open_hdf5(path, source, limits)
    if form == "parquet":
        from phatz.tables.parquet import open_parquet

        return open_parquet(path, source, limits)
    return open_whole(path, source, form)


def _open_unpacked(path: Path, source: str, limits: Limits, form: str) -> Table:
    """Binary formats need to seek, so they are unpacked to a scratch file that lives as long as the table."""
    scratch = tempfile.NamedTemporaryFile()  # noqa: SIM115
    with reading(source, "gzip"), gzip.open(path) as file:
        while data := file.read(2**22):
            scratch.write(data)
            limits.check_size(source, scratch.tell())
    scratch.flush()
    table = _open_as(form, Path(scratch.name), source, limits)

    def scan(columns: Sequence[Column], size: int, _keep: Any = scratch) -> Iterator[Block]:
        return (Block.holding(columns, block.read(columns)) for block in table.scan(columns, size))

    return replace(table, scan=scan)
