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
from phatz.results.joining import open_results
from phatz.results.marks import Marks
from phatz.results.options import STATISTICS, ReadOptions
from phatz.results.truth import Truth, TruthFiles
from phatz.results.write import Provenance, ResultRows, write_result
from phatz.scoring.cuts import Selection, refuse_disjoint, without_training
from phatz.tables.folders import expand
from phatz.tables.read import is_path
from phatz.tables.write import output_format

log = logging.getLogger("phatz")


def combine(
    results: Sequence[Any],
    out: str | Path,
    *,
    learn: Sequence[Any],
    truth: Any,
    redshift: str | None = None,
    weight: str | None = None,
    **reading: Any,
) -> Path:
    """Merge several codes' results into one, and return its path.

    - `results`: two or more results for the same objects.
    - `out`: the file to write.
    - `learn`: the same codes' predictions, in the same order, for objects that they were not trained on.
    - `truth`: the redshifts of those objects.
    - `redshift`, `weight`, `reading`: as for `evaluate`.
    """
    if is_path(results) or is_path(learn) or len(results) < 2 or len(learn) != len(results):
        raise Refusal(
            "Give two or more results, and after --learn the held-out predictions of each, in the same order."
        )
    options = ReadOptions(**reading)
    files = _truth_files(truth, redshift, weight, options, user_path(out))
    sources, members, known = _learning(results, learn, files, user_path(out), options, pdfs_only=False)
    refuse_disjoint([source.result for source in sources])
    pool = Pool.fit(members, sources[0].grid, known.z, known.weight)
    powers = pool.powers.reshape(len(sources), -1).sum(axis=1)
    for source, share, power in zip(sources, pool.weights, powers, strict=False):
        log.info(
            f"{source.result.label}: weight {share:.2f}, and power {power:.2f} in a product of weight "
            f"{pool.weights[-1]:.2f}"
        )
    return _write(user_path(out), sources, pool, "combine")


def calibrate(
    result: Any,
    out: str | Path,
    *,
    learn: Any,
    truth: Any,
    redshift: str | None = None,
    weight: str | None = None,
    **reading: Any,
) -> Path:
    """Recalibrate PDFs by the PIT of held-out predictions, and return the path of the new file.

    - `result`: the PDFs to recalibrate.
    - `out`: the file to write.
    - `learn`: the same code's PDFs for objects that it was not trained on.
    - `truth`: the redshifts of those objects.
    - `redshift`, `weight`, `reading`: as for `evaluate`.
    """
    options = ReadOptions(**reading)
    files = _truth_files(truth, redshift, weight, options, user_path(out))
    sources, (pdf,), known = _learning([result], [learn], files, user_path(out), options, pdfs_only=True)
    recalibration = Recalibration.fit(pdf, sources[0].grid, known.z, known.weight)
    return _write(user_path(out), sources, lambda members: recalibration(members[0]), "calibrate")


def _truth_files(truth: Any, redshift: str | None, weight: str | None, options: ReadOptions, out: Path) -> TruthFiles:
    output_format(out)
    refuse_overwriting(out, expand(truth) if is_path(truth) else [])
    return TruthFiles(truth, redshift, options.id, weight, options.table)


def _learning(
    results: Sequence[Any], learn: Sequence[Any], truth: TruthFiles, out: Path, options: ReadOptions, pdfs_only: bool
) -> tuple[list[Source], list[Floats], Truth]:
    """The results as sources; and the held-out PDFs of each, with their truth."""
    every, known = open_results([(None, source) for source in (*results, *learn)], options, truth, pdfs_only=pdfs_only)
    opened = every[: len(results)]
    teachers = every[len(results) :]
    refuse_overwriting(out, [path for result in every for path in result.paths])
    log.info(f"{known.source}: {known.description}")
    for teacher in teachers:
        known = without_training(Selection(np.ones(len(known), bool)), teacher, known).apply(known, teacher.label)
    for result, teacher in zip(opened, teachers, strict=True):
        log.info(f"{result.label}: {result.describe()}")
        if result.has_pdfs != teacher.has_pdfs:
            raise Refusal(
                f"Only one of {result.label} and {teacher.label} has PDFs. "
                "Give --learn in the same order as the results."
            )
    grid = common_grid(opened, known)
    widths = [point_width(teacher, known) for teacher in teachers]
    members, known = held_out(
        [Source(teacher, grid, width) for teacher, width in zip(teachers, widths, strict=True)], known
    )
    log.info(f"Learning from {len(known):,} held-out objects.")
    return [Source(result, grid, width) for result, width in zip(opened, widths, strict=True)], members, known


def _write(out: Path, sources: Sequence[Source], function: Callable[[list[Floats]], Floats], command: str) -> Path:
    grid = sources[0].grid
    asked = sources[0].result.options.point
    kind = asked if asked in STATISTICS else "best"
    marks = Marks([source.result for source in sources])

    def rows(chunk: tuple[Ids, list[Floats]]) -> ResultRows:
        ids, members = chunk
        pdfs = gridded(grid, function([pdf.astype(float) for pdf in members]))
        columns = {"z_phot": point_estimate(pdfs, kind), **marks.of(ids)}
        return ResultRows(ids, columns, pdfs.y.astype(np.float32), grid)

    made_by = [source.result.made_by or Path(source.result.label).name for source in sources]
    out.parent.mkdir(parents=True, exist_ok=True)
    write_result(out, map_chunks(rows, aligned(sources, out.parent)), Provenance(command, {"from": made_by}))
    return out
