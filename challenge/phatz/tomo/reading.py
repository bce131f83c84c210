"""Reads an entry from our one file, or from LSST DESC's three. Files are told apart by what they hold."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from phatz.arrays import Ids, Ints
from phatz.errors import Refusal, check_format, listing
from phatz.pdfs.forms import Pdfs, gridded
from phatz.results.grids import checked, side_array
from phatz.results.options import ReadOptions
from phatz.results.parts import find_parts
from phatz.results.pdf_columns import find_pdfs
from phatz.tables.ids import canonical_ids, is_id_name, refuse_repeats, require_ids
from phatz.tables.numbers import as_text, numbers
from phatz.tables.read import is_path
from phatz.tables.table import Column, Limits, Table
from phatz.tomo.binning import MOST_BINS, UNASSIGNED, Binning
from phatz.tomo.entries import Distributions, Entry
from phatz.tomo.recognition import BIN_NAMES, FORMAT_VERSION, VERSION_KEY, has_bins

#: Over all the realisations of an entry.
MOST_VALUES = 50_000_000
#: Realisations that lie this far in redshift from their bin's n(z), and nearer to another's, are mislabelled.
ASTRAY = 0.05


@dataclass(frozen=True)
class _Ensemble:
    source: str
    pdfs: Pdfs
    #: The bin of each row, if the file says.
    bin: Ints | None
    description: str
    #: The number of objects that each bin is said to have.
    objects: Ints | None = None


@dataclass
class _Found:
    ids: list[Ids] = field(default_factory=list)
    bins: list[Ints] = field(default_factory=list)
    columns: str = ""
    nz: list[_Ensemble] = field(default_factory=list)
    realisations: list[_Ensemble] = field(default_factory=list)


def read_entry(
    source: Any,
    binning: Binning,
    options: ReadOptions | None = None,
    limits: Limits | None = None,
    label: str | None = None,
) -> Entry:
    """`source` is a file, a folder, a table in memory, or a list of those. The bins may be spread over many files.

    `binning` has the most bins that are allowed, and `limits` the largest tables. `options` may name the ids and the
    table within a file. `label` is what messages call the entry; by default it is the name of the file of bins.
    """
    options = options or ReadOptions()
    parts = find_parts(source, label or "the entry")
    found = _Found()
    for part in parts:
        table = part.open(limits or Limits(), options.table)
        check_format(as_text(table.meta.get(VERSION_KEY, 1)), FORMAT_VERSION, table.source)
        if _take(table, found, binning, options) and label is None:
            label = part.label
    label = label or parts[0].label
    if not found.ids:
        raise Refusal(f"{label} has no bins. Add a table of ids and `tomo_bin_index`, beside the n(z).")
    ids = np.concatenate(found.ids)
    refuse_repeats(ids, label)
    paths = [Path(item) for part in parts for item in part.sources if is_path(item)]
    entry = Entry(label, ids, np.concatenate(found.bins), description=found.columns, paths=paths)
    if entry.bin.max() == UNASSIGNED:
        raise Refusal(f"{label} puts no object in a bin. Bins are numbered from 0, and −1 is unassigned.")
    return _with_distributions(entry, found) if found.nz or found.realisations else entry


def _take(table: Table, found: _Found, binning: Binning, options: ReadOptions) -> bool:
    """Add what one file holds to `found`, and say whether that includes objects."""
    is_ensemble = table.find("pdf_name") is not None
    bins = table.find(*BIN_NAMES) if has_bins(table) or (options.id and not is_ensemble) else None
    if bins:
        ids = require_ids(table, options.id)
        id_values, bin_values = table.read([ids, bins])
        found.ids.append(canonical_ids(id_values, table.source))
        found.bins.append(_bin_numbers(bin_values, bins, table.source, binning.bins, UNASSIGNED))
        found.columns = f"ids: {ids.name}; bins: {bins.name}"
    if own := table.find("realisations"):
        found.realisations.append(_own_realisations(table, own))
    if is_ensemble:
        ensemble = _ensemble(table, labelled=own is None)
        repeated = ensemble.bin is not None and len(np.unique(ensemble.bin)) < len(ensemble.bin)
        numbered = own is None and table.find("i_realization", "i_realisation")
        (found.realisations if repeated or numbered else found.nz).append(ensemble)
    elif not bins:
        found.nz.append(_columns_by_bin(table))
    return bins is not None


def _bin_numbers(values: Any, column: Column, source: str, bins: int, lowest: int = 0) -> Ints:
    """Whole numbers from `lowest` to below `bins`. Where objects may be unassigned, an empty cell is."""
    given = numbers(values, column.name, source)
    if given.ndim > 1:
        raise Refusal(f"{source}: column {column.name!r} has {column.width} values a row. Give each row one bin.")
    given = np.where(np.isnan(given), UNASSIGNED, given)
    wrong = (given != np.round(given)) | (given < lowest) | (given >= bins)
    if wrong.any():
        unassigned = ", and −1 for an object in none" if lowest == UNASSIGNED else ""
        raise Refusal(
            f"{source} has bins that are out of range in {column.name!r}, such as "
            f"{listing((f'{value:g}' for value in np.unique(given[wrong])), 3)}. There may be {bins} bins: "
            f"give whole numbers from 0 to {bins - 1}{unassigned}."
        )
    return given.astype(int)


def _check_size(table: Table, values: int) -> None:
    if values > MOST_VALUES:
        raise Refusal(f"{table.source} holds over {MOST_VALUES:,} values of n(z). Send fewer realisations.")


def _labels(table: Table, rows: int) -> Ints | None:
    column = table.find("bin_idx", *BIN_NAMES)
    if column is None:
        return None
    if column.rows != rows:
        raise Refusal(f"{table.source} has {rows:,} rows of n(z), and {column.rows:,} of {column.name!r}.")
    return _bin_numbers(table.read([column])[0], column, table.source, MOST_BINS)


def _ensemble(table: Table, labelled: bool) -> _Ensemble:
    """A qp ensemble of any type. Unless `labelled`, the file's columns of bins are of something else."""
    columns = find_pdfs(table, ReadOptions())
    assert columns is not None
    rows = columns.columns[-1].rows or 0
    if not rows:
        raise Refusal(f"{table.source} is an empty ensemble. Give it an n(z) for each bin.")
    labels = _labels(table, rows) if labelled and not has_bins(table) else None
    if labels is None and rows > MOST_BINS:
        raise Refusal(
            f"{table.source} has {rows:,} distributions, and does not say which bin each is of. An entry has one n(z) "
            "for each bin, and not one for each object; realisations need `bin_idx` in their ancillary table."
        )
    _check_size(table, rows * columns.width)
    pdfs = columns.load(next(table.blocks(columns.columns, rows)), table.source)
    counts = table.find("n_objects")
    objects = side_array(table, counts) if counts and counts.rows == rows else None
    return _Ensemble(table.source, pdfs, labels, columns.description, objects)


