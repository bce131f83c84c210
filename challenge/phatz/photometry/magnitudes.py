"""AB magnitudes and fluxes in µJy."""

import numpy as np

from phatz.arrays import Floats

ZERO_POINT = 23.9
#: d(magnitude)/d(ln flux), the 1.086 of the papers.
POGSON = 2.5 / np.log(10)


def to_flux(magnitude: Floats | float) -> Floats:
    return np.exp((ZERO_POINT - np.asarray(magnitude)) / POGSON)


def to_magnitude(flux: Floats) -> Floats:
    """NaN where the flux is not positive."""
    return ZERO_POINT - POGSON * np.log(np.where(flux > 0, flux, np.nan))


def asinh_magnitude(flux: Floats, softening: Floats) -> Floats:
    """The AB magnitude well above `softening`, and linear in flux below it (Lupton, Gunn & Szalay 1999)."""
    return ZERO_POINT - POGSON * (np.arcsinh(flux / (2 * softening)) + np.log(softening))
