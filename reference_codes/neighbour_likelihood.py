"""Neighbours of perturbed copies, weighted by a likelihood with both objects' errors, after FRANKEN-Z.

Tanaka et al. (2018) §3.3: the union of the 10 nearest in magnitude over 25 copies, weighted by their eq. 8. Only the
object is perturbed, not the training set. A sparse training set has no neighbour within the errors, so a fractional
error, chosen by validation, is added.
"""

import numpy as np

from phatz.arrays import Floats
from phatz.estimation import Photometry, Training
from phatz.estimation.densities import best, histograms
from phatz.estimation.neighbours import Neighbours, perturbed
from phatz.estimation.tuning import Smoothed, validated

NEEDS = {"training"}

FLOORS = (0.01, 0.03, 0.1, 0.3)


def fit(data: Training) -> tuple[Neighbours, float]:
    rest, held = data.split(500)
    space = data.features().magnitudes
    trial = Neighbours.of(rest, space)
    floor = validated(FLOORS, lambda share, objects: best(histogram((trial, share), objects), data.grid), held)
    return Neighbours.of(data, space), floor


def histogram(model: tuple[Neighbours, float], photometry: Photometry) -> Floats:
    neighbours, floor = model
    copies = perturbed(photometry, 25, neighbours.seed)
    rows = np.sort(np.hstack([neighbours.nearest(neighbours.space(copy), 10)[1] for copy in copies]), axis=1)
    chi2 = np.where(np.diff(rows, axis=1, prepend=-1) == 0, np.inf, 0)
    for band in range(len(photometry.bands)):
        flux, error = photometry.flux[:, band, None], photometry.error[:, band, None]
        theirs, their_error = neighbours.photometry.flux[:, band][rows], neighbours.photometry.error[:, band][rows]
        chi2 += np.nan_to_num((flux - theirs) ** 2 / (error**2 + their_error**2 + (floor * flux) ** 2) - 1)
    weights = neighbours.weight[rows] * np.exp((chi2.min(axis=1, keepdims=True) - chi2) / 2)
    return histograms(neighbours.redshift[rows], weights / weights.sum(axis=1, keepdims=True), neighbours.grid)


method = Smoothed(fit, histogram)
train, estimate = method.train, method.estimate
