"""Which columns of a table hold PDFs, and in which form."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from phatz.arrays import Floats
from phatz.errors import Refusal
from phatz.results.grids import Grid, NoGrid, checked, find_grid, side_array
from phatz.results.options import NONE, STATISTICS, ReadOptions
from phatz.results.pdf_names import Series, all_series, find_vector, named_as_pdfs, several_pdfs, vectors
from phatz.tables.names import alternatives, words
from phatz.tables.numbers import as_text, numbers
from phatz.tables.redshifts import estimate_candidates, is_main_estimate
from phatz.tables.table import Block, Column, Table

MOST_COMPONENTS = 64
#: Knots that a Gaussian becomes; it sets how many rows make a block.
_KNOTS_PER_COMPONENT = 61
_SAMPLES = ("samples", "z_samples", "draws", "z_draws")
_NOT_DENSITIES = {"chi", "chisq", "cdf", "log", "lnp", "lnl"}
#: Fewer columns, numbered from 0 or 1, may as well be a code's peaks.
_FEWEST_NODES = 20
_ROWS_CHECKED = 30
#: Gives the grid of a column of PDFs.
GridOf = Callable[[Column], Grid]


@dataclass(frozen=True)
class PdfColumns:
    columns: Sequence[Column]
    #: The function of `phatz.pdfs.forms` to call, by name, so that a file of points never imports numba.
    form: str
    #: From the columns' arrays to that function's arguments.
    arguments: Callable[..., tuple[Floats, ...]]
    description: str
    #: Values per object once loaded.
    width: int
    #: The other columns that were used, such as a grid.
    sides: Sequence[Column] = ()
    on_given_grid: bool = False

    def load(self, block: Block, source: str) -> Any:
        from phatz.pdfs import forms

        named = zip(self.columns, block.read(self.columns), strict=True)
        arrays = [numbers(values, column.name, source).reshape(block.rows, -1) for column, values in named]
        if _are_cumulative(np.hstack([values[:_ROWS_CHECKED] for values in arrays])):
            raise Refusal(
                f"{source}: the PDFs rise steadily from 0 to 1, so they seem to be cumulative. "
                "Write their differences, or pass over them with --pdf none."
            )
        return getattr(forms, self.form)(*self.arguments(*arrays))

    def require_usable(self, table: Table) -> None:
        """It reads only as far as the first usable row."""
        if not any(self.load(block, table.source).usable.any() for block in table.blocks(self.columns, 200)):
            raise no_usable_pdf(table.source)


def _are_cumulative(values: Floats) -> bool:
    """Whether rows rise from about 0 to 1 and then stay there, as no PDFs do."""
    rows = values[np.isfinite(values).all(axis=1) & values.any(axis=1)]
    if len(rows) < 10 or rows.shape[1] < _FEWEST_NODES:
        return False
    rise = (np.diff(rows, axis=1) > -1e-6).all()
    last_fifth = rows[:, -(rows.shape[1] // 5) :]
    return bool(rise and np.median(rows[:, 0]) < 0.1 and np.median(np.abs(last_fifth - 1)) < 0.01)


def no_usable_pdf(source: str) -> Refusal:
    return Refusal(
        f"{source} has no usable PDF: every row is zero, negative or has NaN. "
        "If they are log-probabilities, write their exponentials; or pass over them with --pdf none."
    )


def find_pdfs(table: Table, options: ReadOptions, overrule: bool = False) -> PdfColumns | None:
    """With `overrule`, the grid of the `options` is taken before the file's."""
    grid_of = partial(find_grid, table, given=options.nodes(), overrule=overrule)
    if options.pdf != NONE and (options.pdf or not estimate_candidates(table)):
        _refuse_lists_as_text(table, options.pdf or "pdf")
    if options.pdf:
        return _chosen(table, options.pdf, grid_of)
    if kind := table.find("pdf_name"):
        return _ensemble(table, kind, grid_of)
    named = {column.name.lower(): column for column in vectors(table)}
    if is_eazy_data(table):
        raise Refusal(
            f"{table.source} has eazy-py's CHI2, which does not give its PDFs: it lacks the term for the template "
            "error function, the cut at 1100 Å and any prior. Write exp(lnp) as a `pdf` column, or score the "
            ".zout.fits file; or give --pdf CHI2 to take exp(−χ²/2) all the same."
        )
    for name in (*_SAMPLES, "quantiles"):
        if name in named:
            return _from_vector(table, named[name], grid_of)
    if {"weights", "means", "stds"} <= named.keys():
        return _qp(table, "mixmod", grid_of)
    if vector := find_vector(table):
        return _from_vector(table, vector, grid_of)
    return _unnamed_vector(table, options, grid_of) or _one_column_a_node(table, options, grid_of)


def _refuse_lists_as_text(table: Table, name: str) -> None:
    """As pandas writes a column of arrays to CSV, cutting the long ones short."""
    column = table.find(name)
    if (
        column
        and column.width == 1
        and any(as_text(cell).startswith("[") for cell in table.first_rows([column])[0][:1])
    ):
        raise Refusal(
            f"{table.source} has its PDFs as text, a list in each cell of {column.name!r}. "
            "Save the table as Parquet, FITS or HDF5; or give each node a column, named like P0.01."
        )


