"""Kernel regression over prior-weighted model colours, after Kernelz.

PHAT §2.7. Every model is a point in colour space, weighted by the prior; the estimate is the mean of their redshifts
under a Gaussian kernel, whose bandwidth is chosen on the training set. The kernel is widened by the photometric errors,
so that an undetected band does not count as a precise colour.
"""

from phatz.arrays import Floats
from phatz.estimation import Estimates, Photometry, Training
from phatz.estimation.likelihood import fit_templates
from phatz.estimation.models import Models, models, sequence
from phatz.estimation.priors import learned_prior, spectral_classes
from phatz.estimation.tuning import validated

NEEDS = {"filters", "training"}

BANDWIDTHS = (0.005, 0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.25)


def train(data: Training) -> Models:
    grid = models(data, sequence(data.templates))
    rest, held = data.split(1000)
    if not data.exact_templates:
        grid = learned_prior(grid, rest, spectral_classes(grid))
    return validated(map(grid.with_error, BANDWIDTHS), lambda choice, objects: _regress(choice, objects)[0], held)


def _regress(grid: Models, photometry: Photometry) -> tuple[Floats, Floats]:
    kernel = fit_templates(grid, photometry).pdf
    return kernel @ grid.grid / kernel.sum(axis=1), kernel


def estimate(state: Models, photometry: Photometry) -> Estimates:
    return Estimates(*_regress(state, photometry))
