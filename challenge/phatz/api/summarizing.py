"""`summarize`."""

import logging
from collections.abc import Iterator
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
    """PDFs to the `photoz_*` columns of Tanaka et al.: written to `out`, or returned if neither file is named.

    `nz` is a table to write of N(z): the objects in each bin, by the stacked PDFs, `photoz_mc` and `photoz_best`.
    `where` keeps the objects that pass a cut on the summaries or the result's columns. `reading` is as for `evaluate`.
    A result with no ids gets `row`, its rows' numbers from 0, in place of `id`.
    """
    result = {"id": np.arange(len(result)), "pdf": result} if is_bare(result) else result
    opened = Result(result, ReadOptions(**reading), pdfs_only=True, positional=True, sole=True)
    log.info(f"{opened.label}: {opened.describe()}")
    out, nz = (user_path(path) if path else None for path in (out, nz))
    if out and nz and out.resolve() == nz.resolve():
        raise Refusal(f"--out and --nz both name {out}. Give each its own file.")
    for path in filter(None, (out, nz)):
        output_format(path)
        refuse_overwriting(path, opened.paths)
    cut = Expression(where) if where else None
    stored = [name for name in (*MARKS, *(cut.names if cut else ())) if opened.has_column(name)]
    key = "row" if opened.is_positional else "id"
    counts = np.zeros((3, len(NZ_EDGES) - 1))
    kept = missing = 0

    def blocks() -> Iterator[Rows]:
        nonlocal counts, kept, missing
        for rows, some in opened.map(partial(_summarise, cut), lambda _: bool(nz), scheduler, stored):
            counts = counts + some
            kept += len(rows.ids)
            missing += int(np.isnan(rows.columns["photoz_best"]).sum())
            block = {key: rows.ids, **rows.columns}
            if out and output_format(out) == "csv":
                block[FORMAT_KEY] = np.full(len(rows.ids), FORMAT_VERSION)
            if len(rows.ids):
                yield block
        if kept == missing:
            raise Refusal(f"No object of {opened.label} that has a PDF passes --where. Loosen the cut.")

    frame = None
    if out:
        write_table(out, blocks(), {FORMAT_KEY: FORMAT_VERSION})
    elif nz:
        for _ in blocks():
            pass
    else:
        import pandas as pd

        frame = pd.concat(map(pd.DataFrame, blocks()), ignore_index=True)
    if cut:
        log.info(f"{kept:,} objects are kept.")
    if missing:
        log.info(f"{missing:,} objects have no usable PDF; their summaries are empty.")
    if nz:
        write_table(nz, [_nz_table(counts)], {FORMAT_KEY: FORMAT_VERSION})
    return frame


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
    return {"z_min": low, "z_max": high, "z": ((low + high) / 2).round(6)} | dict(
        zip(("n_stacked", "n_mc", "n_best"), counts[:, kept], strict=True)
    )
