"""Exact integrals of piecewise-linear densities.

Every kernel takes knots `x` of shape (1 or objects, knots), and densities `y` with a value per knot (linear between
them) or per cell (constant within it). `cdf` has a value per knot.
"""

import numpy as np

from phatz.arrays import Bools, Floats, Ints
from phatz.kernels import inline, kernel, summing

#: Negative values within this share of the peak are rounding.
ROUNDING = 1e-5
#: Densities under this change no result, and their squares would be slow denormal numbers.
NEGLIGIBLE = 1e-30
JUMP = 1e-6
#: A stack moves this much of each tail into the nearest cell that holds more.
TAIL = 1e-7
#: numba checks a signed index for being negative, at every use.
ONE = np.uint64(1)


@summing
def _totals(knots: Floats, row: Floats) -> tuple[float, float]:
    """The area under a row's positive part; and the sum of its negative part, or NaN if any value is."""
    right = row[len(row) - len(knots) + 1 :]
    area = negative = 0.0
    for k in range(len(knots) - 1):
        area += (knots[k + 1] - knots[k]) * ((row[k] if row[k] > 0 else 0.0) + (right[k] if right[k] > 0 else 0.0))
    for k in range(len(row)):
        negative += 0.0 if row[k] > 0 else row[k]
    return area / 2, negative


@kernel
def normalise(x: Floats, values: Floats) -> tuple[Floats, Bools]:
    """The densities, and which rows are PDFs; the others become zero."""
    y = np.empty(values.shape)
    usable = np.empty(len(values), np.bool_)
    for i in range(len(y)):
        knots, given, row = x[min(i, len(x) - 1)], values[i], y[i]
        for k in range(len(row)):
            row[k] = given[k]
        area, negative = _totals(knots, row)
        if not (negative == 0 and 1e-200 < area < 1e200):
            # The peak takes longer to find than all the rest, and only unusual rows need it.
            peak = row.max()
            row /= peak
            area = _totals(knots, row)[0] if peak > 0 and row.min() >= -ROUNDING else 0.0
        usable[i] = 0 < area < np.inf
        if not usable[i]:
            row[:] = 0
            continue
        scale = 1 / area
        least = NEGLIGIBLE * area
        for k in range(len(row)):
            row[k] = row[k] * scale if row[k] > least else 0.0
    return y, usable


@kernel
def accumulate(x: Floats, y: Floats) -> Floats:
    """The CDF at each knot."""
    linear = int(y.shape[1] == x.shape[1])
    cdf = np.empty((len(y), x.shape[1]))
    for i in range(len(y)):
        knots, left, right, above = x[min(i, len(x) - 1)], y[i], y[i, linear:], cdf[i, 1:]
        total = cdf[i, 0] = 0.0
        for k in range(len(above)):
            total += (knots[k + 1] - knots[k]) * (left[k] + right[k]) / 2
            above[k] = total
    return cdf


@inline
def _cell(knots: Floats, z: float) -> int:
    """The cell that holds z, or the nearest one."""
    low, cells = 0, len(knots) - 1
    while cells > 1:
        half = cells // 2
        low += half * (knots[np.uint64(low + half)] <= z)
        cells -= half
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
    linear, steps = np.uint64(y.shape[1] == x.shape[1]), np.diff(x[0])
    # On an even grid a point's cell can be computed, which spares the processor a branch that it cannot predict.
    even, per_step = len(x) == 1 and np.ptp(steps) < 1e-6 * steps[0], 1 / steps.mean()
    for i in range(len(y)):
        if weight[i] == 0:
            continue
        knots, row, below, sums = x[min(i, len(x) - 1)], y[i], cdf[i], out[group[i]]
        # Counting reads the row in order, and is faster than a search that jumps about in it.
        first = last = 0
        for at in range(len(below)):
            first += below[at] <= TAIL
            last += below[at] <= 1 - TAIL
        first, last = first - 1, min(last, len(below) - 1) - 1
        shift, stretch, share, lowest = origin[i], scale[i], weight[i], knots[0]
        start = np.searchsorted(edges, (knots[first] - shift) / stretch)
        stop = np.searchsorted(edges, (knots[last + 1] - shift) / stretch)
        done, k, final = 0.0, np.uint64(first), np.uint64(last)
        for j in range(np.uint64(start), np.uint64(stop)):
            z = shift + stretch * edges[j]
            if even:
                k = min(np.uint64(abs(z - lowest) * per_step), final)
            else:
                while k < final and knots[k + ONE] <= z:
                    k += ONE
            reached = below[k] + _area(row[k], row[k + linear], knots[k + ONE] - knots[k], z - knots[k])
            sums[j] += share * (reached - done)
            done = reached
        sums[stop] += share * (1 - done)
