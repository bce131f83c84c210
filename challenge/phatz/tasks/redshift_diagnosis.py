"""What is plainly wrong with an entry of redshifts. A fault must be both real, by its interval, and large."""

from typing import Any

import numpy as np

from phatz.scoring.metrics import METRICS
from phatz.scoring.scorecard import Scorecard
from phatz.scoring.statistics import Score
from phatz.tasks.contract import Finding

#: LSST's requirements.
_BIAS = 0.003
_OUTLIERS = 0.1
#: How far from 68% a coverage may be, and the share of truths that may lie outside their PDFs.
_COVERAGE = 0.05
_PIT_OUTLIERS = 0.01
#: A bin fails with this share of outliers, if that is also twice the share in the easier half of the bins.
_FAILING = 0.15


def findings(card: Scorecard) -> list[Finding]:
    scores = card.scores["all"]
    bins = card.breakdowns.get("bins", {})
    found = [
        _incomplete(card),
        _bias(scores["lsst.bias"]),
        _outliers(scores["hsc.outliers_conv"]),
        _failing_end(bins.get("magnitude", []), "Fails when faint", "Fainter than magnitude"),
        _failing_end(bins.get("redshift", []), "Fails at high redshift", "Beyond a true redshift of"),
        _width(scores.get("pdf.coverage68", Score())),
        _tails(scores.get("pdf.pit_outliers", Score())),
    ]
    return sorted((finding for finding in found if finding), key=lambda finding: not finding.is_fault)


def _percent(share: float) -> str:
    return METRICS["hsc.outliers_conv"].show(share)


def _incomplete(card: Scorecard) -> Finding | None:
    share = card.missing_shares.get("all", {}).get("points", Score()).value
    if not share > 0:
        return None
    return Finding("Incomplete", f"{_percent(share)} of the objects have no prediction, and count as outliers.")


def _bias(score: Score) -> Finding | None:
    if np.isnan(score.high - score.low):
        return None
    show = METRICS["lsst.bias"].show
    evidence = f"median of δ is {show(score.value)} ({show(score.low)} to {show(score.high)})."
    if abs(score.value) > _BIAS and score.low * score.high > 0:
        return Finding("Biased", f"The estimates are too {'high' if score.value > 0 else 'low'}: the {evidence}")
    return Finding("No clear bias", f"The {evidence}", is_fault=False)


def _outliers(score: Score) -> Finding | None:
    sentence = f"{_percent(score.value)} of the objects are off by more than 0.15 (1 + z)."
    if score.low > _OUTLIERS:
        return Finding("Many outliers", sentence)
    return Finding("Few outliers", sentence, is_fault=False) if score.high < _OUTLIERS else None


def _failing_end(bins: list[dict[str, Any]], label: str, beyond: str) -> Finding | None:
    """If every bin from some point on has many more outliers than the first bins have."""
    rates: list[Score] = [item["scores"]["hsc.outliers_conv"] for item in bins]
    if len(rates) < 2:
        return None
    easy = sorted(rates[: len(rates) // 2], key=lambda rate: rate.value)[(len(rates) // 2 - 1) // 2]
    start = len(rates)
    while start and rates[start - 1].value > max(_FAILING, 2 * easy.value):
        start -= 1
    failing = rates[start:]
    if not any(rate.low > easy.high for rate in failing):
        return None
    share = np.average([rate.value for rate in failing], weights=[rate.count for rate in failing])
    sentence = (
        f"{beyond} {bins[start]['low']:g}, about {share:.0%} are outliers, against {easy.value:.0%} at the other end."
    )
    return Finding(label, sentence)


def _width(coverage: Score) -> Finding | None:
    if np.isnan(coverage.high - coverage.low):
        return None
    sentence = f"The PDFs' central 68% intervals hold {_percent(coverage.value)} of the true redshifts."
    if coverage.high < 0.68 and coverage.value < 0.68 - _COVERAGE:
        return Finding("Too narrow", sentence)
    if coverage.low > 0.68 and coverage.value > 0.68 + _COVERAGE:
        return Finding("Too wide", sentence)
    return Finding("No clear fault in width", sentence, is_fault=False)


def _tails(outside: Score) -> Finding | None:
    if not outside.low > _PIT_OUTLIERS:
        return None
    return Finding("Tails too thin", f"{_percent(outside.value)} of the true redshifts lie outside their PDFs.")
