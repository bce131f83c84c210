"""The rows of the catalogue files that a spec names."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from phatz.arrays import Bools, Ints
from phatz.building.ingredients import Ingredients
from phatz.building.selection import names_in
from phatz.building.spec import Spec
from phatz.catalogues.leaks import refuse_leak
from phatz.catalogues.options import CatalogueOptions, parse_values
from phatz.catalogues.photometry import Photometry, column_names
from phatz.catalogues.positions import DEC, RA, object_labels
from phatz.catalogues.read import Catalogue
from phatz.errors import Refusal
from phatz.tables.numbers import weights

log = logging.getLogger("phatz")


@dataclass(frozen=True)
class CatalogueRows:
    #: With `redshift` (NaN if unknown), `weight` if the spec names one, and the columns that are kept or cut on.
    objects: Photometry
    #: For each row, a label from 0 that repeated observations of an object share.
    labels: Ints
    #: For each row, whether it comes from `train_files`.
    for_training: Bools
    #: For each band, whether the catalogue quotes its errors.
    quoted: Bools


def read_files(ingredients: Ingredients) -> CatalogueRows:
    """Every row of the spec's `files`, then of its `train_files`, in their order."""
    spec = ingredients.spec
    source = spec.catalogue
    assert source is not None
    curves = ingredients.filters()
    parts: list[Photometry] = []
    quoted = []
    for name in (*source.files, *source.train_files):
        expected = list(spec.bands or (parts[0].bands if parts else ())) or None
        catalogue = Catalogue(ingredients.locate(name), spec_options(spec), expected, curves, labelled=True)
        catalogue.filter_names = {band: given.filter for band, given in spec.bands.items() if given.filter}
        quoted.append(np.array([band.pair.error is not None for band in catalogue.bands]))
        noise = ingredients.noise(list(catalogue.names), "")
        if (~quoted[-1] & np.isnan(noise.depth) & np.isnan(noise.m_star)).any() or (quoted[0] > quoted[-1]).any():
            catalogue.require_errors()
        part = _rows(catalogue, spec)
        if not catalogue.ids:
            part = replace(part, ids=part.ids + sum(map(len, parts)))
        parts.append(part)
    if lacking := set.union(*(set(p.columns) for p in parts)) - set.intersection(*(set(p.columns) for p in parts)):
        raise Refusal(f"Only some of the catalogue's files have the column {min(lacking)!r}. Give it to them all.")
    objects = Photometry.joined(parts)
    labels = object_labels(objects, sure_of_ids=source.id is not None)
    _say_repeats(labels, [bool(np.isfinite(part.columns[RA]).any()) for part in parts])
    for_training = np.arange(len(objects)) >= sum(map(len, parts[: len(source.files)]))
    return CatalogueRows(objects, labels, for_training, quoted[0])


def spec_options(spec: Spec) -> CatalogueOptions:
    """How the spec says that its catalogue is to be read."""
    source = spec.catalogue
    assert source is not None
    named = {name: band for name, band in spec.bands.items() if band.column or band.error_column}
    return CatalogueOptions(
        bands={name: (band.column, band.error_column) for name, band in named.items()} or None,
        unit=source.unit,
        zeropoint=source.zeropoint,
        id=source.id,
        redshift=source.redshift,
        missing={name: band.missing for name, band in spec.bands.items() if band.missing is not None},
        position=source.position,
        errors=source.errors,
        not_observed=parse_values(source.not_observed, "catalogue.not_observed"),
        not_detected=parse_values(source.not_detected, "catalogue.not_detected"),
        upper_limits=source.upper_limits,
        vega={name: band.vega for name, band in spec.bands.items() if band.vega is not None},
        ebv=source.ebv,
        table=source.table,
    )


def _rows(catalogue: Catalogue, spec: Spec) -> Photometry:
    source = spec.catalogue
    assert source is not None
    table = catalogue.table
    measured = (column for band in catalogue.bands for column in band.pair.columns)
    for column in (*map(table.require, source.keep), *measured):
        if column in (catalogue.truth, catalogue.ids):
            raise Refusal(f"{table.source}: {column.name!r} is the redshift or the id, so it cannot be published.")

    ours = {*column_names(catalogue.names), "redshift"}
    roles = {name: "cut on" for name in names_in(*spec.cuts) if name not in ours and table.find(name)}
    roles |= {name: "published" for name in source.keep if name not in ours}
    extra = list(roles)
    if source.weight:
        roles[source.weight] = "weights"
    catalogue.announce(roles)

    objects = catalogue.whole(list(roles))
    redshift = objects.columns["redshift"]
    columns = {name: objects.columns[name] for name in extra}
    for name in source.keep:
        if name in columns:
            refuse_leak(columns[name], redshift, name, table.source)
    columns |= {key: objects.columns.get(key, np.full(len(objects), np.nan)) for key in (RA, DEC)}
    columns["redshift"] = redshift
    if source.weight:
        columns["weight"] = weights(objects.columns[source.weight], redshift, source.weight, table.source)
    return replace(objects, columns=columns)


def _say_repeats(labels: Ints, placed: Sequence[bool]) -> None:
    """`placed` is whether each file has positions."""
    repeats = len(labels) - (labels.max() + 1)
    if repeats:
        log.info(f"{repeats:,} rows repeat another's id, position or photometry, and stay in one set with it.")
    else:
        log.info("No repeated observations were found.")
    if not all(placed):
        where = " in some of the files" if any(placed) else ""
        log.info(
            f"No positions were found{where}, so only ids and photometry can tell repeated observations. "
            "--position RA,DEC names them."
        )
