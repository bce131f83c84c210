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
    #: For each row, the place of its file in `files`.
    file: Ints
    files: list[str]
    #: For each band, whether the catalogue quotes its errors.
    quoted: Bools


def read_files(ingredients: Ingredients) -> CatalogueRows:
    """Every row of every track's `files`, then of their `train_files`, in their order."""
    spec = ingredients.spec
    tracks = [spec.for_track(name) for name in ingredients.tracks()]
    sources = [track.catalogue for track in tracks if track.catalogue]
    names = [name for source in sources for name in source.files]
    names = list(dict.fromkeys([*names, *(name for source in sources for name in source.train_files)]))
    curves = ingredients.filters()
    parts: list[Photometry] = []
    quoted = []
    for name in names:
        expected = list(spec.bands or (parts[0].bands if parts else ())) or None
        catalogue = Catalogue(ingredients.locate(name), spec_options(spec), expected, curves, labelled=True)
        catalogue.filter_names = {band: given.filter for band, given in spec.bands.items() if given.filter}
        quoted.append(np.array([band.pair.error is not None for band in catalogue.bands]))
        noise = ingredients.noise(list(catalogue.names), "")
        if (~quoted[-1] & np.isnan(noise.depth) & np.isnan(noise.m_star)).any() or (quoted[0] > quoted[-1]).any():
            catalogue.require_errors()
        part = _rows(catalogue, spec, *_wanted_of(name, tracks))
        if not catalogue.ids:
            part = replace(part, ids=part.ids + sum(map(len, parts)))
        parts.append(part)
    present = {column for part in parts for column in part.columns}
    for name, part in zip(names, parts, strict=True):
        if lacking := present.intersection(_wanted_of(name, tracks)[0]) - part.columns.keys():
            raise Refusal(f"Only some of the catalogue's files have the column {min(lacking)!r}. Give it to {name}.")
    parts = _with_the_same_columns(parts)
    objects = Photometry.joined(parts)
    labels = object_labels(objects, sure_of_ids=sources[0].id is not None)
    _say_repeats(labels, [bool(np.isfinite(part.columns[RA]).any()) for part in parts])
    file = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    return CatalogueRows(objects, labels, file, names, quoted[0])


def _wanted_of(file: str, tracks: Sequence[Spec]) -> tuple[list[str], list[str]]:
    """The columns that the sets drawn from a file are cut on, and those that are published in a training set alone."""
    cuts: list[str | None] = []
    kept: list[str] = []
    for track in tracks:
        source = track.catalogue
        assert source is not None
        if file in source.files:
            cuts += [track.where, *track.test.cuts, *track.subsamples.values()]
        if file in (source.train_files or source.files):
            cuts += [track.where, *track.train.cuts]
            kept += track.train.keep
    return names_in(*cuts), kept


def _with_the_same_columns(parts: Sequence[Photometry]) -> list[Photometry]:
    """A column that only other files need is empty."""
    examples = {name: values for part in parts for name, values in part.columns.items()}
    blanks = {name: "" if values.dtype.kind in "OUS" else values.dtype.type(0) for name, values in examples.items()}
    return [
        replace(part, columns={name: part.columns.get(name, np.full(len(part), blanks[name])) for name in examples})
        for part in parts
    ]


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


def _rows(catalogue: Catalogue, spec: Spec, cuts: Sequence[str], for_training: Sequence[str]) -> Photometry:
    """`cuts` and `for_training` are columns, as `_wanted_of` gives them."""
    source = spec.catalogue
    assert source is not None
    table = catalogue.table
    measured = (column for band in catalogue.bands for column in band.pair.columns)
    for column in (*map(table.require, (*source.keep, *for_training)), *measured):
        if column in (catalogue.truth, catalogue.ids):
            raise Refusal(f"{table.source}: {column.name!r} is the redshift or the id, so it cannot be published.")

    ours = {*column_names(catalogue.names), "redshift"}
    roles = {name: "cut on" for name in cuts if name not in ours and table.find(name)}
    roles |= dict.fromkeys(for_training, "published in the training set")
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