def is_eazy_data(table: Table) -> bool:
    """Whether it is laid out as eazy-py's .data.fits."""
    chi2 = table.find("chi2")
    return bool(chi2 and chi2.width > 1 and table.find("zgrid"))


def _chosen(table: Table, option: str, grid_of: GridOf) -> PdfColumns | None:
    for name in alternatives(option):
        column = table.find(name)
        kind = table.find("pdf_name")
        if column and kind and column in (ensemble := _ensemble(table, kind, grid_of)).columns:
            return ensemble
        if column and column.width > 1:
            return _from_vector(table, column, grid_of)
        if name.lower() == NONE:
            return None
        # ANNZ2 puts a type before each name, as in F:ANNZ_PDF_0_.
        for series in all_series(table):
            if words(name) in (words(series.prefix), words(series.prefix.rpartition(":")[2])):
                return _from_series(table, series, grid_of)
    raise Refusal(
        f"{table.source} has no vector column {option!r}, and no numbered columns whose names start so. "
        f"Give --pdf one of: {table.names()}."
    )


def _from_vector(table: Table, column: Column, grid_of: GridOf) -> PdfColumns:
    name = column.name.lower()
    if name in _SAMPLES:
        return PdfColumns([column], "from_samples", _as_given, f"{name}, as draws", 4 * column.width)
    if name == "quantiles":
        return _quantiles(table, column, table.require("levels"))
    return _gridded(table, [column], grid_of(column), _likelihood if name == "chi2" else _side_by_side)


def _unnamed_vector(table: Table, options: ReadOptions, grid_of: GridOf) -> PdfColumns | None:
    """A vector of any name is the PDFs if it alone has a grid, or if there is nothing else to score.

    Otherwise it is a spectrum, an interval or a row of magnitudes.
    """
    candidates = [column for column in vectors(table) if _NOT_DENSITIES.isdisjoint(words(column.name))]
    gridded = {}
    for column in candidates:
        with suppress(Refusal):
            gridded[column] = grid_of(column)
    has_point = options.point not in (None, *STATISTICS) or estimate_candidates(table)
    if len(gridded) == 1:
        column, grid = gridded.popitem()
        return _gridded(table, [column], grid)
    if gridded and not has_point:
        raise several_pdfs(table, [column.name for column in gridded])
    if len(candidates) == 1 and not has_point and not all_series(table):
        return _from_vector(table, candidates[0], grid_of)
    return None


def _one_column_a_node(table: Table, options: ReadOptions, grid_of: GridOf) -> PdfColumns | None:
    every = all_series(table)
    found = [series for series in every if series.plainly_named or named_as_pdfs(series.prefix)]
    if not found and (given := options.nodes()) is not None:
        found = [series for series in every if len(given) - len(series.columns) in (0, 1)]
    if not found:
        return None
    found = [series for series in found if len(series.columns) >= _FEWEST_NODES] or found
    has_point = any(map(is_main_estimate, table.columns))
    try:
        readings = [_from_series(table, series, grid_of) for series in found]
    except NoGrid:
        if has_point and not any(series.plainly_named and len(series.columns) >= _FEWEST_NODES for series in found):
            return None
        raise
    if len(readings) > 1:
        raise several_pdfs(table, [series.prefix for series in found])
    return readings[0]


def _from_series(table: Table, series: Series, grid_of: GridOf) -> PdfColumns:
    columns = series.columns
    if series.named_by_redshift:
        return _gridded(table, columns, Grid(checked(series.numbers, len(columns), table.source)))
    whole = replace(columns[0], name=f"{columns[0].name} to {columns[-1].name}", width=len(columns))
    return _gridded(table, columns, grid_of(whole))


def gaussians(point: Column, error: Column) -> PdfColumns:
    description = f"Gaussians from {point.name} and {error.name}"
    return PdfColumns([point, error], "from_mixture", _single, description, _KNOTS_PER_COMPONENT)


def _ensemble(table: Table, kind: Column, grid_of: GridOf) -> PdfColumns:
    pdfs = _qp(table, as_text(table.first_rows([kind])[0].flat[0]), grid_of)
    sides = filter(None, map(table.find, ("pdf_name", "pdf_version", "packing_type", "log_floor")))
    return replace(pdfs, sides=[*pdfs.sides, *sides])


