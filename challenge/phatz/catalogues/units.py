"""Units of flux, as files and people spell them."""

import warnings
from functools import cache
from typing import Any

from phatz.photometry.magnitudes import to_flux

_MAGGY = float(to_flux(0))
_MICROJANSKYS = {
    "jy": 1e6,
    "mjy": 1e3,
    "millijy": 1e3,
    "ujy": 1.0,
    "mujy": 1.0,
    "microjy": 1.0,
    "njy": 1e-3,
    "nanojy": 1e-3,
    "maggy": _MAGGY,
    "mgy": _MAGGY,
    "nanomaggy": 1e-9 * _MAGGY,
    "nmgy": 1e-9 * _MAGGY,
}


def is_flux_unit(word: str) -> bool:
    return _spelling(word) in _MICROJANSKYS


@cache
def microjanskys(unit: str) -> float | None:
    """How many µJy the unit is; None if it is not a flux per unit frequency."""
    if not unit or is_flux_unit(unit):
        return _MICROJANSKYS.get(_spelling(unit))
    parsed = _parsed(unit)
    return float(parsed.to("uJy")) if parsed is not None and parsed.is_equivalent("uJy") else None


def kind_of(unit: str) -> str | None:
    """`mag`, `flux`, or `other` for a unit that photometry never has. None if it is unknown, or counts."""
    if "mag" in unit.lower() and not is_flux_unit(unit) and "arcsec" not in unit:
        return "flux" if "magg" in unit.lower() else "mag"
    if microjanskys(unit):
        return "flux"
    parsed = _parsed(unit) if unit else None
    counts = ["", "ct", "ct/s", "adu", "adu/s", "electron", "electron/s", "1/s"]
    return None if parsed is None or parsed.is_equivalent(tuple(counts)) else "other"


def _spelling(unit: str) -> str:
    unit = unit.strip().replace("µ", "u").replace("μ", "u").replace("MJy", "megaJy").lower().replace("-", "")
    return unit.replace("janskys", "jy").replace("jansky", "jy").replace("maggies", "maggy")


def _parsed(unit: str) -> Any:
    """An astropy unit, or None."""
    from astropy.units import Unit, UnrecognizedUnit

    with warnings.catch_warnings(action="ignore"):
        for form in ("generic", "cds"):
            if not isinstance(parsed := Unit(unit, format=form, parse_strict="silent"), UnrecognizedUnit):
                return parsed
    return None
