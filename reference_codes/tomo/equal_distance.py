"""Bins that are equally deep in comoving distance, and a forest that sorts objects into them, after FunBins.

That won LSST DESC's tomo_challenge. The bins span the training set's redshifts. With `code`, that code's point
estimates sort the objects instead.
"""

from phatz.estimation import Photometry
from phatz.tomo.classifying import Classifier, classifier, equal_distances
from phatz.tomo.contract import Binned, BinTraining

TASK = "bins"
NEEDS = {"training"}


def train(data: BinTraining, code: str = "") -> Classifier:
    return classifier(data, equal_distances(data.redshift.min(), data.redshift.max(), data.binning.bins), code)


def estimate(model: Classifier, photometry: Photometry) -> Binned:
    return Binned(model(photometry))
