"""The redshift grid of a file's PDFs, wherever its writer put it."""

import json

import numpy as np

from phatz.arrays import Floats
from phatz.errors import Refusal, reading
from phatz.results.options import ReadOptions, even_grid
from phatz.tables.numbers import numbers
from phatz.tables.table import Column, Limits, Table

GRID_NAMES = ("zgrid", "z_grid", "xvals", "bins", "zbins", "z_bins", "edges", "z_edges", "grid", "redshift_grid")


def find_grid(table: Table, values: Column, options: ReadOptions) -> Floats | Column:
    """The nodes or bin edges; or the column that holds each object's own."""
    column = table.find(*GRID_NAMES)
    if column is None and (plain := table.find("z", "redshift")) and (plain.rows != values.rows or plain.width > 1):
        column = plain
    if column and column.width > 1 and column.rows == values.rows:
        _check_length(column.width, values.width, table.source)
        return column
    grid = side_array(table, column) if column else _from_header(table, values)
    if grid is None:
        grid = options.nodes()
    if grid is None:
        raise Refusal(
            f"{table.source} has PDFs of {values.width} values in {values.name!r}, but no redshift grid. "
            "Give it with --grid START,STOP,STEP."
        )
    return checked(grid, values.width, table.source)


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


def _from_header(table: Table, values: Column) -> Floats | None:
    meta = table.meta
    lephare = values.name.lower().removeprefix("pdf_").removesuffix("()")
    with reading(table.source, "a table with a redshift grid in its header"):
        if name := next((name for name in GRID_NAMES if name in meta), None):
            return np.array(
                json.loads(meta[name]) if isinstance(meta[name], str | bytes) else meta[name], float
            ).ravel()
        if lephare.endswith("_zg") and lephare in meta:
            return np.array(meta[lephare].split(), float)
        if {"z_min", "z_max", "delta_z"} <= meta.keys():
            return even_grid(float(meta["z_min"]), float(meta["z_max"]), float(meta["delta_z"]), table.source)
        if {"crval1", "cdelt1"} <= meta.keys():
            return meta["crval1"] + meta["cdelt1"] * (np.arange(values.width) + 1 - meta.get("crpix1", 1))
    return None
