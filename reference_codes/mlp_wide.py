"""A network of N:30:30:1 on magnitudes scaled to 0–1, after Singal's.

PHAT §2.18. It is trained by Adam, which converges where that network did not, and its output is the redshift itself.
"""

import numpy as np

from phatz.arrays import Floats
from phatz.estimation import Training
from phatz.estimation.networks import Scaling
from phatz.estimation.perceptrons import Perceptrons
from phatz.estimation.tuning import Regression

NEEDS = {"training"}


def zero_to_one(magnitudes: Floats) -> Scaling:
    return Scaling(magnitudes.min(axis=0), np.diag(1 / (np.ptp(magnitudes, axis=0) + 1e-3)))


def fit(data: Training) -> Perceptrons:
    return Perceptrons.fit(data, [30, 30], zero_to_one, members=1)


method = Regression(fit, Perceptrons.predict)
train, estimate = method.train, method.estimate
