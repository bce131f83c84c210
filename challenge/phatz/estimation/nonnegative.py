"""Fits non-negative combinations of the templates at every redshift.

Lawson & Hanson's active-set method on the normal equations. Each redshift starts from the solution at the last,
which is nearly always right about which templates are in use.
"""

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.catalogues.photometry import Photometry
from phatz.estimation.likelihood import weigh
from phatz.estimation.models import Models
from phatz.kernels import fast, inline
from phatz.pdfs.elementary import exp

RIDGE = 1e-10


def fit_combinations(models: Models, photometry: Photometry) -> Floats:
    """(objects, redshifts): the posterior, with a peak of 1. A prior is used with all templates as one class."""
    flux, variance = models.data(photometry)
    peak = models.flux.max(axis=2, keepdims=True).clip(1e-300)
    shapes = np.ascontiguousarray((models.flux / peak).transpose(0, 2, 1))
    errors = (
        np.zeros(shapes.shape[1:])
        if models.template_error is None
        else np.ascontiguousarray(models.template_error.T**2)
    )
    chi2 = _fit_all((0,) * flux.shape[1], np.ascontiguousarray(flux), np.ascontiguousarray(variance), errors, shapes)
    if models.prior is not None:
        chi2 += models.prior.penalty[models.prior.bins(photometry), 0]
    _to_weights(chi2, chi2.min(axis=1))
    return chi2


def coefficients(flux: Floats, variance: Floats, shapes: Floats) -> Floats:
    """(objects, templates) for each object's own (templates, bands) of model fluxes."""
    peak = shapes.max(axis=2).clip(1e-300)
    scaled = shapes / peak[:, :, None]
    gram = np.einsum("ntb,nb,nub->tun", scaled, 1 / variance, scaled, order="C")
    return _solve_all(gram, np.einsum("ntb,nb->tn", scaled, flux / variance, order="C"))[0] / peak


@fast
def _fit_all(bands: tuple[int, ...], flux: Floats, variance: Floats, errors: Floats, shapes: Floats) -> Floats:
    """(objects, redshifts) of χ².

    `bands` has a member for each band. Its length is known to the compiler, which then keeps the sums in registers.
    """
    chi2 = np.empty((len(flux), shapes.shape[2]))
    inverse = np.empty(errors.shape)
    for row in range(len(flux)):
        weigh(flux[row], variance[row], errors, inverse, chi2[row])
        _improve(bands, flux[row], inverse, shapes, chi2[row])
    return chi2


@fast
def _to_weights(chi2: Floats, least: Floats) -> None:
    for row in range(len(chi2)):
        for k in range(chi2.shape[1]):
            chi2[row, k] = exp(max(least[row] - chi2[row, k], -140.0) / 2)


@fast
def _improve(bands: tuple[int, ...], flux: Floats, inverse: Floats, shapes: Floats, chi2: Floats) -> None:
    """Take from `chi2` what the best combination explains at each redshift."""
    templates, _, nodes = shapes.shape
    gram = np.empty((templates, templates, nodes))
    cross = np.empty((templates, nodes))
    weighted = np.empty(inverse.shape)
    for t in range(templates):
        cross[t] = 0
        for band in range(len(bands)):
            for k in range(nodes):
                weighted[band, k] = inverse[band, k] * shapes[t, band, k]
                cross[t, k] += weighted[band, k] * flux[band]
        for u in range(t + 1):
            for k in range(nodes):
                total = 0.0
                for band in range(len(bands)):
                    total += weighted[band, k] * shapes[u, band, k]
                gram[t, u, k] = total
    chi2 -= _solve_all(gram, cross)[1]


@inline
def _entry(gram: Floats, t: int, u: int, k: int) -> float:
    """From the lower triangle. numba checks a signed index for being negative, at every use."""
    row, column = np.uint64(t), np.uint64(u)
    return gram[max(row, column), min(row, column), np.uint64(k)]


@fast
def _solve_all(gram: Floats, cross: Floats) -> tuple[Floats, Floats]:
    """The coefficients and the fall in χ², for problems along the last axis. Only the lower triangle is read."""
    templates, problems = cross.shape
    solutions, gains = np.zeros((problems, templates)), np.zeros(problems)
    x, trial, factor = np.zeros(templates), np.zeros(templates), np.zeros((templates, templates))
    used: Ints = np.zeros(templates, np.uint32)
    count = 0
    for k in range(problems):
        for _ in range(6 * templates):
            # Least squares on the templates in use, by LDLᵀ; the diagonal holds 1/D.
            for a in range(count):
                diagonal, rest = gram[used[a], used[a], k] * (1 + RIDGE) + 1e-200, cross[used[a], k]
                for b in range(a):
                    value = _entry(gram, used[a], used[b], k)
                    for c in range(b):
                        value -= factor[c, a] * factor[b, c]
                    factor[b, a], factor[a, b] = value, value * factor[b, b]
                    diagonal -= value * factor[a, b]
                    rest -= factor[a, b] * trial[b]
                factor[a, a], trial[a] = 1 / diagonal, rest
            step, blocking = 1.0, -1
            for a in range(count - 1, -1, -1):
                value = trial[a] * factor[a, a]
                for b in range(a + 1, count):
                    value -= factor[b, a] * trial[b]
                trial[a] = value
                if value <= 0 and x[a] <= step * (x[a] - value):
                    step, blocking = x[a] / (x[a] - value + 1e-300), a
            for a in range(count):
                x[a] += step * (trial[a] - x[a])
            if blocking >= 0:
                count -= 1
                used[blocking], x[blocking] = used[count], x[count]
                continue
            steepest, entering = 0.0, -1
            for t in range(templates):
                slope = cross[t, k]
                for a in range(count):
                    slope -= _entry(gram, t, used[a], k) * x[a]
                if slope > steepest and slope > 10 * RIDGE * abs(cross[t, k]):
                    steepest, entering = slope, t
            if entering < 0 or count == templates:
                break
            used[count], x[count] = entering, 0.0
            count += 1
        for a in range(count):
            solutions[k, used[a]] = x[a]
            gains[k] += x[a] * cross[used[a], k]
    return solutions, gains
