"""The best single template by χ², after Le Phare and GOODZ.

Arnouts et al. (2002), Ilbert et al. (2006, 2009), and PHAT §2.5 and §2.8. Star-forming templates get two dust laws and
emission lines, no galaxy may be brighter than M_B = −24, and zero points are calibrated on the training set. It departs
from Le Phare in using the challenge's templates, not COSMOS's, and in having no 2175 Å bump.
"""

from phatz.estimation import Estimates, Photometry, Training
from phatz.estimation.calibration import calibrate
from phatz.estimation.likelihood import fit_templates
from phatz.estimation.models import Models, forms_stars, models, sequence, with_dust
from phatz.photometry.dust import calzetti, smc

NEEDS = {"filters"}


def train(data: Training) -> Models:
    if data.exact_templates:
        return models(data)
    seds = sequence(data.templates, between=1)
    # Empirical templates have their lines already.
    seds += [sed + sed.lines() for sed in seds if forms_stars(sed) and sed.mean(6540, 6590) < sed.mean(6300, 6800)]
    grid = models(data, with_dust(seds, [0.1, 0.25], [calzetti, smc])).no_brighter_than(-24)
    return calibrate(grid.with_error(0.05), data)


def estimate(state: Models, photometry: Photometry) -> Estimates:
    fit = fit_templates(state, photometry, marginalise=False)
    return Estimates(fit.z, fit.pdf, {"chi2": fit.chi2, "template": fit.template})
