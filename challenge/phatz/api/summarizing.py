"""`summarize`."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from phatz.arrays import Array, Floats
from phatz.errors import Refusal
from phatz.files import refuse_overwriting, user_path
from phatz.pdfs.stacks import stack_cdfs
from phatz.pdfs.summaries import summarise
from phatz.results.marks import MARKS, typed
from phatz.results.options import ReadOptions
from phatz.results.read import Predictions, Result
from phatz.results.write import FORMAT_KEY, FORMAT_VERSION, ResultRows
from phatz.tables.memory import is_bare
from phatz.tables.numbers import numbers
from phatz.tables.where import Expression
from phatz.tables.write import Rows, output_format, write_table

if TYPE_CHECKING:
    import pandas as pd

#: Bins of 0.02, cut at the end to the range that holds the galaxies.
NZ_EDGES = np.linspace(-1, 30, 1551).round(6)
_VERSION = {FORMAT_KEY: FORMAT_VERSION}
log = logging.getLogger("phatz")


def summarize(
    result: Any,
    out: str | Path | None = None,
    *,
    nz: str | Path | None = None,
    where: str | None = None,
    scheduler: str | None = None,
    **reading: Any,
) -> "pd.DataFrame | None":
    """Turn PDFs into the `photoz_*` columns of Tanaka et al. They are returned if neither file is named.

    - `result`: a file, a table, or a bare array of PDFs. One with no ids gets `row`, its rows' numbers from 0.
    - `out`: a file for the summaries.
    - `nz`: a file for N(z), which has the objects in each bin by the stacked PDFs, `photoz_mc` and `photoz_best`.
    - `where`: a cut on the summaries or on the result's columns.
    - `scheduler`: the address of a Dask scheduler to share the work.
    - `reading`: how the result is read, as for `evaluate`.
    """
    result = {"id": np.arange(len(result)), "pdf": result} if is_bare(result) else result
    opened = Result(result, ReadOptions(**reading), pdfs_only=True, positional=True, sole=True)
    log.info(f"{opened.label}: {opened.describe()}")
    out = user_path(out) if out else None
    nz = user_path(nz) if nz else None
    if out and nz and out.resolve() == nz.resolve():
        raise Refusal(f"--out and --nz both name {out}. Give each its own file.")
    for path in filter(None, (out, nz)):
        output_format(path)
        refuse_overwriting(path, opened.paths)

    tally = _Tally()
    blocks = _blocks(opened, Expression(where) if where else None, bool(nz), scheduler, tally)
    frame = None
    if out:
        write_table(out, map(_with_version, blocks) if output_format(out) == "csv" else blocks, _VERSION)
    elif nz:
        for _ in blocks:
            pass
    else:
        import pandas as pd

        frame = pd.concat(map(pd.DataFrame, blocks), ignore_index=True)
    if where:
        log.info(f"{tally.kept:,} objects are kept.")
    if tally.missing:
        log.info(f"{tally.missing:,} objects have no usable PDF; their summaries are empty.")
    if nz:
        write_table(nz, [_nz_table(tally.histograms)], _VERSION)
    return frame


@dataclass
class _Tally:
    """What the objects that pass the cut add up to."""

    kept: int = 0
    #: Those with no usable PDF.
    missing: int = 0
    #: On `NZ_EDGES`: of the stacked PDFs, of `photoz_mc` and of `photoz_best`.
    histograms: Floats = field(default_factory=lambda: np.zeros((3, len(NZ_EDGES) - 1)))


def _blocks(
    result: Result, cut: Expression | None, with_nz: bool, scheduler: str | None, tally: _Tally
) -> Iterator[Rows]:
    """The summaries, which are added to the `tally` as they are taken."""
    stored = [name for name in (*MARKS, *(cut.names if cut else ())) if result.has_column(name)]
    key = "row" if result.is_positional else "id"
    for rows, histograms in result.map(partial(_summarise, cut), lambda _: with_nz, scheduler, stored):
        tally.histograms += histograms
        tally.kept += len(rows.ids)
        tally.missing += int(np.isnan(rows.columns["photoz_best"]).sum())
        if len(rows.ids):
            yield {key: rows.ids, **rows.columns}
    if tally.kept == tally.missing:
        raise Refusal(f"No object of {result.label} that has a PDF passes --where. Loosen the cut.")


def _with_version(block: Rows) -> Rows:
    """A CSV file has no header to hold it."""
    return {**block, FORMAT_KEY: np.full(len(block["photoz_best"]), FORMAT_VERSION)}


def _summarise(cut: Expression | None, predictions: Predictions, with_nz: bool) -> tuple[ResultRows, Floats | int]:
    """The summaries of a chunk's objects that pass the cut, and their three histograms if N(z) is wanted."""
    pdfs = predictions.pdfs
    assert pdfs is not None
    columns: dict[str, Array] = summarise(pdfs, predictions.ids)
    passing = cut.mask(columns | predictions.columns) if cut else np.ones(len(pdfs), bool)
    for name in MARKS:
        if name in predictions.columns:
            columns[name] = typed(name, numbers(predictions.columns[name], name, "The result"))
    rows = ResultRows(predictions.ids[passing], {name: values[passing] for name, values in columns.items()})
    if not with_nz:
        return rows, 0
    stacked = np.diff(stack_cdfs(pdfs, NZ_EDGES, passing.astype(float), np.zeros(len(pdfs), int), 1)[0])
    points = (columns[name][pdfs.usable & passing] for name in ("photoz_mc", "photoz_best"))
    return rows, np.array([stacked, *(np.histogram(z, NZ_EDGES)[0] for z in points)])


def _nz_table(counts: Floats) -> dict[str, Array]:
    filled = np.flatnonzero(counts.max(axis=0) >= 1e-9 * counts.max())
    kept = slice(filled[0], filled[-1] + 1)
    low = NZ_EDGES[:-1][kept]
    high = NZ_EDGES[1:][kept]
    stacked, drawn, best = counts[:, kept]
    centres = ((low + high) / 2).round(6)
    return {"z_min": low, "z_max": high, "z": centres, "n_stacked": stacked, "n_mc": drawn, "n_best": best}
