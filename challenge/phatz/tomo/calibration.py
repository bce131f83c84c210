"""Each bin's n(z) from the training objects that fall in it, weighted to stand for the survey."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d

from phatz.arrays import Bools, Floats, Ints
from phatz.catalogues.photometry import Photometry
from phatz.tomo.binning import CELL, UNASSIGNED
from phatz.tomo.contract import Binned, BinTraining, lensing_weights
from phatz.tomo.entries import Distributions

REALISATIONS = 100
#: A bin with fewer training objects cannot be calibrated, and is left empty.
FEWEST_IN_BIN = 10
#: A cell that holds one training object is smoothed over this many cells; a fuller one over fewer.
WIDEST_KERNEL = 8.0
#: This share of each n(z) is spread over all redshifts, since no cell is certain to be empty.
FLOOR = 1e-6


@dataclass(frozen=True)
class Calibrators:
    """The training objects, in strata within the bins. Each stratum stands for the survey's objects in it."""

    data: BinTraining
    redshift: Floats
    bin: Ints
    #: Of each object within its bin, from 0 to below `strata`.
    stratum: Ints
    strata: int
    #: A negative weight takes away objects that should not be there.
    weight: Floats

    @property
    def _bins(self) -> int:
        return self.data.binning.bins

    @cached_property
    def _group(self) -> Ints:
        return self._grouped(self.bin, self.stratum)

    def _grouped(self, bins: Ints, stratum: Ints) -> Ints:
        """One number for each stratum of each bin, and one more after those for the unassigned."""
        return np.where(bins >= 0, bins * self.strata + stratum, self._bins * self.strata)

    def _sums(self, group: Ints, weight: Floats) -> Floats:
        return np.bincount(group, weight, self._bins * self.strata + 1)

    @cached_property
    def _calibrated(self) -> Bools:
        """For each group, whether training objects can stand for it."""
        counts = self._sums(self._group, self.weight > 0)[:-1].reshape(self._bins, self.strata)
        enough = counts.sum(axis=1, keepdims=True) >= FEWEST_IN_BIN
        return np.r_[((counts > 0) & enough).ravel(), False]

    def binned(self, photometry: Photometry, bins: Ints, stratum: Ints) -> Binned:
        """Of survey objects. One is left out if no training object stands for it."""
        group = self._grouped(bins, stratum)
        kept = self._calibrated[group]
        return Binned(np.where(kept, bins, UNASSIGNED), self._sums(group, lensing_weights(photometry) * kept))

    def distributions(
        self, tally: Floats, redrawn: Callable[[int], Floats] | None = None, widening: float = 1
    ) -> Distributions:
        """With realisations from the Bayesian bootstrap of the training set (Rubin 1981).

        `tally` is the survey's weight in each stratum: the sum of the tallies that `binned` gave. `redrawn` gives the
        training objects' weights in each realisation in turn, where those are uncertain too. Each realisation is
        put `widening` times as far from the best n(z) as it fell.
        """
        rng = self.data.rng("bootstrap")
        weights = (redrawn(index) if redrawn else self.weight for index in range(REALISATIONS))
        resampled = [self._histograms(weight * rng.standard_exponential(len(weight)), tally) for weight in weights]
        best = self._histograms(self.weight, tally)
        resampled = [best + widening * (each - best) for each in resampled]
        counts = self._deposited(self.weight > 0)
        kernels = np.array([_kernel(cells) for cells in counts])
        histograms = _proper(np.stack([best, *resampled], axis=1) @ kernels)
        return Distributions.on_grid(self.data.cells, histograms[:, 0], histograms[:, 1:])

    def _histograms(self, weight: Floats, tally: Floats) -> Floats:
        """(bins, cells), with each stratum scaled to the survey's weight in it."""
        held = self._sums(self._group, weight)
        return self._deposited(weight * (tally / np.where(held > 0, held, np.inf))[self._group])

    @cached_property
    def _places(self) -> tuple[Ints, Floats]:
        """Each object's lower cell among those of all bins, and its share in the next, which keeps its redshift."""
        cells = len(self.data.cells) - 1
        place = (self.redshift / CELL - 0.5).clip(0, cells - 1)
        lower = np.minimum(place.astype(int), cells - 2)
        return np.where(self.bin >= 0, self.bin, self._bins) * cells + lower, place - lower

    def _deposited(self, weight: Floats) -> Floats:
        """(bins, cells)"""
        lower, share = self._places
        size = (self._bins + 1) * (len(self.data.cells) - 1)
        sums = np.bincount(lower, weight * (1 - share), size) + np.bincount(lower + 1, weight * share, size)
        return sums.reshape(self._bins + 1, -1)[:-1]


def _proper(histograms: Floats) -> Floats:
    """Probabilities above 0 along the last axis, tilted so that to lift the negative cells does not move the mean."""
    totals = histograms.sum(axis=-1, keepdims=True)
    signed = histograms / np.where(totals > 0, totals, np.inf) + FLOOR / histograms.shape[-1]
    place = np.arange(signed.shape[-1])
    offsets = place - (signed @ place / signed.sum(axis=-1))[..., None]
    proper = np.maximum(signed, FLOOR / len(place))
    for _ in range(4):
        tilt = (proper * offsets).sum(axis=-1, keepdims=True) / (proper * offsets**2).sum(axis=-1, keepdims=True)
        proper = proper * np.exp((-tilt * offsets).clip(-1, 1))
    return proper


def _kernel(counts: Floats) -> Floats:
    """(cells, cells): how each cell's objects are spread. It is symmetric about each, so that it keeps the mean."""
    place = np.arange(len(counts))
    width = WIDEST_KERNEL / np.sqrt(np.maximum(gaussian_filter1d(counts, 2), 1))
    offsets = place - place[:, None]
    reach = np.minimum(place, place[::-1])[:, None]
    kernel = np.exp(-0.5 * (offsets / width[:, None]) ** 2) * (np.abs(offsets) <= reach)
    return kernel / kernel.sum(axis=1, keepdims=True)
