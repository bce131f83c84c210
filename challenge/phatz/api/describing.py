"""`describe`."""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Unpack

from phatz.catalogues.options import ReadingOptions, parse_options
from phatz.catalogues.read import Catalogue
from phatz.errors import Refusal, listing
from phatz.photometry.filters import embedded_filters, expand_list, filter_label, load_filter
from phatz.results.options import ReadOptions
from phatz.results.read import Result
from phatz.results.truth import read_truth
from phatz.running.recognition import is_model
from phatz.tables.read import is_path, open_tables
from phatz.tables.reading import UNUSED, Reading
from phatz.tables.redshifts import find_truth
from phatz.tables.table import Table

#: A curve's wavelengths, in Å, which ids seldom are.
_LIGHT = (10, 1e8)


@dataclass(frozen=True)
class Description:
    """How a file would be read. Print it, or look into it."""

    source: str
    #: By kind (`catalogue`, `result`, `truth`, `curve` or `model`), the likeliest first.
    readings: Mapping[str, Reading]
    #: Why it is not read as each of the other kinds.
    refusals: Mapping[str, str]

    @property
    def kind(self) -> str:
        """The likeliest, or `table` if it is of no kind."""
        return next(iter(self.readings))

    @property
    def columns(self) -> list[tuple[str, str]]:
        """Each column's name, and its role in the likeliest reading."""
        return self.readings[self.kind].columns()

    def as_dict(self) -> dict[str, Any]:
        """As `describe --json` prints it."""
        readings = {
            kind: {
                "columns": [{"name": name, "role": role} for name, role in reading.columns()],
                "notes": list(reading.notes),
            }
            for kind, reading in self.readings.items()
        }
        return {"file": self.source, "kind": self.kind, "readings": readings, "refusals": dict(self.refusals)}

    def __str__(self) -> str:
        (kind, first), *others = self.readings.items()
        lines = [f"{self.source}, as a {kind}:", str(first) if first.table.columns else "\n".join(first.notes)]
        lines += [f"As a {other}: {_in_brief(reading)}." for other, reading in others]
        if kind != "catalogue":
            lines += [f"Not as a {other}: {cause}" for other, cause in self.refusals.items()]
        return "\n".join(lines)


def describe(
    file: Any,
    *,
    point: str | None = None,
    pdf: str | None = None,
    ids: Any = None,
    grid: Any = None,
    error: str | None = None,
    weight: str | None = None,
    **reading: Unpack[ReadingOptions],
) -> Description:
    """Say how each column of a catalogue, a result, a truth or a curve would be read, and which would not be.

    A table that is of none of those kinds is described with the reasons.

    - `file`: a path, a folder, a glob, a table in memory, the name of a curve, or a model's file.
    - `point`, `pdf`, `ids`, `grid`, `error`, `weight`: as for `evaluate`.
    - `reading`: as for `import_catalogue`.
    """
    source = str(file) if is_path(file) else "the table"
    if is_model(file):
        return Description(source, {"model": _as_model(source)}, {})
    id = reading.get("id")
    table = reading.get("table")
    options = ReadOptions(point=point, ids=ids, grid=grid, error=error, id=id, pdf=pdf, table=table)
    kinds: dict[str, Callable[[], Reading | None]] = {
        "catalogue": lambda: _as_catalogue(file, reading),
        "result": lambda: Result(file, options, positional=True).reading,
        "truth": lambda: read_truth(file, reading.get("redshift"), id=id, weight=weight, table=table).reading,
    }
    readings: dict[str, Reading] = {}
    refusals: dict[str, str] = {}
    for kind, read in kinds.items():
        try:
            if found := read():
                readings[kind] = found
        except Refusal as refusal:
            refusals[kind] = str(refusal)
    if "catalogue" not in readings and is_path(file) and (curve := _as_curve(source, readings)):
        return Description(source, {"curve": curve}, {})
    if {"result", "truth"} <= readings.keys() and readings["result"].roles.keys() <= readings["truth"].roles.keys():
        # The one redshift that it has is named as a truth.
        readings["result"] = readings.pop("result")
    if {"catalogue", "result"} <= readings.keys() and _has_estimate_as_band(readings["catalogue"], readings["result"]):
        del readings["catalogue"]
    # This refuses what is not a table at all.
    readings = readings or {"table": Reading(next(open_tables(file, table=table)), {})}
    return Description(source, readings, refusals)


def _as_catalogue(file: Any, reading: ReadingOptions) -> Reading:
    options = replace(parse_options(reading), assume_unit=True)
    catalogue = Catalogue(file, options, filters=reading.get("filters"), as_listed=False)
    with suppress(Refusal):
        options = replace(options, redshift=find_truth(catalogue.table, options.redshift).name)
        catalogue = Catalogue(file, options, filters=reading.get("filters"), as_listed=False)
    catalogue.require_errors()
    deque(catalogue.chunks(), maxlen=0)
    found = catalogue.reading()
    if any(band.unit_assumed for band in catalogue.bands):
        return replace(found, notes=[*found.notes, "Its fluxes need --unit or --zeropoint."])
    return found


def _has_estimate_as_band(catalogue: Reading, result: Reading) -> bool:
    bands = {column for column, role in catalogue.roles.items() if role.startswith("band ")}
    return not bands.isdisjoint(result.roles)


def _as_curve(name: str, readings: Mapping[str, Reading]) -> Reading | None:
    """Two columns with no header are also ids and redshifts, so only a file whose header names neither is a curve."""
    if name not in embedded_filters() and any(_has_header(reading.table) for reading in readings.values()):
        return None
    notes = []
    for each in expand_list(name):
        try:
            curve = load_filter(each)
        except Refusal:
            return None
        blue, red = curve.wavelength[[0, -1]]
        if blue < _LIGHT[0] or red > _LIGHT[1]:
            return None
        span = f"{len(curve.wavelength):,} wavelengths from {blue:,.0f} to {red:,.0f} Å"
        label = "" if each == name else f"{each} ({filter_label(each)}): "
        notes.append(f"{label}{span}. As a filter, its mean is {curve.centre:,.0f} Å.")
    return _only_notes(name, notes)


def _as_model(path: str) -> Reading:
    from phatz.running.model import ModelFile

    model = ModelFile(path)
    data = model.training
    notes = [
        f"The code {model.name}, with {len(data):,} training objects.",
        f"Bands: {', '.join(data.photometry.bands)}.",
        f"Redshifts from {data.grid[0]:g} to {data.grid[-1]:g}.",
    ]
    if model.settings:
        notes.append(f"Settings: {', '.join(f'{name}={value}' for name, value in model.settings.items())}.")
    if model.ebv:
        notes.append(f"Corrected for extinction with --ebv {model.ebv}.")
    return _only_notes(path, notes)


def _only_notes(source: str, notes: list[str]) -> Reading:
    """Of what is not a table."""
    return Reading(Table(source, [], lambda columns, size: iter(())), {}, notes)


def _has_header(table: Table) -> bool:
    if [column.name for column in table.columns] != ["id", "redshift"]:
        return True
    with open(table.source, "rb") as file:  # noqa: PTH123
        return b"redshift" in file.read(4096).lower()


def _in_brief(reading: Reading) -> str:
    names = defaultdict(list)
    for name, role in reading.columns():
        if not role.startswith(UNUSED):
            names[role].append(name)
    return "; ".join([*(f"{role}: {listing(columns, 4)}" for role, columns in names.items()), *reading.notes])
