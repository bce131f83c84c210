"""Bands from blue to red: by their curves, or else their names, or else the data."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from phatz.arrays import Floats
from phatz.catalogues.bands import Band
from phatz.catalogues.head import Head
from phatz.catalogues.naming import parse_name
from phatz.photometry.filters import Filter
from phatz.photometry.magnitudes import to_magnitude
from phatz.photometry.passbands import usual_wavelength


def named_wavelength(band: Band) -> float | None:
    """In Å, if the band or its column has a usual name."""
    return usual_wavelength(parse_name(band.name).band or band.pair.name.band or "")


def blue_to_red(bands: Sequence[Band], curves: Mapping[str, Filter], head: Head, listed: bool) -> list[Band]:
    """If the user `listed` the bands, that order stands unless every band's wavelength is known."""
    wavelengths = {
        band.name: curves[band.name].centre if band.name in curves else named_wavelength(band) for band in bands
    }
    unknown = [band for band in bands if not wavelengths[band.name]]
    if unknown and listed:
        return list(bands)
    known = [band for band in bands if band not in unknown]
    known.sort(key=lambda band: (wavelengths[band.name], band.name.lower(), band.name))
    return _with_others(known, unknown, head) if unknown else known


def _with_others(known: list[Band], others: list[Band], head: Head) -> list[Band]:
    """A colour varies least between neighbouring bands, so each of the others goes where it adds least scatter."""
    magnitudes = {band.name: _magnitudes(band, head) for band in (*known, *others)}
    brightness = {name: _quantile(values, 0.5) for name, values in magnitudes.items()}

    def scatter(first: Band, second: Band) -> float:
        colours = magnitudes[first.name] - magnitudes[second.name]
        return _quantile(colours, 0.84) - _quantile(colours, 0.16) if np.isfinite(colours).any() else 99.0

    ordered = list(known)
    for band in sorted(others, key=lambda band: (-brightness[band.name], band.name.lower())):
        between = [scatter(blue, band) + scatter(band, red) - scatter(blue, red) for blue, red in pairwise(ordered)]
        costs = [scatter(band, ordered[0]), *between, scatter(ordered[-1], band)] if ordered else [0.0]
        # Of equal places, the last.
        ordered.insert(len(costs) - 1 - int(np.argmin(np.round(costs[::-1], 6))), band)
    # Galaxies are brighter in the red.
    if len(known) < 2 and brightness[ordered[0].name] < brightness[ordered[-1].name]:
        ordered.reverse()

    def total(bands: list[Band]) -> float:
        return sum(scatter(blue, red) for blue, red in pairwise(bands))

    if not all(re.search(r"\d", band.name) for band in others):
        return ordered
    # Unless the data tell against it by more than their noise, names like I1 and I2, or 3_6 and 4_5, count upwards.
    most = total(ordered) * (1 + 1.5 / np.sqrt(len(magnitudes[others[0].name])))
    counted = sorted(others, key=_counting_order)
    in_place = iter(counted)
    by_number = [known + counted, [band if band in known else next(in_place) for band in ordered]]
    return next((bands for bands in by_number if total(bands) <= most), ordered)


def _counting_order(band: Band) -> list[str]:
    return [part.zfill(10) for part in re.findall(r"\d+|\D+", band.name.lower())]


def _magnitudes(band: Band, head: Head) -> Floats:
    return to_magnitude(band.fluxes(*head.of(band.pair))[0])


def _quantile(values: Floats, share: float) -> float:
    values = values[np.isfinite(values)]
    return float(np.quantile(values, share)) if len(values) else 0.0
