"""The Milky Way's dimming of each band."""

import numpy as np

from phatz.arrays import Floats
from phatz.photometry.filters import Filter

R_V = 3.1
#: The anchors of the optical and infrared spline for that R_V: wavelength in Å, and A(λ)/E(B − V).
_ANCHORS = {np.inf: 0.0, 26_500: 0.265, 12_200: 0.829, 6000: 2.688, 5470: 3.055, 4670: 3.806, 4110: 4.315}


def fitzpatrick(wavelength: Floats) -> Floats:
    """A(λ)/E(B − V) of Fitzpatrick (1999) for R_V = 3.1, with λ in Å. It is held constant below 1000 Å."""
    from scipy.interpolate import CubicSpline

    x = 1e4 / np.maximum(wavelength, 1000)
    joins = 1e4 / np.array([2700, 2600])
    nodes = np.r_[1e4 / np.array(list(_ANCHORS)), joins]
    spline = CubicSpline(nodes, np.r_[list(_ANCHORS.values()), _ultraviolet(joins)], bc_type="natural")
    return np.where(x < joins[0], spline(x), _ultraviolet(x))


def band_extinction(curve: Filter) -> float:
    """A/E(B − V) through a curve, for a source that is flat in f_ν and little reddened."""
    weight = curve.per_photon / curve.wavelength
    dimmed = np.trapezoid(weight * fitzpatrick(curve.wavelength), curve.wavelength)
    return float(dimmed / np.trapezoid(weight, curve.wavelength))


def _ultraviolet(x: Floats) -> Floats:
    """A line, the bump at 2175 Å and the far-ultraviolet rise, with `x` in 1/µm."""
    slope = -0.824 + 4.717 / R_V
    intercept = 2.030 - 3.007 * slope
    bump = x**2 / ((x**2 - 4.596**2) ** 2 + (0.99 * x) ** 2)
    far = np.maximum(x - 5.9, 0)
    return R_V + intercept + slope * x + 3.23 * bump + 0.41 * (0.5392 * far**2 + 0.05644 * far**3)
