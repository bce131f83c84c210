"""Exact integrals of piecewise-linear densities.

Every kernel takes knots `x` of shape (1 or objects, knots), and densities `y` with a value per knot (linear between
them) or per cell (constant within it). `cdf` has a value per knot.
"""

import numba
import numpy as np

from phatz.arrays import Bools, Floats, Ints

kernel = numba.njit(cache=True, nogil=True, error_model="numpy")
inline = numba.njit(cache=True, nogil=True, error_model="numpy", inline="always")
#: Sums may be reordered, which lets them use vector instructions.
summing = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})

#: Negative values within this share of the peak are rounding.
ROUNDING = 1e-5
#: Values under this share of the peak change no result, and their squares would be slow denormal numbers.
NEGLIGIBLE = 1e-30
JUMP = 1e-6
#: A stack moves this much of each tail into the nearest cell that holds more.
TAIL = 1e-7


@kernel
def normalise(x: Floats, y: Floats) -> tuple[Floats, Bools]:
    """Scale `y` in place. Gives the CDF, and which rows are PDFs; the others become zero."""
    linear = int(y.shape[1] == x.shape[1])
    cdf = np.empty((len(y), x.shape[1]))
    usable = np.zeros(len(y), np.bool_)
    for i in range(len(y)):
        knots, row, total = x[min(i, len(x) - 1)], y[i], cdf[i]
        peak, lowest, broken = 0.0, 0.0, False
        for value in row:
            peak = value if value > peak else peak
            lowest = value if value < lowest else lowest
            broken |= value != value
        area = total[0] = 0.0
        if not broken and 0 < peak < np.inf and lowest >= -ROUNDING * peak:
            for k in range(len(row)):
                row[k] = row[k] / peak if row[k] > NEGLIGIBLE * peak else 0.0
            right = row[linear:]
            for k in range(len(knots) - 1):
                area += (knots[k + 1] - knots[k]) * (row[k] + right[k]) / 2
                total[k + 1] = area
        usable[i] = 0 < area < np.inf
        scale = 1 / area
        for k in range(len(row)):
            row[k] = row[k] * scale if usable[i] else 0.0
        for k in range(len(total)):
            total[k] = total[k] * scale if usable[i] else 0.0
    return cdf, usable


@inline
def _cell(knots: Floats, z: float) -> int:
    """The cell that holds z, or the nearest one."""
    low, high = 0, len(knots) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if knots[middle] <= z:
            low = middle
        else:
            high = middle
    return low


@inline
def _area(left: float, right: float, width: float, t: float) -> float:
    """The probability in the first `t` of a cell."""
    return t * (left + (right - left) * t / (2 * width)) if t > 0 else 0.0


@kernel
def cdf_at(x: Floats, y: Floats, cdf: Floats, points: Floats) -> Floats:
    """`points` is (1 or objects, points)."""
    linear = int(y.shape[1] == x.shape[1])
    out = np.empty((len(y), points.shape[1]))
    for i in range(len(y)):
        knots = x[min(i, len(x) - 1)]
        for j, z in enumerate(points[min(i, len(points) - 1)]):
            k = _cell(knots, z)
            width = knots[k + 1] - knots[k]
            out[i, j] = cdf[i, k] + _area(y[i, k], y[i, k + linear], width, min(z - knots[k], width))
    return out


@kernel
def density_at(x: Floats, y: Floats, z: Floats) -> Floats:
    """Within 10⁻⁶ of a jump, the mean of both sides."""
    linear = int(y.shape[1] == x.shape[1])
    out = np.zeros(len(y))
    for i in range(len(y)):
        knots = x[min(i, len(x) - 1)]
        for side in (z[i] - JUMP, z[i] + JUMP):
            if knots[0] <= side <= knots[-1]:
                k = _cell(knots, side)
                part = min(max((z[i] - knots[k]) / (knots[k + 1] - knots[k]), 0.0), 1.0)
                out[i] += (y[i, k] + (y[i, k + linear] - y[i, k]) * part) / 2
    return out


@kernel
def quantiles(x: Floats, y: Floats, cdf: Floats, levels: Floats) -> Floats:
    """`levels` is (1 or objects, levels)."""
    linear = int(y.shape[1] == x.shape[1])
    out = np.empty((len(y), levels.shape[1]))
    for i in range(len(y)):
        knots = x[min(i, len(x) - 1)]
        for j, level in enumerate(levels[min(i, len(levels) - 1)]):
            k = _cell(cdf[i], level)
            width, left, rest = knots[k + 1] - knots[k], y[i, k], level - cdf[i, k]
            root = left + np.sqrt(max(left**2 + 2 * rest * (y[i, k + linear] - left) / width, 0.0))
            out[i, j] = knots[k] + (min(2 * rest / root, width) if root > 0 else 0.0)
    return out


