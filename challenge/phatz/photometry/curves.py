"""Files of a value against wavelength, as filters and SEDs are kept."""

import re
from importlib.util import find_spec
from itertools import dropwhile
from pathlib import Path

import numpy as np

from phatz.arrays import Floats
from phatz.errors import Refusal, reading
from phatz.tables.layout import find_delimiter, is_row, split
from phatz.tables.numbers import is_number

_UNIT = re.compile(r"(?:wave[a-z]*?|lambda|λ)[ _(\[/,]+(?:unit: |in )?(nm|nanomet\w+|microns?|[uµμ]m)\b", re.IGNORECASE)


def package_folder(package: str) -> Path:
    """Found without importing the package, which takes kcorrect over a second."""
    spec = find_spec(package)
    if spec is None or not spec.submodule_search_locations:
        raise Refusal(f"The package {package} is missing. Install phatz again with pip.")
    return Path(spec.submodule_search_locations[0])


def read_curve(path: Path) -> tuple[Floats, Floats]:
    """The first two columns, by ascending wavelength: in Å, unless that column's name or an ECSV header has a unit."""
    with reading(path, "two columns of wavelength and value"):
        lines = [line.strip(" \t|") for line in path.read_text("utf-8-sig").splitlines()]
        rows = list(filter(is_row, lines))
        delimiter = find_delimiter(rows[-40:])[0]
        rows = list(dropwhile(lambda row: not any(map(is_number, split(row, delimiter)[:1])), rows))
        if not rows:
            raise ValueError("it has no rows of numbers")
        numerals = rows if delimiter == "," else [row.replace(",", ".") for row in rows]
        wavelength, values = np.loadtxt(
            numerals, delimiter=delimiter.strip() or None, quotechar='"', usecols=(0, 1), ndmin=2
        ).T
    head = list(filter(None, lines[: lines.index(rows[0])]))
    if unit := _UNIT.search("\n".join([*(line for line in head if "{name:" in line), *head[-1:]])):
        wavelength = wavelength * (10.0 if unit[1].lower().startswith("n") else 1e4)
    wavelength, first = np.unique(wavelength, return_index=True)
    if len(wavelength) < 2 or not np.isfinite([wavelength, values[first]]).all() or values.max() <= 0:
        raise Refusal(f"{path} is not a curve: it needs two or more finite rows, and a positive value.")
    if wavelength[-1] < 1200:
        raise Refusal(f"{path} ends at a wavelength of {wavelength[-1]:g}. Give wavelengths in Å, in the first column.")
    return wavelength[wavelength > 0], values[first][wavelength > 0]


def write_curve(path: Path, wavelength: Floats, values: Floats, name: str, meta: dict[str, str]) -> None:
    from astropy.table import Table

    table = Table({"wavelength": wavelength, name: values}, units={"wavelength": "Angstrom"}, meta=meta)
    table.write(path, format="ascii.ecsv")
