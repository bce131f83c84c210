"""Which columns of a table hold PDFs, and in which form."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from phatz.arrays import Floats
from phatz.errors import Refusal, listing
from phatz.results.grids import GRID_NAMES, checked, find_grid, side_array
from phatz.results.options import STATISTICS, ReadOptions
from phatz.tables.numbers import as_text, numbers
from phatz.tables.redshifts import is_estimate
from phatz.tables.table import Block, Column, Table

MOST_COMPONENTS = 64
#: Knots that a Gaussian becomes; it sets how many rows make a block.
_KNOTS_PER_COMPONENT = 301
_VECTORS = ("pdf", "pdfs", "pz", "p_z", "p(z)", "pofz", "pdz", "yvals", "posterior", "pdf_bay_zg()", "pdf_min_zg()")
_SAMPLES = ("samples", "z_samples", "draws", "z_draws")
_NAMED_BY_REDSHIFT = re.compile(r"(p|pz|pdf|prob|z|)[_=(]?(?:z[_=]?)?(\d+(?:[.,]\d+)?(?:e-\d+)?)\)?")
_LIKE_A_PDF = re.compile(r"(.*_)?(pdf|pz|prob|post)(?!_(mass|sfr|ssfr|age|ldust|lir|col|mref|.*zq)).*")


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

    def load(self, block: Block, source: str) -> Any:
        from phatz.pdfs import forms

        named = zip(self.columns, block.read(self.columns), strict=True)
        arrays = [numbers(values, column.name, source).reshape(block.rows, -1) for column, values in named]
        return getattr(forms, self.form)(*self.arguments(*arrays))


def find_pdfs(table: Table, options: ReadOptions) -> PdfColumns | None:
    if kind := table.find("pdf_name"):
        return _qp(table, as_text(table.read([kind])[0].flat[0]), options)
    vectors = [column for column in table.columns if column.width > 1 and column.name.lower() not in GRID_NAMES]
    named = {column.name.lower(): column for column in vectors}
    if "chi2" in named and table.find("zgrid"):
        if table.meta.get("prior") is True or table.meta.get("bprior") is True:
            raise Refusal(
                f"{table.source}: eazy-py ran with a prior, which its CHI2 lacks. Score the .zout.fits file, "
                "or write exp(lnp) as a `pdf` column."
            )
        return _gridded(table, [named["chi2"]], find_grid(table, named["chi2"], options), _likelihood)
    for name in _SAMPLES:
        if name in named:
            return PdfColumns([named[name]], "from_samples", _as_given, f"{name}, as draws", 4 * named[name].width)
    if "quantiles" in named:
        return _quantiles(table, named["quantiles"], table.require("levels"))
    if {"weights", "means", "stds"} <= named.keys():
        return _qp(table, "mixmod", options)
    found = [named[name] for name in _VECTORS if name in named][:1]
    found = found or [column for name, column in named.items() if _LIKE_A_PDF.fullmatch(name)]
    if not found and len(vectors) == 1 and _expects_pdfs(table, options):
        found = vectors
    if len(found) > 1:
        raise Refusal(f"{table.source}: the PDFs may be any of {listing(c.name for c in found)}. Call one 'pdf'.")
    if found:
        return _gridded(table, found, find_grid(table, found[0], options))
    return _one_column_a_node(table, options)


def _expects_pdfs(table: Table, options: ReadOptions) -> bool:
    """Whether a lone vector column of any name is a PDF, and not a spectrum or a row of magnitudes."""
    has_grid = options.grid is not None or table.find(*GRID_NAMES) or table.meta.keys() & {*GRID_NAMES, "delta_z"}
    has_point = options.point not in (None, *STATISTICS) or any(
        is_estimate(table, c) for c in table.columns if c.width == 1
    )
    return bool(has_grid) or not has_point


def gaussians(point: Column, error: Column) -> PdfColumns:
    description = f"Gaussians from {point.name} and {error.name}"
    return PdfColumns([point, error], "from_mixture", _single, description, _KNOTS_PER_COMPONENT)


def _qp(table: Table, kind: str, options: ReadOptions) -> PdfColumns:
    if kind in ("interp", "interp_irregular", "hist"):
        values = table.require("pdfs" if kind == "hist" else "yvals")
        return _gridded(table, [values], find_grid(table, values, options), densities=True)
    if kind == "packed_interp":
        values = table.require("ypacked")
        logarithmic, floor = (side_array(table, table.require(name))[0] for name in ("packing_type", "log_floor"))
        unpack = partial(_unpack, floor) if logarithmic else _side_by_side
        return _gridded(table, [values], find_grid(table, values, options), unpack, densities=True)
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
    raise Refusal(f"{table.source} is a qp ensemble of type {kind[:30]!r}. Convert it to 'interp' with qp.")


def _quantiles(table: Table, values: Column, column: Column) -> PdfColumns:
    levels = side_array(table, column)
    if not (len(levels) == values.width > 1 and (np.diff(levels) > 0).all() and 0 <= levels[0] < levels[-1] <= 1):
        raise Refusal(f"{table.source}: {column.name!r} must be {values.width} ascending levels between 0 and 1.")
    description = f"{values.name}, as {len(levels)} quantiles"
    return PdfColumns([values], "from_quantiles", partial(_as_given, levels), description, 4 * len(levels))


def _one_column_a_node(table: Table, options: ReadOptions) -> PdfColumns | None:
    by_prefix = defaultdict(list)
    for column in table.columns:
        if column.width == 1 and (match := _NAMED_BY_REDSHIFT.fullmatch(column.name.lower())):
            by_prefix[match[1]].append((float(match[2].replace(",", ".")), column))
    found = max([[], *by_prefix.values()], key=len)
    found.sort(key=lambda pair: pair[0])
    grid, columns = np.array([z for z, _ in found]), [column for _, column in found]
    if len(columns) >= 3 and (grid != grid.round()).any() and grid[-1] < 99:
        return _gridded(table, columns, checked(grid, len(columns), table.source))
    # Whole numbers count the columns, or are percentiles like eazy-py's z025 and z160; they are not redshifts.
    if len(columns) >= 5 and (np.diff(grid) == 1).all():
        whole = Column(f"{columns[0].name} to {columns[-1].name}", None, None, len(columns))
        return _gridded(table, columns, find_grid(table, whole, options))
    return None


def _side_by_side(*arrays: Floats) -> Floats:
    return arrays[0] if len(arrays) == 1 else np.array(arrays)[:, :, 0].T


def _gridded(
    table: Table,
    columns: list[Column],
    grid: Floats | Column,
    decode: Callable[..., Floats] = _side_by_side,
    densities: bool = False,
) -> PdfColumns:
    width = sum(column.width for column in columns)
    name = columns[0].name if len(columns) == 1 else f"{columns[0].name} to {columns[-1].name}"
    if isinstance(grid, Column):
        arguments = partial(_own_grids, decode)
        return PdfColumns([grid, *columns], "gridded", arguments, f"{name}, on the grids in {grid.name}", 2 * width)
    nodes = len(grid) == width
    description = f"{name}, {'at' if nodes else 'in'} {width} {'nodes' if nodes else 'bins'}"
    description += f" from {grid[0]:g} to {grid[-1]:g}"
    cells = np.gradient(grid) if nodes else np.diff(grid)
    if not densities and decode is _side_by_side and _are_probabilities(table, columns, cells):
        return PdfColumns(
            columns, "gridded", partial(_per_cell, grid, cells), f"{description}, as probabilities", width
        )
    return PdfColumns(columns, "gridded", partial(_shared_grid, grid, decode), description, width)


def _are_probabilities(table: Table, columns: list[Column], cells: Floats) -> bool:
    """On an uneven grid: whether all rows sum to 1, and do not all integrate to 1. Densities show in one block."""
    if np.ptp(cells) < 1e-3 * cells.mean():
        return False
    integrate_to_one = True
    for block in table.blocks(columns):
        arrays = zip(columns, block.read(columns), strict=True)
        values = _side_by_side(*(numbers(v, c.name, table.source).reshape(block.rows, -1) for c, v in arrays))
        values = values[(values >= 0).all(axis=1) & np.isfinite(values).all(axis=1) & values.any(axis=1)]
        if not np.allclose(values.sum(axis=1), 1, atol=0.02):
            return False
        integrate_to_one &= np.allclose(values @ cells, 1, atol=0.02)
    return not integrate_to_one


def _as_given(*arrays: Floats) -> tuple[Floats, ...]:
    return arrays


def _single(means: Floats, widths: Floats) -> tuple[Floats, ...]:
    return np.ones_like(means), means, widths


def _shared_grid(grid: Floats, decode: Callable[..., Floats], *arrays: Floats) -> tuple[Floats, ...]:
    return grid, decode(*arrays)


def _own_grids(decode: Callable[..., Floats], grids: Floats, values: Floats) -> tuple[Floats, ...]:
    return grids, decode(values)


def _per_cell(grid: Floats, cells: Floats, *arrays: Floats) -> tuple[Floats, ...]:
    return grid, _side_by_side(*arrays) / cells


def _likelihood(chi2: Floats) -> Floats:
    """eazy-py leaves χ² at zero for an object that it did not fit."""
    with np.errstate(invalid="ignore"):
        return np.exp((chi2.min(axis=1, keepdims=True) - chi2) / 2) * chi2.any(axis=1, keepdims=True)


def _unpack(floor: float, packed: Floats) -> Floats:
    """qp's bytes, spaced evenly in the logarithm from 10^floor of the row's peak up to it."""
    return np.where(packed > 0, 10 ** (floor * (1 - packed / 255)), 0)
