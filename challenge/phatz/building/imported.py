"""A real catalogue as the source of a challenge's objects."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from phatz.arrays import Bools, Ints
from phatz.building.ingredients import Ingredients
from phatz.building.selection import names_in, selected, selected_for, with_defects
from phatz.catalogues.bands import CatalogueOptions
from phatz.catalogues.photometry import Photometry, column_names
from phatz.catalogues.read import Catalogue
from phatz.errors import Refusal
from phatz.randomness import stream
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


class Import:
    """Which objects go where depends on the secret and the photometry, never on the redshifts' values."""

    def __init__(self, ingredients: Ingredients, secret: str) -> None:
        spec = self._spec = ingredients.spec
        assert spec.catalogue is not None
        self._ingredients, self._secret, self._source = ingredients, secret, spec.catalogue
        self._numbered = 0
        tests, trains = (
            [self._read(name) for name in names] for names in (self._source.files, self._source.train_files)
        )
        if len({(part.bands, tuple(part.columns)) for part in tests + trains}) > 1:
            raise Refusal("The catalogue's files have different bands or columns. Give them all the same.")
        objects = Photometry.joined(tests + trains)
        self.bands = list(objects.bands)
        spec.check_bands(self.bands)
        self.private_columns = ["discrepant"]

        rng = stream(secret, "import")
        labels = _objects(objects)
        labels = rng.permutation(labels.max() + 1)[labels]
        for_training = np.arange(len(objects)) >= sum(map(len, tests))
        objects = replace(objects, columns={**objects.columns, "object": labels, " train": for_training})
        objects = objects[rng.permutation(len(objects))]
        known = np.isfinite(objects.columns["redshift"])
        if not known.all():
            log.info(f"{(~known).sum():,} of {len(objects):,} rows have no redshift, and are left out.")
        if kept := ", ".join(self._source.keep):
            log.info(f"Also published: {kept}. None may be derived from the redshift, or tell which object it is.")
        objects = objects[known]

        surveys = list(ingredients.surveys())
        self._sets: dict[tuple[str, str], Photometry] = {}
        for index, survey in enumerate(surveys):
            some = self._with_noise(objects[objects.columns["object"] % len(surveys) == index], survey)
            self._split(selected(spec, with_defects(spec, some, rng)), survey, rng)
        seen = np.concatenate([self._sets[survey, "train"].columns["redshift"] for survey in surveys])
        # The test redshifts must not show in the range.
        highest = min(np.ceil(2.2 * seen.max()) / 2, 20) if len(seen) else 6.0
        self.redshift_range = spec.redshift_range or [0.0, float(max(highest, 1))]

    def size(self, survey: str, part: str) -> int:
        return len(self._sets[survey, part])

    def objects(self, survey: str, part: str) -> Iterator[Photometry]:
        yield self._sets[survey, part]

    def _read(self, name: str) -> Photometry:
        spec, source = self._spec, self._source
        path = self._ingredients.locate(name)
        table = next(open_tables(path))
        truth = find_truth(table, source.redshift).name
        bands = {band: (given.column, given.error_column) for band, given in spec.bands.items()}
        missing = {band: given.missing for band, given in spec.bands.items() if given.missing is not None}
        catalogue = Catalogue(
            path, CatalogueOptions(bands or None, source.unit, source.zeropoint, source.id, truth, missing=missing)
        )
        self._quoted = np.array([band.pair.error is not None for band in catalogue.bands])
        noise = self._ingredients.noise(list(catalogue.names), "")
        if (~self._quoted & np.isnan(noise.depth) & np.isnan(noise.m_star)).any():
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
        ids = objects.ids + (0 if catalogue.ids else self._numbered) if objects.ids.dtype != object else objects.ids
        self._numbered += len(objects)
        return replace(objects, ids=ids, columns=columns)

    def _with_noise(self, objects: Photometry, survey: str) -> Photometry:
        """Quote errors where the catalogue has none; add noise where the spec asks for less depth than it has."""
        parts = self._ingredients
        gain, wanted = parts.surveys()[survey], parts.noise(self.bands, survey).sigma(objects.flux)
        own = np.where(self._quoted, objects.error, parts.noise(self.bands, survey).deeper(-gain).sigma(objects.flux))
        if gain > 0 and np.isnan(wanted).all():
            raise Refusal(
                f"tracks.{survey or next(iter(parts.tracks()))}: a catalogue cannot be made deeper than it is."
            )
        error = np.fmax(own, np.where(np.isnan(wanted), own * 10 ** (-0.4 * gain), wanted))
        noise = stream(self._secret, "noise", survey).standard_normal(own.shape) * np.sqrt(error**2 - own**2)
        flux = objects.flux + noise
        # As in a simulation, the quoted error must not tell the flux that the noise was added to.
        error = np.where((error > own) & np.isfinite(wanted), parts.noise(self.bands, survey).sigma(flux), error)
        return Photometry.cleaned(objects.ids, self.bands, flux, error, objects.columns)

    def _split(self, objects: Photometry, survey: str, rng: np.random.Generator) -> None:
        spec, labels = self._spec, objects.columns["object"]
        if self._source.train_files:
            in_test = ~objects.columns[" train"]
            in_train = ~np.isin(labels, labels[in_test])
            if shared := int((~in_test & ~in_train).sum()):
                log.info(f"{shared:,} training rows are of test objects, and are left out.")
            if shared > in_train.sum():
                raise Refusal(
                    "Most training rows have the id or position of a test object. Give each object its own id."
                )
        else:
            if spec.train.fraction is None and spec.test.size and not (spec.test.where or spec.test.chance):
                share = spec.test.size / max(len(labels), 1)
            else:
                share = 1 - (0.5 if spec.train.fraction is None else spec.train.fraction)
            in_test = lowest_share(labels, share)
            in_train = ~in_test
        for part, rows in (("train", in_train), ("test", in_test)):
            wanted = getattr(spec, part)
            chosen = selected_for(wanted, objects[rows], rng)[: wanted.size]
            if len(chosen) < (wanted.size or (part == "test")):
                raise Refusal(
                    f"The catalogue leaves {len(chosen):,} objects for the {part} set, "
                    f"and {wanted.size or 1:,} are needed. "
                    "Ask for fewer, or loosen the cuts."
                )
            self._sets[survey, part] = chosen


def lowest_share(labels: Ints, share: float) -> Bools:
    """About that share of the rows, never parting rows with the same label."""
    count = min(round(share * len(labels)), len(labels))
    return labels <= np.partition(labels, count - 1)[count - 1] if count else np.zeros(len(labels), bool)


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
