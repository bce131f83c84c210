"""Types of galaxy, and how many of each there are at each redshift and apparent magnitude."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from phatz.arrays import Floats
from phatz.photometry.cosmology import distance_modulus, volume_element
from phatz.photometry.luminosity import schechter
from phatz.photometry.magnitudes import POGSON
from phatz.photometry.seds import Sed

#: Schechter functions diverge at the faint end, and are not measured beyond about this.
FAINTEST_ABSOLUTE = -12.0


@dataclass(frozen=True)
class GalaxyType:
    #: The usual share of V-band light from each of the population's SEDs.
    mix: Floats
    #: A Schechter function in the rest-frame r band: φ* in Mpc⁻³, M* and α at z = 0.
    phi_star: float
    m_star: float
    alpha: float
    #: L* and φ* grow as 1 + z to these powers.
    luminosity_evolution: float = 0.0
    density_evolution: float = 0.0
    #: Mean E(B − V), which is drawn from an exponential distribution.
    dust: float = 0.0


@dataclass(frozen=True)
class Population:
    seds: Sequence[Sed]
    types: Sequence[GalaxyType]
    #: Log-normal scatter from galaxy to galaxy, of each share of the mix and of the strength of the lines.
    mix_scatter: float = 0.0
    line_scatter: float = 0.0
    #: Mean strength of added emission lines, in units of Kennicutt's relation.
    lines: float = 0.0
    #: Scatter of the IGM's optical depth between lines of sight, as a share of the mean.
    igm_scatter: float = 0.0
    #: Ignore the luminosity functions: as many of each type, at each redshift and in the last two magnitudes.
    even: bool = False

    @property
    def is_discrete(self) -> bool:
        return is_discrete(self, self.types)

    def density(self, kind: int, z: Floats, magnitude: Floats, k_correction: Floats) -> Floats:
        """Galaxies of one type per steradian, redshift and magnitude. The arguments broadcast."""
        galaxy = self.types[kind]
        absolute = magnitude - (distance_modulus(z) + k_correction)
        m_star = galaxy.m_star - POGSON * galaxy.luminosity_evolution * np.log1p(z)
        shape = schechter(absolute, m_star, galaxy.alpha) * (absolute < FAINTEST_ABSOLUTE)
        return galaxy.phi_star / POGSON * (1 + z) ** galaxy.density_evolution * volume_element(z) * shape


def is_discrete(population: Any, types: Iterable[Any]) -> bool:
    """Whether every galaxy of a type has the same SED; of a population, or of its spec before any SED is loaded."""
    dust = [kind.dust for kind in types]
    return bool(dust) and not (population.mix_scatter or population.lines or population.igm_scatter or any(dust))
