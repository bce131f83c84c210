"""Draws galaxies from a population of types, and observes them. For the preset `sky`, see `learned`."""

from collections.abc import Sequence

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.catalogues.photometry import Photometry
from phatz.photometry.cosmology import distance_modulus
from phatz.photometry.filters import Filter, load_filter
from phatz.photometry.grid import model_fluxes
from phatz.photometry.magnitudes import to_magnitude
from phatz.photometry.seds import Sed
from phatz.simulation.counts import Counts, magnitude_edges
from phatz.simulation.fluxes import DUST_STEP, IGM_STEP, MOST_DUST, mix_fluxes, tabulate_types
from phatz.simulation.noise import Noise
from phatz.simulation.population import Population

REST_BAND = "sdss2010-r"
#: Cells of the table of counts, within which redshifts and magnitudes are uniform.
Z_CELL, MAGNITUDE_CELL = 0.005, 0.05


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
        self.population = population
        self.bands = tuple(filters)
        self.noise = noise
        self.reference = reference
        self.limit = limit
        step = 0.001 if population.is_discrete else 0.005
        self.z = np.linspace(z_range[0], z_range[1], int(np.ceil((z_range[1] - z_range[0]) / step)) + 1)

        seds = [sed.normalised() for sed in population.seds]
        mixes = np.array([kind.mix / kind.mix.sum() for kind in population.types])
        self._types = tabulate_types(population, seds, mixes, list(filters.values()), self.z)
        #: The luminosity distance in units of 10 pc, over z: smooth enough to interpolate.
        self._distance_per_z = 10 ** (0.2 * distance_modulus(self.z)) / np.maximum(self.z, 1e-4)

        typical = [_mixed(seds, mix).reddened(kind.dust) for mix, kind in zip(mixes, population.types, strict=True)]
        #: (types, redshifts, bands), for each type's usual SED.
        self.typical = model_fluxes(typical, list(filters.values()), self.z)
        rest = model_fluxes(typical, [load_filter(REST_BAND)], np.zeros(1))[:, 0]
        self._k_corrections = to_magnitude(np.maximum(self.typical[:, :, reference], 1e-30 * rest)) - to_magnitude(rest)
        self._counts = self._tabulated_counts()

    def density(self, kind: int, z: Floats, magnitude: Floats) -> Floats:
        """Of one type, in redshift and true reference magnitude."""
        if self.population.even:
            return np.ones_like(z) * ((magnitude > self.limit - 2) & (magnitude < self.limit))
        return self.population.density(kind, z, magnitude, np.interp(z, self.z, self._k_corrections[kind]))

    def _tabulated_counts(self) -> Counts:
        noise = self.noise.band(self.reference)
        z_edges = np.linspace(self.z[0], self.z[-1], int(np.ceil((self.z[-1] - self.z[0]) / Z_CELL)) + 1)
        edges = magnitude_edges(noise, self.limit, MAGNITUDE_CELL)
        z = (z_edges[1:, None] + z_edges[:-1, None]) / 2
        counts = np.array([self.density(kind, z, edges + MAGNITUDE_CELL / 2) for kind in range(len(self._types))])
        return Counts(counts, z_edges, edges, noise, self.limit)

    def draw(self, count: int, rng: np.random.Generator, noisy: bool = True) -> Photometry:
        """Those of `count` galaxies that are observed within the limit, in random order, with their truths.

        Their errors are not yet quoted.
        """
        drawn = self._counts.draw(count, rng, noisy)
        kind = drawn.kind
        z = drawn.z
        mixes, dust, igm = self._vary(np.bincount(kind, minlength=len(self._types)), rng)
        order = rng.permutation(len(z))
        places = (z - self.z[0]) / (self.z[1] - self.z[0])
        flux = np.empty((len(z), len(self.bands)))
        mass = np.empty(len(z))
        start = 0
        for galaxy, mix in zip(self._types, mixes, strict=True):
            rows = slice(start, start + len(mix))
            start = rows.stop
            mix_fluxes(galaxy.table, places[rows], igm[rows], dust[rows] / DUST_STEP, mix, flux[rows])
            mass[rows] = mix @ galaxy.masses
        amplitude = drawn.brightness / flux[:, self.reference]
        flux = flux.take(order, axis=0) * amplitude[order, None]
        if noisy:
            flux = self.noise.observe(flux, rng)
            flux[:, self.reference] = drawn.seen[order]
        columns = {"redshift": z, "type": kind}
        if not self.population.is_discrete:
            mass *= amplitude * (z * np.interp(z, self.z, self._distance_per_z)) ** 2
            columns["log_mass"] = np.log10(np.where(mass > 0, mass, np.nan))
        unquoted = np.broadcast_to(np.nan, flux.shape)
        return Photometry(np.arange(len(z)), self.bands, flux, unquoted, {n: v[order] for n, v in columns.items()})

    def _vary(self, counts: Ints, rng: np.random.Generator) -> tuple[list[Floats], Floats, Floats]:
        """For each type, its galaxies' weights of its SEDs; and every galaxy's E(B − V) and place among the IGMs."""
        population = self.population
        count = counts.sum()
        mixes = [np.ones((n, len(galaxy.masses))) for n, galaxy in zip(counts, self._types, strict=True)]
        if population.mix_scatter:
            for mix, galaxy in zip(mixes, self._types, strict=True):
                shape = (len(mix), len(galaxy.line_strengths))
                mix[:, : shape[1]] = np.exp(population.mix_scatter * rng.standard_normal(shape, np.float32))
        if population.lines:
            spread = population.line_scatter
            for mix, galaxy in zip(mixes, self._types, strict=True):
                strength = population.lines * np.exp(rng.normal(-(spread**2) / 2, spread, len(mix)))
                mix[:, -1] = strength * (mix[:, :-1] @ galaxy.line_strengths)
        dust = np.repeat([galaxy.dust for galaxy in population.types], counts)
        if dust.any():
            dust = (dust * rng.standard_exponential(count)).clip(max=MOST_DUST)
        igm = np.zeros(count)
        if population.igm_scatter:
            igm = (1 + rng.standard_normal(count) * (population.igm_scatter / IGM_STEP)).clip(0, 2)
        return mixes, dust, igm


def _mixed(seds: Sequence[Sed], shares: Floats) -> Sed:
    first, *others = (sed.scaled(share) for sed, share in zip(seds, shares, strict=True))
    return sum(others, first)
