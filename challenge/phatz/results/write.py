"""Result files: a qp ensemble in HDF5, or a table in Parquet, FITS or CSV."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np

from phatz.arrays import Array, Floats, Ids
from phatz.errors import Refusal
from phatz.tables.write import Meta, Rows, output_format, write_table

FORMAT_KEY = "phatz_format"
FORMAT_VERSION = 1
log = logging.getLogger("phatz")


@dataclass(frozen=True)
class ResultRows:
    ids: Ids
    #: `z_phot`, and any columns of the code's own.
    columns: Mapping[str, Array] = field(default_factory=dict)
    pdf: Floats | None = None
    #: The nodes or bin edges: one grid, or a row for each object.
    grid: Floats | None = None


def write_result(path: Path, chunks: Iterable[ResultRows]) -> None:
    form = output_format(path)
    chunks = iter(chunks)
    first = next(chunks)
    if form == "csv" and first.pdf is not None:
        log.info(f"{path} gets no PDFs. To keep them, write .hdf5, .parquet or .fits.")
    meta: dict[str, int | str | Floats] = {FORMAT_KEY: FORMAT_VERSION}
    names = {}
    if first.grid is not None and first.pdf is not None and first.grid.ndim == 1:
        if form == "hdf5":
            nodes = len(first.grid) == first.pdf.shape[1]
            meta |= _ensemble(first.grid, nodes)
            names = {name: f"ancil/{name}" for name in ("id", *first.columns)}
            names["pdf"] = "data/yvals" if nodes else "data/pdfs"
        else:
            meta["zgrid"] = first.grid

    def blocks() -> Iterator[Rows]:
        for chunk in chain([first], chunks):
            block = {"id": chunk.ids, **chunk.columns}
            if form == "csv":
                block[FORMAT_KEY] = np.full(len(chunk.ids), FORMAT_VERSION)
            elif chunk.pdf is not None and chunk.grid is not None and first.grid is not None:
                block["pdf"] = chunk.pdf
                if first.grid.ndim == 2 and chunk.grid.shape[1:] == first.grid.shape[1:]:
                    block["zgrid"] = chunk.grid
                elif not np.array_equal(chunk.grid, first.grid):
                    raise Refusal(f"{path} cannot be written: the PDFs are on different grids. Put them on one.")
            yield {names.get(name, name): values for name, values in block.items()}

    write_table(path, blocks(), meta)


def _ensemble(grid: Floats, nodes: bool) -> Meta:
    """qp refuses any other key under meta/, so the format version is an attribute of the root."""
    return {
        "meta/pdf_name": np.array([b"interp" if nodes else b"hist"]),
        "meta/pdf_version": np.array([0]),
        "meta/xvals" if nodes else "meta/bins": grid[None],
    }
