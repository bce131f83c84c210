"""The ways that a table can be saved, and damaged, for the fuzzer. A `pdf` column is on `GRID`."""

import gzip
from pathlib import Path
from typing import TypeVar

import numpy as np
from astropy.table import Table
from numpy.random import Generator

from phatz.tables.write import write_table

GRID = np.linspace(0, 3, 13)
Columns = dict[str, np.ndarray]
Option = TypeVar("Option")


def pick(rng: Generator, *options: Option) -> Option:
    return options[rng.integers(len(options))]


def as_text(rng: Generator, columns: Columns, plain: bool, spoilt: bool) -> bytes:
    """`plain` keeps the order of the columns, and does not compress. `spoilt` takes a field from a row, or adds one."""
    delimiter = pick(rng, ",", ";", "\t", " ", "   ", " , ", "|")
    comma, quote = delimiter in ";\t" and rng.random() < 0.4, pick(rng, "", "", '"') if delimiter in ",;\t" else ""
    style = pick(rng, "{:.4f}", "{:.6e}", "{:+.5f}", "{:g}")

    def cells(values: np.ndarray) -> list[str]:
        if values.dtype.kind == "f":
            return [style.format(value).replace(".", "," if comma else ".") for value in values]
        exact = values.dtype.kind == "i" and values.max() < 2**53 and not comma
        return [f"{value}{pick(rng, '', '', '.0') if exact else ''}" for value in values]

    texts = {
        name: cells(columns[name]) for name in (columns if plain else rng.permutation(list(columns))) if name != "pdf"
    }
    if "pdf" in columns:
        texts |= {f"P{node:g}": cells(values) for node, values in zip(GRID, columns["pdf"].T, strict=True)}
    table = [list(texts), *map(list, zip(*texts.values(), strict=True))]
    if spoilt:
        row = table[rng.integers(1, len(table))]
        row.pop() if rng.random() < 0.5 else row.append("7")
    rows = [delimiter.join(f"{quote}{cell}{quote}" for cell in row) for row in table]
    rows[0] = (pick(rng, "", "# ", "#") if not quote else "") + rows[0]
    for filler in (pick(rng, "", "# a comment", "   ", "# run 3 of 4") for _ in range(rng.integers(4))):
        rows.insert(rng.integers(len(rows) + 1), filler)
    title = [pick(rng, "Results", "Photometric redshifts of the field")] if rng.random() < 0.2 else []
    end = pick(rng, "\n", "\r\n")
    content = (pick(rng, "", "\ufeff") + end.join(title + rows) + pick(rng, "", end)).encode()
    return gzip.compress(content) if rng.random() < 0.1 and not plain else content


def as_binary(rng: Generator, columns: Columns, folder: Path) -> bytes:
    form = rng.choice(["hdf5", "fits", "parquet", "heap", "ascii.ecsv", "votable"], p=[0.3, 0.2, 0.3, 0.1, 0.05, 0.05])
    path = folder / f"made.{form}"
    if form in ("hdf5", "fits", "parquet"):
        write_table(path, [columns], {"zgrid": GRID} if "pdf" in columns else {})
    elif form == "heap":
        cells = {name: np.fromiter(values, object) if values.ndim > 1 else values for name, values in columns.items()}
        Table(cells).write(path, format="fits", overwrite=True)
    else:
        # astropy's writer of TABLEDATA can overrun its buffer.
        options = {"tabledata_format": "binary2"} if form == "votable" else {}
        Table(columns).write(path, format=form, overwrite=True, **options)
    return gzip.compress(path.read_bytes()) if rng.random() < 0.05 and form != "ascii.ecsv" else path.read_bytes()


def damaged(rng: Generator, content: bytes) -> bytes:
    data = bytearray(content)
    for _ in range(rng.integers(1, 5)):
        at, size = rng.integers(len(data) + 1), rng.integers(1, 20)
        junk = pick(rng, b"", rng.bytes(size), b"\xff" * size, b'"', bytes([pick(rng, *b",;\t #\n-e.")]), b"1e999")
        data[at : at + (len(junk) if rng.random() < 0.7 else size)] = junk
    return bytes(data[: rng.integers(len(data) + 1)] if rng.random() < 0.15 else data)
