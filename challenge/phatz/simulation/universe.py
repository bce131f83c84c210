"""A universe of its own for one challenge: the sky model and the filters, moved by about as much as surveys differ."""

from dataclasses import dataclass, replace

import numpy as np

from phatz.arrays import Floats
from phatz.galaxies.abundance import Abundance
from phatz.galaxies.cells import V_BAND, WAVELENGTHS, bumps
from phatz.galaxies.model import SkyModel, load_model
from phatz.photometry.filters import Filter
from phatz.randomness import stream

#: Each of these is one standard deviation. In ln f_ν, smooth in wavelength: for all components, and for each.
COMMON_SED, OWN_SED = 0.05, 0.03
#: How far a component moves along each of its modes, in units of their scatter.
ALONG_MODES = 0.4
#: In a component's log-odds: constant, and linear in redshift and in magnitude.
ODDS = np.array([0.4, 0.3, 0.2, 0, 0, 0])
#: In ln φ*, M* and α: at all redshifts, and half as much again at each knot.
SCHECHTER = np.array([0.15, 0.12, 0.04])
#: In magnitudes; and in ln λ.
ZERO_POINT, FILTER_SHIFT = 0.05, 0.004


@dataclass(frozen=True)
class Universe:
    model: SkyModel
    #: By band: the curves that the light really passes through, and the errors of the zero points in magnitudes.
    filters: dict[str, Filter]
    zero_points: Floats

    @classmethod
    def published(cls, filters: dict[str, Filter]) -> "Universe":
        return cls(load_model(), filters, np.zeros(len(filters)))

    def moved(self, secret: str) -> "Universe":
        rng = stream(secret, "universe")
        model = _moved_model(self.model, rng)
        filters = {
            band: replace(curve, wavelength=curve.wavelength * np.exp(rng.normal(0, FILTER_SHIFT)))
            for band, curve in self.filters.items()
        }
        return Universe(model, filters, self.zero_points + rng.normal(0, ZERO_POINT, len(filters)))


def _moved_model(model: SkyModel, rng: np.random.Generator) -> SkyModel:
    components, modes, _ = model.modes.shape
    change = COMMON_SED * _wiggles(1, rng) + OWN_SED * _wiggles(components, rng)
    change += np.einsum("km,kmw->kw", rng.normal(0, ALONG_MODES, (components, modes)), model.modes)
    seds = model.seds * np.exp(change)
    seds /= seds[:, V_BAND].mean(axis=1, keepdims=True)
    usual = model.abundance
    abundance = Abundance(
        usual.schechter + SCHECHTER * (rng.standard_normal(3) + rng.standard_normal(usual.schechter.shape) / 2),
        usual.odds + ODDS * rng.standard_normal(usual.odds.shape),
        usual.agn + ODDS[0] * rng.standard_normal(usual.agn.shape),
    )
    return replace(model, seds=seds.astype(np.float32), abundance=abundance)


def _wiggles(count: int, rng: np.random.Generator) -> Floats:
    """(count, wavelengths) of smooth curves with a variance of 1."""
    basis = bumps(np.log(WAVELENGTHS), 0.25)
    return rng.standard_normal((count, basis.shape[1])) @ basis.T
