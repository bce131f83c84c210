"""Model fluxes: every SED, at every redshift, through every filter.

SEDs and filters are averaged over cells that are even in ln λ, where a redshift is a shift and the integral
through a filter is a dot product.
"""

from collections.abc import Sequence

import numpy as np

from phatz.arrays import Floats
from phatz.kernels import fast
from phatz.photometry.filters import Filter
from phatz.photometry.igm import LYMAN_ALPHA, REDDEST_ABSORBED, Igm, madau
from phatz.photometry.seds import Sed

CELL = 5e-4
#: f_λ λ² in erg Å/s/cm² to f_ν in µJy.
_MICROJANSKY = 1e29 / 2.99792458e18


def model_fluxes(seds: Sequence[Sed], filters: Sequence[Filter], z: Floats, igm: Igm = madau) -> Floats:
    """(SEDs, redshifts, bands) of ⟨f_ν⟩ in µJy, for an observed f_λ(λ/(1 + z))/(1 + z) in erg/s/cm²/Å."""
    shifts = np.log1p(z) / CELL
    # Cell 0 starts at Lyα, so that the IGM's largest step falls between two cells.
    reach = [np.log(band.wavelength[[0, -1]] / LYMAN_ALPHA) / CELL for band in filters]
    first = int(np.floor(min(low for low, _ in reach) - shifts.max())) - 4
    last = int(np.ceil(max(high for _, high in reach) - shifts.min())) + 4
    edges = LYMAN_ALPHA * np.exp(CELL * np.arange(first, last + 1))
    centres = np.sqrt(edges[1:] * edges[:-1])
    spectra = np.array([cell_means(sed.wavelength, sed.flux, edges) for sed in seds]) * centres**2 * _MICROJANSKY
    transmission = igm(centres[centres < REDDEST_ABSORBED], z)
    fluxes = np.empty((len(filters), len(seds), len(z)))
    for band, (low, high), out in zip(filters, reach, fluxes, strict=True):
        cells = np.arange(int(np.floor(low)) - 1, int(np.ceil(high)) + 2)
        response = cell_means(band.wavelength, band.per_photon, LYMAN_ALPHA * np.exp(CELL * cells))
        _integrate(spectra, transmission, response / response.sum(), cells[0] - first - shifts, out)
    return np.ascontiguousarray(fluxes.transpose(1, 2, 0) * (1 + z)[:, None])


def cell_means(x: Floats, y: Floats, edges: Floats) -> Floats:
    """Exact means of a piecewise-linear curve, so that a line narrower than a cell keeps its flux."""
    area = np.concatenate([[0], np.cumsum(np.diff(x) * (y[1:] + y[:-1]) / 2)])
    inside = np.clip(edges, x[0], x[-1])
    knot = np.searchsorted(x, inside, side="right") - 1
    cumulative = area[knot] + (inside - x[knot]) * (y[knot] + np.interp(inside, x, y)) / 2
    return np.maximum(np.diff(cumulative), 0) / np.diff(edges)


@fast
def _integrate(spectra: Floats, transmission: Floats, response: Floats, starts: Floats, out: Floats) -> None:
    """`starts` is where the response's first cell falls among the spectra's cells, at each redshift."""
    size = len(response) - 1
    window = np.empty(size)
    for iz in range(len(starts)):
        start = int(np.ceil(starts[iz]))
        part = start - starts[iz]
        for k in range(size):
            window[k] = (1 - part) * response[k] + part * response[k + 1]
        absorbed = transmission[iz, start : start + size]
        for k in range(len(absorbed)):
            window[k] *= absorbed[k]
        for sed in range(len(spectra)):
            spectrum = spectra[sed, start : start + size]
            total = 0.0
            for k in range(size):
                total += window[k] * spectrum[k]
            out[sed, iz] = total
