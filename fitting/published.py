"""Published numbers of galaxies. They set the total luminosity function, which spectroscopic samples cannot."""

import numpy as np

from phatz.arrays import Floats

SQUARE_ARCMINUTE = np.radians(1 / 60) ** 2


def i_band_counts(magnitude: Floats) -> Floats:
    """Per steradian and magnitude, from 46 × 10^(0.31 (i − 25)) brighter than i in a square arcminute.

    That is eq. 3.7 of the LSST Science Book (2009), which is fitted to the CFHTLS Deep fields over 20.5 < i < 25.5.
    """
    return 46 * 0.31 * np.log(10) * 10 ** (0.31 * (magnitude - 25)) / SQUARE_ARCMINUTE


def redshifts(magnitude: float, z: Floats) -> Floats:
    """P(z | i) on the nodes `z`: from DEEP2 where that is complete, and from the Hubble Deep Field beyond."""
    return deep2_redshifts(magnitude, z) if magnitude < 23 else deep_field_redshifts(magnitude, z)


def deep2_redshifts(magnitude: float, z: Floats) -> Floats:
    """The change with i of the Science Book's N(z) brighter than i: z² exp(−z/z₀), z₀ = 0.0417 i − 0.744 (eq. 3.8)."""
    scale = 0.0417 * magnitude - 0.744
    density = z**2 * np.exp(-z / scale) * np.maximum(0.31 * np.log(10) + 0.0417 * (z / scale - 3) / scale, 0)
    return density / np.trapezoid(density, z)


def deep_field_redshifts(magnitude: float, z: Floats) -> Floats:
    """P(z | I) on the nodes `z`, for I > 20: the prior of Benítez (2000) from the Hubble Deep Field, as BPZ has it."""
    fainter = magnitude - 20
    early = 0.35 * np.exp(-0.45 * fainter)
    spiral = 0.5 * np.exp(-0.147 * fainter)
    types = ((early, 2.465, 0.431, 0.0913), (spiral, 1.806, 0.39, 0.0636), (1 - early - spiral, 0.906, 0.0626, 0.123))
    density = np.zeros(len(z))
    for share, power, scale, growth in types:
        shape = z**power * np.exp(-((z / (scale + growth * fainter)) ** power))
        density += share * shape / np.trapezoid(shape, z)
    return density


def ultraviolet_schechter(z: Floats) -> tuple[Floats, Floats, Floats]:
    """φ* in Mpc⁻³, M* and α at 1600 Å, for 2 < z < 10 (Bouwens et al. 2021, AJ 162, 47)."""
    m_star = np.where(z < 2.46, -20.89 - 1.09 * (z - 2.46), -21.03 - 0.04 * (z - 6))
    return 0.4e-3 * 10 ** (-0.33 * (z - 6) - 0.024 * (z - 6) ** 2), m_star, -1.94 - 0.11 * (z - 6)
