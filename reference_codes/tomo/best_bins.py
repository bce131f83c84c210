"""Edges and cuts that are chosen for dark energy's figure of merit, on held-out training objects.

Cross-fitted networks give each object a redshift and a width, which put it in one of some hundreds of groups. The
training set gives each group's n(z). The groups are then shared out among the bins by climbing the forecast's gradient,
from several starts. An edge may thus lie elsewhere for sharp PDFs than for vague ones, and a group may be left out.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from phatz.arrays import Floats, Ints
from phatz.chunks import map_chunks
from phatz.estimation import Photometry
from phatz.tomo.binning import CELL, UNASSIGNED, Binning, bin_of, cell_edges, histograms
from phatz.tomo.classifying import equal_distances
from phatz.tomo.contract import Binned, BinTraining
from phatz.tomo.cosmology import require_pyccl
from phatz.tomo.gradient import Differentiable
from phatz.tomo.posteriors import Mixtures, Posteriors

TASK = "bins"
NEEDS = {"training"}

FOLDS = 3
WIDTH = 64
#: A group has about this many training objects, unless there would be more groups than this.
IN_GROUP = 150
MOST_GROUPS = 800
#: Each slice of estimated redshift is cut into this many groups by width.
WIDTHS = 5
#: The climb takes a forecast with this many bands of multipoles, and so many steps of this size in the log-odds.
BANDS = 6
CLIMB = 150
RATE = 0.2
#: Each start has bins of equal depth, up to the redshift that this share of the objects lie below.
STARTS = (0.7, 0.76, 0.81, 0.85, 0.88, 0.91, 0.94, 0.97, 0.99)


@dataclass(frozen=True)
class Groups:
    #: The edges of the slices of estimated redshift; and (slices, widths − 1) the inner edges of the widths in each.
    slices: Floats
    widths: Floats

    @classmethod
    def among(cls, mixtures: Mixtures, count: int) -> "Groups":
        z = mixtures.redshift
        # Thinner at both ends, where a bin may be worth having though it holds few objects.
        slices = np.quantile(z, np.sin(np.linspace(0, np.pi / 2, count + 1)) ** 2)
        slice_of = bin_of(z, slices)
        variance = mixtures.moments()[1]
        parts = (variance[slice_of == index] for index in range(count))
        levels = np.arange(1, WIDTHS) / WIDTHS
        return cls(slices, np.array([np.quantile(part if len(part) else variance, levels) for part in parts]))

    def __call__(self, mixtures: Mixtures) -> Ints:
        slice_of = bin_of(mixtures.redshift, self.slices)
        return slice_of * WIDTHS + (mixtures.moments()[1][:, None] > self.widths[slice_of]).sum(axis=1)


@dataclass(frozen=True)
class Model:
    posteriors: Posteriors
    groups: Groups
    #: Of each group.
    bins: Ints


def _climbed(start: Ints, shares: Floats, binning: Binning) -> tuple[float, Ints]:
    """The figure of merit and each group's bin, from the bins `start`. `shares` is (groups, cells).

    On the way each group is spread over the bins, and over one more for the unassigned. The steps are Adam's.
    """
    log_odds = -2.0 * np.minimum(np.abs(start[:, None] - np.arange(binning.bins + 1)), 2)
    log_odds[:, -1] = -4
    first = np.zeros(log_odds.shape)
    second = np.zeros((len(log_odds), 1))
    for step in range(1, CLIMB + 1):
        spread = softmax(log_odds, axis=1)
        gradient = Differentiable(spread[:, :-1].T @ shares, binning, BANDS).merit_gradient()
        worth = np.c_[shares @ gradient.T, np.zeros(len(shares))]
        slope = spread * (worth - (spread * worth).sum(axis=1, keepdims=True))
        first += 0.3 * (slope - first)
        second += max(0.2, 1 / step) * ((slope**2).max(axis=1, keepdims=True) - second)
        log_odds += RATE * first / np.sqrt(second + 1e-40)
    bins = log_odds.argmax(axis=1)
    filled = (bins == np.arange(binning.bins)[:, None]) @ shares
    merit = Differentiable(filled[filled.any(axis=1)], binning, BANDS).figure_of_merit("w0", "wa")
    return merit, np.where(bins < binning.bins, bins, UNASSIGNED)


def train(data: BinTraining, steps: int = 7000) -> Model:
    """`steps` is the length of each network's training."""
    require_pyccl("best-bins")
    posteriors = Posteriors.untrained(data, FOLDS, WIDTH).trained(data, steps)
    held_out = posteriors(data.photometry)
    bins = data.binning.bins
    slices = max(min(len(data) // IN_GROUP, MOST_GROUPS) // WIDTHS, 3 * bins)
    groups = Groups.among(held_out, slices)
    cells = cell_edges(data.redshift.max() + 2 * CELL)
    counts = histograms(groups(held_out), slices * WIDTHS, data.redshift, data.weight, cells)
    # The climb would take the noise of a histogram for structure.
    shares = gaussian_filter1d(counts, 0.7, axis=1) / counts.sum()

    middles = np.repeat((groups.slices[1:] + groups.slices[:-1]) / 2, WIDTHS)
    tops = np.quantile(data.redshift, STARTS)
    starts = [bin_of(middles, equal_distances(data.redshift.min(), top, bins)) for top in tops]
    _, best = max(map_chunks(lambda start: _climbed(start, shares, data.binning), starts), key=lambda end: end[0])
    return Model(posteriors, groups, _in_order(best, middles, bins))


def _in_order(assigned: Ints, redshift: Floats, bins: int) -> Ints:
    """The same bins, numbered by their groups' redshifts."""
    means = [redshift[assigned == index].mean() if (assigned == index).any() else np.inf for index in range(bins)]
    return np.where(assigned >= 0, np.argsort(np.argsort(means))[assigned], UNASSIGNED)


def estimate(model: Model, photometry: Photometry) -> Binned:
    return Binned(model.bins[model.groups(model.posteriors(photometry))])
