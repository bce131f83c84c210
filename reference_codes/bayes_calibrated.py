"""`bayes` with zero points and each band's excess scatter from the training set, after BPZ as trained for PHAT.

Coe et al. (2006), and PHAT §2.2. It keeps the challenge's templates, where that run had a library of its own.
"""

from phatz.estimation import Estimates, Photometry, Training
from phatz.estimation.calibration import calibrate
from phatz.estimation.likelihood import fit_templates
from phatz.estimation.models import Models, models, sequence
from phatz.estimation.priors import learned_prior, spectral_classes

NEEDS = {"filters", "training"}


def train(data: Training) -> Models:
    if data.exact_templates:
        return calibrate(models(data), data, band_errors=True)
    grid = calibrate(models(data, sequence(data.templates, between=2)), data, band_errors=True).with_error(0.03)
    return learned_prior(grid, data, spectral_classes(grid))


def estimate(state: Models, photometry: Photometry) -> Estimates:
    return Estimates(pdf=fit_templates(state, photometry).pdf)
