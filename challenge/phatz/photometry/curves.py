"""Files of a value against wavelength, as filters and SEDs are kept."""

import re
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from phatz.arrays import Floats
from phatz.errors import Refusal, reading
from phatz.tables.layout import find_delimiter, is_row, split
from phatz.tables.numbers import is_number, numbers
from phatz.tables.read import open_table

_UNITS = r"(nm|nanomet\w+|microns?|micromet\w+|[uµμ]m)"
#: A unit after the word for wavelength, as in `Wavelength (nm)`, `WAVELENGTH_UNIT nanometer` or `lambda is in microns`.
_UNIT = re.compile(
    rf"(?:wave[a-z]*?|lam(?:bda)?|λ|\bwl)(?:[\W_]+|(?<=[\W_])(?:units?|is|are|in)(?=[\W_])){{1,6}}?{_UNITS}(?![a-z])",
    re.IGNORECASE,
)
_WAVELENGTH = re.compile(r"\W*(wave|lam|λ|wl(?![a-z])).*", re.IGNORECASE)
#: In order of preference, where a file has more than two columns.
_VALUES = ("pass", "response", "throughput", "transmission", "total")
#: How the formats that are not plain columns of text begin.
_TABLES = (b"<", b"SIMPLE  =", b"\x89HDF", b"PAR1", b"\x1f\x8b", b"PK\x03\x04")


def package_folder(package: str) -> Path:
    """Found without importing the package, which takes kcorrect over a second."""
    spec = find_spec(package)
    if spec is None or not spec.submodule_search_locations:
        raise Refusal(f"The package {package} is missing. Install phatz again with pip.")
    return Path(spec.submodule_search_locations[0])


def read_curve(path: Path) -> tuple[Floats, Floats]:
    """Ascending wavelengths in Å, and their values. A file that states no unit is in Å."""
    with reading(path, "two columns of wavelength and value"):
        content = path.read_bytes()
        if content.removeprefix(b"\xef\xbb\xbf").startswith(_TABLES):
            wavelength, values = _from_table(path)
        else:
            wavelength, values = _from_text(content.decode("utf-8-sig").splitlines())
    return checked_curve(wavelength, values, path)


def checked_curve(wavelength: Floats, values: Floats, source: object) -> tuple[Floats, Floats]:
    """Sorted, with each wavelength once."""
    wavelength, first = np.unique(wavelength, return_index=True)
    values = values[first]
    if len(wavelength) < 2 or not np.isfinite([wavelength, values]).all() or values.max() <= 0:
        raise Refusal(f"{source} is not a curve: it needs two or more finite rows, and a positive value.")
    if wavelength[-1] < 1200:
        raise Refusal(
            f"{source} ends at a wavelength of {wavelength[-1]:g}. Give wavelengths in Å, in the first column; "
            "or state their unit in a first line, like: # wavelength_nm response"
        )
    return wavelength[wavelength > 0], values[wavelength > 0]


def write_curve(path: Path, wavelength: Floats, values: Floats, name: str, meta: dict[str, str]) -> None:
    from astropy.table import Table

    table = Table({"wavelength": wavelength, name: values}, units={"wavelength": "Angstrom"}, meta=meta)
    table.write(path, format="ascii.ecsv")


def _from_text(lines: Sequence[str]) -> tuple[Floats, Floats]:
    lines = [line.strip(" \t|") for line in lines]
    content = [index for index, line in enumerate(lines) if is_row(line)]
    delimiter = find_delimiter([lines[index] for index in content[-40:]])[0]
    start = next((index for index in content if _is_data(split(lines[index], delimiter))), None)
    if start is None:
        raise ValueError("it has no rows of numbers")
    rows = [lines[index] for index in content if index >= start]
    if any(re.match(r"\d+\s+\S*[A-Za-z]{2}", row) for row in rows[:1]) and len(rows[-1].split()) == 3:
        raise ValueError("it is a list of EAZY's, so add a curve's number to its name, like FILTER.RES:3")
    numerals = rows if delimiter == "," else [row.replace(",", ".") for row in rows]
    head = [line for line in lines[:start] if line.strip("#,;- \t")]
    count = len(split(rows[0], delimiter))
    names = split(head[-1].lstrip("# "), delimiter) if head else []
    columns = _columns(names) if len(names) == count else (0, 1)
    table = np.loadtxt(numerals, delimiter=delimiter.strip() or None, quotechar='"', usecols=columns, ndmin=2)
    if count > 2 and columns == (0, 1) and np.array_equal(table[:, 0], np.arange(len(table)) + 1):
        # The first column only numbers the rows.
        table = np.loadtxt(numerals, delimiter=delimiter.strip() or None, quotechar='"', usecols=(1, 2), ndmin=2)
    # ECSV declares its unit; and elsewhere, a central wavelength in a remark says nothing of the column's.
    declared = [line for line in head if "{name:" in line]
    unit = next(filter(None, map(_UNIT.search, declared or reversed(head))), None)
    return table[:, 0] * _angstroms(unit[1] if unit else ""), table[:, 1]


def _is_data(fields: Sequence[str]) -> bool:
    """Whether a line is meant as a row. One whose first field is mistyped must not pass for a title."""
    if len(fields) == 1:
        return False
    return is_number(fields[0]) or all(map(is_number, fields[1:]))


def _from_table(path: Path) -> tuple[Floats, Floats]:
    table = open_table(path)
    if len(table.columns) < 2:
        raise ValueError("it has one column")
    columns = [table.columns[index] for index in _columns([column.name for column in table.columns])]
    arrays = zip(table.read(columns), columns, strict=True)
    wavelength, values = (numbers(array, column.name, table.source).astype(float).ravel() for array, column in arrays)
    named = _UNIT.search(columns[0].name)
    return wavelength * _angstroms(columns[0].unit or (named[1] if named else "")), values


def _columns(names: Sequence[str]) -> tuple[int, int]:
    """Which are the wavelength and the value: the first two, unless their names say otherwise."""
    wavelength = next((index for index, name in enumerate(names) if _WAVELENGTH.fullmatch(name)), 0)
    lower = [name.lower() for name in names]
    named = [lower.index(name) for name in _VALUES if name in lower and lower.index(name) != wavelength]
    return wavelength, named[0] if named else (wavelength + 1) % len(names)


def _angstroms(unit: str) -> float:
    if re.fullmatch(_UNITS, unit, re.IGNORECASE):
        return 10.0 if unit.lower().startswith("n") else 1e4
    if not unit or unit.lower().startswith(("a", "å")):
        return 1.0
    from astropy.units import Unit

    return float(Unit(unit).to("Angstrom"))
