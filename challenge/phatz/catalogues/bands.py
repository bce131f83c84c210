"""What a catalogue's band columns hold: magnitudes or fluxes, in which unit, and with which placeholders."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from phatz.arrays import Floats
from phatz.catalogues.naming import Pair, find_pairs, named_pair
from phatz.errors import Refusal, listing
from phatz.photometry.magnitudes import POGSON, ZERO_POINT, to_flux
from phatz.tables.numbers import numbers
from phatz.tables.table import Column, Table

PLACEHOLDERS = (-99.0, -99.9, -99.99, -999.0, -999.9, -9999.0, -99999.0)
_MICROJANSKYS = {"jy": 1e6, "mjy": 1e3, "ujy": 1.0, "microjy": 1.0, "njy": 1e-3, "nanojy": 1e-3}


@dataclass(frozen=True)
class CatalogueOptions:
    #: Band names, each with its value and error columns or None to find them. By default, all that are found.
    bands: Mapping[str, tuple[str | None, str | None]] | None = None
    unit: str | None = None
    zeropoint: float | None = None
    id: str | None = None
    #: A column that is not a band, whatever it is called.
    redshift: str | None = None
    #: Take fluxes with no unit to be in µJy, where only their ratios matter.
    assume_unit: bool = False
    #: Per band, a further value that means "not observed".
    missing: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Band:
    pair: Pair
    #: µJy per unit of flux; None for magnitudes.
    scale: float | None
    #: In µJy, for a non-detection that gives no limit, or a band without errors.
    typical_error: float = np.nan
    missing: float = np.nan

    def fluxes(self, values: Floats, errors: Floats | None) -> tuple[Floats, Floats]:
        absent, low = np.isclose(values, self.missing, 1e-7, 0), values < -98
        absent[low] |= np.isclose(values[low, None], PLACEHOLDERS, 1e-7, 0).any(axis=1)
        values, typical = np.where(absent, np.nan, values), np.full(len(values), self.typical_error)
        if self.scale is not None:
            return values * self.scale, typical if errors is None else errors * self.scale
        undetected = ((values >= 90) & (values <= 100)) | (values == np.inf)
        flux = np.where(undetected, 0, to_flux(np.where((values > 0) & (values < 90), values, np.nan)))
        if errors is None:
            return flux, typical
        limit = np.where((errors > 10) & (errors < 40), to_flux(errors.clip(10, 40)), self.typical_error)
        return flux, np.where(undetected, limit, np.where(errors < 90, flux * errors / POGSON, np.nan))


def find_bands(table: Table, options: CatalogueOptions) -> list[Band]:
    found = find_pairs(table, [table.require(options.redshift)] if options.redshift else [])
    choices: dict[str, list[Pair]] = {}
    for pair in found:
        choices.setdefault(pair.band, []).append(pair)
    if options.bands is not None:
        choices = dict(_chosen(table, choices, name, *columns) for name, columns in options.bands.items())
    if not choices:
        raise Refusal(
            f"{table.source} has no bands that phatz knows by name ({table.names()}). "
            "Call the columns like mag_g and mag_err_g; `import` and `run` also take --bands."
        )
    columns = list({column: 0 for pairs in choices.values() for p in pairs for column in (p.value, p.error) if column})
    block = next(table.blocks(columns), None)
    if block is None:
        raise Refusal(f"{table.source} has no rows. Is it the right file?")
    head = {
        c: numbers(v, c.name, table.source).astype(float) for c, v in zip(columns, block.read(columns), strict=True)
    }
    kinds = {pair: pair.kind or _kind_by_range(head[pair.value]) for pairs in choices.values() for pair in pairs}
    unnamed = {kind for pair, kind in kinds.items() if not pair.kind and kind}
    if len(unnamed) > 1 and (options.unit or options.zeropoint is not None):
        # Some bands' fluxes merely happen to lie where magnitudes do.
        kinds, unnamed = {pair: pair.kind for pair in kinds}, {"flux"}
    if len(unnamed) > 1:
        odd = min(([p.value.name for p in kinds if kinds[p] == kind] for kind in unnamed), key=len)
        raise Refusal(
            f"{table.source}: the values of {listing(odd)} are unlike the other bands'. List the bands with --bands."
        )
    usual = min(unnamed, default="mag")
    return [_band(table, {kinds[pair] or usual: pair for pair in pairs}, head, options) for pairs in choices.values()]


def _chosen(
    table: Table, found: Mapping[str, list[Pair]], name: str, value: str | None, error: str | None
) -> tuple[str, list[Pair]]:
    if value is None:
        pairs = found.get(name) or next((pairs for band, pairs in found.items() if band.lower() == name.lower()), None)
        if pairs:
            return name, [replace(pair, band=name) for pair in pairs]
        if not table.find(name):
            raise Refusal(
                f"{table.source} has no band {name!r}. Its bands are: {listing(found, 30) or 'none'}. "
                f"If it is there by another name, give --bands {name}=COLUMN:ERROR_COLUMN."
            )
    pair = named_pair(table, name, value, error)
    # The magnitudes beside a flux can give its unit.
    beside = next((pairs for pairs in found.values() if pair.value in (other.value for other in pairs)), [])
    magnitudes = [replace(other, band=pair.band) for other in beside if (pair.kind, other.kind) == ("flux", "mag")]
    return pair.band, [pair, *magnitudes]


def _real(values: Floats) -> Floats:
    return values[np.isfinite(values) & (values != 0) & ~np.isin(-np.abs(values).round(2), PLACEHOLDERS)]


def _kind_by_range(values: Floats) -> str | None:
    if not len(values := _real(values)):
        return None
    low, high = np.quantile(values, [0.05, 0.95])
    return "mag" if low > 8 and high < 36 else "flux"


def _band(table: Table, pairs: Mapping[str, Pair], head: Mapping[Column, Floats], options: CatalogueOptions) -> Band:
    pair, scale = pairs.get("mag"), None
    if flux := pairs.get("flux"):
        scale = _scale(table, flux.value, options)
        if scale is None and pair:
            # With both, the magnitudes give the unit, and the fluxes keep the non-detections.
            both = (head[flux.value] > 0) & (head[pair.value] > 0) & (head[pair.value] < 50)
            scales = to_flux(head[pair.value][both]) / head[flux.value][both]
            scale = float(np.median(scales)) if both.any() and scales.std() < 0.01 * scales.mean() else None
        if scale is None and not pair and options.assume_unit:
            scale = 1.0
        pair = pair if scale is None else flux
    if pair is None:
        raise Refusal(
            f"{table.source}: {pairs['flux'].value.name!r} is a flux, and the file gives no unit. "
            "Give --unit (such as uJy or nJy) or --zeropoint."
        )
    if scale is None and len(real := _real(head[pair.value])) and not 3 < np.median(real) < 40:
        raise Refusal(
            f"{table.source}: {pair.value.name!r} is named as a magnitude, but its values are near "
            f"{np.median(real):.3g}. Give AB magnitudes, or list the bands with --bands."
        )
    band = Band(pair, scale, missing=options.missing.get(pair.band, np.nan))
    fluxes, errors = band.fluxes(head[pair.value], head[pair.error] if pair.error else None)
    known = errors[(errors > 0) & (fluxes <= np.nanmedian(fluxes))] if pair.error and (fluxes > 0).any() else []
    faint = np.quantile(fluxes[fluxes > 0], 0.1) / 10 if (fluxes > 0).any() else np.nan
    return replace(band, typical_error=float(np.median(known) if len(known) else faint))


def _scale(table: Table, column: Column, options: CatalogueOptions) -> float | None:
    if options.zeropoint is not None:
        if options.unit or not -100 < options.zeropoint < 100:
            raise Refusal(f"Give either a unit or an AB zero point, such as {ZERO_POINT} for µJy.")
        return float(to_flux(options.zeropoint))
    unit = options.unit or column.unit
    spelling = unit.replace("µ", "u").replace("μ", "u").replace("MJ", "megaJ").lower().replace("jansky", "jy")
    if options.unit and spelling not in _MICROJANSKYS:
        raise Refusal(f"--unit {unit} is not a unit that phatz knows. Use Jy, mJy, uJy, nJy, nanomaggy or --zeropoint.")
    return _MICROJANSKYS.get(spelling)
