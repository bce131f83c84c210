"""Weighted statistics with 95% intervals. A weight of k equals k copies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from phatz.arrays import Bools, Floats
from phatz.chunks import spans
from phatz.weights import effective_size

Z95 = 1.959964
#: "Beyond" means by more than this, so that storing a gridded redshift as text or float32 changes nothing.
SLACK = 1e-6
TIE = 1e-9
#: A long sum is taken over this many objects at a time, so that its terms stay in cache.
BATCH = 30_000


@dataclass(frozen=True)
class Score:
    """NaN where undefined."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    #: The objects that it rests on.
    count: int = 0
    #: For a distance, which has no interval: what chance alone stays under 95% of the time.
    chance: float = np.nan

    def map(self, function: Callable[[float], float]) -> "Score":
        """Through an increasing function."""
        return replace(self, value=function(self.value), low=function(self.low), high=function(self.high))


def student95(freedom: float) -> float:
    """Half the central 95% of Student's t."""
    # SciPy is slow to import, and `validate` reads the metrics' declarations but computes none.
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))


def beyond(values: Floats, threshold: float) -> Bools:
    """True for NaN too: an object with no prediction is an outlier."""
    return ~((values <= threshold + SLACK) & (values >= -threshold - SLACK))


def _power_sums(values: Floats, weight: Floats, centre: float) -> Floats:
    """The sums of the squares and of the cubes of each object's share of the mean's distance from `centre`."""
    sums, total = np.zeros(2), weight.sum()
    for rows in spans(len(values), BATCH):
        terms = weight[rows] / total * (values[rows] - centre)
        sums += terms @ terms, (terms * terms) @ terms
    return sums


def mean(values: Floats, weight: Floats) -> Score:
    """The interval corrects for skew (Hall 1992), which is large for a loss with rare outliers."""
    if not len(values):
        return Score()
    value, size = float(weight @ values / weight.sum()), effective_size(weight)
    if size < 2:
        return Score(value, count=len(values))
    squares, cubes = _power_sums(values, weight, value)
    error = float(np.sqrt(squares * size / (size - 1)))
    skew = float(cubes / error**3) if error > 1e-100 else 0.0
    t = student95(size - 1) * np.array([1, -1])
    if abs(skew) > 1e-6:
        # Beyond this skew the inverse of Hall's cubic stops widening the interval and folds back.
        skew = float(np.clip(skew, -0.4, 0.4))
        t = 3 / skew * (np.cbrt(1 + skew * (t - skew / 6)) - 1)
    low, high = value - error * t
    return Score(value, float(low), float(high), len(values))


def rate(events: Bools, weight: Floats) -> Score:
    """Wilson's interval, on the effective sample size."""
    p, size = float(weight[events].sum() / weight.sum()), effective_size(weight)
    if 0 < p < 1:
        # Events that fall on the heavier objects count for fewer than Kish's size says.
        size = min(size, float(p * (1 - p) / _power_sums(events, weight, p)[0]))
    p = min(p, 1.0)
    centre, half = p + Z95**2 / (2 * size), Z95 * np.sqrt(p * (1 - p) / size + Z95**2 / (4 * size**2))
    low, high = np.array([centre - half, centre + half]) / (1 + Z95**2 / size)
    return Score(p, float(np.clip(low, 0, p)), float(np.clip(high, p, 1)), len(events))


def from_blocks(value: float, blocks: Sequence[float] | Floats, count: int) -> Score:
    """An interval from the same statistic on disjoint random blocks of the objects (sectioning)."""
    blocks = np.asarray(blocks)[np.isfinite(blocks)]
    if len(blocks) < 2:
        return Score(value, count=count)
    half = float(student95(len(blocks) - 1) * np.std(blocks, ddof=1) / np.sqrt(len(blocks)))
    return Score(value, value - half, value + half, count)


@dataclass(frozen=True)
class Distribution:
    """Ascending values, with positive weights."""

    values: Floats
    weight: Floats

    @classmethod
    def of(cls, values: Floats, weight: Floats) -> "Distribution":
        if len(weight) and weight.min() == weight.max():
            return cls(np.sort(values), weight)
        order = np.argsort(values)
        return cls(values[order], weight[order])

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def cumulative(self) -> Floats:
        total = np.cumsum(self.weight, dtype=float)
        total /= total[-1]
        return total

    def quantiles(self, levels: Floats | Sequence[float]) -> Floats:
        """NumPy's `averaged_inverted_cdf`, with weights."""
        if not len(self):
            return np.full(len(levels), np.nan)
        sides = np.searchsorted(self.cumulative, np.add.outer([-TIE, TIE], levels))
        return self.values[np.minimum(sides, len(self) - 1)].mean(axis=0)

    @cached_property
    def median(self) -> float:
        return float(self.quantiles([0.5])[0])

    def median_score(self) -> Score:
        """With Woodruff's (1952) interval."""
        if not len(self):
            return Score()
        half = Z95 / 2 / np.sqrt(effective_size(self.weight))
        low, high = self.quantiles([0.5 - half, 0.5 + half]) if half < 0.5 else (np.nan, np.nan)
        return Score(self.median, float(low), float(high), len(self))

    def distances(self, centre: float) -> "Distribution":
        offsets = self.values - centre
        return Distribution.of(np.abs(offsets, out=offsets), self.weight)

    def within(self, centre: float, distance: float) -> "Distribution":
        start, stop = np.searchsorted(self.values, [centre - distance - SLACK, centre + distance + SLACK])
        return self if stop - start == len(self) else Distribution(self.values[start:stop], self.weight[start:stop])

    @cached_property
    def mad(self) -> float:
        return self.distances(self.median).median

    @cached_property
    def biweight(self) -> tuple[float, float]:
        """Location (c = 6) and scale (c = 9) about the median (Beers, Flynn & Gebhardt 1990)."""
        if not self.mad >= SLACK:
            return self.median, self.mad * 0
        sums = np.zeros(4)
        for rows in spans(len(self), BATCH):
            offset = self.values[rows] - self.median
            near, room = (np.maximum(1 - (offset * (1 / (c * self.mad))) ** 2, 0) for c in (6, 9))
            terms = near**2 * offset, near**2, (offset * room**2) ** 2, room * (5 * room - 4)
            sums += [self.weight[rows] @ term for term in terms]
        return self.median + float(sums[0] / sums[1]), float(np.sqrt(self.weight.sum() * sums[2]) / abs(sums[3]))

    @cached_property
    def clipped_biweight(self) -> tuple[float, float]:
        """After three rounds of clipping at 3 scales (Tanaka et al. 2018, §4.1)."""
        kept = self
        for _ in range(3 if len(self) else 0):
            location, scale = kept.biweight
            kept = kept.within(location, 3 * scale)
        return kept.biweight
