"""Distances and ages in flat ΛCDM with H₀ = 70 km/s/Mpc and Ω_m = 0.3.

astropy.cosmology is the check in the tests; importing it would add most of a second to every run.
"""

import numpy as np

from phatz.arrays import Floats

OMEGA_M = 0.3
HUBBLE_DISTANCE = 299_792.458 / 70  # Mpc
HUBBLE_TIME = 977.792 / 70  # Gyr
_QUADRATURE = np.polynomial.legendre.leggauss(32)


def _expansion(z: Floats) -> Floats:
    return np.sqrt(OMEGA_M * (1 + z) ** 3 + 1 - OMEGA_M)


def comoving_distance(z: Floats) -> Floats:
    """In Mpc."""
    nodes, weights = _QUADRATURE
    # Many objects share the few redshifts of a grid.
    distinct, which = np.unique(z, return_inverse=True)
    integrals = (weights / _expansion(distinct[:, None] * (nodes + 1) / 2)).sum(axis=-1)
    return HUBBLE_DISTANCE * z / 2 * integrals[which].reshape(np.shape(z))


def distance_modulus(z: Floats) -> Floats:
    """Redshifts under 10⁻⁴ are taken as that, to keep it finite."""
    z = np.maximum(z, 1e-4)
    return 5 * np.log10((1 + z) * comoving_distance(z)) + 25


def volume_element(z: Floats) -> Floats:
    """dV/dz per steradian, in Mpc³."""
    return HUBBLE_DISTANCE * comoving_distance(z) ** 2 / _expansion(z)


def age(z: Floats) -> Floats:
    """Of the universe, in Gyr."""
    return HUBBLE_TIME * 2 / (3 * np.sqrt(1 - OMEGA_M)) * np.arcsinh(np.sqrt((1 / OMEGA_M - 1) / (1 + z) ** 3))
