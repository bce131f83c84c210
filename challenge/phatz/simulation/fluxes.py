"""The fluxes of each type of galaxy, tabulated over redshift, the IGM and dust, and interpolated for each galaxy."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from phatz.arrays import Floats
from phatz.kernels import fast
from phatz.photometry.filters import Filter
from phatz.photometry.grid import model_fluxes
from phatz.photometry.igm import madau
from phatz.photometry.seds import Sed, stellar_mass
from phatz.simulation.population import Population

DUST_STEP, MOST_DUST = 0.06, 0.6
#: The IGM is tabulated at its mean optical depth, and at this share less and more.
IGM_STEP = 0.6


@dataclass(frozen=True)
class TypeFluxes:
    """The SEDs that one type of galaxy uses, each at its usual share; and last, any emission lines."""

    #: (redshifts, IGM strengths, dust, SEDs, bands)
    table: Floats
    masses: Floats
    #: Of the lines that go with each SED but the last.
    line_strengths: Floats


def tabulate_types(
    population: Population, seds: list[Sed], mixes: Floats, filters: list[Filter], z: Floats
) -> list[TypeFluxes]:
    masses = np.array([np.nan if population.is_discrete else stellar_mass(sed) for sed in seds])
    lines = [sed.lines() for sed in seds]
    strengths = np.array([line.flux.max() for line in lines])
    if population.lines:
        # Every SED's lines have one shape, so they are one more SED.
        seds = [*seds, lines[strengths.argmax()].scaled(1 / strengths.max())]
        masses = np.r_[masses, 0]
        mixes = np.c_[mixes, np.ones(len(mixes))]
    excesses = np.arange(0, MOST_DUST + 1e-9, DUST_STEP) if any(kind.dust for kind in population.types) else [0.0]
    dusty = [sed.reddened(excess) for excess in excesses for sed in seds]
    powers = (1 - IGM_STEP, 1, 1 + IGM_STEP) if population.igm_scatter else (1,)
    table = np.array([model_fluxes(dusty, filters, z, partial(_igm, power)) for power in powers])
    table = table.reshape(len(powers), len(excesses), len(seds), len(z), -1).transpose(3, 0, 1, 2, 4)
    return [
        TypeFluxes(
            np.ascontiguousarray(table[:, :, :, mix > 0] * mix[mix > 0, None]),
            (masses * mix)[mix > 0],
            (strengths * mix[: len(lines)])[mix[: len(lines)] > 0],
        )
        for mix in mixes
    ]


def _igm(power: float, rest: Floats, z: Floats) -> Floats:
    return madau(rest, z) ** power


@fast
def mix_fluxes(table: Floats, z: Floats, igm: Floats, dust: Floats, weights: Floats, flux: Floats) -> None:
    """Fill `flux` with each galaxy's mix of the SEDs, at its fractional place along the table's first three axes."""
    nodes, strengths, excesses, seds, bands = table.shape
    rows = table.reshape(-1, seds * bands)
    here = np.empty(seds * bands)
    # The steps between rows along each axis; none where it has one node. numba indexes faster by unsigned numbers.
    dz, dg, de = np.uint64(strengths * excesses), np.uint64(excesses * (strengths > 1)), np.uint64(excesses > 1)
    for i in range(len(flux)):
        a = min(int(z[i]), nodes - 2)
        b = min(int(igm[i]), max(strengths - 2, 0))
        c = min(int(dust[i]), max(excesses - 2, 0))
        u, v, w = z[i] - a, igm[i] - b, dust[i] - c
        s00, s01, s10, s11 = (1 - v) * (1 - w), (1 - v) * w, v * (1 - w), v * w
        n = np.uint64((a * strengths + b) * excesses + c)
        f = n + dz
        for k in range(len(here)):
            near = s00 * rows[n, k] + s01 * rows[n + de, k] + s10 * rows[n + dg, k] + s11 * rows[n + dg + de, k]
            far = s00 * rows[f, k] + s01 * rows[f + de, k] + s10 * rows[f + dg, k] + s11 * rows[f + dg + de, k]
            here[k] = (1 - u) * near + u * far
        for band in range(bands):
            total = 0.0
            for sed in range(seds):
                total += weights[i, sed] * here[np.uint64(sed * bands + band)]
            flux[i, band] = total
