"""Transmission of the intergalactic medium, after Madau (1995, ApJ 441, 18)."""

from collections.abc import Callable

import numpy as np

from phatz.arrays import Floats

#: Transmission (redshifts, wavelengths) from rest wavelengths in Å and redshifts.
Igm = Callable[[Floats, Floats], Floats]

LYMAN_LIMIT = 911.75
#: The lines from n = 2 to 18, and A_n of eq. 15. The paper prints the first four; the rest are as in FSPS and BPZ.
_LINES = LYMAN_LIMIT / (1 - 1 / np.arange(2, 19) ** 2)
_STRENGTHS = 1e-4 * np.array(
    [36, 17, 11.846, 9.410, 7.960, 6.967, 6.236, 5.665, 5.200, 4.817, 4.487, 4.200, 3.947, 3.720, 3.520, 3.334, 3.1644]
)
LYMAN_ALPHA, LYMAN_BETA = _LINES[:2]


def madau(rest: Floats, z: Floats) -> Floats:
    """Line blanketing by the Lyman series (eq. 15) and the Lyman continuum (footnote 3)."""
    series = ((rest[:, None] < _LINES) * _STRENGTHS * (rest[:, None] / _LINES) ** 3.46).sum(axis=1)
    depth = np.outer((1 + z) ** 3.46, series)
    ionising = rest < LYMAN_LIMIT
    # The footnote's x_c is r·x_em, so each term is a power of 1 + z times a function of r.
    r, x_em = rest[ionising] / LYMAN_LIMIT, 1 + z
    depth[:, ionising] += np.maximum(
        np.outer(x_em**3.46, 0.25 * r**3 * (1 - r**0.46))
        + np.outer(x_em**1.68, 9.4 * r**1.5 * (1 - r**0.18) - 0.7 * r**3 * (r**-1.32 - 1) - 0.023 * (1 - r**1.68)),
        0,
    )
    return np.exp(-depth)


def step(rest: Floats, z: Floats) -> Floats:
    """The mean depressions D_A (1050–1170 Å) and D_B (920–1015 Å) as steps, and nothing below the Lyman limit."""
    below_alpha = madau(np.linspace(1050, 1170, 61), z).mean(axis=1, keepdims=True)
    below_beta = madau(np.linspace(920, 1015, 96), z).mean(axis=1, keepdims=True)
    return np.select([rest < LYMAN_LIMIT, rest < LYMAN_BETA, rest < LYMAN_ALPHA], [0.0, below_beta, below_alpha], 1.0)
