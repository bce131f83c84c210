"""Result files: a qp ensemble in HDF5, or a table in Parquet, FITS or CSV."""

import json
import logging
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from phatz.arrays import Array, Floats, Ids
from phatz.errors import Refusal
from phatz.tables.write import Meta, Rows, output_format, write_table

FORMAT_KEY = "phatz_format"
FORMAT_VERSION = 1
PROVENANCE_KEY = "made_by"
#: A column that is true for the objects that the code was trained on.
IN_TRAINING = "in_training"
#: A column that says how far each object is from the training set.
NOVELTY = "novelty"
log = logging.getLogger("phatz")


@dataclass(frozen=True)
class ResultRows:
    ids: Ids
    #: `z_phot`, and any columns of the code's own.
    columns: Mapping[str, Array] = field(default_factory=dict)
    pdf: Floats | None = None
    #: The nodes or bin edges: one grid, or a row for each object.
    grid: Floats | None = None


@dataclass(frozen=True)
class Provenance:
    """What made a result. It is stored as JSON in the file's header, which a CSV file does not have."""

    code: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None
    #: The SHA-256 of the training set, if the code was trained.
    training: str | None = None


def write_result(path: Path, chunks: Iterable[ResultRows], provenance: Provenance | None = None) -> None:
    form = output_format(path)
    chunks = iter(chunks)
    first = next(chunks)
    if form == "csv" and first.pdf is not None:
        log.info(f"{path} gets no PDFs. To keep them, write .hdf5, .parquet or .fits.")
    meta: dict[str, int | str | Floats] = {FORMAT_KEY: FORMAT_VERSION}
    if provenance:
        meta[PROVENANCE_KEY] = json.dumps(asdict(provenance), default=str)
    blocks = (_block(chunk, first, path) for chunk in chain([first], chunks))
    if first.grid is not None and first.pdf is not None and first.grid.ndim == 1:
        if form == "hdf5":
            meta |= _ensemble_meta(first.grid, first.pdf)
            blocks = (_ensemble_rows(block, first.grid) for block in blocks)
        else:
            meta["zgrid"] = first.grid
    write_table(path, blocks, meta)


def _block(chunk: ResultRows, first: ResultRows, path: Path) -> Rows:
    block = {"id": chunk.ids, **chunk.columns}
    if output_format(path) == "csv":
        block[FORMAT_KEY] = np.full(len(chunk.ids), FORMAT_VERSION)
    elif chunk.pdf is not None and chunk.grid is not None and first.grid is not None:
        block["pdf"] = chunk.pdf
        if first.grid.ndim == 2 and chunk.grid.shape[1:] == first.grid.shape[1:]:
            block["zgrid"] = chunk.grid
        elif not np.array_equal(chunk.grid, first.grid):
            raise Refusal(f"{path} cannot be written: the PDFs are on different grids. Put them on one.")
    return block


def _ensemble_meta(grid: Floats, pdf: Floats) -> Meta:
    """qp refuses any other key under meta/, so phatz's own are attributes of the root."""
    nodes = len(grid) == pdf.shape[1]
    return {
        "meta/pdf_name": np.array([b"interp" if nodes else b"hist"]),
        "meta/pdf_version": np.array([0]),
        "meta/xvals" if nodes else "meta/bins": grid[None],
    }


def _ensemble_rows(block: Rows, grid: Floats) -> Rows:
    """In qp's layout, with the `zmode` that RAIL's summarisers read and the `object_id` of DESC's challenge."""
    ancillary = dict(block)
    pdf = ancillary.pop("pdf")
    nodes = len(grid) == pdf.shape[1]
    places = grid if nodes else (grid[1:] + grid[:-1]) / 2
    peaks = pdf.argmax(axis=1)
    # Alone, zmode would be read as the code's own estimate.
    if "z_phot" in block:
        ancillary.setdefault("zmode", np.where(pdf[np.arange(len(pdf)), peaks] > 0, places[peaks], np.nan))
    ancillary.setdefault("object_id", block["id"])
    rows = {f"ancil/{name}": values for name, values in ancillary.items()}
    rows["data/yvals" if nodes else "data/pdfs"] = pdf
    return rows
