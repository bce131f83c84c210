"""Three templates combined, under a luminosity-function prior, after LRT.

Assef et al. (2008), and PHAT §2.9. The three are those of the challenge's templates that are most like an elliptical,
a spiral and a young starburst, not LRT's own. Where the templates are exact it fits them one at a time, as LRT did
for PHAT0.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from phatz.arrays import Floats
from phatz.estimation import Estimates, Photometry, Training
from phatz.estimation.likelihood import fit_templates
from phatz.estimation.models import Models, models
from phatz.estimation.nonnegative import fit_combinations
from phatz.estimation.priors import luminosity_prior
from phatz.photometry.seds import Sed, load_sed

NEEDS = {"filters"}


def train(data: Training) -> tuple[Models, bool]:
    if data.exact_templates:
        return models(data), False
    seds = [_most_like(load_sed(name), data.templates) for name in ("El_B2004a", "Scd_B2004a", "ssp_5Myr_z008")]
    grid = models(data, seds).with_error(0.07)
    # The R-band function of Lin et al. (1996), for h = 0.7.
    return luminosity_prior(grid, data, m_star=-21.06, alpha=-0.7), True


def _most_like(wanted: Sed, seds: Sequence[Sed]) -> Sed:
    def shape(sed: Sed) -> Floats:
        return np.log([sed.mean(*band) + 1e-6 for band in pairwise(np.geomspace(2500, 20_000, 9))])

    target = shape(wanted.normalised())
    return min((sed.normalised() for sed in seds), key=lambda sed: np.var(shape(sed) - target))


def estimate(state: tuple[Models, bool], photometry: Photometry) -> Estimates:
    grid, combine = state
    return Estimates(pdf=fit_combinations(grid, photometry) if combine else fit_templates(grid, photometry, False).pdf)
