"""What a column's name says, word by word and in any letter case. The data have the last word, in `choosing`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from phatz.catalogues.units import is_flux_unit
from phatz.photometry.passbands import band_in, usual_wavelength

_KINDS = {"mag": "mag", "magnitude": "mag", "ab": "mag", "flux": "flux", "fnu": "flux"}
#: These count only as the first or last word.
_KIND_LETTERS = {"m": "mag", "f": "flux"}
#: How the light was summed, which is no part of a band's name.
_APERTURE = (
    r"(?:aperture|aper|ap|auto|iso|isocor|petro|kron|psf|c?model|dev|exp|fib(?:er|re)|gaap|tot(?:al)?|mean|dered"
    r"|sersic|detection|segment(?:ation)?)(?:\d+(?:p\d+)?)?|\d+(?:fwhm|arcsec)"
)
#: A series and a Greek letter, or its initial.
_HYDROGEN = r"(h|ly|pa|br|pf)?(alpha|beta|gamma|delta|eps(ilon)?)|(h|ly|pa|br)[abgd]"
#: An element and a Roman numeral. `SV` is left, as the name of several surveys' first data.
_ION = r"(?!sv)([hcnos]|he|ne|na|mg|al|si|ar|ca|fe)(i{1,3}|i[vx]|[vx]i{0,3}|xiv)"
#: Whole words of what is measured with an error, and is not the observed light through a filter.
_OTHER_QUANTITIES = {
    "a position, size or shape": r"ra|dec|pm\w*|parallax|image|world|theta|pa|e[12]|ellip\w*|shape\w*|size|\w*radius"
    r"|\w*rad|r(e|eff|half|\d\d)|fwhm|i[xy][xy]|mu|sb|spread",
    "a colour": r"colou?r|minus",
    "a spectral line": rf"lines?|ew|({_HYDROGEN}|{_ION})\d*|iii?|[ons][23]|co\d\d",
    "the sky's": r"bkg|background|sky",
    "derived from the redshift": r"abs(olute)?|rest\w*|rf|kcor\w*|z?spec\w*|redshift|zphot|photo?z|lum\w*|log\w*"
    r"|(?!2mass|twomass|tmass)\w*mass|mstar|s?sfr|age",
}
_VEGA = re.compile(r"vega\w*|(2|t|two)mass|w\dmpro")


@dataclass(frozen=True)
class Name:
    #: `mag` or `flux`, if the name says.
    kind: str | None
    #: The words that tell one band from another, as they are spelt.
    stem: tuple[str, ...]
    #: In lower case.
    aperture: tuple[str, ...]
    #: The flux unit that is one of its words, or nothing.
    unit: str
    #: Whether it is only a letter that gives the kind, as in `f_g`, but also in `M_star`.
    lettered: bool

    @property
    def band(self) -> str | None:
        """The usual name of a band that the stem holds, such as `g` or `F160W`."""
        return band_in(self.stem)

    @property
    def qualifiers(self) -> frozenset[str]:
        """The stem's other words, such as an instrument, in lower case."""
        band = (self.band or "").lower().split("_")
        return frozenset(word.lower() for word in self.stem if word.lower() not in band)

    @property
    def key(self) -> tuple[str, ...]:
        """What the columns of one measurement have in common."""
        return tuple(sorted((*map(str.lower, self.stem), *self.aperture)))

    @property
    def is_vega(self) -> bool:
        return any(_VEGA.fullmatch(word.lower()) for word in self.stem)

    @property
    def other_quantity(self) -> str | None:
        for quantity, pattern in _OTHER_QUANTITIES.items():
            if any(re.fullmatch(pattern, word.lower()) for word in self.stem):
                return quantity
        return None


@lru_cache(maxsize=50_000)
def parse_name(text: str) -> Name:
    words = [part for word in re.findall(r"[^\W_]+", _spelt_out(text)) for part in _unglued(word)]
    unit = next(filter(is_flux_unit, words), "")
    kinds = [_KINDS[word.lower()] for word in words if word.lower() in _KINDS]
    kind = "flux" if unit or "flux" in kinds else next(iter(kinds), None)
    words = [word for word in words if word != unit and word.lower() not in _KINDS]
    ends = [end for end in (0, -1) if len(words) > 1 and not kinds and words[end].lower() in _KIND_LETTERS]
    if ends:
        letter = words.pop(ends[0]).lower()
        kind = kind or _KIND_LETTERS[letter]
    stem: list[str] = []
    aperture: list[str] = []
    for before, word in zip(["", *words], words, strict=False):
        # The 2 of MAG_APER_2 is a size, but the 36 of flux_ap_36 is all that names the band.
        is_size = word.isdigit() and _is_aperture(before) and (len(word) == 1 or len(words) > 2)
        if is_size or _is_aperture(word):
            aperture.append(word.lower())
        else:
            stem.append(word)
    return Name(kind, tuple(stem), tuple(aperture), unit, lettered=bool(ends) and not unit)


def band_names(columns: Sequence[str]) -> list[str]:
    """A different name for each column's band, without the words that all share, like `lsst` in `mag_g_lsst`."""
    names = [parse_name(column) for column in columns]
    stems = Counter(name.stem for name in names)
    common = set.intersection(*map(set, stems)) if len(stems) > 1 else set()
    taken: dict[str, str] = {}
    for column, name in sorted(zip(columns, names, strict=True), key=lambda item: item[0]):
        words = [word for word in name.stem if word not in common] or list(name.stem)
        if stems[name.stem] > 1:
            words += name.aperture
        short = label = safe_name("_".join(words))
        for number in range(2, len(columns) + 2):
            if label not in taken.values():
                break
            label = f"{short[:35]}_{number}"
        taken[column] = label
    return [taken[column] for column in columns]


def safe_name(text: str) -> str:
    """As a band is called in files, columns and cuts: `g+` is `gp`."""
    return "_".join(re.findall(r"[A-Za-z0-9]+", _spelt_out(text)))[:40] or "band"


def _spelt_out(text: str) -> str:
    return text.replace("+", "p").replace("*", "star")


def _is_aperture(word: str) -> bool:
    return re.fullmatch(_APERTURE, word.lower()) is not None


def _unglued(word: str) -> list[str]:
    """`gMeanPSFMag` as g, Mean, PSF and Mag; but `image` and `magnification` stay whole."""
    parts = [
        part
        for part in re.split(rf"(flux|fnu|ab(?=mag)|mag(?:nitude)?|{_APERTURE})", word, flags=re.IGNORECASE)
        if part
    ]
    others = [part for part in parts if part.lower() not in _KINDS and not _is_aperture(part) and not part.isdigit()]
    if len(others) <= 1 and all(usual_wavelength(part) or part.lower() == "f" for part in others):
        return parts
    return [part for part in re.split(r"(flux|mag$)", word, flags=re.IGNORECASE) if part]
