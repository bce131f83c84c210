"""Fits non-negative combinations of the templates at every redshift.

Lawson & Hanson's active-set method on the normal equations. Each redshift starts from the solution at the last,
which is nearly always right about which templates are in use.
"""

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.catalogues.photometry import Photometry
from phatz.estimation.likelihood import weigh
from phatz.estimation.models import Models
from phatz.kernels import fast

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
    chi2 = np.empty((len(flux), len(models.grid)))
    inverse = np.empty(errors.shape)
    for row in range(len(flux)):
        weigh(flux[row], variance[row], errors, inverse, chi2[row])
        _improve(flux[row], inverse, shapes, chi2[row])
    if models.prior is not None:
        chi2 += models.prior.penalty[models.prior.bins(photometry), 0]
    return np.exp(np.maximum(chi2.min(axis=1, keepdims=True) - chi2, -140) / 2)


def coefficients(flux: Floats, variance: Floats, shapes: Floats) -> Floats:
    """(objects, templates) for each object's own (templates, bands) of model fluxes."""
    peak = shapes.max(axis=2).clip(1e-300)
    scaled = shapes / peak[:, :, None]
    gram = np.einsum("ntb,nb,nub->tun", scaled, 1 / variance, scaled, order="C")
    return _solve_all(gram, np.einsum("ntb,nb->tn", scaled, flux / variance, order="C"))[0] / peak


@fast
def _improve(flux: Floats, inverse: Floats, shapes: Floats, chi2: Floats) -> None:
    """Take from `chi2` what the best combination explains at each redshift."""
    templates, bands, nodes = shapes.shape
    gram, cross, weighted = np.zeros((templates, templates, nodes)), np.zeros((templates, nodes)), np.empty(nodes)
    for t in range(templates):
        for band in range(bands):
            model, weight, sums = shapes[t, band], inverse[band], cross[t]
            for k in range(nodes):
                weighted[k] = weight[k] * model[k]
                sums[k] += weighted[k] * flux[band]
            for u in range(t + 1):
                other, sums = shapes[u, band], gram[t, u]
                for k in range(nodes):
                    sums[k] += weighted[k] * other[k]
    chi2 -= _solve_all(gram, cross)[1]


@fast
def _solve_all(gram: Floats, cross: Floats) -> tuple[Floats, Floats]:
    """The coefficients and the fall in χ², for problems along the last axis. Only the lower triangle is read."""
    templates, problems = cross.shape
    solutions, gains = np.zeros((problems, templates)), np.zeros(problems)
    x, trial, factor = np.zeros(templates), np.zeros(templates), np.zeros((templates, templates))
    used: Ints = np.zeros(templates, np.int64)
    count = 0
    for k in range(problems):
        for _ in range(6 * templates):
            # Least squares on the templates in use, by LDLᵀ; the diagonal holds 1/D.
            for a in range(count):
                diagonal, rest = gram[used[a], used[a], k] * (1 + RIDGE) + 1e-200, cross[used[a], k]
                for b in range(a):
                    value = gram[max(used[a], used[b]), min(used[a], used[b]), k]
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
                    slope -= gram[max(t, used[a]), min(t, used[a]), k] * x[a]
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
