"""Single objects of a result: those that the user names, and the worst."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from phatz.arrays import Floats, Ids
from phatz.errors import Refusal, listing
from phatz.pdfs.risk import Risk
from phatz.results.read import Predictions, Result
from phatz.results.truth import Truth
from phatz.results.write import IN_TRAINING, NOVELTY
from phatz.tables.ids import IdIndex


@dataclass(frozen=True)
class Case:
    id: int | str
    #: NaN where there is no estimate, or no truth.
    z_phot: float
    z_true: float
    #: What the worst are chosen by: larger is worse, and NaN is never chosen.
    badness: float
    #: The PDF's knots, and its density at each knot or between each two. None if the object has none.
    pdf: tuple[Floats, Floats] | None
    #: `in_training` and `novelty`, where they are known.
    flags: dict[str, float] = field(default_factory=dict)


def ranking(result: Result, truth: Truth | None) -> str | None:
    """What makes an object one of the worst: its `error`, or with no truth its `risk`, or else its `novelty`."""
    if truth is not None:
        return "error"
    if result.has_pdfs:
        return "risk"
    return NOVELTY if result.has_column(NOVELTY) else None


def choose(result: Result, truth: Truth | None, worst: int, named: Ids) -> list[Case]:
    """The `named` objects in their order, then the `worst` of the others. It takes one pass over the result."""
    by = ranking(result, truth)
    if worst and by is None:
        raise Refusal(f"{result.label} has no PDFs to tell the worst objects by. Give --truth, or name some --object.")

    def true_redshifts(ids: Ids) -> Floats:
        if truth is None:
            return np.full(len(ids), np.nan)
        rows = truth.index.locate(ids)
        return np.where(rows < 0, np.nan, truth.z[rows])

    found: dict[int | str, Case] = {}
    others: list[Case] = []
    flags = [name for name in (IN_TRAINING, NOVELTY) if result.has_column(name)]
    for asked, bad in result.map(partial(_of_chunk, by, worst, IdIndex(named)), true_redshifts, extra=flags):
        found.update((case.id, case) for case in asked)
        others = sorted([*others, *bad], key=lambda case: (-case.badness, str(case.id)))[:worst]
    if absent := [name for name in named.tolist() if name not in found]:
        raise Refusal(f"{result.label} has no object {listing(absent)}. Check the ids of --object.")
    if not found and not others:
        raise Refusal(f"{result.label} has no estimate of an object in the truth. Check that their ids are alike.")
    return [*(found[name] for name in dict.fromkeys(named.tolist())), *others]


def _of_chunk(
    by: str | None, worst: int, named: IdIndex, predictions: Predictions, z_true: Floats
) -> tuple[list[Case], list[Case]]:
    badness = _badness(by, predictions, z_true)
    asked = named.locate(predictions.ids) >= 0
    ranked = np.flatnonzero(np.isfinite(badness) & ~asked)

    def cases(rows: Sequence[int]) -> list[Case]:
        return [_case(predictions, row, z_true[row], badness[row]) for row in rows]

    return cases(np.flatnonzero(asked).tolist()), cases(ranked[np.argsort(-badness[ranked])[:worst]].tolist())


def _badness(by: str | None, predictions: Predictions, z_true: Floats) -> Floats:
    if by == "error":
        return np.abs(predictions.z - z_true) / (1 + z_true)
    if by == "risk" and predictions.pdfs is not None:
        return np.where(np.isfinite(predictions.z), Risk.of(predictions.pdfs).at(np.nan_to_num(predictions.z)), np.nan)
    return predictions.columns[by].astype(float) if by else np.full(len(z_true), np.nan)


def _case(predictions: Predictions, row: int, z_true: float, badness: float) -> Case:
    flags = {name: _number(values[row]) for name, values in predictions.columns.items()}
    case = Case(predictions.ids[row : row + 1].tolist()[0], float(predictions.z[row]), z_true, badness, None, flags)
    pdfs = predictions.pdfs
    if pdfs is None or not pdfs.usable[row]:
        return case
    return replace(case, pdf=(pdfs.x[0 if pdfs.shared else row].copy(), pdfs.y[row].astype(float)))


def _number(value: object) -> float:
    """A text file has its booleans as words."""
    text = str(value).lower()
    return float({"true": "1", "false": "0", "none": "nan", "": "nan"}.get(text, text))
