"""The rows of the catalogue files that a spec names."""

import logging
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from phatz.arrays import Bools, Ints
from phatz.building.ingredients import Ingredients
from phatz.building.selection import names_in
from phatz.catalogues.bands import CatalogueOptions
from phatz.catalogues.photometry import Photometry, column_names
from phatz.catalogues.read import Catalogue
from phatz.errors import Refusal
from phatz.tables.ids import comparable
from phatz.tables.numbers import numbers, weights
from phatz.tables.read import open_tables
from phatz.tables.redshifts import find_truth, redshifts

#: Rows within this many arcseconds are observations of one object.
SAME_PLACE = 1.0
_POSITIONS = {
    " ra": ("ra", "ra_deg", "raj2000", "alpha_j2000", "coord_ra", "right_ascension"),
    " dec": ("dec", "dec_deg", "dej2000", "decj2000", "delta_j2000", "coord_dec", "declination"),
}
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
    """Every row of the spec's `files`, then of its `train_files`."""
    source = ingredients.spec.catalogue
    assert source is not None
    parts: list[Photometry] = []
    for name in (*source.files, *source.train_files):
        part, quoted = _read(ingredients, name, sum(map(len, parts)))
        parts.append(part)
    if len({(part.bands, tuple(part.columns)) for part in parts}) > 1:
        raise Refusal("The catalogue's files have different bands or columns. Give them all the same.")
    objects = Photometry.joined(parts)
    for_training = np.arange(len(objects)) >= sum(map(len, parts[: len(source.files)]))
    return CatalogueRows(objects, _objects(objects), for_training, quoted)


def _read(ingredients: Ingredients, name: str, numbered: int) -> tuple[Photometry, Bools]:
    spec = ingredients.spec
    source = spec.catalogue
    assert source is not None
    path = ingredients.locate(name)
    table = next(open_tables(path))
    truth = find_truth(table, source.redshift).name
    bands = {band: (given.column, given.error_column) for band, given in spec.bands.items()}
    missing = {band: given.missing for band, given in spec.bands.items() if given.missing is not None}
    catalogue = Catalogue(
        path, CatalogueOptions(bands or None, source.unit, source.zeropoint, source.id, truth, missing=missing)
    )
    quoted = np.array([band.pair.error is not None for band in catalogue.bands])
    noise = ingredients.noise(list(catalogue.names), "")
    if (~quoted & np.isnan(noise.depth) & np.isnan(noise.m_star)).any():
        catalogue.require_errors()
    published = [
        *source.keep,
        *(c.name for band in catalogue.bands for c in (band.pair.value, band.pair.error) if c),
    ]
    for column in map(table.require, published):
        if column.name in (truth, catalogue.ids and catalogue.ids.name):
            raise Refusal(f"{table.source}: {column.name!r} is the redshift or the id, so it cannot be published.")
    log.info(f"{table.source}: redshift: {truth}; {catalogue.describe()}")

    cuts = names_in(
        spec.where,
        spec.train.where,
        spec.train.chance,
        spec.test.where,
        spec.test.chance,
        *spec.subsamples.values(),
    )
    ours = {*column_names(catalogue.names), "redshift"}
    extra = {name: name for name in (*cuts, *source.keep) if name not in ours and table.find(name)}
    extra |= {key: found.name for key, names in _POSITIONS.items() if (found := table.find(*names))}
    extra |= {"redshift": truth} | ({"weight": source.weight} if source.weight else {})
    objects = Photometry.joined(list(catalogue.chunks(list(extra.values()))))
    columns = {key: objects.columns[name] for key, name in extra.items()}
    columns["redshift"] = redshifts(columns["redshift"], truth, table.source)
    if source.weight:
        columns["weight"] = weights(columns["weight"], columns["redshift"], source.weight, table.source)
    ids = objects.ids + (0 if catalogue.ids else numbered) if objects.ids.dtype != object else objects.ids
    return replace(objects, ids=ids, columns=columns), quoted


def _objects(rows: Photometry) -> Ints:
    """A label per row, shared by rows with the same id, the same position or the same photometry."""
    index, links = np.arange(len(rows)), []
    for keys in (
        comparable(rows.ids),
        np.nan_to_num(np.c_[rows.flux, rows.error]),
    ):
        _, first, which = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        links.append(np.c_[index, first[which.ravel()]])
    if _POSITIONS.keys() <= rows.columns.keys() and all(rows.columns[key].dtype.kind == "f" for key in _POSITIONS):
        ra, dec = (np.radians(numbers(rows.columns[key], key, "the catalogue").astype(float)) for key in _POSITIONS)
        placed = np.flatnonzero(np.isfinite(ra) & (np.abs(dec) <= np.pi / 2) & ((ra != 0) | (dec != 0)))
        points = np.c_[np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)][placed]
        distance, nearest = KDTree(points).query(points, 4, distance_upper_bound=np.radians(SAME_PLACE / 3600))
        links.append(np.c_[placed[np.nonzero(np.isfinite(distance))[0]], placed[nearest[np.isfinite(distance)]]])
    pairs = np.concatenate(links)
    return connected_components(coo_array((np.ones(len(pairs)), pairs.T), shape=(len(rows),) * 2), directed=False)[1]
