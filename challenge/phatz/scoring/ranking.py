"""Ranks, and which entries the data cannot tell apart. Entries are compared pair by pair, on the same resamples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from phatz.arrays import Bools, Floats, Ints
from phatz.chunks import spans
from phatz.scoring.declaration import Metric
from phatz.scoring.disclosure import Disclosure, rounding_step
from phatz.scoring.statistics import Z95, Score, student95
from phatz.weights import effective_size

#: A metric that is not a mean is computed again this many times, each time without one block of the objects.
BLOCKS = 32


@dataclass(frozen=True)
class Resamples:
    """A score's jackknife pseudo-values: one for each group of objects, which is the same group in every entry.

    Their weighted mean is the score, and their scatter gives its error. For a mean over objects, each object is a
    group, and its pseudo-value is its own term. NaN marks a group that an entry was not scored on.
    A score that is withheld may have no groups at all.
    """

    values: Floats
    weight: Floats


def jackknife(statistic: Callable[[Bools], float], objects: int) -> tuple[Score, Floats]:
    """Any statistic, with its 95% interval and its pseudo-values.

    `statistic` takes a mask of the objects to use. They must be in a random order that is the same for every entry,
    as a truth's are.
    """
    value = float(statistic(np.ones(objects, bool)))
    block = np.arange(objects) % BLOCKS
    without = np.array([statistic(block != left_out) for left_out in range(BLOCKS)])
    # So few blocks call for Student's quantile, where `rank` uses the normal one.
    deviations = (BLOCKS - 1) * (without.mean() - without) * student95(BLOCKS - 1) / Z95
    margin = float(Z95 * np.std(deviations, ddof=1) / np.sqrt(BLOCKS))
    return Score(value, value - margin, value + margin, objects), value + deviations


@dataclass(frozen=True)
class Ranking:
    """Arrays are in the order of the entries given."""

    #: 1 + the number of entries with a better score, as shown; 0 where the score is withheld.
    ranks: Ints
    #: Row minus column, and the half-width of that difference's 95% interval.
    gaps: Floats
    margins: Floats
    #: −1 where the row is better by more than the margin, +1 where it is worse by more, and 0 for a tie.
    verdicts: Ints

    def span(self, index: int) -> tuple[int, int]:
        """The best and the worst rank that the data allow, which include the rank shown."""
        verdicts = self.verdicts[index]
        rank = int(self.ranks[index])
        best = 1 + int((verdicts > 0).sum())
        worst = len(verdicts) - int((verdicts < 0).sum())
        return min(best, rank), max(worst, rank)


UNRANKED = Ranking(*np.zeros((4, 0)))


def rank(metric: Metric, scores: Sequence[Score], resamples: Sequence[Resamples], disclosure: Disclosure) -> Ranking:
    """Rank entries by their `scores` as shown. Groups that any entry lacks are left out of all comparisons."""
    values = np.array([score.value for score in scores])
    badness = np.array([metric.badness(value) for value in values])
    ranks = np.where(np.isnan(values), 0, 1 + (badness[:, None] > badness + 1e-9).sum(axis=1))
    weight = max((entry.weight for entry in resamples), key=len, default=np.zeros(0))
    compared = np.array([len(entry.values) > 0 for entry in resamples], bool)
    for entry in compress(resamples, compared):
        weight = np.where(np.isnan(entry.values), 0, weight)
    if np.count_nonzero(weight) < max(disclosure.fewest, 2):
        blank = np.full((len(scores), len(scores)), np.nan)
        return Ranking(ranks, blank, blank, np.zeros(blank.shape, int))

    gaps, margins = np.full((2, len(scores), len(scores)), np.nan)
    pairs = np.ix_(compared, compared)
    gaps[pairs], margins[pairs] = _paired([entry.values for entry in compress(resamples, compared)], weight)
    signs = np.where(np.abs(gaps) > margins + 1e-9, np.sign(gaps), 0)
    if disclosure.rounded:
        # A paired difference is far more precise than the scores, and would undo their rounding.
        steps = [rounding_step(max((s.high - s.low) / 4, 1e-7)) if s.count else np.nan for s in scores]
        step = np.minimum.outer(steps, steps)
        gaps = np.subtract.outer(values, values)
        # A margin of zero would say that the objects in which two entries differ are not in this split.
        margins = np.maximum(np.ceil(margins / step), 1) * step
        signs *= (np.sign(gaps) == signs) & (np.abs(gaps) > margins + 1e-9)
        # Rounding can part two scores that the data cannot. A tie's margin always covers its gap.
        margins = np.where(signs == 0, np.maximum(margins, np.abs(gaps)), margins)
    higher_is_better = metric.ideal == np.inf
    return Ranking(ranks, gaps, margins, (-signs if higher_is_better else signs).astype(int))


def _paired(values: Sequence[Floats], weight: Floats) -> tuple[Floats, Floats]:
    """Each pair's difference in the weighted mean of its pseudo-values, and the 95% margin of that."""
    share = weight / weight.sum()
    means = np.array([share @ np.nan_to_num(entry) for entry in values])
    covariance = np.zeros((len(values), len(values)))
    for rows in spans(len(share), 100_000):
        parts = (np.nan_to_num([entry[rows] for entry in values]) - means[:, None]) * share[rows]
        covariance += parts @ parts.T
    variance = np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance
    size = effective_size(weight)
    return np.subtract.outer(means, means), Z95 * np.sqrt(variance.clip(0) * size / max(size - 1, 1e-9))
