"""The training set's N(z) for every object: the control of Schmidt et al. (2020).

It ignores the photometry and yet has a perfect PIT, which is why PIT statistics never rank.
"""

import numpy as np

from phatz.arrays import Floats
from phatz.estimation import Estimates, Photometry, Training
from phatz.estimation.densities import histograms

NEEDS = {"training"}


def train(data: Training) -> Floats:
    return histograms(data.redshift[None], data.weight[None], data.grid)


def estimate(state: Floats, photometry: Photometry) -> Estimates:
    return Estimates(pdf=np.repeat(state, len(photometry), axis=0))
