"""The loss that ranks point estimates, and that the best estimate of a PDF minimises."""

from phatz.arrays import Floats

GAMMA = 0.15


def loss(delta: Floats) -> Floats:
    """Of the scaled error: 0 when exact, ½ at γ, and 1 for a gross outlier (Tanaka et al. 2018, eq. 14)."""
    return delta**2 / (delta**2 + GAMMA**2)