def _own_realisations(table: Table, column: Column) -> _Ensemble:
    rows = column.rows or 0
    _check_size(table, rows * column.width)
    grid = checked(side_array(table, table.require("realisation_grid")), column.width, table.source)
    pdfs = gridded(grid, numbers(table.read([column])[0], column.name, table.source).reshape(rows, -1))
    table.require("bin_idx")
    return _Ensemble(table.source, pdfs, _labels(table, rows), "")


def _columns_by_bin(table: Table) -> _Ensemble:
    """A column of redshifts, and then a column of densities for each bin."""
    z = table.find("z", "redshift", "z_mid")
    if z is None or len(table.columns) < 2 or any(is_id_name(c.name) or c.width > 1 for c in table.columns):
        raise Refusal(
            f"{table.source} is no part of a tomographic entry. Its columns are: {table.names()}. Bins need ids and "
            "`tomo_bin_index`; an n(z) is a qp ensemble, or a column `z` with a column for each bin."
        )
    columns = [z, *(column for column in table.columns if column != z)]
    grid, *densities = (numbers(v, c.name, table.source) for c, v in zip(columns, table.read(columns), strict=True))
    Limits().check_width(table.source, len(grid))
    pdfs = gridded(checked(grid.astype(float), len(grid), table.source), np.array(densities))
    return _Ensemble(table.source, pdfs, None, f"{listing(c.name for c in columns[1:])}, at {len(grid)} redshifts")


