"""The redshifts of 50 neighbours, weighted by reference weight, distance and photometric error, after NNPZ.

Cunha et al. (2009), and Tanaka et al. (2018) §3.5. Plain inverse distance suits only a training set as dense as HSC's,
so its power is chosen by validation, as is a kernel that smooths the histogram. A missing band still gives a PDF.
"""

from dataclasses import dataclass, replace

from phatz.arrays import Floats
from phatz.estimation import Features, Photometry, Training
from phatz.estimation.densities import best, histograms
from phatz.estimation.neighbours import Neighbours
from phatz.estimation.tuning import Smoothed, validated

NEEDS = {"training"}


@dataclass(frozen=True)
class Model:
    features: Features
    neighbours: Neighbours
    errors: Floats
    power: float = 1


def _model(data: Training) -> Model:
    features = data.features()
    return Model(features, Neighbours.of(data, features.space), features.errors(data.photometry).sum(axis=1))


def fit(data: Training) -> Model:
    rest, held = data.split(1000)
    trial = _model(rest)
    power = validated(
        (1, 2, 4, 8), lambda power, objects: best(histogram(replace(trial, power=power), objects), data.grid), held
    )
    return replace(_model(data), power=power)


def histogram(model: Model, photometry: Photometry) -> Floats:
    neighbours = model.neighbours
    distance, rows = neighbours.nearest(neighbours.space(photometry), 50)
    nearness = ((distance[:, :1] + 1e-3) / (distance + 1e-3)) ** model.power
    errors = model.features.errors(photometry).sum(axis=1, keepdims=True) + model.errors[rows]
    return histograms(neighbours.redshift[rows], neighbours.weight[rows] * nearness / errors, neighbours.grid)


method = Smoothed(fit, histogram)
train, estimate = method.train, method.estimate
