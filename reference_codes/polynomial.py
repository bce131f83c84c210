"""A second-order polynomial in magnitudes and colours, fitted for each object to those nearest in rank, after Li & Yee.

Li & Yee (2008), and PHAT §2.16. Nearness is the quadrature sum of differences in rank, taken within each magnitude and
colour of the training set. A ridge, chosen by validation, keeps the many coefficients in hand.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from phatz.arrays import Floats
from phatz.chunks import spans
from phatz.estimation import Features, Photometry, Training
from phatz.estimation.neighbours import Neighbours, local_fit
from phatz.estimation.tuning import Regression, validated

NEEDS = {"training"}

NEIGHBOURS = 300
RIDGES = (0.003, 0.03, 0.3, 3.0)


@dataclass(frozen=True)
class Model:
    features: Features
    neighbours: Neighbours
    colours: Floats


def _ranks(features: Features, quantiles: Floats, photometry: Photometry) -> Floats:
    columns = zip(features.both(photometry).T, quantiles.T, strict=True)
    return np.array([np.interp(values, known, np.linspace(0, 1, len(known))) for values, known in columns]).T


def _model(data: Training) -> Model:
    features = data.features()
    quantiles = np.quantile(features.both(data.photometry), np.linspace(0, 1, 201), axis=0)
    return Model(features, Neighbours.of(data, partial(_ranks, features, quantiles)), features.colours(data.photometry))


def fit(data: Training) -> tuple[Model, float]:
    rest, held = data.split(400)
    trial = _model(rest)
    return _model(data), validated(RIDGES, lambda ridge, objects: predict((trial, ridge), objects)[:, 0], held)


def predict(state: tuple[Model, float], photometry: Photometry) -> Floats:
    model, ridge = state
    neighbours, colours = model.neighbours, model.features.colours(photometry)
    nearest = neighbours.nearest(neighbours.space(photometry), NEIGHBOURS)[1]
    first, second = np.triu_indices(colours.shape[1])
    out = np.empty((len(colours), 2))
    for some in spans(len(colours), 16):
        offsets, z = model.colours[nearest[some]] - colours[some, None], neighbours.redshift[nearest[some]]
        terms = np.concatenate([offsets, offsets[:, :, first] * offsets[:, :, second]], axis=2).clip(-30, 30)
        coefficients, residuals = local_fit(terms, z, np.ones(z.shape), ridge)
        out[some] = np.c_[coefficients[:, 0].clip(z.min(axis=1), z.max(axis=1)), residuals.std(axis=1)]
    return out


method = Regression(fit, predict)
train, estimate = method.train, method.estimate
