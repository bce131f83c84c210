"""The ways that a table can be saved, and damaged, for the fuzzer. A `pdf` column is on `GRID`."""

import gzip
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from astropy.io import fits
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
    forms = ["hdf5", "fits", "parquet"] * 4 + ["heap", "ascii.ecsv", "votable", "nested", "two tables", "astropy"]
    if all(values.ndim == 1 for values in columns.values()):
        forms += ["ascii.ipac", "ascii.mrt"]
    form = pick(rng, *forms)
    path = folder / f"made.{form}"
    if form in ("hdf5", "fits", "parquet"):
        write_table(path, [columns], {"zgrid": GRID} if "pdf" in columns else {})
    elif form == "nested":
        pq.write_table(_nested(columns), path)
    elif form == "two tables":
        _two_tables(rng, columns).writeto(path, overwrite=True)
    elif form == "astropy":
        table = Table(columns, meta={"zgrid": GRID})
        table.write(path, format="hdf5", path="table", serialize_meta=True, overwrite=True)
    elif form == "heap":
        cells = {name: np.fromiter(values, object) if values.ndim > 1 else values for name, values in columns.items()}
        Table(cells).write(path, format="fits", overwrite=True)
    else:
        # astropy's writer of TABLEDATA can overrun its buffer.
        options = {"tabledata_format": "binary2"} if form == "votable" else {}
        Table(columns).write(path, format=form, overwrite=True, **options)
    return gzip.compress(path.read_bytes()) if rng.random() < 0.05 and "ascii" not in form else path.read_bytes()


def _nested(columns: Columns) -> pa.Table:
    """The PDFs as RAIL's nested Parquet has them."""
    arrays = {name: values.tolist() for name, values in columns.items()}
    if "pdf" in arrays:
        arrays["pdf"] = [{"xvals": GRID.tolist(), "yvals": row} for row in arrays["pdf"]]
    return pa.table(arrays)


def _two_tables(rng: Generator, columns: Columns) -> fits.HDUList:
    """With a shorter table that has ids of its own, and any PDFs as an image."""
    scalars = Table({name: values for name, values in columns.items() if name != "pdf"})
    rows = len(scalars) // 2
    hdus = [fits.table_to_hdu(scalars), fits.table_to_hdu(Table({"number": np.arange(rows), "seeing": np.ones(rows)}))]
    hdus = hdus[:: pick(rng, 1, -1)]
    if "pdf" in columns:
        tiled = fits.CompImageHDU(columns["pdf"], name="PDF", compression_type="GZIP_1", quantize_level=0)
        # A file that is cut off between two extensions cannot be told from a whole one, so the ids come last.
        hdus.insert(0, pick(rng, tiled, fits.ImageHDU(columns["pdf"], name="PDF")))
    return fits.HDUList([fits.PrimaryHDU(), *hdus])


def damaged(rng: Generator, content: bytes) -> bytes:
    data = bytearray(content)
    for _ in range(rng.integers(1, 5)):
        at, size = rng.integers(len(data) + 1), rng.integers(1, 20)
        junk = pick(rng, b"", rng.bytes(size), b"\xff" * size, b'"', bytes([pick(rng, *b",;\t #\n-e.")]), b"1e999")
        data[at : at + (len(junk) if rng.random() < 0.7 else size)] = junk
    return bytes(data[: rng.integers(len(data) + 1)] if rng.random() < 0.15 else data)
