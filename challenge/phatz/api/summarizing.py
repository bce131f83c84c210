"""`summarize`."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from phatz.arrays import Array, Floats
from phatz.errors import Refusal
from phatz.files import refuse_overwriting, user_path
from phatz.pdfs.stacks import stack_cdfs
from phatz.pdfs.summaries import summarise
from phatz.results.options import ReadOptions
from phatz.results.read import Predictions, Result
from phatz.results.write import FORMAT_KEY, FORMAT_VERSION, ResultRows, write_result
from phatz.tables.memory import is_bare
from phatz.tables.write import output_format, write_table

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
    scheduler: str | None = None,
    **reading: Any,
) -> "pd.DataFrame | None":
    """PDFs to the `photoz_*` columns of Tanaka et al.: written to `out`, or returned if neither file is named.

    `nz` is a table to write of N(z): the objects in each bin, by the stacked PDFs, `photoz_mc` and `photoz_best`.
    """
    result = {"id": np.arange(len(result)), "pdf": result} if is_bare(result) else result
    opened = Result(result, ReadOptions(**reading), pdfs_only=True)
    log.info(f"{opened.label}: {opened.describe()}")
    out, nz = (user_path(path) if path else None for path in (out, nz))
    if out and nz and out.resolve() == nz.resolve():
        raise Refusal(f"--out and --nz both name {out}. Give each its own file.")
    for path in filter(None, (out, nz)):
        output_format(path)
        refuse_overwriting(path, opened.paths)
    counts, missing = np.zeros((3, len(NZ_EDGES) - 1)), 0

    def chunks() -> Iterator[ResultRows]:
        nonlocal counts, missing
        for rows, some in opened.map(_summarise, lambda _: bool(nz), scheduler):
            counts, missing = counts + some, missing + int(np.isnan(rows.columns["photoz_best"]).sum())
            yield rows

    frame = None
    if out:
        write_result(out, chunks())
    elif nz:
        for _ in chunks():
            pass
    else:
        import pandas as pd

        frame = pd.concat([pd.DataFrame({"id": rows.ids, **rows.columns}) for rows in chunks()], ignore_index=True)
    if missing:
        log.info(f"{missing:,} objects have no usable PDF; their summaries are empty.")
    if nz:
        write_table(nz, [_nz_table(counts)], {FORMAT_KEY: FORMAT_VERSION})
    return frame


def _summarise(predictions: Predictions, with_nz: bool) -> tuple[ResultRows, Floats | int]:
    pdfs = predictions.pdfs
    assert pdfs is not None
    columns = summarise(pdfs, predictions.ids)
    rows = ResultRows(predictions.ids, columns)
    if not with_nz:
        return rows, 0
    stacked = np.diff(stack_cdfs(pdfs, NZ_EDGES, np.ones(len(pdfs)), np.zeros(len(pdfs), int), 1)[0])
    return rows, np.array(
        [stacked, *(np.histogram(columns[name][pdfs.usable], NZ_EDGES)[0] for name in ("photoz_mc", "photoz_best"))]
    )


def _nz_table(counts: Floats) -> dict[str, Array]:
    filled = np.flatnonzero(counts.max(axis=0) >= 1e-9 * counts.max())
    kept = slice(filled[0], filled[-1] + 1)
    low, high = NZ_EDGES[:-1][kept], NZ_EDGES[1:][kept]
    return {"z_min": low, "z_max": high, "z": ((low + high) / 2).round(6)} | dict(
        zip(("n_stacked", "n_mc", "n_best"), counts[:, kept], strict=True)
    )
