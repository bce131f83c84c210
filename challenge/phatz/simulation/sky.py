"""Draws galaxies from a population, and observes them."""

from collections.abc import Sequence
from dataclasses import replace

import numba
import numpy as np

from phatz.arrays import Floats
from phatz.catalogues.photometry import Photometry
from phatz.errors import Refusal
from phatz.photometry.cosmology import distance_modulus
from phatz.photometry.filters import Filter, load_filter
from phatz.photometry.grid import model_fluxes
from phatz.photometry.igm import madau
from phatz.photometry.magnitudes import to_flux, to_magnitude
from phatz.photometry.seds import stellar_mass
from phatz.simulation.noise import Noise
from phatz.simulation.population import Population

REST_BAND = "sdss2010-r"
BRIGHTEST = 14.0
#: Cells of the table of counts, within which redshifts and magnitudes are uniform.
Z_CELL, MAGNITUDE_CELL = 0.005, 0.05
DUST_STEP, MOST_DUST = 0.06, 0.6
IGM_STRENGTHS = (0.4, 1.0, 1.6)


class Sky:
    """A population as one survey sees it, down to a limit in the observed magnitude of its reference band."""

    def __init__(
        self,
        population: Population,
        filters: dict[str, Filter],
        noise: Noise,
        reference: int,
        limit: float,
        z_range: Sequence[float],
    ) -> None:
        self.population, self.bands, self.noise = population, tuple(filters), noise
        self.reference, self.limit = reference, limit
        step = 0.001 if population.is_discrete else 0.005
        self.z = np.linspace(z_range[0], z_range[1], int(np.ceil((z_range[1] - z_range[0]) / step)) + 1)

        seds = [sed.normalised() for sed in population.seds]
        self._mixes = np.array([kind.mix / kind.mix.sum() for kind in population.types])
        self._masses = None if population.is_discrete else np.array([stellar_mass(sed) for sed in seds])
        self._dust = np.array([kind.dust for kind in population.types])
        if population.lines:
            # Every SED's lines have one shape, so they are one more component.
            lines = [sed.lines() for sed in seds]
            self._line_strengths = np.array([line.flux.max() for line in lines])
            seds.append(
                replace(lines[0], flux=(strongest := max(lines, key=lambda s: s.flux.max()).flux) / strongest.max())
            )
        excesses = np.arange(0, MOST_DUST + 1e-9, DUST_STEP) if self._dust.any() else [0.0]
        dusty = [sed.reddened(excess) for excess in excesses for sed in seds]
        tables = [
            model_fluxes(dusty, list(filters.values()), self.z, lambda rest, z, power=power: madau(rest, z) ** power)  # type: ignore[misc]
            for power in (IGM_STRENGTHS if population.igm_scatter else [1.0])
        ]
        #: (redshifts, IGM strengths, dust, SEDs, bands)
        self._table = np.array(tables).reshape(len(tables), len(excesses), len(seds), len(self.z), -1)
        self._table = np.ascontiguousarray(self._table.transpose(3, 0, 1, 2, 4))

        typical = [
            sum(
                (sed.scaled(share) for sed, share in zip(seds[1:], mix[1:], strict=False)), seds[0].scaled(mix[0])
            ).reddened(dust)
            for mix, dust in zip(self._mixes, self._dust, strict=True)
        ]
        #: (types, redshifts, bands), for each type's usual SED.
        self.typical = model_fluxes(typical, list(filters.values()), self.z)
        rest = model_fluxes(typical, [load_filter(REST_BAND)], np.zeros(1))[:, 0]
        self._k_corrections = to_magnitude(np.maximum(self.typical[:, :, reference], 1e-30 * rest)) - to_magnitude(rest)
        self._tabulate_counts()

    def density(self, kind: int, z: Floats, magnitude: Floats) -> Floats:
        """Of one type, in redshift and true reference magnitude."""
        if self.population.even:
            return np.ones_like(z) * ((magnitude > self.limit - 2) & (magnitude < self.limit))
        return self.population.density(kind, z, magnitude, np.interp(z, self.z, self._k_corrections[kind]))

    def _tabulate_counts(self) -> None:
        # Reach far enough past the limit to include those that noise scatters into the catalogue.
        edge = to_flux(np.array([[self.limit]]))
        faintest = to_magnitude(np.maximum(edge - 4 * self.noise.band(self.reference).sigma(edge), edge / 4)).item()
        self._z_edges = np.linspace(self.z[0], self.z[-1], int(np.ceil((self.z[-1] - self.z[0]) / Z_CELL)) + 1)
        self._bright_edges = np.arange(min(BRIGHTEST, np.floor(self.limit) - 6), faintest, MAGNITUDE_CELL)
        z = (self._z_edges[1:, None] + self._z_edges[:-1, None]) / 2
        counts = np.array(
            [self.density(kind, z, self._bright_edges + MAGNITUDE_CELL / 2) for kind in range(len(self._mixes))]
        )
        if not counts.sum() > 1e-30:
            raise Refusal(f"The population has no galaxies brighter than magnitude_limit = {self.limit}. Raise it.")
        self._shape, self._cumulative = counts.shape, np.cumsum(counts) / counts.sum()

    def draw(self, count: int, rng: np.random.Generator, noisy: bool = True) -> Photometry:
        """Those of `count` galaxies that are observed within the limit, in random order, with their truths.

        Their errors are not yet quoted.
        """
        cells = np.searchsorted(self._cumulative, np.sort(rng.random(count))).clip(max=len(self._cumulative) - 1)
        kind, z_cell, magnitude_cell = np.unravel_index(cells, self._shape)
        brightness = to_flux(self._bright_edges[magnitude_cell] + MAGNITUDE_CELL * rng.random(count))
        seen = self.noise.band(self.reference).observe(brightness[:, None], rng)[:, 0] if noisy else brightness
        # They stay in order of type and redshift until their fluxes are known, which keeps the table in cache.
        kept = np.flatnonzero(seen > to_flux(self.limit))
        kind, brightness = kind[kept], brightness[kept]
        z = self._z_edges[z_cell[kept]] + (self._z_edges[1] - self._z_edges[0]) * rng.random(len(kept))

        weights, dust, igm = self._vary(kind, rng)
        places = np.c_[(z - self.z[0]) / (self.z[1] - self.z[0]), igm, dust / DUST_STEP]
        flux, amplitude = _fluxes(self._table, places, weights, brightness, self.reference)
        order = rng.permutation(len(z))
        flux, kept = flux[order], kept[order]
        if noisy:
            flux = self.noise.observe(flux, rng)
            flux[:, self.reference] = seen[kept]
        columns = {"redshift": z, "type": kind}
        if self._masses is not None:
            mass = amplitude * (weights[:, : len(self._masses)] @ self._masses)
            columns["log_mass"] = np.log10(np.where(mass > 0, mass, np.nan)) + 0.4 * distance_modulus(z)
        return Photometry(
            np.arange(len(z)),
            self.bands,
            flux,
            np.broadcast_to(np.nan, flux.shape),
            {name: v[order] for name, v in columns.items()},
        )

    def _vary(self, kind: Floats, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
        """Each galaxy's weights of the SEDs, its E(B − V), and its place among the IGM strengths."""
        population, count = self.population, len(kind)
        weights, dust, igm = self._mixes[kind], np.zeros(count), np.zeros(count)
        if population.mix_scatter:
            used = np.flatnonzero(weights)
            weights.ravel()[used] *= np.exp(population.mix_scatter * rng.standard_normal(len(used), np.float32))
        if population.lines:
            strength = population.lines * rng.lognormal(
                -(population.line_scatter**2) / 2, population.line_scatter, count
            )
            weights = np.c_[weights, strength * (weights @ self._line_strengths)]
        if self._dust.any():
            dust = (self._dust[kind] * rng.standard_exponential(count)).clip(max=MOST_DUST)
        if population.igm_scatter:
            igm = np.interp(rng.normal(1, population.igm_scatter, count), IGM_STRENGTHS, range(len(IGM_STRENGTHS)))
        return weights, dust, igm


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _fluxes(
    table: Floats, places: Floats, weights: Floats, brightness: Floats, reference: int
) -> tuple[Floats, Floats]:
    """Mix the SEDs at fractional places along the table's first three axes, and scale to the reference flux."""
    nodes, strengths, excesses, seds, bands = table.shape
    flux, amplitude = np.zeros((len(places), bands)), np.empty(len(places))
    rows, here = table.reshape(-1, seds * bands), np.empty(seds * bands)
    for i in range(len(places)):
        a, b, c = int(places[i, 0]), int(places[i, 1]), int(places[i, 2])
        here[:] = 0
        for iz in range(a, min(a + 2, nodes)):
            for igm in range(b, min(b + 2, strengths)):
                for dust in range(c, min(c + 2, excesses)):
                    share = (
                        (1 - abs(places[i, 0] - iz)) * (1 - abs(places[i, 1] - igm)) * (1 - abs(places[i, 2] - dust))
                    )
                    row = (iz * strengths + igm) * excesses + dust
                    for k in range(len(here)):
                        here[k] += share * rows[row, k]
        for sed in range(seds):
            if weights[i, sed] > 0:
                for band in range(bands):
                    flux[i, band] += weights[i, sed] * here[sed * bands + band]
        amplitude[i] = brightness[i] / flux[i, reference]
        for band in range(bands):
            flux[i, band] *= amplitude[i]
    return flux, amplitude
