"""Fits one template at a time: χ² over every template and redshift, with the amplitude free."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.catalogues.photometry import Photometry
from phatz.estimation.models import Models
from phatz.kernels import fast, inline

#: Objects that are fitted with one template before the next, so that it stays in the fastest cache.
TILE = 16
#: Beyond this Δχ², a model has no weight.
NEGLIGIBLE = 80.0
#: What is kept of an object's best fit: its place between the nodes, its template, and its χ² at a node and between.
_NODE, _TEMPLATE, _LEAST, _REFINED = range(4)


@dataclass(frozen=True)
class Fit:
    #: (objects, redshifts), in units of exp(−chi2/2).
    pdf: Floats
    #: The best fit, refined between the nodes; its template; and its χ², with any prior.
    z: Floats
    template: Ints
    chi2: Floats


class _Grid(NamedTuple):
    """`Models` as the kernels take them."""

    #: (templates, bands, redshifts), each scaled to a peak of 1: the SEDs' own units may underflow when squared.
    shapes: Floats
    #: (templates, redshifts): the largest amplitude of that shape.
    cap: Floats
    #: As in `Prior`.
    penalty: Floats
    classes: Ints
    #: (bands, redshifts) of the template error squared, or no rows.
    errors: Floats
    #: A zero for each band. A tuple's length is known to the compiler, which can then keep the sums in registers.
    bands: tuple[int, ...]

    @classmethod
    def of(cls, models: Models) -> "_Grid":
        templates, nodes, bands = models.flux.shape
        flux = np.ascontiguousarray(models.flux.transpose(0, 2, 1))
        peak = flux.max(axis=1).clip(1e-300)
        prior = models.prior
        return cls(
            shapes=flux / peak[:, None],
            cap=np.full((templates, nodes), 1e300) if models.brightest is None else models.brightest * peak,
            penalty=np.zeros((1, 1, nodes)) if prior is None else prior.penalty,
            classes=np.zeros(templates, np.int64) if prior is None else prior.classes,
            errors=np.empty((0, nodes)) if models.template_error is None else (models.template_error.T**2).copy("C"),
            bands=(0,) * bands,
        )


def fit_templates(models: Models, photometry: Photometry, marginalise: bool = True) -> Fit:
    """The PDF is the sum over templates, or else follows the best template at each redshift."""
    flux, variance = (np.ascontiguousarray(values) for values in models.data(photometry))
    bins = np.zeros(len(photometry), np.int64) if models.prior is None else models.prior.bins(photometry)
    pdf, best = _fit_all(_Grid.of(models), flux, variance, bins, marginalise)
    z = np.interp(best[:, _NODE], np.arange(len(models.grid)), models.grid)
    return Fit(pdf, z, best[:, _TEMPLATE].astype(int), best[:, _LEAST])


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


@inline
def _weight(excess: float) -> float:
    """exp(−Δχ²/2) to 10⁻⁷, by a series and repeated squaring: unlike np.exp, it compiles to vector instructions."""
    x = min(excess, NEGLIGIBLE) * (-0.5 / 512)
    y = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
    for _ in range(9):
        y *= y
    return y if excess < NEGLIGIBLE else 0.0


@inline
def _chi2(cross: float, square: float, empty: float, cap: float) -> float:
    """At the best amplitude from 0 to `cap`, from Σ f m/σ², Σ m²/σ² and the χ² of no flux."""
    amplitude = min(max(cross, 0.0) / (square + 1e-200), cap)
    return max(empty - amplitude * (2 * cross - amplitude * square), 0.0)


@inline
def _bits(value: float) -> np.int64:
    """Floats that are not negative order as their bits do, and an integer minimum is vectorised."""
    return np.float64(value).view(np.int64)


@fast
def _fit_all(grid: _Grid, flux: Floats, variance: Floats, bins: Ints, marginalise: bool) -> tuple[Floats, Floats]:
    """The PDFs, and the best fits. Nothing the size of the whole grid is kept for an object."""
    templates, _, nodes = grid.shapes.shape
    bands = len(grid.bands)
    by_redshift = len(grid.errors) > 0
    pdf = np.empty((len(flux), nodes))
    best = np.full((len(flux), 4), 1e300)
    chi2 = np.empty(nodes)
    inverse = 1 / variance
    weighted = flux * inverse
    total = (flux * weighted).sum(axis=1)
    tile = 1 if by_redshift else TILE
    inverse_at = np.empty((bands, nodes))
    total_at = np.empty(nodes)
    for start in range(0, len(flux), tile):
        stop = min(start + tile, len(flux))
        # Without marginalising, a row holds the least χ² at each redshift until the end.
        pdf[start:stop] = 0.0 if marginalise else 1e300
        if by_redshift:
            weigh(flux[start], variance[start], grid.errors, inverse_at, total_at)
        for template in range(templates):
            shape = grid.shapes[template]
            cap = grid.cap[template]
            for i in range(start, stop):
                penalty = grid.penalty[bins[i], grid.classes[template]]
                if by_redshift:
                    lowest = _row_by_redshift(grid.bands, shape, cap, penalty, flux[i], inverse_at, total_at, chi2)
                else:
                    lowest = _row(grid.bands, shape, cap, penalty, weighted[i], inverse[i], total[i], chi2)
                if lowest <= best[i, _LEAST] + NEGLIGIBLE:
                    _absorb(chi2, lowest, template, marginalise, pdf[i], best[i])
        for i in range(start, start if marginalise else stop):
            row = pdf[i]
            least = best[i, _LEAST]
            for k in range(nodes):
                row[k] = _weight(row[k] - least)
    return pdf, best


@fast
def _row(
    bands: tuple[int, ...], shape: Floats, cap: Floats, penalty: Floats, weighted: Floats, inverse: Floats,
    total: float, chi2: Floats,
) -> float:  # fmt: skip
    """One object's χ² for one template, at every redshift. Returns the lowest."""
    lowest = _bits(np.inf)
    for k in range(len(chi2)):
        cross = square = 0.0
        for band in range(len(bands)):
            cross += weighted[band] * shape[band, k]
            square += inverse[band] * shape[band, k] * shape[band, k]
        chi2[k] = value = _chi2(cross, square, total, cap[k]) + penalty[k]
        lowest = min(lowest, _bits(value))
    return np.int64(lowest).view(np.float64)


