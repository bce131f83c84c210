"""Files of a value against wavelength, as filters and SEDs are kept."""

import re
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from phatz.arrays import Floats
from phatz.errors import Refusal, reading

_ANGSTROMS = {"nm": 10.0, "micron": 1e4, "um": 1e4}


def package_folder(package: str) -> Path:
    """Found without importing the package, which takes kcorrect over a second."""
    spec = find_spec(package)
    if spec is None or not spec.submodule_search_locations:
        raise Refusal(f"The package {package} is missing. Install phatz again with pip.")
    return Path(spec.submodule_search_locations[0])


def read_curve(path: Path) -> tuple[Floats, Floats]:
    """The first two columns, by ascending wavelength in Å. Only an ECSV header can name another unit."""
    with reading(path, "two columns of wavelength and value"):
        text = path.read_text("utf-8-sig")
        rows = [line for line in text.translate(str.maketrans("|,", "  ")).splitlines() if re.match(r"\s*[\d.]", line)]
        wavelength, values = np.loadtxt(rows or ["none"], usecols=(0, 1), ndmin=2).T
    if unit := re.search(r"name: wavelength, unit: (\w+)", text):
        wavelength = wavelength * _ANGSTROMS.get(unit[1], 1.0)
    wavelength, first = np.unique(wavelength, return_index=True)
    if len(wavelength) < 2 or not np.isfinite([wavelength, values[first]]).all() or values.max() <= 0:
        raise Refusal(f"{path} is not a curve: it needs two or more finite rows, and a positive value.")
    if wavelength[-1] < 1200:
        raise Refusal(f"{path} ends at a wavelength of {wavelength[-1]:g}. Give wavelengths in Å.")
    return wavelength[wavelength > 0], values[first][wavelength > 0]


def write_curve(path: Path, wavelength: Floats, values: Floats, name: str, meta: dict[str, str]) -> None:
    from astropy.table import Table

    table = Table({"wavelength": wavelength, name: values}, units={"wavelength": "Angstrom"}, meta=meta)
    table.write(path, format="ascii.ecsv")
