"""A continuous sequence of types, with no prior and no training, after Purger's template method.

Csabai et al. (2003), and PHAT §2.10. The templates are ordered by colour and the sequence is sampled at ten steps
between neighbours; the likelihood is integrated along it.
"""

from phatz.estimation import Estimates, Photometry, Training
from phatz.estimation.likelihood import fit_templates
from phatz.estimation.models import Models, models, sequence

NEEDS = {"filters"}

STEPS = 10


def train(data: Training) -> Models:
    return models(data, sequence(data.templates, between=STEPS - 1)).with_error(0 if data.exact_templates else 0.06)


def estimate(state: Models, photometry: Photometry) -> Estimates:
    fit = fit_templates(state, photometry)
    return Estimates(pdf=fit.pdf, columns={"type": fit.template / STEPS})
