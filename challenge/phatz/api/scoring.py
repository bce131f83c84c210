"""`score`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from phatz.api.notebook_inputs import named_results, with_ids
from phatz.errors import Refusal
from phatz.files import user_path
from phatz.results.options import ReadOptions
from phatz.results.read import Result
from phatz.results.truth import read_truth
from phatz.scoring.cuts import Selection, covered, refuse_disjoint, reweighted
from phatz.scoring.metrics import Disclosure
from phatz.scoring.scorecard import Scorecard, scorecard
from phatz.tables.numbers import numbers
from phatz.tables.where import Expression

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
    where: str | None = None,
    magnitude: str | None = None,
    weight_to: Any = None,
    common: bool = False,
    report: str | Path | None = None,
    figures: bool = True,
    scheduler: str | None = None,
    **reading: Any,
) -> list[Scorecard]:
    """Score results against a truth, and return a scorecard for each, which `plot` can draw.

    `results` is one result, a list of them, or a dict of them by name. Each, and the truth, is a path, a DataFrame, an
    astropy Table or a dict of arrays. Bare arrays are paired by position: redshifts, or PDFs with `grid`.
    `reading` takes `point`, `ids`, `grid` and `error`.
    """
    if not isinstance(where, str | None):
        raise Refusal(
            "`where` is a cut as text, such as 'mag_i < 24'. To use a mask, give only those rows of the truth."
        )
    if report and user_path(report).is_file():
        raise Refusal(f"{report} is a file. Give --report a folder.")
    named, truth = with_ids(named_results(results), truth)
    opened = [Result(source, ReadOptions(**reading), label=name) for name, source in named]
    cut = Expression(where) if where else None
    known = read_truth(truth, redshift, [*(cut.names if cut else ()), *([magnitude] if magnitude else ())])
    log.info(f"{known.source}: {known.description}")
    if magnitude and magnitude not in known.columns:
        raise Refusal(f"{known.source} has no column {magnitude!r}. Give --magnitude one of: {known.names}.")
    for result in opened:
        log.info(f"{result.label}: {result.describe()}")
    if weight_to is not None:
        known = reweighted(known, truth, redshift, weight_to)
    if len(opened) > 1:
        refuse_disjoint(opened)
    selections = [Selection.of(cut, result, known, scheduler) for result in opened]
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
                f"{result.label} has no id in common with {known.source}. Give the truth of the same objects; "
                "for estimates of a training set, use `phatz run --folds`."
            )
        if card.ignored and not (cut or common):
            log.info(f"{result.label}: {card.ignored:,} rows are not in the truth, and are ignored.")
        cards.append(selection.widen(card))
    if report:
        from phatz.reporting.evaluation import write_evaluation

        write_evaluation(user_path(report), cards, known, where, magnitude)
    return cards
