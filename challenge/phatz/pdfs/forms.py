"""Each form of P(z) as one type: a density that is linear or constant between knots."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phatz.arrays import Bools, Floats
from phatz.pdfs import integrals, mixtures

TIE = 1e-4


@dataclass(frozen=True)
class Pdfs:
    """Normalised PDFs. A row that is not `usable` is zero, and its statistics are NaN."""

    #: (1, knots) if the objects share a grid, else (objects, knots).
    x: Floats
    #: A density at each knot, or in each cell.
    y: Floats
    usable: Bools
    #: Whether the knots are the same for every object, however few objects there are.
    shared: bool

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def cumulative(self) -> Floats:
        """(objects, knots): the CDF."""
        return integrals.accumulate(self.x, self.y)

    def _masked(self, values: Floats) -> Floats:
        values[~self.usable] = np.nan
        return values

    def cdf(self, points: Floats) -> Floats:
        """At points of shape (1 or objects, points)."""
        return self._masked(integrals.cdf_at(self.x, self.y, self.cumulative, _contiguous(points)).clip(0, 1))

    def pit(self, z: Floats) -> Floats:
        return self.cdf(z[:, None])[:, 0]

    def density(self, z: Floats) -> Floats:
        return self._masked(integrals.density_at(self.x, self.y, _contiguous(z)))

    def quantiles(self, levels: Floats) -> Floats:
        """At levels of shape (1 or objects, levels). Where the CDF is flat at a level, the middle of the gap."""
        low, high = (integrals.quantiles(self.x, self.y, self.cumulative, levels + tie) for tie in (-1e-12, 1e-12))
        return self._masked((low + high) / 2)

    @cached_property
    def _moments(self) -> Floats:
        return self._masked(integrals.moments(self.x, self.y).T).T

    def mean(self) -> Floats:
        return self._moments[0]

    def median(self) -> Floats:
        return self.quantiles(np.array([[0.5]]))[:, 0]

    def mode(self) -> Floats:
        return self._masked(integrals.modes(self.x, self.y))

    def spread(self, about: Floats) -> Floats:
        """The root of the second moment about a redshift."""
        return np.sqrt(np.maximum(self._moments[1] - 2 * about * self.mean() + about**2, 0))

    def crps(self, z: Floats) -> Floats:
        return self._masked(integrals.crps(self.x, self.y, self.cumulative, _contiguous(z)))

    def cde_loss(self, z: Floats) -> Floats:
        """∫ P² − 2 P(z) (Izbicki & Lee 2017)."""
        return self._moments[2] - 2 * self.density(z)

    def on_grid(self, grid: Floats) -> Floats:
        """Densities at the nodes of a grid: as they are if it is theirs, or else the mean around each node."""
        if self.shared and self.y.shape[1] == self.x.shape[1] == len(grid) and np.allclose(self.x[0], grid, 0, 1e-6):
            return self.y
        edges = np.concatenate([grid[:1], (grid[1:] + grid[:-1]) / 2, grid[-1:]])
        return np.nan_to_num(np.diff(self.cdf(edges[None]), axis=1).clip(0) / np.diff(edges))


@dataclass(frozen=True)
class Mixtures(Pdfs):
    """Polygons serve for the integrals of Gaussian mixtures. A density and a mode come from the Gaussians."""

    #: Each is (objects, components), and an object's weights add up to 1.
    weights: Floats
    means: Floats
    widths: Floats

    def density(self, z: Floats) -> Floats:
        terms = self.weights / self.widths * np.exp(-0.5 * ((z[:, None] - self.means) / self.widths) ** 2)
        return self._masked(terms.sum(axis=1) / np.sqrt(2 * np.pi))

    def mode(self) -> Floats:
        """The polygon may misorder peaks of nearly one height, so each component's is climbed too."""
        starts = [integrals.modes(self.x, self.y), *np.ascontiguousarray(self.means.T)]
        peaks = np.array([mixtures.climb(start, self.weights, self.means, self.widths) for start in starts])
        heights = np.array([self.density(peak) for peak in peaks])
        highest = heights >= heights.max(axis=0) * (1 - 1e-9)
        return self._masked(np.where(highest, peaks, np.inf).min(axis=0))


