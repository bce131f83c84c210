"""Ranks, and which entries the data cannot tell apart. Entries are compared pair by pair, on the same objects."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.chunks import spans
from phatz.scoring.metrics import Disclosure, rounding_step
from phatz.scoring.scorecard import Scorecard
from phatz.scoring.statistics import Z95
from phatz.weights import effective_size


@dataclass(frozen=True)
class Ranking:
    """Arrays are in the order of the entries given."""

    #: 1 + the number of entries with a better score, as shown; 0 where the score is withheld.
    ranks: Ints
    #: Row minus column, and the half-width of that difference's 95% interval.
    gaps: Floats
    margins: Floats
    #: −1 where the row is better beyond doubt, +1 where it is worse, and 0 for a tie.
    verdicts: Ints

    def span(self, index: int) -> tuple[int, int]:
        """The best and the worst rank that the data allow, which include the rank shown."""
        verdicts, rank = self.verdicts[index], int(self.ranks[index])
        return min(1 + int((verdicts > 0).sum()), rank), max(len(verdicts) - int((verdicts < 0).sum()), rank)


UNRANKED = Ranking(*np.zeros((4, 0)))


def rank(cards: Sequence[Scorecard], metric: str, subsample: str, weight: Floats, disclosure: Disclosure) -> Ranking:
    """`weight` is zero outside the subsample. Objects with a NaN term in any entry are left out of all comparisons."""
    scores = [card.scores[subsample][metric] for card in cards]
    values = np.array([score.value for score in scores])
    ranks = np.where(np.isnan(values), 0, 1 + (values[:, None] > values + 1e-9).sum(axis=1))
    for card in cards:
        weight = np.where(np.isnan(card.terms[metric]), 0, weight)
    blank = np.full((len(cards), len(cards)), np.nan)
    if not cards or np.count_nonzero(weight) < max(disclosure.fewest, 2):
        return Ranking(ranks, blank, blank, np.zeros(blank.shape, int))
    share = weight / weight.sum()
    means = np.array([share @ np.nan_to_num(card.terms[metric]) for card in cards])
    covariance = np.zeros(blank.shape)
    for rows in spans(len(share), 100_000):
        parts = (np.nan_to_num([card.terms[metric][rows] for card in cards]) - means[:, None]) * share[rows]
        covariance += parts @ parts.T
    variance = np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance
    size = effective_size(weight)
    gaps, margins = np.subtract.outer(means, means), Z95 * np.sqrt(variance.clip(0) * size / max(size - 1, 1e-9))
    verdicts = np.sign(gaps).astype(int) * (np.abs(gaps) > margins + 1e-9)
    if disclosure.rounded:
        # A paired difference is far more precise than the scores, and would undo their rounding.
        steps = np.array(
            [rounding_step(max((score.high - score.low) / 4, 1e-7)) if score.count else np.nan for score in scores]
        )
        step = np.minimum.outer(steps, steps)
        gaps, margins = np.subtract.outer(values, values), np.ceil(margins / step) * step
        verdicts *= np.sign(gaps) == verdicts
    return Ranking(ranks, gaps, margins, verdicts)
