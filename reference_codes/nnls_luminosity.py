"""Three templates combined, under a luminosity-function prior, after LRT.

Assef et al. (2008), and PHAT §2.9. The three are the reddest, a spiral and the bluest of the challenge's templates, not
LRT's own. Where the templates are exact it fits them one at a time, as LRT did for PHAT0.
"""

from phatz.estimation import Estimates, Photometry, Training
from phatz.estimation.likelihood import fit_templates
from phatz.estimation.models import Models, models, sequence
from phatz.estimation.nonnegative import fit_combinations
from phatz.estimation.priors import luminosity_prior

NEEDS = {"filters"}


def train(data: Training) -> tuple[Models, bool]:
    if data.exact_templates:
        return models(data), False
    seds = sequence(data.templates)
    grid = models(data, [seds[0], seds[len(seds) // 4], seds[-1]]).with_error(0.07)
    # The R-band function of Lin et al. (1996), for h = 0.7.
    return luminosity_prior(grid, data, m_star=-21.06, alpha=-0.7), True


def estimate(state: tuple[Models, bool], photometry: Photometry) -> Estimates:
    grid, combine = state
    return Estimates(pdf=fit_combinations(grid, photometry) if combine else fit_templates(grid, photometry, False).pdf)
