"""About where the bands of the usual names lie. This orders bands and checks their curves; it is never a curve."""

import re
from collections.abc import Sequence
from itertools import pairwise

#: Å.
_BROAD = {
    "fuv": 1530, "nuv": 2300, "u": 3650, "b": 4400, "g": 4800, "v": 5450, "r": 6300, "vis": 7100, "i": 7700,
    "z": 8900, "y": 10_000, "j": 12_500, "h": 16_400, "hk": 19_000, "k": 21_700,
    "w1": 34_000, "w2": 46_000, "w3": 120_000, "w4": 220_000,
    "ch1": 36_000, "ch2": 45_000, "ch3": 58_000, "ch4": 80_000,
}  # fmt: skip
#: Webb counts in tens of nanometres, as Hubble does only below 200.
_WEBB = {200, 210, 212, 250, 277, 322, 323, 335, 356, 360, 405, 410, 430, 444, 460, 466, 470, 480, 560, 770}


def usual_wavelength(name: str) -> float | None:
    """In Å, for a name like `g`, `Ks`, `zpp`, `IRAC_1`, `F160W` or `NB816`."""
    name = re.sub(r"^(irac_?(ch|i)?|ch_)(?=\d$)", "ch", name.lower())
    name = re.sub(r"^wise_?(?=\d$)|^w(?=\dmpro$)", "w", name).removesuffix("mpro")
    if name in _BROAD:
        return _BROAD[name]
    if variant := re.fullmatch(r"([ubgvrizyjhk])(pp?|prime|star)|([uk])s|([ri])c", name):
        return _BROAD[variant[0][0]]
    if space := re.fullmatch(r"f(\d{3,4})(w2?|m|n|lp|x)", name):
        number = int(space[1])
        in_tens = number < 200 or number >= 1000 or number in _WEBB or name == "f300m"
        return number * (100 if in_tens else 10) or None
    if narrow := re.fullmatch(r"(ia|ib|nb|n|j)_?0?([3-9]\d\d)", name):
        return int(narrow[2]) * 10
    return None


def band_in(words: Sequence[str]) -> str | None:
    """The longest of the words, or of two neighbours joined by `_`, that is the usual name of a band."""
    joined = [f"{first}_{second}" for first, second in pairwise(words)]
    return max(filter(usual_wavelength, [*words, *joined]), key=len, default=None)
