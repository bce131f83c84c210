"""How much of what is known about an entry may be shown."""

from dataclasses import dataclass, replace

import numpy as np

from phatz.arrays import Floats
from phatz.randomness import stream
from phatz.scoring.statistics import Score


@dataclass(frozen=True)
class Disclosure:
    """Statistics of fewer than `fewest` objects are withheld; the rest may be rounded to their uncertainty."""

    fewest: int = 1
    rounded: bool = False
    #: Keys the noise that is added to rounded figures. It must be secret, and differ from entry to entry:
    #: otherwise two entries that differ in one object would show which cell that object is in.
    secret: str = ""

    def apply(self, score: Score) -> Score:
        if score.count < self.fewest or np.isnan(score.value):
            return Score()
        if not self.rounded:
            return score
        error = score.chance / 2 if np.isnan(score.high - score.low) else (score.high - score.low) / 4
        step = rounding_step(error if error > 1e-7 else max(abs(score.value) / 100, 1e-7))

        def to_step(steps: float) -> float:
            return float(f"{steps * step + 0.0:.12g}")

        return replace(
            score,
            value=to_step(np.round(score.value / step)),
            low=to_step(np.floor(score.low / step)),
            high=to_step(np.ceil(score.high / step)),
            chance=to_step(np.round(score.chance / step)),
        )

    def apply_to_failures(self, score: Score) -> Score:
        """The same for a share of failures, which is shown as 1 where it would isolate a few successes."""
        nearly_all = max(1 - self.fewest / max(score.count, 1), 0.9)
        if self.rounded and score.value > nearly_all:
            score = replace(score, value=1.0, low=nearly_all, high=1.0)
        return self.apply(score)

    def floors(self, shape: tuple[int, ...], *purpose: object) -> Floats:
        """The fewest objects that each cell of a figure needs in order to be shown.

        Where scores are rounded it varies at random, so that whether a cell is shown says nothing of one object.
        """
        if not self.rounded:
            return np.full(shape, float(self.fewest))
        return self.fewest * stream(self.secret, "floors", *purpose).uniform(1, 1.5, shape)

    def blurred(self, counts: Floats, *purpose: object) -> Floats:
        """Where scores are rounded, the counts with noise of half their Poisson error, and rounded to that error."""
        if not self.rounded:
            return counts
        # Twice the root of a count has a Poisson error of 1, whatever the count.
        roots = 2 * np.sqrt(counts.clip(0))
        noise = stream(self.secret, "noise", *purpose).normal(0, 0.5, counts.shape)
        return np.where(counts > 0, (np.round(roots + noise) / 2) ** 2, 0)


def rounding_step(error: float) -> float:
    """The largest of 1, 2 and 5 times a power of ten that is within the standard error."""
    power = 10.0 ** np.floor(np.log10(error))
    return float(power * max(digit for digit in (1, 2, 5) if digit == 1 or digit * power <= error))


def rounding_slack(score: Score) -> float:
    """The most by which rounding can have moved a score, from what is shown of it."""
    # The step is within a quarter of the interval, which rounding only widens.
    error = (score.high - score.low) / 4
    if np.isnan(error):
        # Or it is within half of what chance gives, which may itself have been rounded down by half a step.
        error = np.nan_to_num(score.chance) * 2 / 3
    # A score with no error is rounded to two or three digits, and its interval then spans a step at most.
    return rounding_step(max(error * (1 + 1e-9), abs(score.value) / 100, 1e-7)) / 2


def pooled(objects: Floats, amounts: Floats, disclosure: Disclosure, purpose: str) -> Floats:
    """A histogram in which no cell isolates a few objects.

    `objects` counts those in each cell, and `amounts` is their weight, in units of objects; both may have any number
    of dimensions. Cells with too few objects are pooled with their neighbours, in blocks that double in size until
    they hold enough, and a block's amount is spread evenly over those cells. What is still too few is left out.
    """
    if disclosure.fewest <= 1:
        return amounts
    shown = np.zeros(objects.shape)
    waiting = np.ones(objects.shape, bool)
    for level in range(int(np.ceil(np.log2(max(objects.shape)))) + 1):
        places = np.indices(objects.shape)[:, waiting] >> level
        block = np.ravel_multi_index(tuple(places), objects.shape)
        cells = np.bincount(block, minlength=objects.size)
        count = np.bincount(block, objects[waiting], objects.size)
        amount = disclosure.blurred(np.bincount(block, amounts[waiting], objects.size), purpose, level)
        enough = (count >= disclosure.floors(count.shape, purpose, level))[block]
        shown[waiting] = np.where(enough, amount[block] / cells[block], 0)
        waiting[waiting] = ~enough
    return shown
