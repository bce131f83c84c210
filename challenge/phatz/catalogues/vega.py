"""Magnitudes that may be on the Vega system, and the offsets that the user gives for them."""

import re
from collections.abc import Collection, Mapping, Sequence

from phatz.catalogues.candidates import kind_by_range
from phatz.catalogues.head import Head
from phatz.catalogues.pairing import Measurement, Pair
from phatz.errors import Refusal, unknown
from phatz.photometry.passbands import usual_wavelength
from phatz.tables.table import Table

#: AB − Vega, for the bands that are customarily given in Vega: 2MASS's and WISE's.
#: They only raise a doubt, and are never applied.
_OFFSETS = {"j": 0.91, "h": 1.39, "k": 1.85, "ks": 1.85, "w1": 2.70, "w2": 3.34, "w3": 5.17, "w4": 6.62}
#: About the AB colour of a blue galaxy, from each of the reddest optical bands to the near infrared.
_COLOURS = {"y": 0.2, "z": 0.2, "i": 0.5}
_SAYS_AB = re.compile(r"(\b|_|mag)ab(\b|_)|abmag", re.IGNORECASE)


def may_be_vega(measurements: Sequence[Measurement], head: Head) -> set[Measurement]:
    """The magnitudes that are called Vega; and the infrared ones, not called AB, whose name or colour suggests it."""
    magnitudes = [each for each in measurements if all(_is_magnitude(pair, head) for pair in each)]
    pairs = [each[0] for each in magnitudes]
    return {each for each in magnitudes if any(_is_suspect(pair, pairs, head) for pair in each)}


def offset_key(measurement: Measurement, offsets: Mapping[str, float], vega: Collection[Measurement]) -> str | None:
    """The item of --vega that is this measurement's column or whole name; or its usual name, if it is among `vega`."""
    pair = measurement[0]
    names = [pair.value.name.lower(), "_".join(pair.name.stem).lower()]
    if measurement in vega:
        names.append(_band(pair))
    return next((key for key in offsets if key.lower() in names), None)


def vega_offsets(
    table: Table, chosen: Mapping[str, Measurement], given: Mapping[str, float], vega: Collection[Measurement]
) -> dict[str, float]:
    """By band. Every item of --vega must find its band, and every band among `vega` its item."""
    others = {key: offset for key, offset in given.items() if key not in chosen}
    keys = {
        name: name if name in given else offset_key(measurement, others, vega) for name, measurement in chosen.items()
    }
    if strange := [key for key in given if key not in keys.values()]:
        raise Refusal(f"--vega: {unknown('band', strange[0], chosen)}")
    for name, measurement in chosen.items():
        if not keys[name] and measurement in vega:
            usual = _OFFSETS.get(_band(measurement[0]), "OFFSET")
            raise Refusal(
                f"{table.source}: {measurement[0].value.name!r} may be a Vega magnitude. Give what makes it AB, "
                f"like --vega {name}={usual}, or --vega {name}=0 if it is AB already; in a spec, bands.{name}.vega."
            )
    return {name: given[key] for name, key in keys.items() if key}


def _is_magnitude(pair: Pair, head: Head) -> bool:
    return (pair.kind or kind_by_range(pair, head)) != "flux"


def _band(pair: Pair) -> str:
    return (pair.name.band or "").lower().removesuffix("mpro")


def _is_suspect(pair: Pair, magnitudes: Sequence[Pair], head: Head) -> bool:
    name = pair.value.name
    unit = pair.value.unit
    if pair.name.is_vega or "vega" in unit.lower():
        return True
    band = _band(pair)
    if band not in _OFFSETS or _SAYS_AB.search(f"{name} {unit}"):
        return False
    # Jmag and kAperMag3 are how VizieR and the archives of UKIRT and VISTA name magnitudes in a survey's own system.
    if pair.kind and name.isalnum() and name.lower().startswith(band):
        return True
    for optical, colour in _COLOURS.items():
        for other in magnitudes:
            if usual_wavelength(_band(other)) == usual_wavelength(optical):
                return head.quantile(other.value) - head.quantile(pair.value) > colour + _OFFSETS[band]
    return False