def gridded(x: Floats, values: Floats) -> Pdfs:
    """Values at the nodes `x`, or in the bins between the edges `x`; `x` is one grid, or a row for each object."""
    knots = _contiguous(np.atleast_2d(x))
    broken = ~np.all(
        (knots[:, 1:] >= knots[:, :-1]) & np.isfinite(knots[:, :1]) & np.isfinite(knots[:, -1:]), 1, keepdims=True
    )
    if broken.any():
        knots, values = np.where(broken, np.arange(knots.shape[1], dtype=float), knots), np.where(broken, 0, values)
    values = np.ascontiguousarray(values, np.float32 if values.dtype == np.float32 else float).view()
    # As Arrow's arrays are, so that one compiled kernel serves for all.
    values.flags.writeable = False
    return Pdfs(knots, *integrals.normalise(knots, values), shared=x.ndim == 1)


def from_quantiles(levels: Floats, redshifts: Floats) -> Pdfs:
    """A CDF that is linear between the quantiles, and continues at the end slopes to 0 and 1."""
    x = np.array(redshifts, float)
    with np.errstate(invalid="ignore", divide="ignore"):
        falling = (np.diff(x, axis=1) < -1e-6).any(axis=1)
        x = _spread_ties(np.maximum.accumulate(x, axis=1))
        if levels[0] > 0:
            levels, x = np.r_[0, levels], np.c_[np.full(len(x), -np.inf), x]
        if levels[-1] < 1:
            levels, x = np.r_[levels, 1], np.c_[x, np.full(len(x), np.inf)]
        for end, near, far in ((0, 1, 2), (-1, -2, -3)) if len(levels) > 2 else ():
            slope = (x[:, far] - x[:, near]) / (levels[far] - levels[near])
            x[:, end] = np.where(np.isinf(x[:, end]), x[:, near] + slope * (levels[end] - levels[near]), x[:, end])
        # A row of zeros or of placeholders is no prediction, not a spike.
        absent = ~np.any(redshifts, axis=1) | ~((redshifts > -1) & (redshifts < 99)).any(axis=1)
        return gridded(x, np.where((falling | absent)[:, None], 0, np.diff(levels) / np.diff(x, axis=1)))


def from_samples(draws: Floats) -> Pdfs:
    """n sorted draws are the quantiles at (i − ½)/n."""
    return from_quantiles((np.arange(draws.shape[1]) + 0.5) / draws.shape[1], np.sort(draws, axis=1))


def from_mixture(weights: Floats, means: Floats, widths: Floats) -> Pdfs:
    """Gaussian mixtures, each array (objects, components), on knots that follow each object's components."""
    weights, means, widths = (np.array(part, float, order="C") for part in (weights, means, widths))
    with np.errstate(invalid="ignore", divide="ignore"):
        sound = (weights > 0) & (widths > 1e-9) & (widths < 1e3) & (means > -99) & (means < 99)
        usable = (sound | (weights == 0)).all(axis=1) & np.isfinite(weights).all(axis=1)
        usable &= (sound & (means > -1)).any(axis=1)
        sound &= usable[:, None]
        weights = np.where(sound, weights / weights.max(axis=1, keepdims=True), 0)
        weights /= weights.sum(axis=1, keepdims=True).clip(1)
    # An unused component borrows the heaviest one's place, so that it does not stretch the knots.
    heaviest = weights.argmax(axis=1)[:, None]
    means, widths = (
        np.where(sound, part, np.where(usable[:, None], np.take_along_axis(part, heaviest, 1), 1))
        for part in (means, widths)
    )
    x = np.sort((means[:, :, None] + widths[:, :, None] * mixtures.KNOTS).reshape(len(means), -1), axis=1)
    pdfs = gridded(x, mixtures.polygons(x, weights, means, widths))
    return Mixtures(pdfs.x, pdfs.y, pdfs.usable, False, weights, means, widths)


def _spread_ties(x: Floats) -> Floats:
    """Each run of equal values, spread evenly over `TIE`."""
    tied = x[:, 1:] == x[:, :-1]
    if not tied.any():
        return x
    index, untied = np.arange(x.shape[1]), np.zeros((len(x), 1), bool)
    first = np.maximum.accumulate(np.where(np.c_[untied, tied], 0, index), axis=1)
    last = np.minimum.accumulate(np.where(np.c_[tied, untied], index[-1], index)[:, ::-1], axis=1)[:, ::-1]
    spread = x + TIE * (index - (first + last) / 2) / np.maximum(last - first, 1)
    # A spread value may land exactly on a neighbour.
    return np.sort(spread, axis=1) + 1e-13 * index * tied.any(axis=1, keepdims=True)


def _contiguous(values: Floats) -> Floats:
    """One array type for the kernels, which are compiled anew for each."""
    return np.require(values, float, ["C", "W"])