@summing
def moments(x: Floats, y: Floats) -> Floats:
    """The integrals of z P, z² P and P², as three rows."""
    linear = int(y.shape[1] == x.shape[1])
    out = np.empty((3, len(y)))
    for i in range(len(y)):
        knots, left, right = x[min(i, len(x) - 1)], y[i], y[i, linear:]
        first = second = square = 0.0
        for k in range(len(knots) - 1):
            width, middle = knots[k + 1] - knots[k], (knots[k + 1] + knots[k]) / 2
            level, rise = (left[k] + right[k]) / 2, right[k] - left[k]
            first += width * (level * middle + rise * width * (1 / 12))
            second += width * (level * (middle**2 + width**2 * (1 / 12)) + rise * width * middle * (1 / 6))
            square += width * (level**2 + rise**2 * (1 / 12))
        out[0, i], out[1, i], out[2, i] = first, second, square
    return out


@kernel
def modes(x: Floats, y: Floats) -> Floats:
    """A flat top's middle; of equal peaks, the lowest."""
    stepped = int(y.shape[1] < x.shape[1])
    out = np.empty(len(y))
    for i in range(len(y)):
        knots, row = x[min(i, len(x) - 1)], y[i]
        top = 0.0
        for value in row:
            top = value if value > top else top
        top *= 1 - 1e-9
        first = 0
        while row[first] < top:
            first += 1
        last = first
        while last + 1 < len(row) and row[last + 1] >= top:
            last += 1
        out[i] = (knots[first] + knots[last + stepped]) / 2
    return out


@inline
def _square(start: float, left: float, right: float, width: float) -> float:
    """∫ F² over a cell in which F begins at `start` and has the slopes `left` and `right` at its ends."""
    b, c = left * width, (right - left) * width / 2
    return width * (start * (start + b) + (b * b + 2 * start * c) * (1 / 3) + b * c / 2 + c * c * 0.2)


@summing
def crps(x: Floats, y: Floats, cdf: Floats, z: Floats) -> Floats:
    """∫ (CDF − step at z)² over the whole line."""
    linear = int(y.shape[1] == x.shape[1])
    out = np.empty(len(y))
    for i in range(len(y)):
        knots, left, right, below = x[min(i, len(x) - 1)], y[i], y[i, linear:], cdf[i]
        inside = min(max(z[i], knots[0]), knots[-1])
        cut = _cell(knots, inside)
        total = abs(z[i] - inside)
        for k in range(len(knots) - 1):
            whole = _square(below[k] - (k > cut), left[k], right[k], knots[k + 1] - knots[k])
            total += 0.0 if k == cut else whole
        width, t = knots[cut + 1] - knots[cut], inside - knots[cut]
        there = left[cut] + (right[cut] - left[cut]) * t / width if t > 0 else left[cut]
        total += _square(below[cut], left[cut], there, t)
        out[i] = total + _square(below[cut] + t * (left[cut] + there) / 2 - 1, there, right[cut], width - t)
    return out


@kernel
def stack(
    x: Floats, y: Floats, cdf: Floats, edges: Floats, origin: Floats, scale: Floats, weight: Floats, group: Ints,
    out: Floats,
) -> None:  # fmt: skip
    """Add to `out[group]` each object's weighted probability around and between `origin + scale × edges`.

    `out` has one more column than there are edges: the first and the last are open-ended.
    """
    linear = int(y.shape[1] == x.shape[1])
    for i in range(len(y)):
        if weight[i] == 0:
            continue
        knots, row, below, sums = x[min(i, len(x) - 1)], y[i], cdf[i], out[group[i]]
        first, last = _cell(below, TAIL), _cell(below, 1 - TAIL)
        j = _cell(edges, (knots[first] - origin[i]) / scale[i])
        done, z = 0.0, origin[i] + scale[i] * edges[j]
        for k in range(first, last + 1):
            start, stop, left, base = knots[k], knots[k + 1], row[k], below[k]
            bend = (row[k + linear] - left) / (2 * (stop - start) + 1e-300)
            while z < stop:
                t = max(z - start, 0.0)
                reached = base + t * (left + bend * t)
                sums[j] += weight[i] * (reached - done)
                done, j = reached, j + 1
                z = origin[i] + scale[i] * edges[j] if j < len(edges) else np.inf
        sums[j] += weight[i] * (1 - done)
