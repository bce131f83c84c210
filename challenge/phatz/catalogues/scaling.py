"""Whether a band's columns hold magnitudes or fluxes, and in which unit."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from phatz.catalogues.bands import Band
from phatz.catalogues.candidates import is_apparent, kind_by_range
from phatz.catalogues.head import Head
from phatz.catalogues.options import CatalogueOptions
from phatz.catalogues.pairing import Pair, spread_of
from phatz.catalogues.units import microjanskys
from phatz.errors import Refusal, listing
from phatz.photometry.magnitudes import ZERO_POINT, to_flux
from phatz.tables.table import Table


class Scales:
    def __init__(
        self, table: Table, options: CatalogueOptions, head: Head, measurements: Sequence[Sequence[Pair]]
    ) -> None:
        """Each of the `measurements` is one band's pairs: a magnitude, a flux, or both."""
        self._source = table.source
        self._options = options
        self._head = head
        self._given = _given_scale(options)
        self._bare_kind = self._kind_of_bare(measurements)

    def band(self, name: str, pairs: Sequence[Pair], offset: float | None) -> Band:
        """Of a magnitude and a flux, the flux is used if its unit is known: it keeps the non-detections."""
        options = self._options
        found = self._pair_and_scale(pairs)
        if not found and not options.assume_unit:
            raise Refusal(
                f"{self._source}: {pairs[0].value.name!r} is a flux, and the file gives no unit. "
                "Give --unit (such as uJy or nJy) or --zeropoint."
            )
        pair, scale = found or (pairs[0], 1.0)
        if scale is None and not is_apparent(pair, self._head):
            raise Refusal(
                f"{self._source}: {pair.value.name!r} is taken for a magnitude, but its values are near "
                f"{self._head.quantile(pair.value):.3g}. Give AB magnitudes, or list the bands with --bands."
            )
        missing = (options.missing[name],) if name in options.missing else ()
        band = Band(
            name,
            pair,
            scale,
            error_scale=_error_scale(pair),
            spread=options.errors or (spread_of(pair.error) if pair.error else "sigma"),
            offset=offset,
            not_observed=(*options.not_observed, *missing),
            not_detected=options.not_detected,
            upper_limits=options.upper_limits,
            unit_assumed=not found,
        )
        return replace(band, typical_error=self._typical_error(band))

    def has_magnitudes(self, measurements: Iterable[Sequence[Pair]]) -> bool:
        return any((pair.kind or self._bare_kind) == "mag" for pairs in measurements for pair in pairs)

    def lacks_unit(self, pairs: Sequence[Pair]) -> bool:
        return self._given is None and all(pair.kind == "flux" and not _own_scale(pair) for pair in pairs)

    def notes(self, bands: Sequence[Band]) -> list[str]:
        """What a user who gave a unit should know."""
        if self._given is None:
            return []
        option = "--unit" if self._options.unit else "--zeropoint"
        fluxes = [band.pair for band in bands if band.scale is not None]
        if not fluxes:
            return [f"{option} is not used: every band is a magnitude."]
        if all(not pair.kind and kind_by_range(pair, self._head) == "mag" for pair in fluxes):
            return [
                f"The values look like magnitudes, and are read as fluxes as {option} says. If they are not, drop it."
            ]
        overruled = [pair.value.name for pair in fluxes if not np.isclose(_own_scale(pair) or self._given, self._given)]
        return [f"{option} overrules the file's own unit for {listing(overruled)}."] if overruled else []

    def _kind_of_bare(self, measurements: Sequence[Sequence[Pair]]) -> str:
        """Of the columns whose names do not say. They are all of one kind."""
        alone = [pairs[0] for pairs in measurements if len(pairs) == 1]
        kinds = {pair: kind_by_range(pair, self._head) for pair in alone if pair.kind in (None, "other")}
        magnitudes = [pair for pair, kind in kinds.items() if kind == "mag"]
        fluxes = [pair for pair, kind in kinds.items() if kind == "flux"]
        if self._given is not None:
            for_others = any(pair.kind == "flux" for pairs in measurements for pair in pairs)
            return "mag" if magnitudes and not fluxes and for_others else "flux"
        # A band of very noisy magnitudes strays out of their usual range.
        if len(magnitudes) >= len(fluxes) and all(15 < self._head.quantile(pair.value) < 36 for pair in fluxes):
            return "mag"
        if magnitudes and len(fluxes) <= len(magnitudes):
            raise Refusal(
                f"{self._source}: the values of {listing(pair.value.name for pair in fluxes)} are unlike the other "
                "bands'. List the bands with --bands, or give --unit if all are fluxes."
            )
        return "flux"

    def _pair_and_scale(self, pairs: Sequence[Pair]) -> tuple[Pair, float | None] | None:
        """The scale is None for magnitudes. There is nothing to return for a flux with no unit."""
        kinds = {pair.kind: pair for pair in pairs}
        bare = kinds.get(None) or kinds.get("other")
        if bare and len(pairs) == 1:
            kinds = {self._bare_kind: bare}
        elif bare and kind_by_range(bare, self._head) == "mag":
            kinds.setdefault("mag", bare)
        flux = kinds.get("flux")
        magnitude = kinds.get("mag")
        if flux:
            scale = self._given or _own_scale(flux)
            if scale is None and magnitude:
                scale = self._scale_from(magnitude, flux)
            if scale is not None:
                return flux, scale
        return (magnitude, None) if magnitude else None

    def _scale_from(self, magnitude: Pair, flux: Pair) -> float | None:
        """None unless they are the same measurement, row by row."""
        magnitudes = self._head.numbers(magnitude.value)
        fluxes = self._head.numbers(flux.value)
        both = (fluxes > 0) & (fluxes < 1e30) & (magnitudes > 0) & (magnitudes < 50)
        scales = to_flux(magnitudes[both]) / fluxes[both]
        # Rounded, so that fluxes in µJy are read as they are, to the last bit.
        return float(f"{np.median(scales):.12g}") if both.any() and scales.std() < 0.01 * scales.mean() else None

    def _typical_error(self, band: Band) -> float:
        """The median error of the fainter half; or, with no errors, a tenth of a faint flux."""
        fluxes, errors = band.measured(*self._head.of(band.pair))
        if not (fluxes > 0).any():
            return np.nan
        if band.pair.error:
            return float(np.median(errors[fluxes <= np.median(fluxes)]))
        return float(np.quantile(fluxes[fluxes > 0], 0.1) / 10)


def _given_scale(options: CatalogueOptions) -> float | None:
    if options.zeropoint is not None:
        if options.unit or not -100 < options.zeropoint < 100:
            raise Refusal(f"Give either a unit or an AB zero point, such as {ZERO_POINT} for µJy.")
        return float(to_flux(options.zeropoint))
    if options.unit and not microjanskys(options.unit):
        raise Refusal(
            f"--unit {options.unit} is not a unit that phatz knows. Use Jy, mJy, uJy, nJy, nanomaggy or --zeropoint."
        )
    return microjanskys(options.unit or "")


def _own_scale(pair: Pair) -> float | None:
    return microjanskys(pair.value.unit) or microjanskys(pair.name.unit)


def _error_scale(pair: Pair) -> float:
    """A flux and its error may each have a unit."""
    value = microjanskys(pair.value.unit)
    error = microjanskys(pair.error.unit) if pair.error else None
    return error / value if value and error else 1.0
