"""The training set as the model grid of a χ² fit, with a Gaussian kernel, after Wolf's empirical χ².

Wolf (2009), and PHAT §2.14. Each training galaxy is scaled freely, as a template would be, and a kernel of 0.5 mag
holds it near the object's brightness. Only the 300 nearest are evaluated. The kernel in colour is chosen by validation.
"""

import numpy as np

from phatz.arrays import Floats
from phatz.estimation import Photometry, Training
from phatz.estimation.densities import best, histograms
from phatz.estimation.neighbours import Neighbours
from phatz.estimation.tuning import Smoothed, validated
from phatz.photometry.magnitudes import POGSON

NEEDS = {"training"}

KERNELS = (0.01, 0.02, 0.04, 0.08, 0.15)


def fit(data: Training) -> tuple[Neighbours, float]:
    rest, held = data.split(500)
    trial = Neighbours.of(rest)
    kernel = validated(KERNELS, lambda width, objects: best(histogram((trial, width), objects), data.grid), held)
    return Neighbours.of(data), kernel


def histogram(model: tuple[Neighbours, float], photometry: Photometry) -> Floats:
    neighbours, kernel = model
    rows = neighbours.nearest(neighbours.space(photometry), 300)[1]
    cross, square, total = np.zeros((3, *rows.shape))
    for flux, error, theirs in zip(photometry.flux.T, photometry.error.T, neighbours.photometry.flux.T, strict=True):
        grid = theirs[rows]
        # A band that the model lacks is as bad as a miss of 2σ.
        weight = np.nan_to_num(1 / (error**2 + (kernel * flux) ** 2))[:, None] * np.isfinite(grid)
        total += np.where(np.isnan(grid) & np.isfinite(flux)[:, None], 4, 0)
        own, grid = np.nan_to_num(flux)[:, None], np.nan_to_num(grid)
        cross, square, total = cross + weight * own * grid, square + weight * grid**2, total + weight * own**2
    scale = (cross / (square + 1e-300)).clip(1e-6)
    chi2 = total - scale * (2 * cross - scale * square) + (POGSON * np.log(scale) / 0.5) ** 2
    weights = neighbours.weight[rows] * np.exp((chi2.min(axis=1, keepdims=True) - chi2) / 2)
    return histograms(neighbours.redshift[rows], weights / weights.sum(axis=1, keepdims=True), neighbours.grid)


method = Smoothed(fit, histogram)
train, estimate = method.train, method.estimate
