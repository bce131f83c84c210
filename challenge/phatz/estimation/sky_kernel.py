"""The sky model's likelihood at every redshift, for all its components at once.

It is `galaxies.likelihood.fit_components`, in single precision and with the components along the vector registers.
Fluxes are in units of each band's error. Every few redshifts are tried first, then those between where they matter.
"""

from typing import Any

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.galaxies.likelihood import AMPLITUDE_PRECISION, TAILS
from phatz.galaxies.model import COMPONENTS, MODES
from phatz.kernels import fast, inline

#: Each pass halves the gaps between the redshifts tried, but only where one end is near enough to the peak in ln P.
#: That is `NEAR`, and for each gap a further share of the degrees of freedom, by which a narrow peak can hide in it.
GAPS, NEAR, HIDDEN = (8, 4, 2), 4.5, (0.6, 0.25, 0.0)

_F: Any = np.float32
_TERMS = 1 + MODES
#: The rows of the sums, each across the components: the normal matrix, its right side, χ², ln det, √amplitude.
_CROSS = _TERMS * _TERMS
_CHI2 = _CROSS + _TERMS
_LOG_DET = _CHI2 + 1
_AMPLITUDE = _LOG_DET + 1


def pack(mean: Floats, modes: Floats, floor: Floats) -> Floats:
    """(redshifts, bands, rows × components), from a `SkyTable`'s arrays. The rows: √mean, its inverse, floor, modes."""
    root = np.sqrt(mean)[..., None]
    rows = np.concatenate([root, 1 / root, floor[..., None], modes[..., 1:]], axis=-1)
    return np.ascontiguousarray(rows.transpose(0, 2, 3, 1), np.float32).reshape(len(mean), mean.shape[2], -1)


@inline
def _log(x: float) -> float:
    """ln x to 10⁻⁴, from its bits and a polynomial: unlike np.log, it compiles to vector instructions."""
    bits = _F(x).view(np.int32)
    y = np.int32((bits & 0x7FFFFF) | 0x3F800000).view(np.float32) - _F(1)
    series = y * (_F(0.997442) + y * (_F(-0.471284) + y * (_F(0.225685) + y * _F(-0.058752))))
    return _F(np.int32((bits >> 23) - 127)) * _F(0.6931472) + series


@inline
def _exp(x: float) -> float:
    """e^x for x ≤ 0, likewise; it stops falling at e^−80."""
    power = max(x, _F(-80)) * _F(1.442695) + _F(127)
    whole = np.int32(power)
    y = power - _F(whole)
    series = _F(1) + y * (_F(0.695502) + y * (_F(0.22627) + y * _F(0.078024)))
    return np.int32(whole << 23).view(np.float32) * series


@inline
def _add_band(table: Floats, node: int, band: int, data: Floats, sums: Floats) -> None:
    """Add one band to every component's normal equations."""
    flux, gain, root_held, half_inverse = data[band, 0], data[band, 1], data[band, 2], data[band, 3]
    for k in range(COMPONENTS):
        root = table[node, band, k] * gain * sums[_AMPLITUDE * COMPONENTS + k]
        scale = root * root_held
        miss = flux - root * root
        weight = _F(1) / (_F(1) + table[node, band, 2 * COMPONENTS + k] * scale * scale)
        slope = _F(1) - miss * half_inverse
        sums[_LOG_DET * COMPONENTS + k] -= _log(weight * slope * slope)
        sums[_CHI2 * COMPONENTS + k] += weight * miss * miss
        modes = (
            scale,
            scale * table[node, band, 3 * COMPONENTS + k],
            scale * table[node, band, 4 * COMPONENTS + k],
            scale * table[node, band, 5 * COMPONENTS + k],
            scale * table[node, band, 6 * COMPONENTS + k],
        )
        for a in range(_TERMS):
            weighted = weight * modes[a]
            sums[(_CROSS + a) * COMPONENTS + k] += weighted * miss
            for b in range(_TERMS):
                if b <= a:
                    sums[(a * _TERMS + b) * COMPONENTS + k] += weighted * modes[b]


@inline
def _eliminate(sums: Floats, a: int, prior: float) -> None:
    """One step of Gaussian elimination: the pivot is a factor of the determinant, and takes its share from χ²."""
    for k in range(COMPONENTS):
        pivot = abs(sums[(a * _TERMS + a) * COMPONENTS + k]) + _F(prior)
        sums[_LOG_DET * COMPONENTS + k] += _log(pivot)
        inverse = _F(1) / pivot
        cross = sums[(_CROSS + a) * COMPONENTS + k]
        sums[_CHI2 * COMPONENTS + k] -= cross * cross * inverse
        for b in range(_TERMS):
            if b > a:
                factor = sums[(b * _TERMS + a) * COMPONENTS + k] * inverse
                sums[(_CROSS + b) * COMPONENTS + k] -= factor * cross
                for c in range(_TERMS):
                    if a < c <= b:
                        sums[(b * _TERMS + c) * COMPONENTS + k] -= factor * sums[(c * _TERMS + a) * COMPONENTS + k]


