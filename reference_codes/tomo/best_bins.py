"""Edges and cuts that are chosen for dark energy's figure of merit, on held-out training objects.

Cross-fitted networks give each object a PDF. Each bin has an appetite for each redshift, and an object goes to the bin
whose appetite is greatest on average over its PDF. The best bins have that form, since to move one object changes the
figure of merit by a function of its redshift alone. The appetites are found by climbing the forecast's gradient, from
several starts. An edge may thus lie elsewhere for sharp PDFs than for vague ones, and an object may be left out.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.sparse import csr_array

from phatz.arrays import Floats, Ints
from phatz.chunks import map_chunks
from phatz.estimation import Photometry
from phatz.tomo.binning import CELL, UNASSIGNED, Binning, bin_of, cell_edges
from phatz.tomo.classifying import equal_distances
from phatz.tomo.contract import Binned, BinTraining
from phatz.tomo.cosmology import require_pyccl
from phatz.tomo.gradient import Differentiable
from phatz.tomo.posteriors import Posteriors

TASK = "bins"
NEEDS = {"training"}

FOLDS = 3
WIDTH = 64
#: The PDFs and the appetites have this many cells, even in ln(1 + z).
PDF_CELLS = 64
#: The climb takes at most this many training objects, and a forecast with this many bands of multipoles.
MOST_OBJECTS = 100_000
BANDS = 6
#: Every start is climbed for a few steps, and the best for more.
FIRST_STEPS = 40
FURTHER_STEPS = 80
#: In cells of the n(z). The climb would take the noise of a histogram for structure.
SMOOTHING = 0.7
#: At a start, a bin has this appetite between its edges, and none elsewhere. A step changes it by about 1.
FIRST_APPETITE = 8.0


@dataclass(frozen=True)
class Model:
    posteriors: Posteriors
    #: Of the PDFs' cells, in t = ln(1 + z).
    t_edges: Floats
    #: (bins + 1, cells). The last row is that of the unassigned.
    appetites: Floats


@dataclass(frozen=True)
class _Climb:
    """The training objects, as the forecast sees them."""

    #: (objects, cells), held out.
    pdfs: Floats
    #: (objects, cells of the n(z)): each object's share of the whole weight, in the cell of its redshift.
    shares: csr_array
    binning: Binning

    def _nz(self, membership: Floats) -> Floats:
        """(bins, cells of the n(z)), given (bins + 1, objects): how much of each object is in each bin."""
        return gaussian_filter1d(membership[:-1] @ self.shares, SMOOTHING, axis=1, output=float)

    def bins(self, appetites: Floats) -> Ints:
        return _chosen(appetites, self.pdfs)

    def merit(self, appetites: Floats) -> float:
        nz = self._nz(self.bins(appetites) == np.r_[np.arange(self.binning.bins), UNASSIGNED][:, None])
        return Differentiable(nz[nz.any(axis=1)], self.binning, BANDS).figure_of_merit("w0", "wa")

    def _slope(self, appetites: Floats) -> Floats:
        """Of ln(figure of merit), if each object is spread over the bins by a softmax of their appetites for it."""
        log_odds = appetites.astype(self.pdfs.dtype) @ self.pdfs.T
        # The floor keeps every bin from being empty.
        membership = np.exp(np.maximum(log_odds - log_odds.max(axis=0), -20))
        membership /= membership.sum(axis=0)
        by_nz = Differentiable(self._nz(membership), self.binning, BANDS).merit_gradient()
        by_nz = gaussian_filter1d(by_nz, SMOOTHING, axis=1, output=self.pdfs.dtype)
        worth = np.zeros_like(membership)
        worth[:-1] = by_nz @ self.shares.T
        worth -= (membership * worth).sum(axis=0)
        return (membership * worth) @ self.pdfs

    def climbed(self, appetites: Floats, steps: int) -> Floats:
        """By Adam's steps, with one scale for all the bins in each cell."""
        first = np.zeros(appetites.shape)
        second = np.zeros(appetites.shape[1])
        for step in range(1, steps + 1):
            slope = self._slope(appetites)
            first += 0.3 * (slope - first)
            second += max(0.1, 1 / step) * ((slope**2).max(axis=0) - second)
            appetites = appetites + first / np.sqrt(second + 1e-20)
        return appetites


def _chosen(appetites: Floats, pdfs: Floats) -> Ints:
    best = (pdfs @ appetites.T).argmax(axis=1)
    return np.where(best < len(appetites) - 1, best, UNASSIGNED)


def _starts(redshift: Floats, bins: int, t_edges: Floats) -> Iterator[Floats]:
    """Appetites for bins of equal depth, and for bins that widen in proportion to their redshift."""
    z = np.expm1((t_edges[1:] + t_edges[:-1]) / 2)
    lowest = max(np.quantile(redshift, 0.03), CELL)
    equal = [equal_distances(redshift.min(), top, bins)[1:-1] for top in np.quantile(redshift, (0.8, 0.9, 0.97))]
    widening = [np.geomspace(lowest, max(top, lowest), bins - 1) for top in np.quantile(redshift, (0.8, 0.9))]
    for inner_edges in (*equal, *widening):
        yield FIRST_APPETITE * (np.searchsorted(inner_edges, z) == np.arange(bins + 1)[:, None])


def train(data: BinTraining, steps: int = 7000) -> Model:
    """`steps` is the length of each network's training."""
    require_pyccl("best-bins")
    posteriors = Posteriors.untrained(data, FOLDS, WIDTH).trained(data, steps)
    some = data[:MOST_OBJECTS]
    highest = some.redshift.max() + 2 * CELL
    t_edges = np.linspace(np.log1p(some.redshift.min()), np.log1p(highest), PDF_CELLS + 1)
    pdfs = posteriors(some.photometry).probabilities(t_edges)
    cells = cell_edges(highest)
    places = (np.arange(len(some)), bin_of(some.redshift, cells))
    shares = csr_array((some.weight / some.weight.sum(), places), (len(some), len(cells) - 1))
    climb = _Climb(pdfs.astype(np.float32), shares.astype(np.float32), data.binning)

    starts = list(_starts(some.redshift, data.binning.bins, t_edges))
    best = max(map_chunks(lambda start: climb.climbed(start, FIRST_STEPS), starts), key=climb.merit)
    best = max(best, climb.climbed(best, FURTHER_STEPS), key=climb.merit)
    return Model(posteriors, t_edges, _in_order(best, climb.bins(best), some.redshift))


def _in_order(appetites: Floats, assigned: Ints, redshift: Floats) -> Floats:
    """The same bins, numbered by the median redshift of their objects. Empty ones come last."""
    members = (redshift[assigned == index] for index in range(len(appetites) - 1))
    medians = [np.median(z) if len(z) else np.inf for z in members]
    return appetites[[*np.argsort(medians), -1]]


def estimate(model: Model, photometry: Photometry) -> Binned:
    return Binned(_chosen(model.appetites, model.posteriors(photometry).probabilities(model.t_edges)))
