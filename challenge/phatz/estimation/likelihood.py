"""Fits one template at a time: χ² over every template and redshift, with the amplitude free.

A χ² is a difference from that of no flux, and has that one's rounding. Where the models' own errors keep it small, the
kernels are given single precision, which is twice as fast. They compute in whichever type they are given.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.catalogues.photometry import Photometry
from phatz.estimation.bounds import BLOCK, Boxes, bound
from phatz.estimation.models import Models
from phatz.kernels import fast, inline, uncounted
from phatz.pdfs.elementary import lesser, log

#: Objects that are fitted with one template before the next, so that it stays in the fastest cache.
TILE = 16
#: Beyond this Δχ², a model has no weight.
NEGLIGIBLE = 80.0
#: Single precision is used if no flux can have a larger χ² than this, which keeps each χ² within 0.005.
MOST_FOR_SINGLE = 1e4
#: Fits whose χ² are this close differ by rounding alone, and the first is taken. In single precision it is more.
TIE = 1e-7
#: More than any χ² or amplitude, in either precision.
_HUGE = 1e30
#: What is kept of a template's best fit: its place between the nodes, and its χ² at a node and between.
_PLACE, _LOWEST, _REFINED = range(3)
#: One template's part of a `_Grid`: `bands`, and its shape, cap and penalty.
_Model = tuple[tuple[int, ...], Floats, Floats, Floats]


@dataclass(frozen=True)
class Fit:
    #: (objects, redshifts), in units of exp(−chi2/2).
    pdf: Floats
    #: The best fit, refined between the nodes; its template; and its χ², with any prior.
    z: Floats
    template: Ints
    chi2: Floats


class _Grid(NamedTuple):
    """`Models` as the kernels take them. Models that fit nothing fill the last block, so no loop has a remainder."""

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
    #: The redshifts, without that filling.
    nodes: int

    @classmethod
    def of(cls, models: Models, kind: type) -> tuple["_Grid", Boxes]:
        """In floats of that kind, and with the boxes around its blocks."""
        templates, nodes, bands = models.flux.shape
        flux = np.ascontiguousarray(models.flux.transpose(0, 2, 1))
        peak = flux.max(axis=1).clip(1e-300)
        shapes = flux / peak[:, None]
        if kind is np.float32:
            # Their squares would be slow denormal numbers.
            shapes[shapes < 1e-12] = 0
        cap = np.full((templates, nodes), np.inf) if models.brightest is None else models.brightest * peak
        penalty = np.zeros((1, 1, nodes)) if models.prior is None else models.prior.penalty
        classes = np.zeros(templates, np.int64) if models.prior is None else models.prior.classes
        errors = np.empty((0, nodes)) if models.template_error is None else models.template_error.T**2

        def filled(values: Floats, filling: float, kind: type = kind) -> Floats:
            whole: Floats = np.full((*values.shape[:-1], nodes + -nodes % BLOCK), filling, kind)
            whole[..., :nodes] = values
            return whole

        grid = cls(
            shapes=filled(shapes, 0),
            cap=filled(np.minimum(cap, np.finfo(kind).max), 0),
            penalty=filled(np.minimum(penalty, _HUGE), _HUGE),
            classes=classes,
            errors=filled(errors, np.inf, float),
            bands=(0,) * bands,
            nodes=nodes,
        )
        return grid, Boxes.around(shapes, penalty, classes)


class _Objects(NamedTuple):
    #: (objects, bands): f, 1/σ² and f/σ². With a template error, 1/σ² is made the least that it is at any redshift.
    flux: Floats
    inverse: Floats
    weighted: Floats
    #: Of each object: the χ² of no flux, the rounding of its χ², and the bin of the prior.
    empty: Floats
    tie: Floats
    bins: Ints


class _Workspace(NamedTuple):
    #: What `weigh` gives.
    inverse: Floats
    empty: Floats
    #: Of one object and template, at each redshift.
    chi2: Floats
    #: What `bound` gives: for each object of a tile, and for one of them.
    lower: Floats
    central: Floats
    #: (objects of a tile, redshifts): the sum of the weights so far; or without marginalising, the least χ².
    pdf: Floats
    #: (objects of a tile, templates, 3): see `_PLACE`.
    fits: Floats


class _Best(NamedTuple):
    """A `Fit`, with a place between the nodes for its redshift."""

    pdf: Floats
    place: Floats
    template: Ints
    chi2: Floats


def fit_templates(models: Models, photometry: Photometry, marginalise: bool = True) -> Fit:
    """The PDF is the sum over templates, or else follows the best template at each redshift."""
    count = len(photometry)
    nodes = len(models.grid)
    flux, variance = (np.ascontiguousarray(values) for values in models.data(photometry))
    inverse = 1 / variance
    weighted = flux * inverse
    empty = (flux * weighted).sum(axis=1)
    kind = _precision(models, flux, inverse)
    objects = _Objects(
        flux=flux.astype(kind),
        inverse=inverse.astype(kind),
        weighted=weighted.astype(kind),
        empty=empty.astype(kind),
        tie=np.maximum(4 * np.finfo(kind).eps * empty, TIE),
        bins=np.zeros(count, np.int64) if models.prior is None else models.prior.bins(photometry),
    )
    best = _Best(np.empty((count, nodes)), np.empty(count), np.empty(count, np.int64), np.empty(count))
    _fit_all(*_Grid.of(models, kind), objects, variance, marginalise, best)
    return Fit(best.pdf, np.interp(best.place, np.arange(nodes), models.grid), best.template, best.chi2)


def _precision(models: Models, flux: Floats, inverse: Floats) -> Any:
    """The models decide, and so every chunk gets the same, unless it has numbers that no survey measures."""
    largest_chi2 = (models.band_error.clip(1e-9) ** -2.0).sum()
    in_range = inverse.max(initial=0) < 1e20 and np.abs(flux).max(initial=0) < 1e12
    return np.float32 if largest_chi2 <= MOST_FOR_SINGLE and in_range else np.float64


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
            empty[k] += log(growth[k])


@inline
def _weight(excess: float) -> float:
    """exp(−Δχ²/2) to 10⁻⁷ or its rounding, by a series and repeated squaring, which np.exp is too slow for."""
    own = type(excess)
    x = lesser(excess, own(NEGLIGIBLE)) * own(-0.5 / 512)
    y = own(1) + x * (own(1) + x * (own(1 / 2) + x * (own(1 / 6) + x * (own(1 / 24) + x * own(1 / 120)))))
    for _ in range(9):
        y *= y
    return y if excess < own(NEGLIGIBLE) else own(0)


@inline
def _chi2(cross: float, square: float, empty: float, cap: float) -> float:
    """At the best amplitude from 0 to `cap`, from Σ f m/σ², Σ m²/σ² and the χ² of no flux."""
    own = type(cross)
    amplitude = lesser(max(cross, own(0)) / (square + np.finfo(own).tiny), cap)
    return max(empty - amplitude * (cross + cross - amplitude * square), own(0))


@fast
def _fit_all(grid: _Grid, boxes: Boxes, objects: _Objects, variance: Floats, marginalise: bool, best: _Best) -> None:
    templates, bands, nodes = grid.shapes.shape
    kind = grid.shapes.dtype
    blocks = boxes.centre.shape[1]
    tile = 1 if len(grid.errors) else TILE
    work = _Workspace(
        np.empty((bands, nodes), kind),
        np.empty(nodes, kind),
        np.empty(nodes, kind),
        np.empty((tile, blocks)),
        np.empty(blocks),
        np.empty((tile, nodes), kind),
        np.empty((tile, templates, 3)),
    )
    for first in range(0, len(variance), tile):
        if len(grid.errors):
            weigh(objects.flux[first], variance[first], grid.errors, work.inverse, work.empty)
            for band in range(bands):
                objects.inverse[first, band] = _lowest(work.inverse[band, : grid.nodes])
        _fit_tile(grid, boxes, objects, first, min(first + tile, len(variance)), marginalise, work, best)


@uncounted
def _fit_tile(
    grid: _Grid, boxes: Boxes, objects: _Objects, first: int, end: int, marginalise: bool, work: _Workspace, best: _Best
) -> None:
    """Fit the objects from `first` to `end`, each over those redshifts of each template that its bounds allow."""
    templates = len(grid.shapes)
    blocks = len(work.central) // templates
    least = best.chi2
    for i in range(first, end):
        work.pdf[i - first].fill(0.0 if marginalise else _HUGE)
        bound(
            grid.bands, boxes, objects.flux[i], objects.inverse[i], objects.bins[i], work.lower[i - first], work.central
        )
        # The likeliest block is tried first, so that the others have a good fit to beat.
        template, block = divmod(_first_within(work.central, 0, len(work.central), _lowest(work.central)), blocks)
        least[i] = _fit_span(grid, objects, i, template, block * BLOCK, (block + 1) * BLOCK, work)

    for template in range(templates):
        for i in range(first, end):
            fit = work.fits[i - first, template]
            fit[_LOWEST] = np.inf
            lower = work.lower[i - first, template * blocks : (template + 1) * blocks]
            # The 1 is room for rounding.
            first_block, last_block = _ends_within(lower, least[i] + NEGLIGIBLE + 1)
            if first_block > last_block:
                continue
            start = first_block * BLOCK
            stop = (last_block + 1) * BLOCK
            lowest = _fit_span(grid, objects, i, template, start, stop, work)
            if lowest <= least[i] + NEGLIGIBLE:
                least[i] = _absorb(work.chi2, start, stop, lowest, least[i], marginalise, work.pdf[i - first])
                _refine(work.chi2, start, stop, grid.nodes, lowest, objects.tie[i], fit)

    for i in range(first, end):
        best.template[i] = _best_template(work.fits[i - first], least[i], objects.tie[i])
        best.place[i] = work.fits[i - first, best.template[i], _PLACE]
        _finish(work.pdf[i - first], least[i], marginalise, best.pdf[i])


@inline
def _fit_span(grid: _Grid, objects: _Objects, i: int, template: int, start: int, stop: int, work: _Workspace) -> float:
    """Fill `work.chi2` for one object and template, at the nodes from `start` to `stop`. Returns the lowest."""
    penalty = grid.penalty[objects.bins[i], grid.classes[template]]
    model = (grid.bands, grid.shapes[template], grid.cap[template], penalty)
    if len(grid.errors):
        return _row_by_redshift(model, objects.flux[i], work.inverse, work.empty, start, stop, work.chi2)
    return _row(model, objects.weighted[i], objects.inverse[i], objects.empty[i], start, stop, work.chi2)


@uncounted
def _row(model: _Model, weighted: Floats, inverse: Floats, total: float, start: int, stop: int, chi2: Floats) -> float:
    """With errors that are the same at every redshift."""
    bands, shape, cap, penalty = model
    own = chi2.dtype.type
    lowest = own(np.inf)
    for k in range(np.uint64(start), np.uint64(stop)):
        cross = square = own(0)
        for band in range(len(bands)):
            cross += weighted[band] * shape[band, k]
            square += inverse[band] * shape[band, k] * shape[band, k]
        chi2[k] = value = _chi2(cross, square, total, cap[k]) + penalty[k]
        lowest = lesser(lowest, value)
    return lowest


@uncounted
def _row_by_redshift(
    model: _Model, flux: Floats, inverse: Floats, total: Floats, start: int, stop: int, chi2: Floats
) -> float:
    """With errors that depend on redshift."""
    bands, shape, cap, penalty = model
    own = chi2.dtype.type
    lowest = own(np.inf)
    for k in range(np.uint64(start), np.uint64(stop)):
        cross = square = own(0)
        for band in range(len(bands)):
            weighted = inverse[band, k] * shape[band, k]
            cross += weighted * flux[band]
            square += weighted * shape[band, k]
        chi2[k] = value = _chi2(cross, square, total[k], cap[k]) + penalty[k]
        lowest = lesser(lowest, value)
    return lowest


@uncounted
def _absorb(chi2: Floats, start: int, stop: int, lowest: float, least: float, marginalise: bool, pdf: Floats) -> float:
    """Add one template's χ² to an object's PDF. `least` is the least χ² so far, and the new one is returned."""
    own = chi2.dtype.type
    if marginalise and lowest < least:
        rescale = own(_weight(least - lowest))
        for k in range(len(pdf)):
            # What has become negligible goes, before it sinks to the slow denormal numbers.
            pdf[k] = pdf[k] * rescale if pdf[k] > own(1e-18) else own(0)
    least = min(least, lowest)
    if marginalise:
        for k in range(np.uint64(start), np.uint64(stop)):
            pdf[k] += _weight(chi2[k] - own(least))
    else:
        for k in range(np.uint64(start), np.uint64(stop)):
            pdf[k] = lesser(pdf[k], chi2[k])
    return least


@uncounted
def _refine(chi2: Floats, start: int, stop: int, nodes: int, lowest: float, tie: float, fit: Floats) -> None:
    """Fill `fit` from the parabola through the lowest χ² and those on either side."""
    node = _first_within(chi2, start, stop, chi2.dtype.type(lowest + tie))
    fit[_PLACE] = node
    fit[_LOWEST] = fit[_REFINED] = lowest
    if start < node < min(stop, nodes) - 1:
        here = np.float64(chi2[node])
        curvature = (chi2[node - 1] - here) + (chi2[node + 1] - here)
        fall = chi2[node - 1] - chi2[node + 1]
        if curvature > max(1e-4, 2 * tie):
            step = fall / (2 * curvature)
            fit[_PLACE] += step
            fit[_REFINED] = max(here - fall * step / 4, 0.0)


@uncounted
def _best_template(fits: Floats, least: float, tie: float) -> int:
    """Of those that have any weight at a node, the one that fits best between the nodes."""
    best = 0
    refined = np.inf
    for template in range(len(fits)):
        if fits[template, _LOWEST] <= least + NEGLIGIBLE and fits[template, _REFINED] < refined - tie:
            best = template
            refined = fits[template, _REFINED]
    return best


@uncounted
def _finish(kept: Floats, least: float, marginalise: bool, pdf: Floats) -> None:
    """Fill an object's `pdf` from its row of `_Workspace.pdf`."""
    own = kept.dtype.type
    for k in range(len(pdf)):
        pdf[k] = kept[k] if marginalise else _weight(kept[k] - own(least))


@inline
def _lowest(values: Floats) -> float:
    lowest = values[0]
    for k in range(len(values)):
        lowest = lesser(lowest, values[k])
    return lowest


@inline
def _first_within(values: Floats, start: int, stop: int, limit: float) -> int:
    """The first place from `start` to `stop` whose value is at most `limit`. A loop with no exit is vectorised."""
    last = np.uint32(stop - 1)
    first = last
    for k in range(np.uint64(start), np.uint64(stop)):
        first = min(first, np.uint32(k) if values[k] <= limit else last)
    return np.int64(first).item()


@inline
def _ends_within(values: Floats, limit: float) -> tuple[int, int]:
    """The first and the last place whose value is at most `limit`; out of order if there is none."""
    first = 0
    last = len(values) - 1
    while first <= last and values[first] > limit:
        first += 1
    while last > first and values[last] > limit:
        last -= 1
    return first, last
