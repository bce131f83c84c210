"""The one way in: open any supported file, or an object in memory, as a table."""

import glob
import gzip
import os
import re
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from phatz.errors import Refusal, reading
from phatz.files import user_path
from phatz.tables.memory import from_memory, plain
from phatz.tables.table import Block, Column, Limits, Table

#: ECSV, VOTable and R data are parsed whole.
LARGEST_UNSTREAMED = 500_000_000
_NOT_DATA = (".md", ".json", ".toml", ".log", ".html", ".py", ".sha256", ".crc")


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def expand(source: str | os.PathLike[str]) -> list[Path]:
    """The files that a path, a folder or a glob stands for."""
    path = user_path(source)
    if any((path / place / "challenge.json").is_file() for place in (".", "public")):
        raise Refusal(f"{source} is a challenge's folder, not a table. Name one file in it, such as train.parquet.")
    if path.is_dir():
        files = [
            file
            for file in path.rglob("*")
            if not any(part.startswith((".", "_")) for part in file.relative_to(path).parts)
            and file.suffix not in _NOT_DATA
            and not file.name.upper().startswith("README")
        ]
    elif path.exists() or not re.search(r"[*?[]", str(path)):
        return [path]
    else:
        files = [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207 (it may be absolute)
    if not (files := sorted(file for file in files if file.is_file())):
        raise Refusal(f"There are no files in {source}. Check the path.")
    return files


def open_tables(source: Any, label: str = "the table") -> Iterator[Table]:
    """One table for each file of a path, folder or glob; or the one table in memory."""
    yield from map(open_table, expand(source)) if is_path(source) else [open_table(source, label)]


def open_table(source: Any, label: str | None = None, limits: Limits | None = None) -> Table:
    """Nothing but the header is read. `label` is what messages call the table."""
    limits = limits or Limits()
    if is_path(source):
        table = _open_file(user_path(source), label or str(source), limits)
    else:
        table = from_memory(source, label or "the table")
    if not table.columns:
        raise Refusal(f"{table.source} holds no table. Is it the right file?")
    limits.check_width(table.source, max(len(table.columns) - 100, *(column.width for column in table.columns)))
    # A grid beside the rows may be longer than they are.
    longest = max(column.rows or 0 for column in table.columns)
    limits.check_rows(table.source, longest if longest > limits.width else 0)
    return _with_masks(table)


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
            start = file.read(2048)
        if compressed := start.startswith(b"\x1f\x8b"):
            with gzip.open(path) as unpacked:
                start = unpacked.read(2048)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x93NUMPY", b"\x80\x04", b"\x80\x05")):
        raise Refusal(f"{source} is a spreadsheet, an archive or a Python dump. Save it as CSV, FITS, HDF5 or Parquet.")
    form = _form(start, path)
    if form == "text":
        from phatz.tables.text import open_text

        return open_text(path, source, limits, compressed)
    if compressed:
        return _open_unpacked(path, source, limits, form)
    return _open_as(form, path, source, limits)


def _form(start: bytes, path: Path) -> str:
    for magic, form in ((b"SIMPLE  =", "fits"), (b"\x89HDF", "hdf5"), (b"PAR1", "parquet")):
        if start.startswith(magic):
            return form
    if b"# %ECSV" in start[:12]:
        return "ascii.ecsv"
    if b"<VOTABLE" in start:
        return "votable"
    return "rdata" if path.suffix.lower() in (".rdata", ".rda") else "text"


def _open_as(form: str, path: Path, source: str, limits: Limits) -> Table:
    # Each library is imported only for its own format: start-up is most of the time that a small file takes.
    if form == "fits":
        from phatz.tables.fits import open_fits

        return open_fits(path, source)
    if form == "hdf5":
        from phatz.tables.hdf5 import open_hdf5

        return open_hdf5(path, source, limits)
    if form == "parquet":
        from phatz.tables.parquet import open_parquet

        return open_parquet(path, source, limits)
    Limits(size=LARGEST_UNSTREAMED).check_size(source, path.stat().st_size)
    with reading(source, form.removeprefix("ascii.").upper()), warnings.catch_warnings(action="ignore"):
        if form == "rdata":
            import rdata

            return from_memory(next(iter(rdata.read_rda(path).values())), source)
        from astropy.table import Table as AstropyTable

        if form == "ascii.ecsv":
            return from_memory(AstropyTable.read(path.read_text("utf-8-sig").splitlines(), format=form), source)
        if re.search(rb"<([\w.-]+:)?STREAM[^>]*href|<!ENTITY|\0", path.read_bytes()):
            raise Refusal(f"{source} points into another file. Write the data into the file itself.")
        return from_memory(AstropyTable.read(path, format=form, use_names_over_ids=True), source)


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
