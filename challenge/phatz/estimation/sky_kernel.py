"""The sky model's likelihood at every redshift, for all its components at once.

It is `galaxies.likelihood.fit_components`, in single precision and with the components along the vector registers.
Fluxes are in units of each band's error. Every few redshifts are tried first, and those between only where they matter.
"""

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.galaxies.likelihood import AMPLITUDE_PRECISION, TAILS
from phatz.galaxies.model import COMPONENTS, MODES
from phatz.kernels import fast, inline

#: The first pass takes every so many redshifts.
STRIDE = 4
#: Between two redshifts that are both this far below the peak in ln P, the posterior is interpolated.
NEGLIGIBLE = 9.0

_F = np.float32
_TERMS = 1 + MODES
#: The rows of the sums, each with a place for every component: the normal matrix, its right side, χ² and ln det.
_CROSS = _TERMS * _TERMS
_CHI2 = _CROSS + _TERMS
_LOG_DET = _CHI2 + 1
#: The rows of the table for one redshift and band: √mean, the floor's variance, and the modes.
_ROWS = 2 + MODES


def pack(mean: Floats, modes: Floats, floor: Floats) -> Floats:
    """(redshifts, bands, rows × components), from the arrays of a `SkyTable`."""
    rows = np.concatenate([np.sqrt(mean)[..., None], floor[..., None], modes[..., 1:]], axis=-1)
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


@fast
def _at_node(table: Floats, data: Floats, anchor: int, prior: Floats, sums: Floats, out: Floats) -> float:
    """Fill `out` with each component's ln posterior at one redshift, and return ln of their total."""
    for k in range((_LOG_DET + 1) * COMPONENTS):
        sums[k] = 0
    for k in range(COMPONENTS):
        sums[(_LOG_DET + 1) * COMPONENTS + k] = _F(1) / table[anchor, k]
    count = 0
    for band in range(len(data)):
        flux, gain, root_held, half_inverse = data[band, 0], data[band, 1], data[band, 2], data[band, 3]
        if gain == 0:
            continue
        count += 1
        for k in range(COMPONENTS):
            root = table[band, k] * gain * sums[(_LOG_DET + 1) * COMPONENTS + k]
            scale = root * root_held
            miss = flux - root * root
            weight = _F(1) / (_F(1) + table[band, COMPONENTS + k] * scale * scale)
            slope = _F(1) - miss * half_inverse
            sums[_LOG_DET * COMPONENTS + k] -= _log(weight * slope * slope)
            sums[_CHI2 * COMPONENTS + k] += weight * miss * miss
            modes = (
                scale,
                scale * table[band, 2 * COMPONENTS + k],
                scale * table[band, 3 * COMPONENTS + k],
                scale * table[band, 4 * COMPONENTS + k],
                scale * table[band, 5 * COMPONENTS + k],
            )
            for a in range(_TERMS):
                weighted = weight * modes[a]
                sums[(_CROSS + a) * COMPONENTS + k] += weighted * miss
                for b in range(_TERMS):
                    if b <= a:
                        sums[(a * _TERMS + b) * COMPONENTS + k] += weighted * modes[b]
    # Gaussian elimination: each pivot is a factor of the determinant, and takes its share from χ².
    for a in range(_TERMS):
        least = _F(AMPLITUDE_PRECISION if a == 0 else 1)
        for k in range(COMPONENTS):
            pivot = max(sums[(a * _TERMS + a) * COMPONENTS + k], _F(0)) + least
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
    freedom = _F(TAILS + count - 1)
    for k in range(COMPONENTS):
        chi2 = max(sums[_CHI2 * COMPONENTS + k], _F(0))
        out[k] = prior[k] - _F(0.5) * (sums[_LOG_DET * COMPONENTS + k] + freedom * _log(_F(1) + chi2 * _F(1 / TAILS)))
    peak = out[0]
    for k in range(COMPONENTS):
        peak = max(peak, out[k])
    total = _F(0)
    for k in range(COMPONENTS):
        total += _exp(out[k] - peak)
    return peak + _log(total)


@fast
def posteriors(
    table: Floats, prior: Floats, flux: Floats, inverse_error: Floats, anchor: int, brightness: Floats, known: Ints,
    log_posterior: Floats, draws: Floats,
) -> None:  # fmt: skip
    """For objects that share an anchor and a `prior`, which is (redshifts, components) of ln P.

    `inverse_error` is 0 where a band was not observed. `known` is an object's node, or −1 if its redshift is not known.
    Fills `log_posterior` (objects, redshifts), with a peak of 0. `draws` (objects, draws) comes with ascending numbers
    within 0 to 1, and leaves with the cells, redshift × COMPONENTS + component, at those quantiles of the posterior.
    """
    nodes, bands = table.shape[:2]
    data = np.empty((bands, 4), np.float32)
    sums = np.empty((_LOG_DET + 2) * COMPONENTS, np.float32)
    cells = np.empty((nodes, COMPONENTS), np.float32)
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
        for node in range(nodes):
            tried[node] = node == known[i] if known[i] >= 0 else node % STRIDE == 0 or node == nodes - 1
            if tried[node]:
                out[node] = _at_node(table[node], data, anchor, prior[node], sums, cells[node])
        threshold = out.max() - NEGLIGIBLE
        for low in range(0, nodes - 1 if known[i] < 0 else 0, STRIDE):
            high = min(low + STRIDE, nodes - 1)
            for node in range(low + 1, high):
                tried[node] = max(out[low], out[high]) > threshold
                if tried[node]:
                    out[node] = _at_node(table[node], data, anchor, prior[node], sums, cells[node])
                else:
                    out[node] = out[low] + (out[high] - out[low]) * (node - low) / (high - low)
        peak = out.max()
        out -= peak
        if draws.shape[1]:
            _draw(cells, tried, peak, draws[i])


@fast
def _draw(cells: Floats, tried: Ints, peak: float, draws: Floats) -> None:
    total = 0.0
    for node in range(len(cells)):
        if tried[node]:
            for k in range(COMPONENTS):
                cells[node, k] = _exp(cells[node, k] - peak)
                total += cells[node, k]
    reached = 0.0
    done = 0
    for node in range(len(cells)):
        for k in range(COMPONENTS if tried[node] else 0):
            reached += cells[node, k]
            while done < len(draws) and draws[done] * total <= reached * (1 + 1e-6):
                draws[done] = node * COMPONENTS + k
                done += 1
