"""How far in redshift a grid must go, where the user does not say."""

from collections.abc import Iterable

import numpy as np

from phatz.arrays import Floats
from phatz.photometry.filters import Filter

#: Å.
LYMAN_ALPHA = 1216.0
#: Optical surveys end here, and no galaxy is known beyond the second.
USUAL_REACH = 6.0
FURTHEST_REACH = 15.0
#: Of a grid that the user does not choose.
STEP = 0.01


def reach_of_sample(redshifts: Floats) -> float:
    """A tenth beyond the highest of some redshifts, rounded up to a half, and between 1 and 20."""
    return float(np.clip(np.ceil(2.2 * redshifts.max()) / 2, 1, 20))


def reach_of_filters(filters: Iterable[Filter]) -> float:
    """Where Lyα enters the second reddest band, beyond which a galaxy has no colour.

    It is rounded down to a half, and lies between 6 and 15.
    """
    centres = sorted(curve.centre for curve in filters)
    if len(centres) < 2:
        return USUAL_REACH
    redshift = centres[-2] / LYMAN_ALPHA - 1
    return float(np.clip(np.floor(2 * redshift) / 2, USUAL_REACH, FURTHEST_REACH))
