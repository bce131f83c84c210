"""The loss that ranks point estimates, and that the best estimate of a PDF minimises."""

import numpy as np

from phatz.arrays import Floats

GAMMA = 0.15


def loss(delta: Floats) -> Floats:
    """Of the scaled error: 0 when exact, ½ at γ, and 1 for a gross outlier (Tanaka et al. 2018, eq. 14)."""
    return delta**2 / (delta**2 + GAMMA**2)


def losses(estimate: Floats, z: Floats) -> Floats:
    """Of each estimate of a true redshift; 1 where there is no estimate."""
    return np.nan_to_num(loss((estimate - z) / (1 + z)), nan=1.0)
