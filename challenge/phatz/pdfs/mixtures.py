"""Kernels for Gaussian mixtures. `weights`, `means` and `widths` are (objects, components)."""

import numpy as np

from phatz.arrays import Floats
from phatz.kernels import kernel, summing
from phatz.pdfs.elementary import exp
from phatz.pdfs.integrals import ONE

#: A component is cut off this many widths from its mean.
REACH = 6.0
#: The corners of the polygon that stands for a component, in widths. It keeps the CDF within 3 × 10⁻⁵.
SPACING = 0.2
KNOTS = np.linspace(-REACH, REACH, round(2 * REACH / SPACING) + 1)
#: Joining points by lines adds SPACING²/6 to the variance, so they are taken from a Gaussian narrower by that.
#: The ends are zero: a sliver left there would be spread over the gap to the next component.
_HEIGHTS = np.r_[0, np.exp(-0.5 * KNOTS[1:-1] ** 2 / (1 - SPACING**2 / 6)), 0, 0]


@summing
def polygons(x: Floats, weights: Floats, means: Floats, widths: Floats) -> Floats:
    """The unnormalised sum of the components' polygons, at redshifts `x` of shape (objects, redshifts)."""
    y = np.zeros(x.shape)
    for i in range(len(y)):
        for c in range(weights.shape[1]):
            height = weights[i, c] / widths[i, c]
            per_step = 1 / (SPACING * widths[i, c])
            start = means[i, c] - REACH * widths[i, c]
            for k in range(x.shape[1]):
                place = min(max((x[i, k] - start) * per_step, 0.0), len(KNOTS) - 1.0)
                corner = np.uint32(place)
                low = _HEIGHTS[corner]
                y[i, k] += height * (low + (_HEIGHTS[corner + ONE] - low) * (place - corner))
    return y


@summing
def density(x: Floats, weights: Floats, means: Floats, widths: Floats) -> Floats:
    """Unnormalised densities at ascending redshifts `x`, of shape (1 or objects, redshifts)."""
    y = np.zeros((len(weights), x.shape[1]))
    for i in range(len(y)):
        knots = x[min(i, len(x) - 1)]
        for c in range(weights.shape[1]):
            mean = means[i, c]
            width = widths[i, c]
            height = weights[i, c] / width
            fall = -0.5 / width**2
            start = np.searchsorted(knots, mean - REACH * width)
            stop = np.searchsorted(knots, mean + REACH * width)
            for k in range(np.uint64(start), np.uint64(stop)):
                y[i, k] += height * exp(fall * (knots[k] - mean) ** 2)
    return y


@kernel
def climb(start: Floats, weights: Floats, means: Floats, widths: Floats) -> Floats:
    """The peak nearest to each start, by the fixed-point iteration of Carreira-Perpiñán (2000)."""
    z = start.copy()
    for i in range(len(z)):
        for _ in range(200):
            pull = total = 0.0
            for c in range(weights.shape[1]):
                share = weights[i, c] / widths[i, c] ** 3 * np.exp(-0.5 * ((z[i] - means[i, c]) / widths[i, c]) ** 2)
                pull += share * (means[i, c] - z[i])
                total += share
            if not abs(pull) > 1e-8 * total:
                break
            z[i] += pull / total
    return z