def _qp(table: Table, kind: str, grid_of: GridOf) -> PdfColumns:
    if kind in ("interp", "interp_irregular", "hist"):
        values = table.require("pdfs" if kind == "hist" else "yvals")
        return _gridded(table, [values], grid_of(values), densities=True)
    if kind == "packed_interp":
        values = table.require("ypacked")
        logarithmic, floor = (side_array(table, table.require(name))[0] for name in ("packing_type", "log_floor"))
        unpack = partial(_unpack, floor) if logarithmic else _side_by_side
        return _gridded(table, [values], grid_of(values), unpack, densities=True)
    if kind == "quant":
        return _quantiles(table, table.require("locs"), table.require("quants"))
    if kind == "norm":
        return gaussians(table.require("loc"), table.require("scale"))
    if kind == "mixmod":
        columns = [table.require(name) for name in ("weights", "means", "stds")]
        count = columns[0].width
        if count > MOST_COMPONENTS or any(column.width != count for column in columns):
            raise Refusal(f"{table.source}: weights, means and stds must be equally wide, {MOST_COMPONENTS} at most.")
        return PdfColumns(columns, "from_mixture", _as_given, f"mixtures of {count}", count * _KNOTS_PER_COMPONENT)
    raise Refusal(
        f"{table.source} is a qp ensemble of type {kind[:30]!r}. "
        "Convert it to 'interp' with qp, or name a column of point estimates with --point."
    )


def _quantiles(table: Table, values: Column, column: Column) -> PdfColumns:
    levels = side_array(table, column)
    if not (len(levels) == values.width > 1 and (np.diff(levels) > 0).all() and 0 <= levels[0] < levels[-1] <= 1):
        raise Refusal(f"{table.source}: {column.name!r} must be {values.width} ascending levels between 0 and 1.")
    description = f"{values.name}, as {len(levels)} quantiles"
    return PdfColumns([values], "from_quantiles", partial(_as_given, levels), description, 4 * len(levels), [column])


def _side_by_side(*arrays: Floats) -> Floats:
    return arrays[0] if len(arrays) == 1 else np.array(arrays)[:, :, 0].T


def _gridded(
    table: Table,
    columns: list[Column],
    grid: Grid,
    decode: Callable[..., Floats] = _side_by_side,
    densities: bool = False,
) -> PdfColumns:
    width = sum(column.width for column in columns)
    name = columns[0].name if len(columns) == 1 else f"{columns[0].name} to {columns[-1].name}"
    sides = [grid.column] if grid.column else []
    if grid.values is None:
        description = f"{name}, on the grids in {sides[0].name}"
        return PdfColumns([*sides, *columns], "gridded", partial(_own_grids, decode), description, 2 * width, sides)
    knots = grid.values
    nodes = len(knots) == width
    description = f"{name}, {'at' if nodes else 'in'} {width} {'nodes' if nodes else 'bins'}"
    description += f" from {knots[0]:g} to {knots[-1]:g}"
    arguments = partial(_shared_grid, knots, decode)
    cells = np.gradient(knots) if nodes else np.diff(knots)
    if not densities and decode is _side_by_side and _are_probabilities(table, columns, cells):
        description += ", as probabilities"
        arguments = partial(_per_cell, knots, cells)
    return PdfColumns(columns, "gridded", arguments, description, width, sides, grid.given)


def _are_probabilities(table: Table, columns: list[Column], cells: Floats) -> bool:
    """On an uneven grid: whether most rows sum to 1, and more of them do so than integrate to 1."""
    if np.ptp(cells) < 1e-3 * cells.mean():
        return False
    rows = summing = integrating = 0
    for block in table.blocks(columns):
        arrays = zip(columns, block.read(columns), strict=True)
        values = _side_by_side(*(numbers(v, c.name, table.source).reshape(block.rows, -1) for c, v in arrays))
        values = values[(values >= 0).all(axis=1) & np.isfinite(values).all(axis=1) & values.any(axis=1)]
        rows += len(values)
        # Some probability may have been cut off with the tails, or lost in rounding.
        summing += np.isclose(values.sum(axis=1), 0.96, atol=0.06).sum()
        integrating += np.isclose(values @ cells, 1, atol=0.02).sum()
        # Densities show in one block.
        if rows >= 1000 and summing < 0.1 * rows:
            break
    return bool(summing > rows / 2 and summing > integrating)


def _as_given(*arrays: Floats) -> tuple[Floats, ...]:
    return arrays


def _single(means: Floats, widths: Floats) -> tuple[Floats, ...]:
    return np.ones_like(means), means, widths


def _shared_grid(grid: Floats, decode: Callable[..., Floats], *arrays: Floats) -> tuple[Floats, ...]:
    return grid, decode(*arrays)


def _own_grids(decode: Callable[..., Floats], grids: Floats, *arrays: Floats) -> tuple[Floats, ...]:
    return grids, decode(*arrays)


def _per_cell(grid: Floats, cells: Floats, *arrays: Floats) -> tuple[Floats, ...]:
    return grid, _side_by_side(*arrays) / cells


def _likelihood(chi2: Floats) -> Floats:
    """eazy-py leaves χ² at zero for an object that it did not fit."""
    with np.errstate(invalid="ignore"):
        return np.exp((chi2.min(axis=1, keepdims=True) - chi2) / 2) * chi2.any(axis=1, keepdims=True)


def _unpack(floor: float, packed: Floats) -> Floats:
    """qp's bytes, spaced evenly in the logarithm from 10^floor of the row's peak up to it."""
    return np.where(packed > 0, 10 ** (floor * (1 - packed / 255)), 0)
