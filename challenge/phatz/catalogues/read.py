"""Any photometric catalogue, as fluxes in µJy. Its meaning is decided once, as it is opened."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, Unpack

import numpy as np

from phatz.arrays import Array, Floats
from phatz.catalogues.band_curves import pair_curves, refuse_wrong_units
from phatz.catalogues.choosing import choose_bands, has_bands
from phatz.catalogues.elements import with_elements
from phatz.catalogues.options import NONE, CatalogueOptions, ReadingOptions, parse_options
from phatz.catalogues.ordering import blue_to_red
from phatz.catalogues.photometry import Photometry
from phatz.catalogues.positions import DEC, RA, degrees, find_position
from phatz.chunks import spans
from phatz.errors import Refusal, listing
from phatz.photometry.extinction import band_extinction
from phatz.photometry.filters import Filter, load_filter
from phatz.tables.ids import canonical_ids, find_ids
from phatz.tables.numbers import numbers
from phatz.tables.read import open_tables
from phatz.tables.reading import UNUSED, Reading
from phatz.tables.redshifts import find_truth, true_redshifts
from phatz.tables.table import Column, Table
from phatz.tables.where import Expression

__all__ = ["DEC", "RA", "Catalogue", "open_catalogue"]
log = logging.getLogger("phatz")


def open_catalogue(
    source: Any,
    *,
    expected: Sequence[str] | None = None,
    curves: Mapping[str, Filter] | None = None,
    labelled: bool = False,
    others: Mapping[str, str] | None = None,
    **reading: Unpack[ReadingOptions],
) -> "Catalogue":
    """A user's catalogue, from the options as they were typed. It must quote errors, and its reading is logged.

    `others` are the roles of further columns that the caller reads, by name. The rest are as for `Catalogue`.
    """
    options = parse_options(reading)
    catalogue = Catalogue(source, options, expected, curves, labelled, reading.get("filters"), as_listed=False)
    catalogue.require_errors()
    catalogue.announce(others)
    return catalogue


class Catalogue:
    """A file, a folder or glob of files, or a table in memory. Without an id column, rows are numbered from 1."""

    def __init__(
        self,
        source: Any,
        options: CatalogueOptions,
        expected: Sequence[str] | None = None,
        curves: Mapping[str, Filter] | None = None,
        labelled: bool = False,
        filters: str | None = None,
        as_listed: bool = True,
    ) -> None:
        """Decide what the columns mean, from the first rows of the first file.

        `expected` are the bands to read, in their order. Otherwise the bands go from blue to red, unless they are to
        stay `as_listed` in the options. `curves` are those known already, by band, and `filters` is the text of
        --filters. A `labelled` catalogue must have true redshifts.
        """
        self._source = source
        self._options = options
        self.table = next(self._tables())
        self.ids = None if options.id == NONE else find_ids(self.table, options.id)
        self.truth = find_truth(self.table, options.redshift) if labelled or options.redshift else None
        self._labelled = labelled
        self.position = find_position(self.table, options.position)

        taken = [column for column in (self.ids, self.truth, *(self.position or ())) if column]
        self._choice = choose_bands(self.table, options, taken, expected)
        head = self._choice.head
        listed = expected is not None or any("*" not in item for item in options.bands or ())
        self.bands = self._choice.bands if listed else blue_to_red(self._choice.bands, {}, head, listed)
        #: By band, the curves of --filters as they were typed.
        self.filter_names = pair_curves(filters, self.bands, self.table, listed) if filters else {}
        self.filters = {**(curves or {}), **{band: load_filter(name) for band, name in self.filter_names.items()}}
        refuse_wrong_units(self.bands, self.filters)
        if expected is None and not (listed and as_listed):
            self.bands = blue_to_red(self.bands, self.filters, head, listed)
        self.names = tuple(band.name for band in self.bands)

        self._reddening = Expression(options.ebv) if options.ebv else None
        self._ebv_columns = [self.table.require(name) for name in self._reddening.names] if self._reddening else []
        self._extinction = self._band_extinctions() if self._reddening else None
        #: How many values each rule changed, and in which bands. It is filled by the first pass over every row.
        self.changes: list[str] | None = None
        self._announced = False

    def reading(self, others: Mapping[str, str] | None = None) -> Reading:
        """Each column's role. `others` are the roles of further columns, by name."""
        roles = {column: f"{UNUSED}: {reason}" for column, reason in self._choice.unused.items() if reason}
        roles |= {column: role for name, role in (others or {}).items() if (column := self.table.find(name))}
        roles |= dict.fromkeys(self._ebv_columns, "E(B − V)")
        for band in self.bands:
            roles[band.pair.value] = f"band {band.name}: {band.form}"
            if band.pair.error:
                roles[band.pair.error] = f"error of band {band.name}"
        if self.position:
            roles |= dict(zip(self.position, ("right ascension", "declination"), strict=True))
        if self.truth:
            roles[self.truth] = "true redshift"
        if self.ids:
            roles[self.ids] = "ids"
        notes = [f"The bands, in order: {', '.join(self.names)}.", *self._notes(), *(self.changes or ())]
        return Reading(self.table, roles, notes)

    def announce(self, others: Mapping[str, str] | None = None) -> None:
        """Log the reading now, and what the rules changed once every row is read. `others` is as for `reading`."""
        self._announced = True
        parts = [f"ids: {self.ids.name if self.ids else 'row numbers'}"]
        if self.truth:
            parts.append(f"redshift: {self.truth.name}")
        if self.position:
            parts.append(f"positions: {self.position[0].name}, {self.position[1].name}")
        log.info(f"{self.table.source}: {'; '.join(parts)}; {self._described_bands()}")
        unused = defaultdict(list)
        for name, role in self.reading(others).columns():
            if role.startswith(UNUSED):
                unused[role.removeprefix(UNUSED).removeprefix(": ")].append(name)
        for reason, names in unused.items():
            more = " (`phatz describe` lists all)" if len(names) > 40 else ""
            log.info(f"Not used{f' ({reason})' if reason else ''}: {listing(names, 40)}{more}.")
        for note in self._notes():
            log.info(note)

    def describe(self) -> str:
        return f"ids: {self.ids.name if self.ids else 'row numbers'}; {self._described_bands()}"

    def require_errors(self) -> None:
        if lacking := [band.pair.value.name for band in self.bands if band.pair.error is None]:
            raise Refusal(
                f"{self.table.source} has no error column for {listing(lacking)}. "
                "Name the columns like: --bands g=G_AUTO:G_SIGMA,r=R_AUTO:R_SIGMA"
            )

    def chunks(self, extra: Sequence[str] = (), size: int | None = None) -> Iterator[Photometry]:
        """Every row, with the `extra` columns, and with `RA` and `DEC` if there are positions.

        A labelled catalogue has `redshift` too. It is read whole, since placeholders show only among all its rows.
        """
        if not self._labelled:
            return self._streamed(extra, size)
        objects = self.whole(extra)
        return (objects[rows] for rows in spans(len(objects), size or len(objects)))

    def whole(self, extra: Sequence[str] = ()) -> Photometry:
        """All the chunks as one."""
        if not (self._labelled and self.truth):
            return Photometry.joined(list(self._streamed(extra, None)))
        objects = Photometry.joined(list(self._streamed([*extra, self.truth.name], None)))
        redshift, notes = true_redshifts(objects.columns[self.truth.name], self.truth.name, self.table.source)
        for note in notes if self._announced else ():
            if "placeholder" in note:
                log.info(f"{note}.")
        columns = {name: values for name, values in objects.columns.items() if name in (*extra, RA, DEC)}
        return replace(objects, columns={**columns, "redshift": redshift})

    def _tables(self) -> Iterator[Table]:
        named = [name for item, columns in (self._options.bands or {}).items() for name in (item, *columns) if name]
        tables = open_tables(self._source, "the catalogue", self._options.table, has_bands)
        return (with_elements(table, named) for table in tables)

    def _streamed(self, extra: Sequence[str], size: int | None) -> Iterator[Photometry]:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        start = 1
        tables = self._tables()
        next(tables)
        for table in chain([self.table], tables):
            columns = self._columns_in(table, extra)
            distinct = list(dict.fromkeys(columns.values()))
            for block in table.blocks(distinct, size):
                read = dict(zip(distinct, block.read(distinct), strict=True))
                arrays = {name: read[column] for name, column in columns.items()}
                if self.ids:
                    ids = canonical_ids(arrays[self.ids.name], table.source)
                else:
                    ids = np.arange(start, start + block.rows)
                start += block.rows
                flux, error = self._fluxes(arrays, table.source, counts)
                others = {name: arrays[name] for name in extra} | self._place(arrays, block.rows, table.source)
                yield Photometry(ids, self.names, flux, error, others)
        if start == 1:
            raise Refusal(f"{self.table.source} has no rows. Is it the right file?")
        if self.changes is None:
            self.changes = [_counted(rule, by_band) for rule, by_band in counts.items()]
            for change in self.changes if self._announced else ():
                log.info(change)

    def _columns_in(self, table: Table, extra: Sequence[str]) -> dict[str, Column]:
        """What is to be read of one file, by the names that the first file has."""
        needed = [*(column for band in self.bands for column in band.pair.columns), *self._ebv_columns]
        columns = {name: table.require(name) for name in (*(column.name for column in needed), *extra)}
        for column in needed:
            if (unit := columns[column.name].unit) and column.unit and unit != column.unit:
                raise Refusal(
                    f"{table.source} has {column.name!r} in {unit}, and {self.table.source} has it in {column.unit}. "
                    "Give all the files one unit."
                )
        columns |= {column.name: found for column in self.position or () if (found := table.find(column.name))}
        if self.ids:
            columns[self.ids.name] = replace(table.require(self.ids.name), verbatim=True)
        return columns

    def _fluxes(
        self, arrays: Mapping[str, Array], source: str, counts: dict[str, Counter[str]]
    ) -> tuple[Floats, Floats]:
        """Each is (objects, bands). What the rules change is added to `counts`, by rule and band."""
        fluxes = []
        errors = []
        for band in self.bands:
            values, *quoted = (
                numbers(arrays[c.name], c.name, source).astype(float, copy=False) for c in band.pair.columns
            )
            flux, error, changes = band.fluxes(values, quoted[0] if quoted else None)
            fluxes.append(flux)
            errors.append(error)
            for rule, count in changes.items():
                counts[rule][band.name] += count
        flux = np.stack(fluxes, axis=1)
        error = np.stack(errors, axis=1)
        if self._reddening is None or self._extinction is None:
            return flux, error
        named = zip(self._reddening.names, self._ebv_columns, strict=True)
        ebv = self._reddening.values({name: arrays[column.name] for name, column in named}).astype(float)
        ebv = np.broadcast_to(ebv, len(flux))
        if len(strange := ebv[~((ebv > -0.1) & (ebv < 10))]):
            raise Refusal(
                f"{source}: --ebv {self._reddening.text} is {strange[0]:g} in some rows. Give each an E(B − V)."
            )
        brightening = 10 ** (0.4 * np.outer(ebv, self._extinction))
        return flux * brightening, error * brightening

    def _place(self, arrays: Mapping[str, Array], rows: int, source: str) -> dict[str, Floats]:
        """NaN for a file that lacks the first one's positions."""
        if self.position is None:
            return {}
        ra, dec = (arrays.get(column.name, np.full(rows, np.nan)) for column in self.position)
        return dict(zip((RA, DEC), degrees(self.position, ra, dec, source), strict=True))

    def _band_extinctions(self) -> Floats:
        if lacking := [name for name in self.names if name not in self.filters]:
            raise Refusal(f"--ebv needs each band's curve, and {listing(lacking)} have none. Give them with --filters.")
        return np.array([band_extinction(self.filters[name]) for name in self.names])

    def _described_bands(self) -> str:
        forms = defaultdict(list)
        for band in self.bands:
            forms[band.form].append(f"{band.name} ({' ± '.join(column.name for column in band.pair.columns)})")
        return "; ".join(f"{form}: {', '.join(bands)}" for form, bands in forms.items())

    def _notes(self) -> list[str]:
        notes = list(self._choice.notes)
        if self.filter_names:
            named = (name for name in self.names if name in self.filter_names)
            curves = (f"{name} = {self.filter_names[name]} ({self.filters[name].centre:,.0f} Å)" for name in named)
            notes.append(f"Curves: {', '.join(curves)}.")
        if self._extinction is not None:
            ratios = (f"{name} {ratio:.3f}" for name, ratio in zip(self.names, self._extinction, strict=True))
            notes.append(f"Corrected for Galactic extinction, with A/E(B − V) of {', '.join(ratios)}.")
        return notes


def _counted(rule: str, by_band: Counter[str]) -> str:
    bands = listing((f"{band}: {count:,}" for band, count in by_band.items()), 20)
    return f"{by_band.total():,} values ({bands}) {rule}."
