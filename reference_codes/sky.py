"""The posterior under a population of galaxies that was fitted to real surveys. It needs no training set.

The model is the one that simulates the `sky` population: SEDs with their scatter, and luminosity functions for a prior.
It finds each band's zero point and errors, and the survey's selection in redshift, from the photometry that it is to
estimate. Where there is a training set it finds them from that, and corrects the SEDs too.
"""

from phatz.arrays import Floats
from phatz.estimation import Estimates, Photometry, Training
from phatz.estimation.sky_adaptation import adapted
from phatz.estimation.sky_fit import SkyFit

NEEDS = {"filters"}
#: It holds the model that simulations of this population are drawn from, and their boards say so.
KNOWS_POPULATION = "sky"


def train(data: Training) -> tuple[SkyFit, Floats]:
    return adapted(data), data.grid


def estimate(state: tuple[SkyFit, Floats], photometry: Photometry) -> Estimates:
    fit, grid = state
    return Estimates(pdf=fit.pdf(photometry, grid))
