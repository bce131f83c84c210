"""Kernels for Gaussian mixtures."""

import numpy as np

from phatz.arrays import Floats
from phatz.kernels import kernel, summing
from phatz.pdfs.elementary import exp

#: In units of a component's width. Linear interpolation between these keeps the CDF within 4 × 10⁻⁵.
KNOTS = np.linspace(-6, 6, 301)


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
            # Cut inside the outermost knots: a sliver left there would be spread over the gap to the next component.
            start = np.searchsorted(knots, mean - 5.99 * width)
            stop = np.searchsorted(knots, mean + 5.99 * width)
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
