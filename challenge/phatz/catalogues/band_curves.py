"""Which curve of --filters is which band's."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from phatz.catalogues.bands import Band
from phatz.catalogues.naming import safe_name
from phatz.catalogues.ordering import named_wavelength
from phatz.errors import Refusal, listing, unknown
from phatz.photometry.filters import Filter, expand_list, filter_label, load_filter
from phatz.photometry.passbands import band_in, usual_wavelength
from phatz.tables.table import Table

#: A curve can be a band's if their wavelengths differ by less than this, in the logarithm.
_CLOSE = 0.15


def pair_curves(text: str, bands: Sequence[Band], table: Table, listed: bool) -> dict[str, str]:
    """Each band's curve, as it was typed. `bands` are blue to red, or else in the order that the user `listed`.

    An item is `band=curve`, or a curve. That goes to the band that it names, or else to the one at its wavelength.
    """
    names = [band.name for band in bands]
    spelling = {name.lower(): name for name in names} | {name: name for name in names}
    spelling = {safe_name(band.pair.value.name): band.name for band in bands} | spelling
    curves: dict[str, str] = {}
    loose = []
    for item in map(str.strip, text.split(",")):
        band, equals, curve = map(str.strip, item.partition("="))
        if not equals:
            loose += expand_list(item)
        elif not (name := spelling.get(safe_name(band)) or spelling.get(safe_name(band).lower())):
            raise Refusal(f"--filters: {unknown('band', band, names)}")
        elif name in curves:
            raise Refusal(f"--filters gives the band {name} two curves. Give it one.")
        else:
            curves[name] = curve
    rest = [band for band in bands if band.name not in curves]
    if loose and len(loose) != len(rest):
        raise Refusal(
            f"--filters names {len(loose)} curves for {len(rest)} bands ({listing((b.name for b in rest), 60)}). "
            "Give one for each, or write them like g=CURVE; a curve of an EAZY list is like FILTER.RES:3."
        )
    return curves | _matched(loose, rest, table, listed) if loose else curves


def refuse_wrong_units(bands: Sequence[Band], curves: Mapping[str, Filter]) -> None:
    """An infrared curve in nm, read as Å, is a believable ultraviolet one."""
    for band in bands:
        usual = named_wavelength(band)
        # Hubble and Webb have bands of one name that are ten times apart.
        if usual and band.name in curves and not re.search(r"f\d{3}", band.name.lower()):
            centre = curves[band.name].centre
            if 7 < usual / centre < 14:
                raise Refusal(
                    f"The curve of the band {band.name} lies at {centre:,.0f} Å, and a band of that name near "
                    f"{usual:,.0f} Å. If the file is in nm, begin it with the line: # wavelength_nm response"
                )


def _matched(curves: Sequence[str], bands: Sequence[Band], table: Table, listed: bool) -> dict[str, str]:
    from scipy.optimize import linear_sum_assignment

    centres = np.array([load_filter(curve).centre for curve in curves])
    labels = [re.findall(r"[A-Za-z0-9]+", filter_label(curve).replace("+", "p")) for curve in curves]
    naming = np.array([[_names(label, band) for label in labels] for band in bands])
    usual = np.array([named_wavelength(band) or np.nan for band in bands])
    distance = np.abs(np.log(usual[:, None] / centres))
    fits = (naming >= 1) | (distance < _CLOSE)
    # A name outweighs any wavelength. Squares keep curves that are all offset one way in their order.
    rows, columns = linear_sum_assignment(np.nan_to_num(distance, nan=1).clip(0, 1) ** 2 - 10 * naming - 5 * fits)
    matched = {row: column for row, column in zip(rows, columns, strict=True) if fits[row, column]}

    bands_left = [row for row in range(len(bands)) if row not in matched]
    curves_left = [column for column in range(len(curves)) if column not in matched.values()]
    confirmed = True
    if not listed:
        # The user may have followed the file's columns. That must give the order which the data give.
        by_data = list(bands_left)
        bands_left.sort(key=lambda row: table.columns.index(bands[row].pair.value))
        confirmed = [bands_left[index] for index in np.argsort(centres[curves_left])] == by_data
    if bands_left and not (confirmed and np.isnan(usual[bands_left]).all()):
        raise Refusal(
            f"--filters: {listing(curves[column] for column in curves_left)} cannot be paired with the bands "
            f"{listing(bands[row].name for row in bands_left)} by name or by wavelength. "
            f"Say which is which, like: {bands[bands_left[0]].name}=CURVE"
        )
    matched |= dict(zip(bands_left, curves_left, strict=True))
    return {bands[row].name: curves[column] for row, column in matched.items()}


def _names(label: Sequence[str], band: Band) -> float:
    """At least 1 if a curve's words name the band, and more the more exactly they do."""
    ours = band.name.split("_")
    lower = {word.lower() for word in label}
    usual = band_in(ours)
    theirs = band_in(label) or ""
    if usual and usual_wavelength(usual) == usual_wavelength(theirs):
        base = 1.0
    else:
        base = float(all(word.lower() in lower for word in ours))
    return base * (1 + 0.1 * sum(word.lower() in lower for word in ours) + 0.01 * sum(word in label for word in ours))
