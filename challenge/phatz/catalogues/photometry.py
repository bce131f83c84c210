"""The photometry of some objects."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from phatz.arrays import Array, Bools, Floats, Ids, Ints
from phatz.photometry.magnitudes import POGSON, to_magnitude
from phatz.randomness import hash_ids


@dataclass(frozen=True)
class Photometry:
    """`flux` and `error` are (objects, bands) in µJy, and both NaN where a band was not observed."""

    ids: Ids
    bands: tuple[str, ...]
    flux: Floats
    error: Floats
    #: Whatever else the catalogue says of each object.
    columns: Mapping[str, Array] = field(default_factory=dict)

    @classmethod
    def cleaned(
        cls, ids: Ids, bands: Sequence[str], flux: Floats, error: Floats, columns: Mapping[str, Array] | None = None
    ) -> "Photometry":
        """With NaN wherever the two are not a measurement."""
        observed = is_measured(flux, error)
        flux, error = (np.ascontiguousarray(np.where(observed, values, np.nan), float) for values in (flux, error))
        return cls(ids, tuple(bands), flux, error, columns or {})

    @classmethod
    def joined(cls, parts: Sequence["Photometry"]) -> "Photometry":
        ids, flux, error = (
            np.concatenate([getattr(part, name) for part in parts]) for name in ("ids", "flux", "error")
        )
        columns = {name: np.concatenate([part.columns[name] for part in parts]) for name in parts[0].columns}
        return cls(ids, parts[0].bands, flux, error, columns)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: slice | Bools | Ints) -> "Photometry":
        columns = {name: values[rows] for name, values in self.columns.items()}
        return Photometry(self.ids[rows], self.bands, self.flux[rows], self.error[rows], columns)

    def in_bands(self, bands: Sequence[str]) -> "Photometry":
        chosen = [self.bands.index(band) for band in bands]
        return Photometry(self.ids, tuple(bands), self.flux[:, chosen], self.error[:, chosen], self.columns)

    @property
    def observed(self) -> Bools:
        return np.isfinite(self.flux)

    @property
    def has_data(self) -> Bools:
        observed = self.observed
        # Along a short axis, `any` is far slower.
        return np.ones(len(self), bool) if observed.size and observed.all() else np.asarray(observed.any(axis=1))

    @property
    def magnitude(self) -> Floats:
        """AB; NaN where the flux is not positive."""
        return to_magnitude(self.flux)

    def named(self, name: str) -> Array | None:
        """One column: `flux_<band>`, `flux_err_<band>`, `mag_<band>`, `mag_err_<band>`, or one of `columns`."""
        for index, band in enumerate(self.bands):
            flux = self.flux[:, index]
            error = self.error[:, index]
            if name == f"flux_{band}":
                return flux
            if name == f"flux_err_{band}":
                return error
            if name == f"mag_{band}":
                return to_magnitude(flux)
            if name == f"mag_err_{band}":
                return POGSON * error / np.where(flux > 0, flux, np.nan)
        return self.columns.get(name)


def is_measured(flux: Floats, error: Floats) -> Bools:
    """A measurement needs a finite flux and a positive error."""
    return (np.abs(flux) < 1e30) & (error > 1e-30) & (error < 1e30)


def column_names(bands: Sequence[str]) -> list[str]:
    return [f"{kind}{part}_{band}" for kind in ("flux", "mag") for band in bands for part in ("", "_err")]


def sample(chunks: Iterator[Photometry], most: int) -> Photometry:
    """A random sample that does not depend on the order of the rows."""
    kept = next(chunks)
    highest = None
    for chunk in chunks:
        # Once the sample is full, few rows of a chunk can enter it.
        entering = chunk if highest is None else chunk[hash_ids(chunk.ids) <= highest]
        kept = Photometry.joined([kept, entering])
        if len(kept) > 2 * most:
            kept = kept[np.argpartition(hash_ids(kept.ids), most)[:most]]
            highest = hash_ids(kept.ids).max(initial=0)
    return kept[np.argsort(hash_ids(kept.ids))[:most]]


def reference_index(bands: Sequence[str], preferred: str | None = None) -> int:
    """Of the band that stands for an object's brightness: the one preferred if it is there, or else the middle one."""
    return bands.index(preferred) if preferred in bands else len(bands) // 2