def _with_distributions(entry: Entry, found: _Found) -> Entry:
    for what, ensembles in (("n(z)", found.nz), ("realisations", found.realisations)):
        if len(ensembles) > 1:
            raise Refusal(
                f"{entry.label} has several files of {what}: {listing(each.source for each in ensembles)}. Send one. "
                "Realisations are known by `bin_idx` in their ancillary table."
            )
    if not found.nz:
        raise Refusal(f"{entry.label} has realisations, but no n(z). Add the file with one n(z) for each bin.")
    nz = found.nz[0]
    _check_nz(nz, entry)
    distributions = Distributions(nz.pdfs)
    description = f"{entry.description}; n(z): {nz.description}"
    if found.realisations:
        distributions = _with_realisations(distributions, found.realisations[0])
        description += f"; {len(found.realisations[0].pdfs):,} realisations"
    counts = np.bincount(entry.bin[entry.bin >= 0], minlength=len(distributions))
    notes = []
    if nz.objects is not None and not np.array_equal(nz.objects, counts):
        notes.append(
            "`n_objects` of the n(z) is not the number of objects in the bins, so check that they belong together"
        )
    return replace(entry, distributions=distributions, description=description, notes=notes)


def _check_nz(nz: _Ensemble, entry: Entry) -> None:
    count = len(nz.pdfs)
    if nz.bin is not None and not np.array_equal(nz.bin, np.arange(count)):
        raise Refusal(f"{nz.source} has n(z) of bins {listing(nz.bin)}. Give one for each bin, in order from 0.")
    if count > MOST_BINS or entry.bin.max() >= count:
        raise Refusal(
            f"{nz.source} has an n(z) for bins 0 to {count - 1}, and {entry.label} has objects in bins up to "
            f"{entry.bin.max()}. Give one n(z) for each bin, in order from 0."
        )
    if not nz.pdfs.usable.all():
        raise Refusal(
            f"{nz.source}: the n(z) of bin {listing(np.flatnonzero(~nz.pdfs.usable))} is negative somewhere, empty, "
            "or not a number. Each needs finite values of 0 or more, and some above 0."
        )


def _with_realisations(distributions: Distributions, realisations: _Ensemble) -> Distributions:
    source = realisations.source
    bins = len(distributions)
    if realisations.bin is None:
        raise Refusal(f"{source} does not say which bin each realisation is of. Add `bin_idx` to its ancillary table.")
    counts = np.bincount(realisations.bin, minlength=bins)
    if len(counts) > bins or counts.min() < 2:
        raise Refusal(
            f"The realisations in {source} do not match the entry's {bins} bins: from bin 0 on, it has "
            f"{listing(counts, MOST_BINS)} of them. Give at least two for each bin, and none for any other."
        )
    if not realisations.pdfs.usable.all():
        raise Refusal(
            f"{source}: realisations of bin {listing(np.unique(realisations.bin[~realisations.pdfs.usable]))} are "
            "negative somewhere, empty, or not a number. Each needs finite values of 0 or more, and some above 0."
        )
    distributions = Distributions(distributions.nz, realisations.pdfs, realisations.bin)
    for index, means in enumerate(distributions.realised_means):
        gaps = np.abs(distributions.means - means.mean())
        if gaps[index] > max(ASTRAY, 5 * distributions.uncertainties[index], 2 * gaps.min()):
            raise Refusal(
                f"The realisations in {source} do not match the entry's bins: those of bin {index} lie at "
                f"z = {means.mean():.2f}, like the n(z) of bin {gaps.argmin()}. Check `bin_idx`."
            )
    return distributions
