"""The risk R(x) = ∫ P(z) L((x − z)/(1 + z)) dz and its minimum (Tanaka et al. 2018, §4.2).

R is smooth on the scale of the loss however sharp P is. So it is computed on a coarse lattice in ln(1 + x), by
matrix products where the objects share a grid, and a local polynomial gives it in between.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from phatz.arrays import Floats
from phatz.chunks import spans
from phatz.kernels import inline, kernel, summing
from phatz.pdfs.forms import Pdfs
from phatz.pdfs.loss import GAMMA

SPACING = 0.02
REACH = 4
#: Over this much of 1 + z, the loss is a cubic to 5 × 10⁻⁶.
STRETCH = 0.02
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
            first, thinning, matrix = _factors(pdfs.x.tobytes(), pdfs.y.shape[1])
            values = np.hstack([pdfs.y[:, nodes] @ factor for nodes, factor in thinning]) @ matrix
        else:
            first, lattice = _lattice(pdfs.x[:, [0, -1]][pdfs.usable] if pdfs.usable.any() else np.zeros(1))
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
def _factors(grid: bytes, width: int) -> tuple[int, list[tuple[slice, Floats]], Floats]:
    """The risk is linear in P, so its matrix is the risk of each node's or bin's own basis function.

    Neighbouring nodes have nearly the same, so each quarter of the grid is first thinned to its singular vectors.
    """
    x = np.frombuffer(grid).copy()[None]
    first, lattice = _lattice(x)
    rows = [_integrate(x, np.eye(part.stop - part.start, width, part.start), lattice) for part in spans(width, 500)]
    matrix, thinning, rest = np.concatenate(rows), [], []
    for nodes in spans(width, -(-width // 4)):
        strengths, vectors = np.linalg.svd(matrix[nodes] / matrix[nodes].max(axis=1, keepdims=True), False)[1:]
        rest.append(vectors[strengths > 1e-8 * strengths[0]])
        thinning.append((nodes, matrix[nodes] @ rest[-1].T))
    return first, thinning, np.concatenate(rest)


@summing
def _integrate(x: Floats, y: Floats, lattice: Floats) -> Floats:
    """In stretches of `STRETCH` (1 + z), however many cells or parts of cells each holds."""
    linear = int(y.shape[1] == x.shape[1])
    out = np.zeros((len(y), len(lattice)))
    for i in range(len(y)):
        knots, origin, end = x[min(i, len(x) - 1)], 0.0, -np.inf
        mass = first = second = third = 0.0
        for k in range(len(knots) - 1):
            left, right, start, width = y[i, k], y[i, k + linear], knots[k], knots[k + 1] - knots[k]
            while start < knots[k + 1] and left + right > 0:
                if start >= end:
                    _add(out[i], lattice, origin, mass, first, second, third)
                    origin, end = start, start + STRETCH * max(abs(1 + start), 0.1)
                    mass = first = second = third = 0.0
                stop, slope = min(end, knots[k + 1]), (right - left) / width
                half, middle = (stop - start) / 2, (start + stop) / 2 - origin
                part, tilt = 2 * half * (left + slope * (start + half - knots[k])), slope * half**3 * (2 / 3)
                mass += part
                first += part * middle + tilt
                second += part * (middle**2 + half**2 * (1 / 3)) + 2 * tilt * middle
                third += part * middle * (middle**2 + half**2) + tilt * (3 * middle**2 + 0.6 * half**2)
                start = stop
        _add(out[i], lattice, origin, mass, first, second, third)
    return out


@summing
def _add(risk: Floats, lattice: Floats, origin: float, mass: float, first: float, second: float, third: float) -> None:
    """A stretch's risk, from the two points that have its first four moments about `origin` (Gauss's quadrature)."""
    if not mass > 0:
        return
    mean = first / mass
    variance = max(second / mass - mean**2, 1e-16)
    lean = (third / mass - mean * (3 * variance + mean**2)) / (2 * variance)
    reach = np.sqrt(lean**2 + variance)
    low = origin + mean + lean - reach
    high = low + 2 * reach
    low_share = mass * (1 + lean / reach) / 2
    high_share = mass - low_share
    for j in range(len(lattice)):
        low_miss = (lattice[j] - low) ** 2
        high_miss = (lattice[j] - high) ** 2
        low_divisor = low_miss + (GAMMA * (1 + low)) ** 2
        high_divisor = high_miss + (GAMMA * (1 + high)) ** 2
        # The two losses share one division, which is most of the cost.
        both = low_share * low_miss * high_divisor + high_share * high_miss * low_divisor
        risk[j] += both / (low_divisor * high_divisor)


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
                t, value = 0.0, np.nan
                for _ in range(6):
                    value, slope, curvature = _evaluate(coefficients, t)
                    if curvature > 0:
                        t = min(max(t - slope / curvature, -1.0), 1.0)
                    if abs(slope) < 1e-5 * curvature:
                        break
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
