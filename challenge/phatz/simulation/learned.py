"""Draws galaxies from the sky model, and observes them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.catalogues.photometry import Photometry
from phatz.errors import Refusal
from phatz.galaxies.cells import REDDEST_BAND, redshift_nodes
from phatz.galaxies.likelihood import TAILS
from phatz.galaxies.model import MODES
from phatz.kernels import fast
from phatz.photometry.magnitudes import POGSON, to_magnitude
from phatz.simulation.counts import Counts, magnitude_edges
from phatz.simulation.noise import Noise
from phatz.simulation.universe import Universe

#: Cells of the table of counts, in ln(1 + z) and magnitude.
Z_CELL, MAGNITUDE_CELL = 0.005, 0.1
#: In a catalogue, Student's farthest tails are faults of measurement. No galaxy's scatter is widened more than this.
WIDEST = 2.5


def student_widths(count: int, rng: np.random.Generator) -> Floats:
    """The factors by which each object's normal deviates become Student's."""
    return np.minimum(np.sqrt(TAILS / rng.chisquare(TAILS, count)), WIDEST)


class LearnedGalaxies:
    """The true fluxes of the model's galaxies, through some filters."""

    def __init__(self, universe: Universe, reference: int, z_range: Sequence[float]) -> None:
        for band, curve in universe.filters.items():
            if curve.centre >= REDDEST_BAND:
                raise Refusal(f"bands.{band}: the sky population ends at {REDDEST_BAND / 1e4:g} µm. Leave it out.")
        self.model = universe.model
        self.reference = reference
        table = self.model.tabulated(list(universe.filters.values()), redshift_nodes(z_range[0], z_range[1], Z_CELL))
        self.table = replace(table, mean=table.mean * np.exp(-universe.zero_points / POGSON))
        mean = self.table.mean[..., None]
        # The reference magnitude is given, so the modes change only the colours from it.
        colours = self.table.modes[..., 1:] - self.table.modes[:, :, reference, None, 1:]
        rows = np.concatenate([mean, np.sqrt(self.table.floor)[..., None], colours], axis=-1)
        self._rows = np.ascontiguousarray(rows.transpose(1, 0, 3, 2), np.float32)

    def kinds_at(self, z: Floats, brightness: Floats, rng: np.random.Generator) -> Ints:
        """A component for each galaxy of a given redshift, and flux in the reference band."""
        levels, level = np.unique(to_magnitude(brightness).round(1), return_inverse=True)
        node = np.rint(np.interp(z, self.table.z, np.arange(len(self.table.z)))).astype(int)
        log_counts = self.table.log_counts(self.reference, levels)[level, node]
        return (log_counts + rng.gumbel(size=log_counts.shape)).argmax(axis=1)

    def fluxes(self, kind: Ints, z: Floats, brightness: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """(objects, bands) in µJy, and log₁₀ of the stellar masses. `brightness` is the flux in the reference band."""
        nodes = self.table.z
        place = np.interp(z, nodes, np.arange(len(nodes)))
        bands = self._rows.shape[-1]
        deviates = rng.standard_normal((len(z), MODES + bands), np.float32)
        deviates *= student_widths(len(z), rng).astype(np.float32)[:, None]
        flux = np.empty((len(z), bands))
        amplitude = np.empty(len(z))
        _scatter(self._rows, kind, place, deviates, self.reference, brightness, flux, amplitude)
        absolute = to_magnitude(amplitude) - np.interp(z, nodes, self.table.dimming)
        log_mass = self.model.log_mass[kind]
        return flux, log_mass[:, 0] + np.einsum("nm,nm->n", log_mass[:, 1:], deviates[:, :MODES]) - 0.4 * absolute


class LearnedSky:
    """The model as one survey sees it, down to a limit in the observed magnitude of its reference band."""

    def __init__(
        self,
        universe: Universe,
        noise: Noise,
        reference: int,
        limit: float,
        z_range: Sequence[float],
        even: bool = False,
    ) -> None:
        """With `even`, there are as many of each component, at each redshift and in the last two magnitudes."""
        self.bands = tuple(universe.filters)
        self.noise = noise
        self.reference = reference
        self._galaxies = LearnedGalaxies(universe, reference, z_range)
        table = self._galaxies.table
        edges = magnitude_edges(noise.band(reference), limit, MAGNITUDE_CELL)
        density = np.exp(table.log_counts(reference, edges + MAGNITUDE_CELL / 2)).T
        if even:
            density[:] = (edges > limit - 2) & (edges < limit)
        counts = (density[:, 1:] + density[:, :-1]) * np.diff(table.z)[:, None]
        self._counts = Counts(counts, table.z, edges, noise.band(reference), limit)

    def draw(self, count: int, rng: np.random.Generator, noisy: bool = True) -> Photometry:
        """Those of `count` galaxies that are observed within the limit, in random order, with their truths.

        Their errors are not yet quoted.
        """
        drawn = self._counts.draw(count, rng, noisy)
        flux, log_mass = self._galaxies.fluxes(drawn.kind, drawn.z, drawn.brightness, rng)
        if noisy:
            flux = self.noise.observe(flux, rng)
            flux[:, self.reference] = drawn.seen
        order = rng.permutation(len(flux))
        columns = {"redshift": drawn.z[order], "type": drawn.kind[order], "log_mass": log_mass[order]}
        unquoted = np.broadcast_to(np.nan, flux.shape)
        return Photometry(np.arange(len(flux)), self.bands, flux.take(order, axis=0), unquoted, columns)


@fast
def _scatter(
    rows: Floats, kind: Ints, place: Floats, deviates: Floats, reference: int, brightness: Floats, flux: Floats,
    amplitude: Floats,
) -> None:  # fmt: skip
    """Fill `flux`, and the `amplitude` of each SED, at a fractional `place` among the redshifts.

    `rows` is (components, redshifts, 2 + modes, bands): the mean, the floor, then the modes.
    """
    nodes, bands = rows.shape[1], rows.shape[3]
    for i in range(len(flux)):
        k = kind[i]
        below = min(int(place[i]), nodes - 2)
        upper = place[i] - below
        lower = 1 - upper
        for band in range(bands):
            t = deviates[i, MODES + band] * rows[k, below, 1, band]
            for mode in range(MODES):
                t += deviates[i, mode] * (
                    lower * rows[k, below, 2 + mode, band] + upper * rows[k, below + 1, 2 + mode, band]
                )
            # This is `likelihood.to_ratio`, without its logarithms.
            ratio = (t / 2 + np.sqrt(1 + t * t / 4)) ** 2
            flux[i, band] = ratio * (lower * rows[k, below, 0, band] + upper * rows[k, below + 1, 0, band])
        amplitude[i] = brightness[i] / flux[i, reference]
        for band in range(bands):
            flux[i, band] *= amplitude[i]
