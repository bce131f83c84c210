"""Fits one template at a time: χ² over every template and redshift, with the amplitude free."""

from dataclasses import dataclass

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.catalogues.photometry import Photometry
from phatz.chunks import spans
from phatz.estimation.models import Models
from phatz.kernels import fast, inline

#: Models × objects at a time, so that the matrix products stay in cache.
TILE = 60_000
#: Beyond this Δχ², a model has no weight.
NEGLIGIBLE = 80.0


@dataclass(frozen=True)
class Fit:
    #: (objects, redshifts), in units of exp(−chi2/2).
    pdf: Floats
    #: The best fit, refined between the nodes; its template; and its χ², with any prior.
    z: Floats
    template: Ints
    chi2: Floats


def fit_templates(models: Models, photometry: Photometry, marginalise: bool = True) -> Fit:
    """The PDF is the sum over templates, or else follows the best template at each redshift."""
    count, (templates, nodes, bands) = len(photometry), models.flux.shape
    flux, variance = models.data(photometry)
    # Scaled to a peak of 1: the SEDs' own units may underflow when squared.
    peak = models.flux.max(axis=2).clip(1e-300)
    shapes = np.ascontiguousarray((models.flux / peak[:, :, None]).transpose(2, 0, 1))
    linear, squared = shapes.reshape(bands, -1), shapes.reshape(bands, -1) ** 2
    cap = np.full((templates, nodes), 1e300) if models.brightest is None else models.brightest * peak
    prior = models.prior
    penalty = np.zeros((1, 1, nodes)) if prior is None else prior.penalty
    classes = np.zeros(templates, np.int64) if prior is None else prior.classes
    bins = np.zeros(count, np.int64) if prior is None else prior.bins(photometry)

    pdf, best = np.empty((count, nodes)), np.empty((count, 3))
    size = max(4, TILE // (templates * nodes))
    cross, square, empty = (
        np.empty((size, templates * nodes)),
        np.empty((size, templates * nodes)),
        np.empty((size, nodes)),
    )
    inverse = 1 / variance
    weighted = flux * inverse
    total = (flux * weighted).sum(axis=1)
    errors = None if models.template_error is None else np.ascontiguousarray(models.template_error.T**2)
    for rows in spans(count, size):
        n = rows.stop - rows.start
        if errors is None:
            np.matmul(weighted[rows], linear, out=cross[:n])
            np.matmul(inverse[rows], squared, out=square[:n])
            empty[:n] = total[rows, None]
        else:
            _products(flux[rows], variance[rows], shapes, errors, cross, square, empty)
        _reduce(cross, square, empty, cap, penalty, classes, bins[rows], marginalise, pdf[rows], best[rows])
    return Fit(pdf, np.interp(best[:, 0], np.arange(nodes), models.grid), best[:, 1].astype(int), best[:, 2])


@fast
def weigh(flux: Floats, variance: Floats, errors: Floats, inverse: Floats, empty: Floats) -> None:
    """One object's inverse variances (bands, redshifts) with the template error, and the χ² of a model of no flux.

    That χ² includes the Gaussian's normalisation, without which a fit would flee to where the error is largest.
    A band that is left out counts as the 1 that it would add on average.
    """
    empty[:] = 0
    growth = np.ones(len(empty))
    for band in range(len(flux)):
        row, error, power, own = inverse[band], errors[band], flux[band] ** 2, variance[band]
        if own > 1e300:
            row[:] = 0
            continue
        for k in range(len(row)):
            used = error[k] < 1e300
            full = own + power * (error[k] if used else 0.0)
            row[k] = 1 / full if used else 0.0
            empty[k] += power / full if used else 1.0
            growth[k] = min(growth[k] * full / own, 1e300)
    if growth.max() > 1:
        for k in range(len(empty)):
            empty[k] += np.log(growth[k])


@fast
def _products(
    flux: Floats, variance: Floats, shapes: Floats, errors: Floats, cross: Floats, square: Floats, empty: Floats
) -> None:
    """What the matrix products give, for errors that depend on redshift."""
    bands, templates, nodes = shapes.shape
    inverse = np.empty((bands, nodes))
    for i in range(len(flux)):
        weigh(flux[i], variance[i], errors, inverse, empty[i])
        for t in range(templates):
            a, b = cross[i, t * nodes : (t + 1) * nodes], square[i, t * nodes : (t + 1) * nodes]
            a[:] = 0
            b[:] = 0
            for band in range(bands):
                model, weight, value = shapes[band, t], inverse[band], flux[i, band]
                for k in range(nodes):
                    a[k] += weight[k] * model[k] * value
                    b[k] += weight[k] * model[k] * model[k]


@inline
def _weight(excess: float) -> float:
    """exp(−Δχ²/2) to 10⁻⁷, by a series and repeated squaring: unlike np.exp, it compiles to vector instructions."""
    x = min(excess, NEGLIGIBLE) * (-0.5 / 512)
    y = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
    for _ in range(9):
        y *= y
    return y if excess < NEGLIGIBLE else 0.0


@fast
def _reduce(
    cross: Floats, square: Floats, empty: Floats, cap: Floats, penalty: Floats, classes: Ints, bins: Ints,
    marginalise: bool, pdf: Floats, best: Floats,
) -> None:  # fmt: skip
    templates, nodes = cap.shape
    lowest = np.empty(templates)
    for i in range(len(pdf)):
        base, out = empty[i], pdf[i]
        for t in range(templates):
            a, b = cross[i, t * nodes : (t + 1) * nodes], square[i, t * nodes : (t + 1) * nodes]
            limit, prior = cap[t], penalty[bins[i], classes[t]]
            for k in range(nodes):
                amplitude = min(max(a[k], 0.0) / (b[k] + 1e-200), limit[k])
                b[k] = max(base[k] - amplitude * (2 * a[k] - amplitude * b[k]), 0.0) + prior[k]
            # Floats that are not negative order as their bits do, and an integer minimum is vectorised.
            bits, least = b.view(np.int64), np.int64(2**63 - 1)
            for k in range(nodes):
                least = min(least, bits[k])
            lowest[t] = np.int64(least).view(np.float64)
        floor, refined = lowest.min(), np.inf
        out[:] = 0
        for t in range(templates):
            if lowest[t] > floor + NEGLIGIBLE:
                continue
            chi2 = square[i, t * nodes : (t + 1) * nodes]
            if marginalise:
                for k in range(nodes):
                    out[k] += _weight(chi2[k] - floor)
            else:
                for k in range(nodes):
                    out[k] = max(out[k], _weight(chi2[k] - floor))
            # Of fits that differ by rounding alone, the first.
            k, step, value = 0, 0.0, lowest[t]
            while chi2[k] > lowest[t] + 1e-7:
                k += 1
            if 0 < k < nodes - 1 and chi2[k - 1] + chi2[k + 1] - 2 * chi2[k] > 1e-4:
                step = (chi2[k - 1] - chi2[k + 1]) / (2 * (chi2[k - 1] + chi2[k + 1] - 2 * chi2[k]))
                value = max(value - (chi2[k - 1] - chi2[k + 1]) * step / 4, 0.0)
            if value < refined - 1e-7:
                refined, best[i, 0], best[i, 1], best[i, 2] = value, k + step, t, floor
