"""Any photometric catalogue, as fluxes in µJy."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from phatz.catalogues.bands import _MICROJANSKYS, CatalogueOptions, find_bands
from phatz.catalogues.photometry import Photometry
from phatz.errors import Refusal, listing
from phatz.photometry.magnitudes import to_flux
from phatz.tables.ids import canonical_ids, find_ids
from phatz.tables.numbers import numbers
from phatz.tables.read import open_tables

_MICROJANSKYS |= {"maggy": float(to_flux(0)), "maggies": float(to_flux(0))}
_MICROJANSKYS |= dict.fromkeys(("nanomaggy", "nanomaggies", "nmgy"), float(to_flux(22.5)))


class Catalogue:
    """A file, a folder or glob of files, or a table in memory. Without an id column, rows are numbered from 1."""

    def __init__(self, source: Any, options: CatalogueOptions) -> None:
        self._source = source
        self.table = next(open_tables(source, "the catalogue"))
        self.ids = find_ids(self.table, options.id)
        self.bands = find_bands(self.table, options)
        self.names = tuple(band.pair.band for band in self.bands)

    def describe(self) -> str:
        bands = (
            f"{b.pair.band} ({b.pair.value.name}{f' ± {b.pair.error.name}' if b.pair.error else ''})"
            for b in self.bands
        )
        kinds = {
            "AB magnitudes" if band.scale is None else f"fluxes in units of {band.scale:.4g} µJy" for band in self.bands
        }
        return f"ids: {self.ids.name if self.ids else 'row numbers'}; {' and '.join(sorted(kinds))}: {', '.join(bands)}"

    def require_errors(self) -> None:
        if lacking := [band.pair.value.name for band in self.bands if band.pair.error is None]:
            raise Refusal(
                f"{self.table.source} has no error column for {listing(lacking)}. "
                "Name the columns like: --bands g=G_AUTO:G_SIGMA,r=R_AUTO:R_SIGMA"
            )

    def chunks(self, extra: Sequence[str] = (), size: int | None = None) -> Iterator[Photometry]:
        start = 1
        tables = open_tables(self._source, "the catalogue")
        next(tables)
        for table in chain([self.table], tables):
            measured = [column for band in self.bands for column in (band.pair.value, band.pair.error) if column]
            here = {column: table.require(column.name) for column in measured}
            id_column = self.ids and find_ids(table, self.ids.name)
            others = {name: table.require(name) for name in extra}
            columns = [*here.values(), *others.values(), *([id_column] if id_column else [])]
            for block in table.blocks(columns, size):
                arrays = dict(zip(columns, block.read(columns), strict=True))
                floats = {c: numbers(arrays[found], c.name, table.source).astype(float) for c, found in here.items()}
                pairs = [
                    b.fluxes(floats[b.pair.value], floats[b.pair.error] if b.pair.error else None) for b in self.bands
                ]
                flux, error = np.array(pairs).transpose(1, 2, 0)
                ids = (
                    canonical_ids(arrays[id_column], table.source)
                    if id_column
                    else np.arange(start, start + block.rows)
                )
                start += block.rows
                yield Photometry.cleaned(ids, self.names, flux, error, {n: arrays[c] for n, c in others.items()})
        if start == 1:
            raise Refusal(f"{self.table.source} has no rows. Is it the right file?")
