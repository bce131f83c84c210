"""Non-negative combinations of templates, with a template error function and a magnitude prior, after EAZY.

Brammer, van Dokkum & Coppi (2008), and PHAT §2.3. It combines the challenge's templates and one dusty starburst. The
error function has the shape of EAZY's but not its values, and the prior comes from the training set, not a light cone.
Like today's EAZY it has Inoue's IGM with Asada's damping wing, except where the templates are exact.
"""

from dataclasses import replace

from phatz.estimation import Estimates, Photometry, Training
from phatz.estimation.models import Models, error_function, models, sequence
from phatz.estimation.nonnegative import fit_combinations
from phatz.estimation.priors import learned_prior
from phatz.photometry.igm import asada

NEEDS = {"filters"}


def train(data: Training) -> Models:
    if data.exact_templates:
        return models(data)
    seds = sequence(data.templates)
    grid = models(data, [*seds, seds[-1].reddened(0.6)], asada).with_error(0.03)
    return learned_prior(replace(grid, template_error=error_function(grid)), data)


def estimate(state: Models, photometry: Photometry) -> Estimates:
    return Estimates(pdf=fit_combinations(state, photometry))
