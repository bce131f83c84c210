"""Luminosity functions."""

import numpy as np

from phatz.arrays import Floats
from phatz.photometry.magnitudes import POGSON


def schechter(absolute: Floats, m_star: Floats | float, alpha: float) -> Floats:
    """x^(α + 1) exp(−x) for x = L/L*: galaxies per unit of ln L, in units of φ* (Schechter 1976)."""
    log_x = ((m_star - absolute) / POGSON).clip(max=6)
    return np.exp((alpha + 1) * log_x - np.exp(log_x))
