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

#: Å in each unit.
_UNITS = {r"angstro\w+|aa|å": 1.0, r"nm|nanomet\w+": 10.0, r"microns?|micromet\w+|[uµμ]m": 1e4}
#: A unit after the word for wavelength, as in `Wavelength (nm)`, `WAVELENGTH_UNIT nanometer` or `lambda is in microns`;
#: or in its place, as in `Microns Throughput`; but not that of a figure, as in `Mean wavelength (nm): 231`.
_UNIT = re.compile(
    r"(?:^[#\s]*+|(?:wave[a-z]*?|lam(?:bda)?|λ|\bwl)(?:[\W_]|(?<=[\W_])(?:units?|is|are|in)(?=[\W_])){1,24}?)"
    rf"({'|'.join(_UNITS)})(?![a-z]|\W*[:=]\s*\d)",
    re.IGNORECASE,
)
_WAVELENGTH = re.compile(r"\W*(wave|lam|λ|wl(?![a-z])).*", re.IGNORECASE)
#: In order of preference, where a file has more than two columns.
_VALUES = ("pass", "response", "throughput", "transmission", "total")
#: In Å. A unit that would put a filter beyond this is not that of its column.
_LONGEST = 2e7
_LARGEST = 50_000_000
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
        if path.stat().st_size > _LARGEST:
            raise Refusal(f"{path} holds more than a curve's limit of {_LARGEST:,} bytes. Is it the right file?")
        content = path.read_bytes()
        if content.removeprefix(b"\xef\xbb\xbf").startswith(_TABLES):
            wavelength, values = _from_table(path)
        else:
            wavelength, values = _from_text(content.decode("utf-8-sig").splitlines())
    return checked_curve(wavelength, values, path)


def checked_curve(wavelength: Floats, values: Floats, source: object) -> tuple[Floats, Floats]:
    """Sorted, with each wavelength once. Two rows at one wavelength that differ much are a sheer edge."""
    with np.errstate(invalid="ignore"):
        edges = (np.diff(wavelength) == 0) & (np.abs(np.diff(values)) > 0.1 * values.max(initial=0))
    if edges.any():
        wavelength = wavelength * np.r_[1, 1 + 1e-6 * edges * np.sign(wavelength[-1] - wavelength[0])]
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
    skipped = _headings([lines[index] for index in content], delimiter)
    rows = [lines[index].partition(" #")[0] for index in content[skipped:]]
    if re.match(r"\d+\s+\S*[A-Za-z]{2}", rows[0]) and len(rows[-1].split()) == 3:
        raise ValueError("it is a list of EAZY's, so add a curve's number to its name, like FILTER.RES:3")
    head = [line for line in lines[: content[skipped]] if line.strip("#,;- \t")]
    count = len(split(rows[0], delimiter))
    names = split(head[-1].lstrip("# "), delimiter) if head else []

    def load(columns: tuple[int, int]) -> Floats:
        numerals = rows if delimiter == "," else [row.replace(",", ".") for row in rows]
        separator = delimiter.strip() or None
        return np.loadtxt(numerals, delimiter=separator, comments=None, quotechar='"', usecols=columns, ndmin=2).T

    wavelength, values = load(_columns(names) if len(names) == count else (0, 1))
    if count > 2 and wavelength[0] in (0, 1) and (np.diff(wavelength) == 1).all():
        # The first column only numbers the rows.
        wavelength, values = load((1, 2))
    return wavelength * _stated_unit(head, wavelength.max()), values


def _stated_unit(head: Sequence[str], longest: float) -> float:
    """In Å. ECSV's declaration or the line of names settles it; other remarks may be of the curve's source."""
    for line in [*(line for line in head if "{name:" in line), *head[-1:]]:
        if unit := _UNIT.search(line):
            return _angstroms(unit[1])
    smallest = min((_angstroms(unit[1]) for unit in map(_UNIT.search, head) if unit), default=1.0)
    return smallest if smallest * longest < _LONGEST else 1.0


def _headings(lines: Sequence[str], delimiter: str) -> int:
    """How many lines precede the rows. A first row that is mistyped must not pass for a title."""
    fields = (split(line, delimiter) for line in lines)
    index = next((at for at, row in enumerate(fields) if len(row) > 1 and is_number(row[0])), None)
    if index is None:
        example = f", and {lines[-1][:40]!r} is not two plain numbers" if lines else ""
        raise ValueError(f"it has no rows of numbers{example}")
    if not index:
        return 0
    previous = lines[index - 1]
    rest = split(previous, delimiter)[1:]
    has_values = bool(rest) and all(map(is_number, rest))
    is_numeral = re.match(r"\W*\d", previous) and not re.search(r"[A-Za-z]{3}", previous)
    is_count = previous == str(len(lines) - index)
    if has_values or (is_numeral and not is_count):
        raise ValueError(f"the row {previous[:40]!r} is not a wavelength and a value")
    return index


def _from_table(path: Path) -> tuple[Floats, Floats]:
    table = open_table(path)
    if len(table.columns) < 2:
        raise ValueError("it has one column")
    columns = [table.columns[index] for index in _columns([column.name for column in table.columns])]
    if columns[0].width != columns[1].width:
        raise ValueError(f"{columns[0].name} and {columns[1].name} differ in length")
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
    for spelling, angstroms in _UNITS.items():
        if re.fullmatch(spelling, unit, re.IGNORECASE):
            return angstroms
    if unit in ("", "A"):
        return 1.0
    from astropy.units import Unit

    return float(Unit(unit).to("Angstrom"))
