"""Filter curves: by name, from the packages that hold them, or from a file."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from phatz.arrays import Floats
from phatz.errors import Refusal, reading, unknown
from phatz.photometry.curves import checked_curve, package_folder, read_curve

#: The packages that hold curves, and where.
_EMBEDDED = (
    ("kcorrect", "data/responses/*.dat"),
    ("speclite", "data/filters/*.ecsv"),
    ("sedpy", "data/filters/roman_wfi_*.par"),
)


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
    return {path.stem: path for package, pattern in _EMBEDDED for path in package_folder(package).glob(pattern)}


def load_filter(name: str | Path, photons: bool = True) -> Filter:
    """`name` is an embedded curve's, a file, or one of EAZY's list by its number from 1, like `FILTER.RES:3`."""
    if numbered := _numbered(str(name)):
        rows = _listed_curve(*numbered)[1]
        with reading(name, "a curve of EAZY's"):
            wavelength, response = np.loadtxt(rows, usecols=(1, 2), ndmin=2).T
        wavelength, response = checked_curve(wavelength, response, name)
    else:
        path = embedded_filters().get(str(name), Path(name).expanduser())
        if not path.is_file():
            raise unknown("filter or file", str(name), embedded_filters(), "`phatz list filters` shows the names.")
        wavelength, response = read_curve(path)
    return Filter(wavelength, np.maximum(response, 0), photons)


def filter_label(name: str) -> str:
    """What a curve calls itself, without its folder and extension."""
    if numbered := _numbered(name):
        name = _listed_curve(*numbered)[0]
    return re.sub(r"\.(dat|txt|csv|ecsv|res|pb|par|xml|vot|fits|asc|tab)$", "", Path(name).name, flags=re.IGNORECASE)


def expand_list(name: str) -> list[str]:
    """The name of each curve of an EAZY list that is given with no number; or else just the name."""
    path = Path(name).expanduser()
    if not path.name.upper().startswith("FILTER.RES") or not path.is_file():
        return [name]
    return [f"{name}:{number}" for number in range(1, len(_listed_curves(path)) + 1)]


def absolute_name(name: str) -> str:
    """A curve's name that holds in any folder."""
    if numbered := _numbered(name):
        return f"{numbered[0].absolute()}:{numbered[1]}"
    return name


def _numbered(name: str) -> tuple[Path, int] | None:
    match = re.fullmatch(r"(.+)[:#](\d{1,6})", name)
    if match and (path := Path(match[1]).expanduser()).is_file():
        return path, int(match[2])
    return None


def _listed_curve(path: Path, number: int) -> tuple[str, list[str]]:
    curves = _listed_curves(path)
    if not 1 <= number <= len(curves):
        raise Refusal(f"{path} has no curve {number}. Its curves are numbered from 1 to {len(curves)}.")
    return curves[number - 1]


def _listed_curves(path: Path) -> list[tuple[str, list[str]]]:
    """Each curve's name and rows. In EAZY's list, a line with the number of rows and a name precedes them."""
    curves = []
    with reading(path, "EAZY's list of filters"):
        lines = [line for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
        start = 0
        while start < len(lines):
            count, name = lines[start].split()[:2]
            rows = lines[start + 1 : start + 1 + int(count)]
            if len(rows) != int(count):
                raise ValueError(f"the curve {name} lacks rows")
            curves.append((name, rows))
            start += 1 + len(rows)
    return curves
