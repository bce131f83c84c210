"""The risk R(x) = ∫ P(z) L((x − z)/(1 + z)) dz and its minimum (Tanaka et al. 2018, §4.2).

R is smooth on the scale of the loss however sharp P is. So it is computed on a coarse lattice in ln(1 + x), by one
matrix product where the objects share a grid, and a local polynomial gives it in between.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from phatz.arrays import Floats
from phatz.pdfs.forms import Pdfs
from phatz.pdfs.integrals import inline, kernel, summing
from phatz.pdfs.loss import GAMMA

SPACING = 0.02
REACH = 4
#: From the values at 2 × REACH + 1 lattice points to the coefficients of the polynomial through them.
_FIT = np.ascontiguousarray(np.linalg.inv(np.vander(np.arange(-REACH, REACH + 1.0), increasing=True)))


@dataclass(frozen=True)
class Risk:
    #: Lattice index of the first column of `values`.
    first: int
    values: Floats

    @classmethod
    def of(cls, pdfs: Pdfs) -> "Risk":
        if pdfs.shared:
            first, matrix = _matrix(pdfs.x.tobytes(), pdfs.y.shape[1])
            values = pdfs.y @ matrix
        else:
            first, lattice = _lattice(pdfs.x[pdfs.usable] if pdfs.usable.any() else np.zeros(1))
            values = _integrate(pdfs.x, pdfs.y, lattice)
        values[~pdfs.usable] = np.nan
        return cls(first, values)

    def minimum(self) -> Floats:
        return np.expm1((self.first + _lowest(self.values, _FIT)) * SPACING)

    def at(self, x: Floats) -> Floats:
        return _interpolate(self.values, _FIT, np.log1p(x.clip(-0.9, 99)) / SPACING - self.first)


def _lattice(x: Floats) -> tuple[int, Floats]:
    low, high = np.log1p(np.clip([x.min(), x.max()], -0.9, 99)) / SPACING
    index = np.arange(int(np.floor(low)) - REACH, int(np.ceil(high)) + REACH + 1)
    return int(index[0]), np.expm1(index * SPACING)


@lru_cache(maxsize=4)
def _matrix(grid: bytes, width: int) -> tuple[int, Floats]:
    """The risk is linear in P, so the matrix is the risk of each node's or bin's own basis function."""
    x = np.frombuffer(grid).copy()[None]
    first, lattice = _lattice(x)
    parts = [_integrate(x, np.eye(min(500, width - start), width, start), lattice) for start in range(0, width, 500)]
    return first, np.concatenate(parts)


@summing
def _integrate(x: Floats, y: Floats, lattice: Floats) -> Floats:
    """Two-point Gauss–Legendre quadrature, on pieces of cells no wider than 0.01 (1 + z)."""
    linear = int(y.shape[1] == x.shape[1])
    out = np.zeros((len(y), len(lattice)))
    for i in range(len(y)):
        knots, risk = x[min(i, len(x) - 1)], out[i]
        for k in range(len(knots) - 1):
            left, right, start = y[i, k], y[i, k + linear], knots[k]
            while start < knots[k + 1] and left + right > 0:
                stop = min(start + 0.01 * max(abs(1 + start), 0.1), knots[k + 1])
                for node in (0.21132486540518713, 0.7886751345948129):
                    z = start + node * (stop - start)
                    mass = (left + (right - left) * (z - knots[k]) / (knots[k + 1] - knots[k])) * (stop - start) / 2
                    scale = (GAMMA * (1 + z)) ** 2
                    for j in range(len(lattice)):
                        miss = (lattice[j] - z) ** 2
                        risk[j] += mass * miss / (miss + scale)
                start = stop
    return out


@inline
def _fit(risk: Floats, centre: int, fit: Floats, coefficients: Floats) -> None:
    for power in range(len(fit)):
        total = 0.0
        for k in range(len(fit)):
            total += fit[power, k] * risk[centre - REACH + k]
        coefficients[power] = total


@inline
def _evaluate(coefficients: Floats, t: float) -> tuple[float, float, float]:
    """The polynomial and its first two derivatives."""
    value = slope = curvature = 0.0
    for power in range(len(coefficients) - 1, -1, -1):
        curvature = curvature * t + 2 * slope
        slope = slope * t + value
        value = value * t + coefficients[power]
    return value, slope, curvature


@kernel
def _lowest(values: Floats, fit: Floats) -> Floats:
    """The global minimum, in lattice steps: every dip is refined, since the lattice may misorder two close ones."""
    out = np.full(len(values), np.nan)
    coefficients = np.empty(len(fit))
    for i in range(len(values)):
        risk, best = values[i], np.inf
        last = len(risk) - REACH - 1
        for j in range(REACH, last + 1):
            if (j == REACH or risk[j] < risk[j - 1]) and (j == last or risk[j] <= risk[j + 1]):
                _fit(risk, j, fit, coefficients)
                t = 0.0
                for _ in range(6):
                    value, slope, curvature = _evaluate(coefficients, t)
                    if curvature > 0:
                        t = min(max(t - slope / curvature, -1.0), 1.0)
                if value < best:
                    best, out[i] = value, j + t
    return out


@kernel
def _interpolate(values: Floats, fit: Floats, steps: Floats) -> Floats:
    out = np.full(len(values), np.nan)
    coefficients = np.empty(len(fit))
    for i in range(len(values)):
        if not np.isnan(steps[i]):
            centre = min(max(round(steps[i]), REACH), values.shape[1] - REACH - 1)
            _fit(values[i], centre, fit, coefficients)
            out[i] = _evaluate(coefficients, steps[i] - centre)[0]
    return out
