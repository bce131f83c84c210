"""`score`, for redshifts and their PDFs."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from phatz.arrays import Floats
from phatz.errors import Refusal
from phatz.files import user_path
from phatz.results.checks import check_guesses
from phatz.results.joining import open_results
from phatz.results.options import ReadOptions
from phatz.results.read import Result
from phatz.results.truth import CHALLENGE_IDS, Truth, TruthFiles
from phatz.results.write import IN_TRAINING
from phatz.scoring.cuts import Selection, covered, refuse_disjoint, reweighted, without_training
from phatz.scoring.metrics import Disclosure
from phatz.scoring.scorecard import Scorecard, scorecard
from phatz.tables.numbers import numbers
from phatz.tables.where import Expression

log = logging.getLogger("phatz")


@dataclass(frozen=True)
class Request:
    """The arguments of `evaluate` that bear on redshifts."""

    truth: Any
    redshift: str | None
    where: str | None
    magnitude: str | None
    weight_to: Any
    common: bool
    report: str | Path | None
    figures: bool
    scheduler: str | None

    @property
    def cut(self) -> Expression | None:
        return Expression(self.where) if self.where else None


def evaluate_redshifts(
    named: Sequence[tuple[str | None, Any]],
    files: TruthFiles,
    options: ReadOptions,
    request: Request,
    paired_by_user: bool,
) -> list[Scorecard]:
    """`named` has each result's label and source. If they are `paired_by_user`, no ids were guessed."""
    wanted = list(request.cut.names) if request.cut else []
    if request.magnitude:
        wanted.append(request.magnitude)
    results, truth = open_results(named, options, files, wanted)
    log.info(f"{truth.source}: {truth.description}")
    if request.magnitude and request.magnitude not in truth.columns:
        raise Refusal(f"{truth.source} has no column {request.magnitude!r}. Give --magnitude one of: {truth.names}.")
    for result in results:
        log.info(f"{result.label}: {result.describe()}")
        if not paired_by_user:
            check_guesses(result, truth)
    if request.weight_to is not None:
        truth = reweighted(truth, request.truth, request.redshift, request.weight_to)
    if len(results) > 1:
        refuse_disjoint(results)

    selections = _selections(results, truth, request)
    cards = [_scored(result, truth, selection, request) for result, selection in zip(results, selections, strict=True)]
    if request.report:
        from phatz.reporting.evaluation import write_evaluation

        write_evaluation(user_path(request.report), cards, truth, request.where, request.magnitude)
    return cards


def _selections(results: Sequence[Result], truth: Truth, request: Request) -> list[Selection]:
    """The objects that each result is scored on."""
    cut = request.cut
    keeps_training = cut is not None and IN_TRAINING in map(str.lower, cut.names)
    selections = []
    for result in results:
        selection = Selection.of(cut, result, truth, request.scheduler)
        selections.append(selection if keeps_training else without_training(selection, result, truth))
    if not request.common:
        return selections
    shared = np.ones(len(truth), bool)
    for result, selection in zip(results, selections, strict=True):
        shared &= selection.rows & covered(result, truth, request.scheduler)
    return [Selection(shared)] * len(results)


def _scored(result: Result, truth: Truth, selection: Selection, request: Request) -> Scorecard:
    kept = selection.apply(truth, result.label)
    if request.where or request.common:
        log.info(f"{result.label}: {len(kept):,} of {len(truth):,} objects are kept ({len(kept) / len(truth):.1%}).")
    card = scorecard(
        result,
        kept,
        Disclosure(),
        magnitude=_magnitudes(kept, request.magnitude) if request.magnitude else None,
        figures=request.figures or bool(request.report),
        scheduler=request.scheduler,
    )
    if not card.found:
        raise Refusal(
            f"{result.label} has no id in common with {truth.source}. Give the truth of the same objects, or name "
            f"the ids with --id. {CHALLENGE_IDS}"
        )
    if card.ignored and selection.rows.all():
        log.info(f"{result.label}: {card.ignored:,} rows have no redshift in the truth, and are ignored.")
    return selection.widen(card)


def _magnitudes(truth: Truth, column: str) -> Floats:
    """NaN for placeholders such as 99."""
    values = numbers(truth.columns[column], column, truth.source).astype(float)
    return np.where(np.abs(values) < 90, values, np.nan)
