"""Filter curves: by speclite or kcorrect name, or from a file."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from phatz.arrays import Floats
from phatz.errors import Refusal, unknown
from phatz.photometry.curves import package_folder, read_curve


@dataclass(frozen=True)
class Filter:
    #: Å, ascending.
    wavelength: Floats
    response: Floats
    #: Whether the response is per photon; otherwise it is per unit energy.
    photons: bool = True

    @property
    def per_photon(self) -> Floats:
        """The photon-counting response that gives the same magnitudes, peaking at 1."""
        response = self.response if self.photons else self.response / self.wavelength
        return response / response.max()

    @property
    def centre(self) -> float:
        """Mean wavelength, in Å."""
        weight = self.per_photon / self.wavelength
        return float(np.trapezoid(weight * self.wavelength, self.wavelength) / np.trapezoid(weight, self.wavelength))


def top_hats(*edges: tuple[float, float]) -> Filter:
    """A stand-in with these pairs of half-power edges in Å, each edge 2% wide."""
    wavelength = np.concatenate([[0.99 * low, 1.01 * low, 0.99 * high, 1.01 * high] for low, high in edges])
    if (np.diff(wavelength) <= 0).any():
        raise Refusal(f"The filter edges {edges} must ascend, each over 2% beyond the last.")
    return Filter(wavelength, np.tile([0.0, 1, 1, 0], len(edges)))


@cache
def embedded_filters() -> dict[str, Path]:
    return {
        path.stem: path
        for pattern, package in (("data/responses/*.dat", "kcorrect"), ("data/filters/*.ecsv", "speclite"))
        for path in package_folder(package).glob(pattern)
    }


def load_filter(name: str | Path, photons: bool = True) -> Filter:
    path = embedded_filters().get(str(name), Path(name))
    if not path.is_file():
        raise unknown("filter or file", str(name), embedded_filters(), "`phatz list filters` shows the names.")
    wavelength, response = read_curve(path)
    return Filter(wavelength, np.maximum(response, 0), photons)
