"""`combine` and `calibrate`."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from phatz.arrays import Floats, Ids
from phatz.chunks import map_chunks
from phatz.errors import Refusal
from phatz.estimation.alignment import Source, aligned, common_grid, held_out, point_width
from phatz.estimation.pooling import Pool
from phatz.estimation.recalibration import Recalibration
from phatz.files import refuse_overwriting, user_path
from phatz.pdfs.forms import gridded
from phatz.pdfs.summaries import point_estimate
from phatz.results.options import STATISTICS, ReadOptions
from phatz.results.read import Result
from phatz.results.truth import Truth, read_truth
from phatz.results.write import ResultRows, write_result
from phatz.scoring.cuts import refuse_disjoint
from phatz.tables.read import expand, is_path
from phatz.tables.write import output_format

log = logging.getLogger("phatz")


def combine(
    results: Sequence[Any],
    out: str | Path,
    *,
    learn: Sequence[Any],
    truth: Any,
    redshift: str | None = None,
    **reading: Any,
) -> Path:
    """Merge several codes' results into one, and return its path.

    `learn` is the same codes' predictions, in the same order, for objects of the `truth` that they were not trained on.
    """
    if is_path(results) or is_path(learn) or len(results) < 2 or len(learn) != len(results):
        raise Refusal(
            "Give two or more results, and after --learn the held-out predictions of each, in the same order."
        )
    sources, members, known = _learning(
        results, learn, truth, redshift, user_path(out), ReadOptions(**reading), pdfs_only=False
    )
    refuse_disjoint([source.result for source in sources])
    pool = Pool.fit(members, sources[0].grid, known.z, known.weight)
    powers = pool.powers.reshape(len(sources), -1).sum(axis=1)
    for source, weight, power in zip(sources, pool.weights, powers, strict=False):
        log.info(
            f"{source.result.label}: weight {weight:.2f}, and power {power:.2f} in a product of weight "
            f"{pool.weights[-1]:.2f}"
        )
    return _write(user_path(out), sources, pool)


def calibrate(
    result: Any, out: str | Path, *, learn: Any, truth: Any, redshift: str | None = None, **reading: Any
) -> Path:
    """Recalibrate PDFs by the PIT of the same code's held-out predictions in `learn`, and return `out`."""
    sources, (pdf,), known = _learning(
        [result], [learn], truth, redshift, user_path(out), ReadOptions(**reading), pdfs_only=True
    )
    recalibration = Recalibration.fit(pdf, sources[0].grid, known.z, known.weight)
    return _write(user_path(out), sources, lambda members: recalibration(members[0]))


def _learning(
    results: Sequence[Any],
    learn: Sequence[Any],
    truth: Any,
    redshift: str | None,
    out: Path,
    options: ReadOptions,
    pdfs_only: bool,
) -> tuple[list[Source], list[Floats], Truth]:
    output_format(out)
    opened, teachers = ([Result(source, options, pdfs_only=pdfs_only) for source in some] for some in (results, learn))
    refuse_overwriting(
        out,
        [*(path for result in opened + teachers for path in result.paths), *(expand(truth) if is_path(truth) else ())],
    )
    known = read_truth(truth, redshift)
    log.info(f"{known.source}: {known.description}")
    for result, teacher in zip(opened, teachers, strict=True):
        log.info(f"{result.label}: {result.describe()}")
        if result.has_pdfs != teacher.has_pdfs:
            raise Refusal(
                f"Only one of {result.label} and {teacher.label} has PDFs. "
                "Give --learn in the same order as the results."
            )
    grid, widths = common_grid(opened, known), [point_width(teacher, known) for teacher in teachers]
    members, known = held_out(
        [Source(teacher, grid, width) for teacher, width in zip(teachers, widths, strict=True)], known
    )
    log.info(f"Learning from {len(known):,} held-out objects.")
    return [Source(result, grid, width) for result, width in zip(opened, widths, strict=True)], members, known


def _write(out: Path, sources: Sequence[Source], function: Callable[[list[Floats]], Floats]) -> Path:
    grid, asked = sources[0].grid, sources[0].result.options.point
    kind = asked if asked in STATISTICS else "best"

    def rows(chunk: tuple[Ids, list[Floats]]) -> ResultRows:
        pdfs = gridded(grid, function([pdf.astype(float) for pdf in chunk[1]]))
        return ResultRows(chunk[0], {"z_phot": point_estimate(pdfs, kind)}, pdfs.y.astype(np.float32), grid)

    out.parent.mkdir(parents=True, exist_ok=True)
    write_result(out, map_chunks(rows, aligned(sources, out.parent)))
    return out
