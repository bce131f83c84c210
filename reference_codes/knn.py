"""The redshifts of 50 neighbours, weighted by reference weight, distance and photometric error, after NNPZ.

Cunha et al. (2009), and Tanaka et al. (2018) §3.5. The histogram is smoothed by a validated kernel, and an object with
a missing band still gets a PDF.
"""

from phatz.arrays import Floats
from phatz.estimation import Features, Photometry, Training
from phatz.estimation.densities import Smoothed, histograms
from phatz.estimation.neighbours import Neighbours

NEEDS = {"training"}


def fit(data: Training) -> tuple[Neighbours, Features, Floats]:
    features = data.features()
    return Neighbours.of(data, features.colours), features, features.errors(data.photometry).sum(axis=1)


def histogram(model: tuple[Neighbours, Features, Floats], photometry: Photometry) -> Floats:
    neighbours, features, their_errors = model
    distance, rows = neighbours.nearest(neighbours.space(photometry), 50)
    errors = features.errors(photometry).sum(axis=1, keepdims=True) + their_errors[rows]
    return histograms(neighbours.redshift[rows], neighbours.weight[rows] / (distance + 1e-4) / errors, neighbours.grid)


method = Smoothed(fit, histogram)
train, estimate = method.train, method.estimate
