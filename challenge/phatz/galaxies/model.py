"""The fitted numbers, their file, and the fluxes that they give through any filters."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from phatz.arrays import Floats
from phatz.content import bundled
from phatz.errors import check_format, reading
from phatz.galaxies.abundance import Abundance, dimming, log_volume
from phatz.galaxies.cells import WAVELENGTHS, responses
from phatz.photometry.filters import Filter
from phatz.photometry.magnitudes import POGSON

FORMAT_VERSION = 1
#: The kernels are compiled for these sizes.
COMPONENTS = 32
MODES = 4
#: No band is taken to hold less than this share of the light in V, which keeps every logarithm finite.
DARKEST = 1e-6
#: Absolute magnitudes at which the luminosity functions are tabulated.
_ABSOLUTE = np.arange(-34, -4, 0.25)


@dataclass(frozen=True)
class Calibration:
    """How a survey's photometry departs from the model's. Each array has a value for each band."""

    #: ln(measured/true flux).
    offset: Any
    #: Scatter in ln(flux) that the quoted errors leave out.
    excess: Any
    #: The true errors over those quoted.
    error_scale: Any


@dataclass(frozen=True)
class SkyModel:
    """A mixture of components, from red to blue and then AGN. SEDs are on `cells.WAVELENGTHS`."""

    #: (components, wavelengths) of f_ν.
    seds: Any
    #: (components, modes, wavelengths): the change in ln f_ν for one standard deviation of each mode.
    modes: Any
    #: (components, wavelengths): the scatter in a band's ln(flux) that the modes leave over.
    floor: Any
    abundance: Abundance
    #: (components, 1 + modes): log₁₀ of the stellar mass at an absolute magnitude of 0, and its change with each mode.
    log_mass: Any = None
    #: Of each catalogue that it was fitted to.
    surveys: Mapping[str, Calibration] = field(default_factory=dict)

    def seen_through(self, response: Any, xp: Any = np) -> tuple[Any, Any, Any]:
        """The mean fluxes, modes and floor that `fit_components` takes, for (redshifts, bands, wavelengths) responses.

        The first axis of each is the redshifts'. The fluxes are for an f_ν of 1 in V at rest.
        """
        seds = self.seds[:, None]
        parts = xp.concatenate([seds, seds * self.modes, seds * self.floor[:, None] ** 2], 1)
        sums = response.reshape(-1, len(WAVELENGTHS)) @ parts.reshape(-1, len(WAVELENGTHS)).T
        sums = xp.swapaxes(sums.reshape(*response.shape[:2], *parts.shape[:2]), 1, 2)
        mean = sums[..., 0] + DARKEST
        modes = xp.concatenate([xp.ones_like(sums[..., :1]), sums[..., 1:-1] / mean[..., None]], -1)
        return mean, modes, (sums[..., -1] + DARKEST) / mean

    def tabulated(self, filters: Sequence[Filter], z: Floats) -> "SkyTable":
        mean, modes, floor = self.seen_through(responses(filters, z))
        absolute = np.broadcast_to(_ABSOLUTE[:, None], (len(z), len(_ABSOLUTE), 1)).astype(np.float32)
        counts = self.abundance.log_density(z, absolute) + log_volume(z)[:, None, None]
        return SkyTable(z, mean, modes, floor, np.ascontiguousarray(counts, np.float32), dimming(z))

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name) for name in ("seds", "modes", "floor", "log_mass")}
        arrays.update(vars(self.abundance))
        surveys = {
            name: {key: values.round(4).tolist() for key, values in vars(survey).items()}
            for name, survey in self.surveys.items()
        }
        about = json.dumps({"format_version": FORMAT_VERSION, "surveys": surveys})
        with path.open("wb") as file:
            np.savez_compressed(file, about=about, **{name: v.astype(np.float32) for name, v in arrays.items()})


@dataclass(frozen=True)
class SkyTable:
    """The model through some filters, at some redshifts."""

    z: Floats
    #: (redshifts, components, bands), and `modes` has a last axis of 1 + modes: see `SkyModel.seen_through`.
    mean: Floats
    modes: Floats
    floor: Floats
    #: (redshifts, absolute magnitudes, components) of ln(objects per steradian, redshift and magnitude).
    by_luminosity: Floats
    #: (redshifts,): see `abundance.dimming`.
    dimming: Floats

    def log_counts(self, band: int, magnitudes: Floats) -> Floats:
        """(magnitudes, redshifts, components) of the same, at these apparent magnitudes in one band."""
        brightening = POGSON * np.log(self.mean[:, :, band]) - self.dimming[:, None]
        place = (magnitudes[:, None, None] + brightening - _ABSOLUTE[0]) / (_ABSOLUTE[1] - _ABSOLUTE[0])
        below = place.clip(0, len(_ABSOLUTE) - 2).astype(np.intp)
        nodes, _, components = self.by_luminosity.shape
        flat = (np.arange(nodes)[:, None] * len(_ABSOLUTE) + below) * components + np.arange(components)
        lower = self.by_luminosity.take(flat)
        return lower + (place - below) * (self.by_luminosity.take(flat + components) - lower)


def bundled_path() -> Path:
    return bundled("datasets") / "populations" / "sky.npz"


@cache
def load_model(path: Path | None = None) -> SkyModel:
    """By default, the one that phatz comes with."""
    path = path or bundled_path()
    with reading(path, "a sky model"), np.load(path) as file:
        about = json.loads(str(file["about"]))
        check_format(about["format_version"], FORMAT_VERSION, path)
        surveys = {
            name: Calibration(**{key: np.array(values) for key, values in survey.items()})
            for name, survey in about["surveys"].items()
        }
        abundance = Abundance(file["schechter"], file["odds"], file["agn"])
        return SkyModel(file["seds"], file["modes"], file["floor"], abundance, file["log_mass"], surveys)