@fast
def _evaluate(
    table: Floats, data: Floats, anchor: int, prior: Floats, freedom: float, wanted: Ints, sums: Floats, cells: Floats,
    out: Floats,
) -> None:  # fmt: skip
    """At each `wanted` node, fill `cells` with every component's ln posterior, and `out` with ln of their total."""
    for node in wanted:
        for k in range(_AMPLITUDE * COMPONENTS):
            sums[k] = 0
        for k in range(COMPONENTS):
            sums[_AMPLITUDE * COMPONENTS + k] = table[node, anchor, COMPONENTS + k]
        for band in range(len(data)):
            if data[band, 1] > 0:
                _add_band(table, node, band, data, sums)
        # Written out, so that each step is compiled for its own rows.
        _eliminate(sums, 0, AMPLITUDE_PRECISION)
        _eliminate(sums, 1, 1.0)
        _eliminate(sums, 2, 1.0)
        _eliminate(sums, 3, 1.0)
        _eliminate(sums, 4, 1.0)
        # Integers have a maximum that is vectorised, and the peak need not be exact.
        whole = np.int32(-(2**30))
        for k in range(COMPONENTS):
            misfit = freedom * _log(_F(1) + abs(sums[_CHI2 * COMPONENTS + k]) * _F(1 / TAILS))
            cells[node, k] = prior[node, k] - _F(0.5) * (sums[_LOG_DET * COMPONENTS + k] + misfit)
            whole = max(whole, np.int32(cells[node, k]))
        peak = _F(whole + 1)
        total = _F(0)
        for k in range(COMPONENTS):
            total += _exp(cells[node, k] - peak)
        out[node] = peak + _log(total)


@fast
def posteriors(
    table: Floats, prior: Floats, flux: Floats, inverse_error: Floats, anchor: int, brightness: Floats, known: Ints,
    log_posterior: Floats, draws: Floats,
) -> None:  # fmt: skip
    """For objects that share an anchor and a `prior`, which is (redshifts, components) of ln P.

    `inverse_error` is 0 where a band was not observed. `known` is an object's node, or −1 if its redshift is not known.
    Fills `log_posterior` (objects, redshifts), with a peak of 0. `draws` (objects, draws) comes with numbers
    within 0 to 1, and leaves with the cells, redshift × COMPONENTS + component, at those quantiles of the posterior.
    """
    nodes, bands = table.shape[:2]
    data = np.empty((bands, 4), np.float32)
    cells = np.empty((nodes, COMPONENTS), np.float32)
    # Vector stores that straddle two cache lines take twice as long.
    spare = np.empty((_AMPLITUDE + 2) * COMPONENTS, np.float32)
    sums = spare[-np.int64(spare.ctypes.data) % 64 // 4 :]
    coarse = np.append(np.arange(0, nodes - 1, GAPS[0]), nodes - 1)
    wanted = np.empty(nodes, np.int64)
    tried = np.empty(nodes, np.bool_)
    for i in range(len(flux)):
        for band in range(bands):
            signal = flux[i, band] * inverse_error[i, band]
            spread = np.sqrt(signal**2 + 4)
            data[band, 0] = signal
            data[band, 1] = np.sqrt(min(brightness[i] * inverse_error[i, band], 1e8))
            data[band, 2] = np.sqrt(max((signal + spread) / 2, 1e-3))
            data[band, 3] = 0.5 / spread
        out = log_posterior[i]
        out[:] = -1e30
        freedom = _F(TAILS - 1 + np.count_nonzero(inverse_error[i]))
        first = known[i : i + 1] if known[i] >= 0 else coarse
        _evaluate(table, data, anchor, prior, freedom, first, sums, cells, out)
        tried[:] = False
        tried[first] = True
        for level in range(len(GAPS) if known[i] < 0 else 0):
            threshold = _peak(out) - NEAR - HIDDEN[level] * freedom
            half = GAPS[level] // 2
            count = 0
            for node in range(half, nodes - 1, 2 * half):
                low, high = node - half, min(node + half, nodes - 1)
                out[node] = out[low] + (out[high] - out[low]) * half / (high - low)
                tried[node] = max(out[low], out[high]) > threshold
                wanted[count] = node
                count += tried[node]
            _evaluate(table, data, anchor, prior, freedom, wanted[:count], sums, cells, out)
        if draws.shape[1]:
            _draw(cells, out, np.flatnonzero(tried), draws[i])
        out -= _peak(out)


@fast
def _peak(values: Floats) -> float:
    peak = values[0]
    for value in values:
        peak = max(peak, value)
    return peak


@fast
def _draw(cells: Floats, totals: Floats, tried: Ints, draws: Floats) -> None:
    """Turn each of `draws` from a quantile into a cell: first among the `tried` nodes, then among the components."""
    shares = np.exp(totals[tried] - totals.max())
    reached = np.cumsum(shares)
    for draw in range(len(draws)):
        target = draws[draw] * reached[-1]
        index = min(np.searchsorted(reached, target), len(tried) - 1)
        node = tried[index]
        left = 1 - (reached[index] - target) / shares[index]
        k = 0
        while k < COMPONENTS - 1 and (left := left - _exp(min(cells[node, k] - totals[node], 0))) > 0:
            k += 1
        draws[draw] = node * COMPONENTS + k


@fast
def resampled(values: Floats, place: Floats) -> Floats:
    """Each row at fractional columns, by Catmull–Rom's cubic. In ln P, that keeps the shape of a Gaussian peak."""
    last = values.shape[1] - 1
    columns = np.empty((len(place), 4), np.uint32)
    shares = np.empty((len(place), 4), np.float32)
    for k in range(len(place)):
        below = min(int(place[k]), last - 1)
        x = place[k] - below
        doubled = (-x * (1 - x) ** 2, 2 - x**2 * (5 - 3 * x), x * (1 + x * (4 - 3 * x)), -(x**2) * (1 - x))
        for tap in range(4):
            columns[k, tap] = min(max(below + tap - 1, 0), last)
            shares[k, tap] = doubled[tap] / 2
    out = np.empty((len(values), len(place)), np.float32)
    for i in range(len(values)):
        for k in range(len(place)):
            total = _F(0)
            for tap in range(4):
                total += shares[k, tap] * values[i, columns[k, tap]]
            out[i, k] = total
    return out