@fast
def _row_by_redshift(
    bands: tuple[int, ...], shape: Floats, cap: Floats, penalty: Floats, flux: Floats, inverse: Floats,
    total: Floats, chi2: Floats,
) -> float:  # fmt: skip
    """The same, for errors that depend on redshift."""
    lowest = _bits(np.inf)
    for k in range(len(chi2)):
        cross = square = 0.0
        for band in range(len(bands)):
            weighted = inverse[band, k] * shape[band, k]
            cross += weighted * flux[band]
            square += weighted * shape[band, k]
        chi2[k] = value = _chi2(cross, square, total[k], cap[k]) + penalty[k]
        lowest = min(lowest, _bits(value))
    return np.int64(lowest).view(np.float64)


@fast
def _absorb(chi2: Floats, lowest: float, template: int, marginalise: bool, pdf: Floats, best: Floats) -> None:
    """Add one template's row to an object's PDF, and to its best fit so far."""
    least = min(lowest, best[_LEAST])
    if marginalise:
        rescale = _weight(best[_LEAST] - least)
        for k in range(len(pdf)):
            pdf[k] = pdf[k] * rescale + _weight(chi2[k] - least)
    else:
        for k in range(len(pdf)):
            pdf[k] = min(pdf[k], chi2[k])
    best[_LEAST] = least

    # Of fits that differ by rounding alone, the first.
    node = np.int32(len(chi2))
    for k in range(len(chi2)):
        node = min(node, np.int32(k) if chi2[k] <= lowest + 1e-7 else np.int32(len(chi2)))
    step = 0.0
    if 0 < node < len(chi2) - 1:
        curvature = chi2[node - 1] + chi2[node + 1] - 2 * chi2[node]
        fall = chi2[node - 1] - chi2[node + 1]
        if curvature > 1e-4:
            step = fall / (2 * curvature)
            lowest = max(lowest - fall * step / 4, 0.0)
    if lowest < best[_REFINED] - 1e-7:
        best[_NODE], best[_TEMPLATE], best[_REFINED] = node + step, template, lowest
