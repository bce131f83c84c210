"""Draws the kinds, redshifts and magnitudes of galaxies from a table of their numbers, and selects them as a survey."""

from dataclasses import dataclass

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.errors import Refusal
from phatz.photometry.magnitudes import to_flux, to_magnitude
from phatz.simulation.noise import Noise

BRIGHTEST = 14.0


@dataclass(frozen=True)
class Drawn:
    """Galaxies in order of kind and then of redshift, which keeps a table of their fluxes in cache."""

    kind: Ints
    z: Floats
    #: In the reference band, in µJy: the true flux, and the one observed.
    brightness: Floats
    seen: Floats


def magnitude_edges(noise: Noise, limit: float, width: float) -> Floats:
    """The bright edges of cells that reach far enough past `limit` to hold all that `noise` scatters within it."""
    edge = to_flux(np.array([[limit]]))
    faintest = to_magnitude(np.maximum(edge - 4 * noise.sigma(edge), edge / 4)).item()
    return np.arange(min(BRIGHTEST, np.floor(limit) - 6), faintest, width)


class Counts:
    def __init__(self, counts: Floats, z_edges: Floats, bright_edges: Floats, noise: Noise, limit: float) -> None:
        """`counts` is (kinds, redshift cells, magnitude cells), even within each. `noise` is the reference band's."""
        total = counts.sum()
        if not total > 1e-30:
            raise Refusal(f"The population has no galaxies brighter than magnitude_limit = {limit}. Raise it.")
        self._z_edges = z_edges
        self._bright_edges = bright_edges
        self._noise = noise
        self._limit = limit
        self._shape = counts.shape
        self._cumulative = np.r_[0, np.cumsum(counts) / total]
        self._cells = np.arange(counts.size + 1.0).clip(max=counts.size - 1)

    def draw(self, count: int, rng: np.random.Generator, noisy: bool) -> Drawn:
        """Those of `count` galaxies that are observed within the limit."""
        # Unlike searchsorted, interp starts each search where the last one ended.
        cells = np.interp(np.sort(rng.random(count)), self._cumulative, self._cells).astype(int)
        kind, z_cell, magnitude_cell = np.unravel_index(cells, self._shape)
        width = self._bright_edges[1] - self._bright_edges[0]
        brightness = to_flux(self._bright_edges[magnitude_cell] + width * rng.random(count))
        seen = self._noise.observe(brightness[:, None], rng)[:, 0] if noisy else brightness
        kept = np.flatnonzero(seen > to_flux(self._limit))
        z = self._z_edges[z_cell[kept]] + np.diff(self._z_edges)[z_cell[kept]] * rng.random(len(kept))
        return Drawn(kind[kept], z, brightness[kept], seen[kept])
