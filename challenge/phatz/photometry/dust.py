"""Dust laws k(λ) = A(λ)/E(B − V), with λ in Å."""

from collections.abc import Callable

import numpy as np

from phatz.arrays import Floats

DustLaw = Callable[[Floats], Floats]


def calzetti(wavelength: Floats) -> Floats:
    """Starbursts (Calzetti et al. 2000, eq. 4), continued in a straight line below 1200 Å."""
    x = 1e4 / np.maximum(wavelength, 1200)
    blue = -2.156 + 1.509 * x - 0.198 * x**2 + 0.011 * x**3
    red = -1.857 + 1.040 * x
    k = 2.659 * np.where(wavelength < 6300, blue, red) + 4.05
    return np.maximum(k, 0) + 0.0092 * np.maximum(1200 - wavelength, 0)


def smc(wavelength: Floats) -> Floats:
    """The Small Magellanic Cloud of Prévot et al. (1984), as the power law 1.39 λ[µm]^−1.2."""
    return 1.39 * (np.maximum(wavelength, 500) / 1e4) ** -1.2
