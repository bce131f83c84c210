"""Interpolated templates under a prior P(z, T | m), marginalised over type, after BPZ.

Benítez (2000), Coe et al. (2006), and PHAT §2.1. The prior is learned from the training set, where BPZ's comes from the
Hubble Deep Field and holds only for the I band; with no training set it is flat.
"""

from phatz.estimation import Estimates, Photometry, Training
from phatz.estimation.likelihood import fit_templates
from phatz.estimation.models import Models, models, sequence
from phatz.estimation.priors import learned_prior, spectral_classes

NEEDS = {"filters"}


def train(data: Training) -> Models:
    if data.exact_templates:
        return models(data)
    grid = models(data, sequence(data.templates, between=2)).with_error(0.06)
    return learned_prior(grid, data, spectral_classes(grid))


def estimate(state: Models, photometry: Photometry) -> Estimates:
    return Estimates(pdf=fit_templates(state, photometry).pdf)
