"""`score`."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from phatz.api.notebook_inputs import named_results, with_ids
from phatz.archives import unpacked
from phatz.errors import Refusal
from phatz.files import user_path
from phatz.results.checks import check_guesses
from phatz.results.joining import open_results
from phatz.results.options import ReadOptions
from phatz.results.truth import CHALLENGE_IDS, TruthFiles
from phatz.results.write import IN_TRAINING
from phatz.scoring.cuts import Selection, covered, refuse_disjoint, reweighted, without_training
from phatz.scoring.metrics import Disclosure
from phatz.scoring.scorecard import Scorecard, scorecard
from phatz.tables.memory import is_bare
from phatz.tables.numbers import numbers
from phatz.tables.where import Expression
from phatz.tomo.recognition import holds_bins

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("phatz")


def score(results: Any, truth: Any, **options: Any) -> "pd.DataFrame":
    """The same as `evaluate`, as a DataFrame.

    It has a row per result, and a column per metric; then `<metric>.low` and `<metric>.high`, the 95% intervals.
    """
    import pandas as pd

    rows = []
    options.setdefault("figures", False)
    for card in evaluate(results, truth, **options):
        scores = card.scores["all"]
        row = {key: value for key, value in card.summary().items() if not isinstance(value, dict)}
        row |= {name: value.value for name, value in scores.items()}
        rows.append(row | {f"{name}.{end}": getattr(s, end) for name, s in scores.items() for end in ("low", "high")})
    return pd.DataFrame(rows).set_index("file")


def evaluate(
    results: Any,
    truth: Any,
    *,
    redshift: str | None = None,
    weight: str | None = None,
    where: str | None = None,
    magnitude: str | None = None,
    weight_to: Any = None,
    common: bool = False,
    report: str | Path | None = None,
    figures: bool = True,
    scheduler: str | None = None,
    edges: str | Sequence[float] | None = None,
    nz: Any = None,
    realisations: Any = None,
    **reading: Any,
) -> list[Scorecard]:
    """Score results against a truth, and return a scorecard for each, which `plot` can draw.

    `results` is one result, a list of them, or a dict of them by name. Each, and the truth, is a path, a DataFrame, an
    astropy Table or a dict of arrays. Bare arrays are paired by position: redshifts, or PDFs with `grid`.
    `redshift` and `weight` name columns of the truth, and `reading` takes `id`, `point`, `pdf`, `table`, `ids`, `grid`
    and `error`, all as `phatz score` does. Objects that a result marks as `in_training` are left out, unless `where`
    names that column.

    A result with `tomo_bin_index` in place of redshifts gets the metrics of tomography: see docs/tomography.md. `edges`
    are the redshifts that its bins should lie between, and `nz` and `realisations` are its other two files, if any.
    """
    if not isinstance(where, str | None):
        raise Refusal(
            "`where` is a cut as text, such as 'mag_i < 24'. To use a mask, give only those rows of the truth."
        )
    if report and user_path(report).is_file():
        raise Refusal(f"{report} is a file. Give --report a folder.")
    paired_by_user = is_bare(truth)
    named, truth = with_ids(named_results(results), truth)
    options = ReadOptions(**reading)
    files = TruthFiles(truth, redshift, options.id, weight, options.table)
    with ExitStack() as archives:
        named = [_opened(label, source, archives) for label, source in named]
        beside = [source for source in (nz, realisations) if source is not None]
        if edges is not None or beside or any(holds_bins(source) for _, source in named):
            from phatz.api.scoring_bins import evaluate_bins

            for name, given in (("magnitude", magnitude), ("common", common), ("point", options.point)):
                if given:
                    raise Refusal(f"--{name} is for redshifts, and this is an entry of tomographic bins. Leave it out.")
            known = files.read(Expression(where).names if where else ())
            known = known if weight_to is None else reweighted(known, truth, redshift, weight_to)
            return evaluate_bins(named, beside, known, options, edges, where, report)
        asked = _Asked(redshift, where, magnitude, weight_to, common, report, figures, scheduler)
        return _evaluate_redshifts(named, truth, files, options, asked, paired_by_user)


def _opened(label: str | None, source: Any, archives: ExitStack) -> tuple[str | None, Any]:
    """An archive as the folder of its files, under its own name."""
    contents = archives.enter_context(unpacked(source))
    return (label, source) if contents is source else (label or str(source), contents)


class _Asked(NamedTuple):
    """The options of `evaluate` that bear on redshifts."""

    redshift: str | None
    where: str | None
    magnitude: str | None
    weight_to: Any
    common: bool
    report: str | Path | None
    figures: bool
    scheduler: str | None


def _evaluate_redshifts(
    named: Sequence[tuple[str | None, Any]],
    truth: Any,
    files: TruthFiles,
    options: ReadOptions,
    asked: _Asked,
    paired_by_user: bool,
) -> list[Scorecard]:
    redshift, where, magnitude, weight_to, common, report, figures, scheduler = asked
    cut = Expression(where) if where else None
    wanted = [*(cut.names if cut else ()), *([magnitude] if magnitude else ())]
    opened, known = open_results(named, options, files, wanted)
    log.info(f"{known.source}: {known.description}")
    if magnitude and magnitude not in known.columns:
        raise Refusal(f"{known.source} has no column {magnitude!r}. Give --magnitude one of: {known.names}.")
    for result in opened:
        log.info(f"{result.label}: {result.describe()}")
        if not paired_by_user:
            check_guesses(result, known)
    if weight_to is not None:
        known = reweighted(known, truth, redshift, weight_to)
    if len(opened) > 1:
        refuse_disjoint(opened)
    selections = [Selection.of(cut, result, known, scheduler) for result in opened]
    if not (cut and IN_TRAINING in map(str.lower, cut.names)):
        selections = [without_training(some, result, known) for result, some in zip(opened, selections, strict=True)]
    if common:
        shared = np.logical_and.reduce(
            [s.rows & covered(r, known, scheduler) for r, s in zip(opened, selections, strict=True)]
        )
        selections = [Selection(shared)] * len(opened)

    cards = []
    for result, selection in zip(opened, selections, strict=True):
        kept = selection.apply(known, result.label)
        if cut or common:
            log.info(
                f"{result.label}: {len(kept):,} of {len(known):,} objects are kept ({len(kept) / len(known):.1%})."
            )
        values = numbers(kept.columns[magnitude], magnitude, known.source).astype(float) if magnitude else None
        values = None if values is None else np.where(np.abs(values) < 90, values, np.nan)
        card = scorecard(
            result, kept, Disclosure(), magnitude=values, figures=figures or bool(report), scheduler=scheduler
        )
        if not card.found:
            raise Refusal(
                f"{result.label} has no id in common with {known.source}. Give the truth of the same objects, or name "
                f"the ids with --id. {CHALLENGE_IDS}"
            )
        if card.ignored and selection.rows.all():
            log.info(f"{result.label}: {card.ignored:,} rows have no redshift in the truth, and are ignored.")
        cards.append(selection.widen(card))
    if report:
        from phatz.reporting.evaluation import write_evaluation

        write_evaluation(user_path(report), cards, known, where, magnitude)
    return cards
