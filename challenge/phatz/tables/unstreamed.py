"""The formats that are parsed whole, and the units and metadata that astropy stores in the others."""

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from phatz.errors import Refusal, reading
from phatz.tables.memory import from_memory
from phatz.tables.table import Column, Limits, Table, side_by_side

LARGEST_UNSTREAMED = 500_000_000


def open_whole(path: Path, source: str, form: str) -> Table:
    """`form` is "rdata", "votable", or one of astropy's text formats."""
    Limits(size=LARGEST_UNSTREAMED).check_size(source, path.stat().st_size)
    with reading(source, form.removeprefix("ascii.").upper()), warnings.catch_warnings(action="ignore"):
        if form == "rdata":
            tables = _data_frames(path, source)
        elif form == "votable":
            tables = _votables(path, source)
        else:
            from astropy.io import ascii

            lines = path.read_text("utf-8-sig").splitlines()
            return from_memory(ascii.read(lines, format=form.removeprefix("ascii."), guess=False), source)
    return side_by_side({name: from_memory(data, source) for name, data in tables.items()}, source)


def _data_frames(path: Path, source: str) -> dict[str, Any]:
    try:
        import rdata
    except ImportError as error:
        raise Refusal(f"{source} is a file of R's. Install phatz with its extra: pip install '.[rdata]'.") from error
    return {name: data for name, data in rdata.read_rda(path).items() if hasattr(data, "items")}


def _votables(path: Path, source: str) -> dict[str, Any]:
    from astropy.io import votable

    if re.search(rb"<([\w.-]+:)?STREAM[^>]*href|<!ENTITY|\0", path.read_bytes()):
        raise Refusal(f"{source} points into another file. Write the data into the file itself.")
    tables = enumerate(votable.parse(path).iter_tables(), 1)
    return {f"{number} {table.name or ''}".strip(): table.to_table(use_names_over_ids=True) for number, table in tables}


def with_stored_meta(columns: Sequence[Column], lines: Sequence[str]) -> tuple[list[Column], Mapping[str, Any]]:
    """The columns with their units, and the table's metadata, from the YAML that astropy puts in Parquet and HDF5."""
    # astropy takes longer to import than a small file takes to score.
    if not any("unit" in line or line.startswith("meta") for line in lines):
        return list(columns), {}
    from astropy.table.meta import get_header_from_yaml

    header = get_header_from_yaml(lines)
    units = {entry["name"]: entry["unit"] for entry in header["datatype"] if isinstance(entry.get("unit"), str)}
    meta = {str(key).lower(): value for key, value in header.get("meta", {}).items() if not str(key).startswith("__")}
    return [replace(column, unit=units.get(column.name, column.unit)) for column in columns], meta
