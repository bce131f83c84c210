"""Plain χ² over templates and Calzetti dust, with no prior and no training, after Hyperz.

Bolzonella, Miralles & Pelló (2000), and PHAT §2.6. Like Hyperz it takes the IGM as two steps, D_A and D_B, which PHAT
showed to fail above z ≈ 2 when the data have no noise.
"""

from phatz.estimation import Estimates, Photometry, Training
from phatz.estimation.likelihood import fit_templates
from phatz.estimation.models import Models, models
from phatz.photometry.igm import step

NEEDS = {"filters"}


def train(data: Training) -> Models:
    if data.exact_templates:
        return models(data, igm=step)
    seds = [sed.reddened(excess) for sed in data.templates for excess in (0, 0.05, 0.1, 0.2, 0.3)]
    return models(data, seds, step).with_error(0.05)


def estimate(state: Models, photometry: Photometry) -> Estimates:
    fit = fit_templates(state, photometry, marginalise=False)
    return Estimates(fit.z, fit.pdf, {"chi2": fit.chi2})
