"""The training objects in each bin, weighted cell by cell of a self-organising map. Cells with none are dropped.

After KiDS's gold sample (Wright et al. 2020). The map is a square grid that is trained in batches on the survey's
magnitudes and colours. Objects are binned by the point estimates of `code`, or by default of quick networks, out of
fold. The realisations are a bootstrap of the training set.
"""

from dataclasses import dataclass

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.chunks import spans
from phatz.estimation import Features, Photometry
from phatz.tomo.binning import bin_of
from phatz.tomo.calibration import Calibrators
from phatz.tomo.contract import Binned, BinTraining
from phatz.tomo.entries import Distributions
from phatz.tomo.feeding import Feed, feed

TASK = "nz"
NEEDS = {"training"}

#: The map has a cell for about this many training objects, and no more cells along a side than this.
IN_CELL = 12
LONGEST_SIDE = 32
EPOCHS = 12
MAPPED = 30_000


@dataclass(frozen=True)
class Model:
    feed: Feed
    edges: Floats
    features: Features
    #: (cells, features)
    cells: Floats
    calibrators: Calibrators


def _nearest(cells: Floats, x: Floats) -> Ints:
    # |x − c|² is least where x·c − |c|²/2 is greatest, which is one product of matrices.
    table = np.c_[cells, -(cells**2).sum(axis=1) / 2].T.astype(np.float32)
    points = np.c_[x, np.ones(len(x))].astype(np.float32)
    return np.concatenate([(points[rows] @ table).argmax(axis=1) for rows in spans(len(x), 128)])


def _mapped(x: Floats, side: int) -> Floats:
    """The cells start on the plane of the first two principal components."""
    grid = np.indices((side, side)).reshape(2, -1).T - (side - 1) / 2
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(x.T)))
    plane = np.resize((axes * np.sqrt(variances.clip(0))).T[::-1], (2, x.shape[1]))
    cells = x.mean(axis=0) + 4 * grid / side @ plane
    distances = np.linalg.norm(grid[:, None] - grid, axis=2)
    for width in np.geomspace(side / 4, 0.6, EPOCHS):
        nearest = _nearest(cells, x)
        sums = np.array([np.bincount(nearest, values, len(cells)) for values in (np.ones(len(x)), *x.T)]).T
        pulled = np.exp(-0.5 * np.minimum(distances / width, 20) ** 2) @ sums
        cells = pulled[:, 1:] / pulled[:, :1]
    return cells


def train(data: BinTraining, code: str = "") -> Model:
    """`code` names a code of redshifts to take the place of the quick networks."""
    estimates = feed(data, code, folds=2)
    edges = data.edges()
    features = data.features()
    side = int(np.clip(np.sqrt(len(data) / IN_CELL), 2, LONGEST_SIDE))
    cells = _mapped(features.space(data.unlabelled()[:MAPPED]), side)
    bins = bin_of(estimates.points(data.photometry), edges)
    cell = _nearest(cells, features.space(data.photometry))
    return Model(
        estimates, edges, features, cells, Calibrators(data, data.redshift, bins, cell, len(cells), data.weight)
    )


def estimate(model: Model, photometry: Photometry) -> Binned:
    bins = bin_of(model.feed.points(photometry), model.edges)
    return model.calibrators.binned(photometry, bins, _nearest(model.cells, model.features.space(photometry)))


def distributions(model: Model, tally: Floats) -> Distributions:
    return model.calibrators.distributions(tally)
