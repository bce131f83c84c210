"""Models that age with redshift, a 0.1 mag model error, and no band beyond rest-frame K, after GAZELLE.

Kotulla & Fritze (2009), and PHAT §2.4. In place of GALEV's synthesis, each model forms stars from z = 8 at an
exponential rate, and is built from three populations: young, intermediate and old. Where the templates are exact it
uses them in place of its own.
"""

from dataclasses import replace

import numpy as np

from phatz.estimation import Estimates, Photometry, Training
from phatz.estimation.likelihood import fit_templates
from phatz.estimation.models import Models, models
from phatz.photometry.cosmology import age
from phatz.photometry.magnitudes import POGSON
from phatz.photometry.seds import stellar_populations

NEEDS = {"filters"}

#: e-folding times in Gyr; a negative one is a rising rate.
TIMESCALES = np.array([0.3, 0.6, 1, 1.5, 2.2, 3.5, 6, 15, -10, -3, -1, -0.3])
#: kcorrect's template for each population, and the ages in Gyr that it stands for.
POPULATIONS = {1: (0, 0.02), 4: (0.02, 1.0), 3: (1.0, np.inf)}
REST_K = 24_000


def train(data: Training) -> Models:
    grid = (models(data) if data.exact_templates else _ageing(data)).with_error(0.1 / POGSON)
    return replace(grid, template_error=np.where(grid.rest_wavelengths > REST_K, np.inf, 0))


def _ageing(data: Training) -> Models:
    excesses = (0, 0.08, 0.16, 0.3)
    basis = models(
        data, [stellar_populations()[index].reddened(excess) for excess in excesses for index in POPULATIONS]
    )
    now = np.maximum(age(data.grid) - age(np.array(8.0)), 0.05)
    limits = np.minimum(np.array(list(POPULATIONS.values()))[:, :, None], now)
    # (timescales, populations, redshifts): the mass formed between each population's two ages.
    formed = np.abs(np.diff(np.exp((limits - now) / TIMESCALES[:, None, None, None]), axis=2))[:, :, 0]
    flux = np.einsum(
        "tpz,epzb->etzb", formed, basis.flux.reshape(len(excesses), len(POPULATIONS), *basis.flux.shape[1:])
    )
    return replace(basis, flux=flux.reshape(-1, *flux.shape[2:]), seds=())


def estimate(state: Models, photometry: Photometry) -> Estimates:
    return Estimates(pdf=fit_templates(state, photometry).pdf)
