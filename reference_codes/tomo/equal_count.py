"""Bins that hold equal shares of the training set, and a forest that sorts objects into them.

It is the baseline of LSST DESC's tomo_challenge. A track's own edges are taken if it has any. With `code`, that code's
point estimates sort the objects instead.
"""

from phatz.estimation import Photometry
from phatz.tomo.classifying import Classifier, classifier
from phatz.tomo.contract import Binned, BinTraining

TASK = "bins"
NEEDS = {"training"}


def train(data: BinTraining, code: str = "") -> Classifier:
    return classifier(data, data.edges(), code)


def estimate(model: Classifier, photometry: Photometry) -> Binned:
    return Binned(model(photometry))
