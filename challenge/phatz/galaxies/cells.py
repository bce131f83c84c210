"""The rest wavelengths on which the model holds its SEDs, and what a filter sees of each."""

from collections.abc import Sequence

import numpy as np

from phatz.arrays import Floats
from phatz.photometry.filters import Filter
from phatz.photometry.grid import cell_means
from phatz.photometry.igm import LYMAN_ALPHA, REDDEST_ABSORBED, asada
from phatz.photometry.seds import Sed

#: In ln λ. An SED is f_ν at each of `WAVELENGTHS`, and straight between them.
STEP = 0.01
#: In Å, from 600 Å to 12 µm. One is Lyα, so that the IGM's largest step falls between two samples.
WAVELENGTHS = LYMAN_ALPHA * np.exp(STEP * np.arange(-70, 461))
#: The model says nothing of a band that is centred beyond this, in Å.
REDDEST_BAND = 90_000.0
#: An SED's mean f_ν over these is 1, and absolute magnitudes are of that light: nearly V, in AB.
V_BAND = (WAVELENGTHS > 5100) & (WAVELENGTHS < 6000)

#: Integrals take this many samples between two wavelengths.
_SAMPLES = 5
_EDGES = np.geomspace(WAVELENGTHS[0], WAVELENGTHS[-1], _SAMPLES * (len(WAVELENGTHS) - 1) + 1)
_CENTRES = np.sqrt(_EDGES[1:] * _EDGES[:-1])


def redshift_nodes(low: float, high: float, step: float = STEP) -> Floats:
    """From `low` to `high`, even in ln(1 + z), and no more than `step` apart in it."""
    count = max(int(np.ceil((np.log1p(high) - np.log1p(low)) / step)), 3) + 1
    return np.expm1(np.linspace(np.log1p(low), np.log1p(high), count))


def responses(filters: Sequence[Filter], z: Floats) -> Floats:
    """(redshifts, bands, wavelengths): times an SED, its mean f_ν in each band, behind the IGM."""
    absorbed = _CENTRES < REDDEST_ABSORBED
    transmission = asada(_CENTRES[absorbed], z)
    observed_edges = np.log(_EDGES) + np.log1p(z)[:, None]
    table = np.empty((len(z), len(filters), len(WAVELENGTHS)), np.float32)
    for index, band in enumerate(filters):
        edges = np.geomspace(band.wavelength[0], band.wavelength[-1], 2001)
        passed = np.r_[0, np.cumsum(cell_means(band.wavelength, band.per_photon, edges))]
        shares = np.diff(np.interp(observed_edges, np.log(edges), passed / passed[-1]), axis=1)
        shares[:, absorbed] *= transmission
        table[:, index] = _shared(shares)
    return table


def on_cells(sed: Sed) -> Floats:
    """Its f_ν at `WAVELENGTHS`, with a mean of 1 in V. A narrow line keeps its flux and its place."""
    flux = _shared(cell_means(sed.wavelength, sed.flux, _EDGES) * _CENTRES**2) / _shared(np.ones(len(_CENTRES)))
    return flux / flux[V_BAND].mean()


def as_sed(name: str, flux: Floats) -> Sed:
    """From f_ν at `WAVELENGTHS`."""
    return Sed(name, WAVELENGTHS, flux / WAVELENGTHS**2)


def bumps(x: Floats, width: float) -> Floats:
    """Gaussians along a new last axis. With unit normal weights, their sum is a smooth curve of variance 1."""
    centres = np.arange(x.min(), x.max() + width, width)
    shapes = np.exp(-(((x[..., None] - centres) / width) ** 2))
    return shapes / np.linalg.norm(shapes, axis=-1, keepdims=True)


def _shared(samples: Floats) -> Floats:
    """Each sample along the last axis, shared between the two wavelengths beside it by its nearness to each."""
    between = samples.reshape(*samples.shape[:-1], -1, _SAMPLES)
    upper = (np.arange(_SAMPLES) + 0.5) / _SAMPLES
    total = np.zeros((*samples.shape[:-1], len(WAVELENGTHS)))
    total[..., :-1] = between @ (1 - upper)
    total[..., 1:] += between @ upper
    return total
