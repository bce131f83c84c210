"""The training objects in each bin, weighted to the survey's magnitudes and colours, after KiDS's DIR.

The weights are those of Lima et al. (2008), from nearest neighbours. Training objects are binned out of fold, by the
point estimates of `code`, or by default of quick networks. The realisations are a bootstrap of the training set.
"""

from dataclasses import dataclass

import numpy as np

from phatz.arrays import Floats
from phatz.catalogues.lima import lima_weights
from phatz.estimation import Photometry
from phatz.tomo.binning import bin_of
from phatz.tomo.calibration import Calibrators
from phatz.tomo.contract import Binned, BinTraining
from phatz.tomo.entries import Distributions
from phatz.tomo.feeding import Feed, feed

TASK = "nz"
NEEDS = {"training"}


@dataclass(frozen=True)
class Model:
    feed: Feed
    edges: Floats
    calibrators: Calibrators


def train(data: BinTraining, code: str = "") -> Model:
    """`code` names a code of redshifts to take the place of the quick networks."""
    estimates = feed(data, code, folds=2)
    edges = data.edges()
    bins = bin_of(estimates.points(data.photometry), edges)
    weight = lima_weights(data.photometry, data.unlabelled(), data.reference, data.weight)
    return Model(estimates, edges, Calibrators(data, data.redshift, bins, np.zeros_like(bins), 1, weight))


def estimate(model: Model, photometry: Photometry) -> Binned:
    bins = bin_of(model.feed.points(photometry), model.edges)
    return model.calibrators.binned(photometry, bins, np.zeros_like(bins))


def distributions(model: Model, tally: Floats) -> Distributions:
    return model.calibrators.distributions(tally)
