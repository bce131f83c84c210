"""Corrects zero points and templates, and iterates its prior from the catalogue itself, after ZEBRA.

Feldmann et al. (2006), and PHAT §2.11. Templates are corrected through their model fluxes, by rest wavelength, and the
prior is on three classes of them. Where the templates are exact it is plain maximum likelihood, as ZEBRA was
for PHAT0.
"""

from dataclasses import replace

import numpy as np

from phatz.estimation import Estimates, Photometry, Training
from phatz.estimation.calibration import calibrate
from phatz.estimation.densities import smoothing
from phatz.estimation.likelihood import fit_templates
from phatz.estimation.models import Models, models, sequence
from phatz.estimation.priors import from_density, spectral_classes

NEEDS = {"filters"}

ITERATIONS = 8


def train(data: Training) -> tuple[Models, bool]:
    if data.exact_templates:
        return models(data), False
    grid = calibrate(models(data, sequence(data.templates, between=2)), data, each_template=True).with_error(0.05)
    classes = np.unique(spectral_classes(grid), return_inverse=True)[1]
    objects = data.unlabelled()[:4000]
    fits = [fit_templates(replace(grid, flux=grid.flux[classes == kind]), objects) for kind in range(classes.max() + 1)]
    least = np.min([fit.chi2 for fit in fits], axis=0)
    likelihood = (
        np.array([fit.pdf * np.exp((least - fit.chi2) / 2)[:, None] for fit in fits])
        / np.bincount(classes)[:, None, None]
    )
    prior, kernel = np.ones((len(fits), len(data.grid))), smoothing(data.grid, 0.05)
    for _ in range(ITERATIONS):
        evidence = np.einsum("cnz,cz->n", likelihood, prior)
        prior = (prior * np.einsum("cnz,n->cz", likelihood, 1 / evidence)) @ kernel + 1e-4
    return replace(grid, prior=from_density(prior[None], classes)), True


def estimate(state: tuple[Models, bool], photometry: Photometry) -> Estimates:
    grid, bayesian = state
    fit = fit_templates(grid, photometry, marginalise=bayesian)
    return Estimates(None if bayesian else fit.z, fit.pdf)
