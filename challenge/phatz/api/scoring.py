"""`score`."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from phatz.errors import Refusal
from phatz.results.options import ReadOptions
from phatz.results.read import Result
from phatz.results.truth import read_truth
from phatz.scoring.cuts import Selection, covered, refuse_disjoint, reweighted
from phatz.scoring.metrics import Disclosure
from phatz.scoring.scorecard import Scorecard, scorecard
from phatz.tables.ids import is_id_name
from phatz.tables.numbers import numbers
from phatz.tables.read import is_path
from phatz.tables.where import Expression

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("phatz")


def score(results: Any, truth: Any, **options: Any) -> "pd.DataFrame":
    """The same as `evaluate`, as a DataFrame: a row per result, a column per metric, then `<metric>.low` and
    `.high`.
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
    named, truth = _with_ids(_named(results), truth)
    opened = [Result(source, ReadOptions(**reading), label=name) for name, source in named]
    cut = Expression(where) if where else None
    known = read_truth(truth, redshift, [*(cut.names if cut else ()), *([magnitude] if magnitude else ())])
    log.info(f"{known.source}: {known.description}")
    if magnitude and magnitude not in known.columns:
        raise Refusal(f"{known.source} has no column {magnitude!r}. Give --magnitude one of its columns.")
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
            raise Refusal(f"{result.label} has no id in common with {known.source}. Are they of the same catalogue?")
        if card.ignored and not (cut or common):
            log.info(f"{result.label}: {card.ignored:,} rows are not in the truth, and are ignored.")
        cards.append(selection.widen(card))
    if report:
        from phatz.reporting.evaluation import write_evaluation

        write_evaluation(Path(report), cards, known, where, magnitude)
    return cards


def _is_bare(source: Any) -> bool:
    """An array, a Series or a list of numbers, as opposed to a table."""
    if is_path(source) or isinstance(source, Mapping) or hasattr(source, "columns"):
        return False
    if isinstance(source, list | tuple):
        return bool(source) and isinstance(source[0], int | float | np.number)
    return hasattr(source, "dtype") and not getattr(source.dtype, "names", None)


def _named(results: Any) -> list[tuple[str | None, Any]]:
    if isinstance(results, Mapping) and not any(is_id_name(str(key)) or key in ("z_phot", "pdf") for key in results):
        named: list[tuple[str | None, Any]] = [(str(name), source) for name, source in results.items()]
    elif isinstance(results, Sequence) and not is_path(results) and not _is_bare(results):
        named = [(None if is_path(source) else f"result {index}", source) for index, source in enumerate(results, 1)]
    else:
        named = [(None, results)]
    if not named:
        raise Refusal("There is nothing to score. Give at least one result.")
    return named


def _with_ids(named: list[tuple[str | None, Any]], truth: Any) -> tuple[list[tuple[str | None, Any]], Any]:
    """Bare arrays as tables. Series are joined on their indices, if the truth is one too."""
    bare, indexed = _is_bare(truth), hasattr(truth, "iloc")
    tables = []
    for name, source in named:
        if _is_bare(source):
            values, source_index = source, getattr(source, "index", None) if hasattr(source, "iloc") else None
            source = {"z_phot" if np.ndim(values) == 1 or np.shape(values)[1] == 1 else "pdf": values}
            if bare and indexed and source_index is not None:
                source["id"] = source_index
            elif bare and len(values) != len(truth):
                raise Refusal(
                    f"There are {len(values):,} estimates and {len(truth):,} true redshifts. Give tables with ids."
                )
            elif bare:
                source["id"] = truth.index if indexed else np.arange(len(values))
        elif bare and not indexed:
            raise Refusal("The truth has no ids to join the result on. Give it as a table with `id` and `redshift`.")
        tables.append((name, source))
    return tables, {"id": truth.index if indexed else np.arange(len(truth)), "redshift": truth} if bare else truth
