"""Transmission of the intergalactic medium, after Madau (1995, ApJ 441, 18) or Inoue et al. (2014, MNRAS 442, 1805)."""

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
#: Table 2 of Inoue et al., for n = 2 to 40: the first coefficient of the forest, and that of damped systems. The other
#: columns follow from these, since each optical depth is continuous in redshift.
_FOREST = 1e-4 * np.array([
    169, 46.92, 22.39, 13.19, 8.707, 6.178, 4.609, 3.569, 2.843, 2.318, 1.923, 1.622, 1.385, 1.196, 1.043, 0.9174,
    0.8128, 0.7251, 0.6505, 0.5868, 0.5319, 0.4843, 0.4427, 0.4063, 0.3738, 0.3454, 0.3199, 0.2971, 0.2766, 0.2582,
    0.2415, 0.2263, 0.2126, 0.2, 0.1885, 0.1779, 0.1682, 0.1593, 0.151,
])  # fmt: skip
_DAMPED = 1e-4 * np.array([
    1.617, 1.545, 1.498, 1.46, 1.429, 1.402, 1.377, 1.355, 1.335, 1.316, 1.298, 1.281, 1.265, 1.25, 1.236, 1.222,
    1.209, 1.197, 1.185, 1.173, 1.162, 1.151, 1.14, 1.13, 1.12, 1.11, 1.101, 1.091, 1.082, 1.073, 1.065, 1.056,
    1.048, 1.04, 1.032, 1.024, 1.017, 1.009, 1.002,
])  # fmt: skip
#: The rest wavelength in Å beyond which no model here absorbs.
REDDEST_ABSORBED = 2000.0


def madau(rest: Floats, z: Floats) -> Floats:
    """Line blanketing by the Lyman series (eq. 15) and the Lyman continuum (footnote 3)."""
    series = ((rest[:, None] < _LINES) * _STRENGTHS * (rest[:, None] / _LINES) ** 3.46).sum(axis=1)
    depth = np.outer((1 + z) ** 3.46, series)
    ionising = rest < LYMAN_LIMIT
    # The footnote's x_c is r·x_em, so each term is a power of 1 + z times a function of r.
    r = rest[ionising] / LYMAN_LIMIT
    x_em = 1 + z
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


def inoue(rest: Floats, z: Floats) -> Floats:
    """The Lyman series and continuum of the Lyα forest and of damped systems (Inoue et al. 2014, eqs. 21–29)."""
    source = 1 + z[:, None]
    depth = np.zeros((len(z), len(rest)))
    for level, forest, damped in zip(range(2, 41), _FOREST, _DAMPED, strict=True):
        line = LYMAN_LIMIT / (1 - 1 / level**2)
        bluer = rest < line
        ratio = rest[bluer] / line
        # 1 + z of the absorber is source × ratio. Each power law takes over where it passes the last.
        low, middle, high = (source**power * ratio**power for power in (1.2, 3.7, 5.5))
        absorber = source * ratio
        depth[:, bluer] += forest * np.maximum(low, np.maximum(middle, high / 5.7**1.8) / 2.2**2.5)
        depth[:, bluer] += damped * absorber**2 * np.maximum(1, absorber / 3)
    ionising = rest < LYMAN_LIMIT
    absorber = source * rest[ionising] / LYMAN_LIMIT
    forest_continuum = absorber**2.1 * (_forest_column(source) - _forest_column(absorber))
    depth[:, ionising] += np.maximum(forest_continuum + _damped_continuum(source, absorber), 0)
    return np.exp(-depth)


def _forest_column(x: Floats) -> Floats:
    """The function of x = 1 + z whose differences, times the absorber's x^2.1, are eqs. 25–27."""
    return np.select([x < 2.2, x < 5.7], [-0.3248 * x**-0.9, 0.02545 * x**1.6 - 0.2496], 5.221e-4 * x**3.4 - 0.0314)


def _damped_continuum(source: Floats, absorber: Floats) -> Floats:
    """Eqs. 28 and 29, as a part that depends on the source's 1 + z, less one that does not."""
    tail = absorber**-0.3
    near = 0.2113 * source**2 - 0.07661 * source**2.3 * tail
    far = 0.634 + 0.04696 * source**3 - (0.01779 * source**3.3 + 0.2905) * tail
    own = np.where(absorber < 3, 0.1347 * absorber**2, 0.634 + 0.02916 * absorber**3 - 0.2905 * tail)
    return np.where(source < 3, near, far) - own


def asada(rest: Floats, z: Floats) -> Floats:
    """`inoue`, and from z = 6 the damping wing of Lyα in the gas around the galaxy (Asada et al., arXiv:2410.21543).

    The column density is their sigmoid in z, and the cross-section is that of Totani et al. (2006, eq. 1).
    """
    column = np.where(z >= 6, 10 ** (3.5918 / (1 + np.exp(-1.8414 * (z - 6))) + 18.001), 0)  # cm⁻²
    frequency = LYMAN_ALPHA / rest  # in units of Lyα's
    damping = 6.255486e8 / 2.46607e15  # the decay rate, likewise
    profile = damping**2 * frequency**4 / (4 * np.pi**2 * (frequency - 1) ** 2 + damping**2 * frequency**6 / 4)
    cross_section = 3 / (8 * np.pi) * (1e-8 * LYMAN_ALPHA) ** 2 * profile  # cm²
    return inoue(rest, z) * np.exp(-np.outer(column, cross_section * (rest < REDDEST_ABSORBED)))
