"""How a training set was selected from its survey: by magnitude and colour, and by redshift itself.

Weights that match the survey's colours cannot undo a selection in redshift, such as the redshift desert: at one colour,
the training set still lacks some redshifts. But that selection also thins the training set wherever those redshifts are
likely, and so can be read from the survey's photometry, if the rest of the selection is simple. The weight is taken as

    w(x, z) = exp(a₁(magnitude) + a₂(one colour) + … + aₙ(estimated redshift) + g(z))

so that the survey has exp(Σ a) × ⟨exp g(z) | x⟩ objects for each training object at x. A logistic regression of survey
against training objects fits that. Each function starts flat, and gains a step, a window or a curve only where the
Bayesian evidence asks for it, so a fair training set keeps equal weights. Photometry has the first claim: g gets only
what no function of the features explains as well.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from phatz.arrays import Floats, Ints

#: Each feature is cut into this many cells by quantile, with finer steps in the tails.
CELLS = 192
#: The widths of the priors on a step or window and on a curve, in ln w.
WINDOW_PRIOR = 0.7
CURVE_PRIORS = (0.1, 0.7)
#: A curve is straight between this many knots.
KNOTS = 12
#: The least gain in ln(evidence) for which a term is added. A step has many places to try, so it needs more.
CURVE_EVIDENCE = 4.0
STEP_EVIDENCE = 7.0
WINDOW_EVIDENCE = 10.0
#: A term in redshift needs this much more, since it leans on the PDFs and moves the means.
REDSHIFT_EVIDENCE = 4.0
MOST_TERMS = 12
NEWTON_STEPS = 12


@dataclass(frozen=True)
class _Term:
    #: A column of the features; or, after the last of those, redshift.
    axis: int
    #: (cells, coefficients), scaled so that each coefficient's prior is a unit normal.
    basis: Floats


@dataclass(frozen=True)
class Selection:
    #: (features, cells − 1): the inner edges of each feature's cells.
    edges: Floats
    #: (axes, cells, coefficients): ln w is the sum, over the axes, of an object's row times the coefficients.
    tables: Sequence[Floats]
    coefficients: Floats
    #: The posterior's covariance is this times its transpose.
    scatter: Floats

    def cells(self, features: Floats) -> Ints:
        """(features, objects)"""
        return np.array([np.searchsorted(edges, values) for edges, values in zip(self.edges, features.T, strict=True)])

    def log_weights(self, cells: Sequence[Ints] | Ints, coefficients: Floats | None = None) -> Floats:
        """`cells` has a row for each feature, and may have one more for redshift. The constant is left out."""
        coefficients = self.coefficients if coefficients is None else coefficients
        parts = ((table[:, 1:] @ coefficients[1:])[cell] for table, cell in zip(self.tables, cells, strict=False))
        return np.sum(list(parts), axis=0)

    def drawn(self, rng: np.random.Generator) -> Floats:
        """Coefficients from their posterior."""
        return self.coefficients + self.scatter @ rng.standard_normal(len(self.coefficients))

    @property
    def by_redshift(self) -> Floats:
        """ln w in each cell of redshift."""
        return self.tables[-1] @ self.coefficients


def fit_selection(features: Floats, probabilities: Floats, in_survey: Floats, weight: Floats) -> Selection:
    """Each argument has a row for every training object and every object of a sample of the survey.

    `features` are functions of the photometry. `probabilities` is (objects, cells of redshift), as the training set
    has it at each object's photometry. `in_survey` is 1 or 0, and `weight` has a mean of 1 in each set.
    """
    edges = np.quantile(features, np.sin(np.linspace(0, np.pi / 2, CELLS + 1)[1:-1]) ** 2, axis=0).T
    selection = Selection(edges, [], np.zeros(0), np.zeros(0))
    problem = _Problem(selection.cells(features), probabilities.astype(np.float32), in_survey, weight)
    of_photometry = range(features.shape[1])
    every_axis = range(features.shape[1] + 1)
    fit = problem.grown(problem.fitted([], np.zeros(0)), of_photometry, MOST_TERMS)
    fit = problem.grown(fit, every_axis, MOST_TERMS // 4)
    # A term that was chosen before the later ones were known is chosen again, or dropped.
    latest_first = fit.terms[::-1]
    for term in sorted(latest_first, key=lambda term: term.axis not in of_photometry):
        axes = of_photometry if term.axis in of_photometry else every_axis
        fit = problem.grown(problem.without(fit, term), axes, 1)
    scatter = np.linalg.cholesky(np.linalg.inv(fit.curvature))
    return replace(selection, tables=problem.tables(fit.terms), coefficients=fit.coefficients, scatter=scatter)


@dataclass(frozen=True)
class _Fit:
    terms: Sequence[_Term]
    #: The constant first.
    coefficients: Floats
    #: Of the log-posterior.
    curvature: Floats
    #: For each object: the slope and the curvature of its log-likelihood in its log-odds.
    residual: Floats
    variance: Floats
    #: (objects, coefficients): the slopes of its log-odds.
    jacobian: Floats
    #: (objects, cells): its redshift's probabilities in the survey.
    probabilities: Floats


class _Problem:
    def __init__(self, cells: Ints, probabilities: Floats, in_survey: Floats, weight: Floats) -> None:
        self._cells = cells
        self._probabilities = probabilities
        self._in_survey = in_survey
        self._weight = weight
        objects = cells.shape[1]
        self._members = [
            csr_array((np.ones(objects), cell, np.arange(objects + 1)), (objects, CELLS)) for cell in cells
        ]
        self._sizes = [CELLS] * len(cells) + [probabilities.shape[1]]

    def tables(self, terms: Sequence[_Term]) -> list[Floats]:
        """For each axis, (cells, coefficients). The constant is part of the first."""
        tables = []
        for axis, size in enumerate(self._sizes):
            bases = [term.basis if term.axis == axis else np.zeros((size, term.basis.shape[1])) for term in terms]
            tables.append(np.hstack([np.full((size, 1), 10.0 if axis == 0 else 0.0), *bases]))
        return tables

    def fitted(self, terms: Sequence[_Term], start: Floats) -> _Fit:
        """By Gauss–Newton steps. New coefficients, at the end, start from 0."""
        *of_features, of_redshift = self.tables(terms)
        design = np.sum([t[cell] for t, cell in zip(of_features, self._cells, strict=True) if t.any()], axis=0)
        coefficients = np.r_[start, np.zeros(design.shape[1] - len(start))]
        for _ in range(NEWTON_STEPS):
            tilt = np.exp(of_redshift @ coefficients).astype(np.float32)
            total = self._probabilities @ tilt
            jacobian = design
            if of_redshift.any():
                jacobian = (
                    design + self._probabilities @ (of_redshift * tilt[:, None]).astype(np.float32) / total[:, None]
                )
            chance = expit(design @ coefficients + np.log(total))
            residual = self._weight * (self._in_survey - chance)
            variance = self._weight * chance * (1 - chance)
            curvature = jacobian.T @ (jacobian * variance[:, None]) + np.eye(len(coefficients))
            slope = residual @ jacobian - coefficients
            step = np.linalg.solve(curvature, slope)
            coefficients = coefficients + step / max(1, np.abs(jacobian @ step).max() / 3)
            if step @ slope < 0.3:
                break
        tilted = self._probabilities * tilt / total[:, None]
        return _Fit(terms, coefficients, curvature, residual, variance, jacobian, tilted)

    def _score(self, fit: _Fit, axis: int) -> tuple[Floats, Floats]:
        """The slope and the curvature of the log-posterior in a free function of one axis, as the rest is refitted."""
        if axis < len(self._members):
            members = self._members[axis]
            information = np.diag(members.T @ fit.variance)
        else:
            members = fit.probabilities
            scaled = members * np.sqrt(fit.variance, dtype=np.float32)[:, None]
            information = (scaled.T @ scaled).astype(float)
        kind = members.dtype
        shared = members.T @ (fit.jacobian * fit.variance[:, None]).astype(kind, copy=False)
        through = np.linalg.solve(fit.curvature, shared.T).T
        unfinished = fit.residual @ fit.jacobian - fit.coefficients
        return members.T @ fit.residual.astype(kind) - through @ unfinished, information - through @ shared.T

    def candidates(self, fit: _Fit, axes: Iterable[int]) -> Iterator[tuple[float, _Term]]:
        """Each axis's curves and its best window, with the gain in ln(evidence) beyond what each needs."""
        for axis in axes:
            slope, curvature = self._score(fit, axis)
            doubt = REDSHIFT_EVIDENCE if axis == len(self._members) else 0
            gain, window = _best_window(slope, curvature)
            yield gain - doubt, _Term(axis, window[:, None])
            for width in CURVE_PRIORS:
                basis = width * _curves(len(slope))
                matrix = basis.T @ curvature @ basis + np.eye(basis.shape[1])
                pull = slope @ basis
                gain = (pull @ np.linalg.solve(matrix, pull) - np.linalg.slogdet(matrix)[1]) / 2
                yield gain - doubt - CURVE_EVIDENCE, _Term(axis, basis)

    def grown(self, fit: _Fit, axes: Sequence[int], most: int) -> _Fit:
        """With up to so many more terms, each the one that the evidence favours most."""
        for _ in range(most):
            gain, term = max(self.candidates(fit, axes), key=lambda candidate: candidate[0])
            if gain < 0:
                break
            fit = self.fitted([*fit.terms, term], fit.coefficients)
        return fit

    def without(self, fit: _Fit, dropped: _Term) -> _Fit:
        kept = np.concatenate([[True], *([term is not dropped] * term.basis.shape[1] for term in fit.terms)])
        return self.fitted([term for term in fit.terms if term is not dropped], fit.coefficients[kept])


