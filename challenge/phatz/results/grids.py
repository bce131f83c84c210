"""The redshift grid of a file's PDFs, wherever its writer put it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from phatz.arrays import Floats
from phatz.errors import Refusal, reading
from phatz.results.options import even_grid
from phatz.tables.names import spelling
from phatz.tables.numbers import numbers
from phatz.tables.table import Column, Limits, Table

_GRID_NAME = re.compile(r"(p?z|photoz|redshift|pdf)*(grid|bins|edges|xvals)")


class NoGrid(Refusal):
    """There are PDFs, and nothing says at which redshifts."""


@dataclass(frozen=True)
class Grid:
    #: The nodes or bin edges; or None if `column` holds each object's own.
    values: Floats | None
    column: Column | None = None
    #: Whether it is the user's, and not the file's.
    given: bool = False


def is_grid_name(name: str) -> bool:
    """A part of a nested column, such as `pdf.xvals`, goes by its own name."""
    return _GRID_NAME.fullmatch(spelling(name.rpartition(".")[2])) is not None


def find_grid(table: Table, pdf: Column, given: Floats | None, overrule: bool) -> Grid:
    """The grid of `pdf`. The one `given` by the user serves where the file has none, or with `overrule`."""
    if given is not None and overrule:
        return Grid(checked(given, pdf.width, table.source), given=True)
    named = [column for column in table.columns if _is_named_grid(column, pdf)]
    if fitting := [column for column in named if _fits(column, pdf)]:
        return _from_column(table, _nearest(table, fitting, pdf), pdf)
    if (stated := _from_header(table, pdf)) is not None:
        return Grid(checked(stated, pdf.width, table.source))
    if given is not None:
        return Grid(checked(given, pdf.width, table.source), given=True)
    if named:
        _check_length(_length(named[0], pdf), pdf.width, table.source)
    shaped = [column for column in table.columns if column != pdf and _looks_like_a_grid(table, column, pdf)]
    if len(shaped) == 1:
        return _from_column(table, shaped[0], pdf)
    raise NoGrid(
        f"{table.source} has PDFs of {pdf.width} values in {pdf.name!r}, but no redshift grid. "
        "Give it with --grid START,STOP,STEP, or name a column of point estimates with --point."
    )


def _is_named_grid(column: Column, pdf: Column) -> bool:
    """A single value for each object is no grid, whatever it is called."""
    is_array = column.width > 1 or column.rows != pdf.rows
    if spelling(column.name.rpartition(".")[2]) in ("z", "redshift"):
        return is_array and column != pdf
    return is_grid_name(column.name) and (is_array or _fits(column, pdf))


def _is_per_object(column: Column, pdf: Column) -> bool:
    return column.width > 1 and column.rows == pdf.rows


def _length(column: Column, pdf: Column) -> int:
    return column.width if _is_per_object(column, pdf) else (column.rows or 1) * column.width


def _fits(column: Column, pdf: Column) -> bool:
    return _length(column, pdf) in (pdf.width, pdf.width + 1)


def _nearest(table: Table, grids: list[Column], pdf: Column) -> Column:
    """Of several, the one nested with the PDFs, or in their table. The rest must say the same."""
    parent = pdf.name.rpartition(".")[0]
    grids = [column for column in grids if column.name.rpartition(".")[0] == parent] or grids
    grids = [column for column in grids if is_grid_name(column.name)] or grids
    grids = [column for column in grids if column.group == pdf.group] or grids
    # Nodes may come with the edges of their cells.
    shortest = min(_length(column, pdf) for column in grids)
    first, *rest = (column for column in grids if _length(column, pdf) == shortest)
    for other in rest:
        if not np.array_equal(table.first_rows([first])[0].ravel(), table.first_rows([other])[0].ravel()):
            raise Refusal(
                f"{table.source}: the grid may be {first.name!r} or {other.name!r}. Give it with --grid and --pdf."
            )
    return first


def _looks_like_a_grid(table: Table, column: Column, pdf: Column) -> bool:
    """As long as a PDF, ascending from a low redshift, and the same for every object."""
    if not _fits(column, pdf) or (column.width == 1 and column.rows == pdf.rows):
        return False
    values = table.first_rows([column], 20 if _is_per_object(column, pdf) else pdf.width + 1)[0]
    if values.dtype.kind != "f":
        return False
    rows = values.reshape(-1, _length(column, pdf))
    return bool((rows == rows[0]).all() and (np.diff(rows[0]) > 0).all() and -1 < rows[0, 0] < 0.2)


def _from_column(table: Table, column: Column, pdf: Column) -> Grid:
    if _is_per_object(column, pdf):
        return Grid(None, column)
    return Grid(checked(side_array(table, column), pdf.width, table.source), column)


def side_array(table: Table, column: Column) -> Floats:
    """An array that describes all rows, such as a grid."""
    Limits().check_width(table.source, (column.rows or 1) * column.width - 1)
    return numbers(table.read([column])[0], column.name, table.source).ravel().astype(float)


def checked(grid: Floats, width: int, source: str) -> Floats:
    _check_length(len(grid), width, source)
    if grid.ndim != 1 or not (np.diff(grid) > 0).all() or not -99 < grid[0] < grid[-1] < 99:
        raise Refusal(f"{source}: the redshift grid must ascend, and stay under 99. Write the file again.")
    return grid


def _check_length(length: int, width: int, source: str) -> None:
    if length not in (width, width + 1):
        raise Refusal(
            f"{source} has PDFs of {width} values, but the grid has {length}. "
            f"It needs {width} nodes or {width + 1} bin edges; --grid includes both START and STOP."
        )


def _from_header(table: Table, pdf: Column) -> Floats | None:
    header = table.header(pdf)
    lephare = pdf.name.lower().removeprefix("pdf_").removesuffix("()")
    with reading(table.source, "a table with a redshift grid in its header"):
        for name in sorted(filter(is_grid_name, header), key=lambda name: name != "zgrid"):
            if (listed := _listed(header[name])) is not None:
                return listed
        if lephare.endswith("_zg") and lephare in header:
            return np.array(header[lephare].split(), float)
        if phosphoros := re.search(r"(?<![\w-])Z-BINS ?: ?\{([^}]*)\}", str(header.get("comment", ""))):
            return np.array(phosphoros[1].split(","), float)
        if all(name in header for name in ("z_min", "z_max", "delta_z")):
            return even_grid(float(header["z_min"]), float(header["z_max"]), float(header["delta_z"]), table.source)
        return _from_axis(table.headers.get(pdf.key, {}), pdf.width)


def _from_axis(cards: Mapping[str, Any], width: int) -> Floats | None:
    """The first axis of an extension's world coordinates, unless it is an angle on the sky."""
    step = cards.get("cdelt1", cards.get("cd1_1"))
    if "crval1" not in cards or step is None or str(cards.get("ctype1")).startswith(("RA", "GLON")):
        return None
    # FITS counts pixels from 1, and its reference pixel is 0 unless stated.
    return cards["crval1"] + step * (np.arange(1, width + 1) - cards.get("crpix1", 0))


def _listed(value: object) -> Floats | None:
    """An array, or JSON for one. A card such as BINS = 301 lists nothing."""
    if isinstance(value, str | bytes):
        return np.array(json.loads(value), float).ravel() if value.lstrip()[:1] in ("[", b"[") else None
    return np.array(value, float).ravel() if np.ndim(value) else None  # type: ignore[arg-type]
