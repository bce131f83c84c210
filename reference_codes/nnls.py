"""Non-negative combinations of templates, with a template error function and a magnitude prior, after EAZY.

Brammer, van Dokkum & Coppi (2008), and PHAT §2.3. It combines the challenge's templates and one dusty starburst. The
error function is the one that EAZY had for COSMOS2020, and the prior comes from the training set, not a light cone.
Like today's EAZY it has Inoue's IGM with Asada's damping wing, except where the templates are exact.
"""

from dataclasses import replace

import numpy as np

from phatz.estimation import Estimates, Photometry, Training
from phatz.estimation.models import Models, models, sequence
from phatz.estimation.nonnegative import fit_combinations
from phatz.estimation.priors import learned_prior
from phatz.photometry.igm import asada

NEEDS = {"filters"}

#: The template error, as a share of the flux, at these rest wavelengths in Å.
REST = (900, 1200, 1500, 2500, 4000, 5000, 7000, 15_000, 20_000, 30_000, 50_000)
ERROR = (0.112, 0.052, 0.039, 0.039, 0.028, 0.022, 0.018, 0.021, 0.026, 0.071, 0.226)


def train(data: Training) -> Models:
    if data.exact_templates:
        return models(data)
    seds = sequence(data.templates)
    grid = models(data, [*seds, seds[-1].reddened(0.6)], asada).with_error(0.03)
    return learned_prior(replace(grid, template_error=np.interp(grid.rest_wavelengths, REST, ERROR)), data)


def estimate(state: Models, photometry: Photometry) -> Estimates:
    return Estimates(pdf=fit_combinations(state, photometry))