def _best_window(slope: Floats, curvature: Floats) -> tuple[float, Floats]:
    """Of all runs of cells that could be raised together: the best one's gain, and its basis."""
    pulls = np.r_[0, slope.cumsum()]
    sums = np.pad(curvature.cumsum(axis=0).cumsum(axis=1), (1, 0))
    within = np.add.outer(sums.diagonal(), sums.diagonal()) - 2 * sums
    stiffness = 1 + WINDOW_PRIOR**2 * within.clip(0)
    gains = ((WINDOW_PRIOR * np.subtract.outer(pulls, pulls)) ** 2 / stiffness - np.log(stiffness)) / 2
    # A window from the first cell is a step, which has fewer places to try.
    gains[0] += WINDOW_EVIDENCE - STEP_EVIDENCE
    start, stop = sorted(np.unravel_index(gains.argmax(), gains.shape))
    cells = np.arange(len(slope))
    return gains.max() - WINDOW_EVIDENCE, WINDOW_PRIOR * ((cells >= start) & (cells < stop))


def _curves(size: int) -> Floats:
    """(cells, knots): with unit normal coefficients, a random walk that moves by about 1 over the whole axis."""
    place = np.linspace(0, KNOTS, size)[:, None]
    return (place - np.arange(KNOTS)).clip(0, 1) / np.sqrt(KNOTS)
