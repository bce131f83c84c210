"""Which columns of a catalogue are bands, by the field's usual names."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from phatz.errors import Refusal
from phatz.tables.table import Column, Table

_ERROR = re.compile(r"error|err|sigma|sig|unc", re.IGNORECASE)
_KIND = re.compile(r"magnitude|mag|flux|fnu|^f(?=_)", re.IGNORECASE)
_BAND = re.compile(
    r"[ugrizybvjhk][spc]?|[fn]uv|vis|hk|f\d{1,4}(w2?|m|n|lp)?|(irac_?|ch|w|ia|ib|nb|j)\d+", re.IGNORECASE
)
#: Whatever is derived from the redshift would give it away.
_NOT_PHOTOMETRY = re.compile(
    r"abs|rest|colou?r|spec|redshift|(^|_)z_?(phot|best|helio|true|peak|mean|med)|photo_?z|kcor|k_cor|lum|mass(?<!2mass)"
    r"|sfr|radius|^(ra|dec)(_|$)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Pair:
    band: str
    value: Column
    error: Column | None

    @property
    def kind(self) -> str | None:
        """`mag` or `flux`, if the name says."""
        word = _KIND.search(self.value.name)
        return word and ("mag" if word[0].lower().startswith("mag") else "flux")


def find_pairs(table: Table, exclude: Collection[Column] = ()) -> list[Pair]:
    """A band may come twice: as a magnitude and as a flux. Bands without errors count only if none has any."""
    columns = [column for column in table.columns if column.width == 1 and column not in exclude]
    errors = _errors(columns)
    values = [column for column in columns if column in errors] or [c for c in columns if not _ERROR.search(c.name)]
    values = [column for column in values if not _NOT_PHOTOMETRY.search(column.name)]
    if any(column.name.lower() == "x" for column in values):
        values = [column for column in values if column.name not in ("x", "y")]
    # Where names say "mag" or "flux", a bare `z` beside them is something else.
    values = [column for column in values if _KIND.search(column.name)] or [
        column for column in values if any(_BAND.fullmatch(word) for word in [column.name, *_words(column.name)])
    ]
    names = _band_names([column.name for column in values])
    return [
        Pair(name, column, errors.get(column))
        for name, column in zip(names, values, strict=True)
        if not _is_colour(name, names)
    ]


def named_pair(table: Table, band: str, value: str | None = None, error: str | None = None) -> Pair:
    """The pair of a band whose columns the user names."""
    column = table.require(value or band)
    paired = table.require(error) if error else _errors(table.columns).get(column)
    return Pair(band if value else _band_names([band])[0], column, paired)


def parse_bands(text: str) -> dict[str, tuple[str | None, str | None]]:
    """`g,r` picks bands or columns; `g=G_AUTO:G_SIGMA` gives a band's value and error columns."""
    bands: dict[str, tuple[str | None, str | None]] = {}
    for item in text.split(","):
        match = re.fullmatch(r"\s*(?:([^=:]+)=)?([^=:]+?)(?::([^=:]+?))?\s*", item)
        if not match:
            raise Refusal(f"--bands {text} is not a list of bands. Write it like: --bands g,r,i=I_AUTO:I_SIGMA")
        name, value, error = match.groups()
        bands[name or (_band_names([value])[0] if error else value)] = (value if name or error else None, error)
    return bands


def _errors(columns: Sequence[Column]) -> dict[Column, Column]:
    """The error column of each column that has one. Names that differ only in case (`k`, `K`) stay apart."""
    exact = {_squeezed(column.name): column for column in columns}
    loose = {name.lower(): column for name, column in exact.items()}
    found = {}
    for column in columns:
        name = column.name
        stems = [name[: match.start()] + name[match.end() :] for match in _ERROR.finditer(name)]
        stems += [name[1:], "f" + name[1:]] if name[:1] in ("e", "E") else []
        stems += [name[:-2]] if name.lower().endswith("_e") else []
        for stem in map(_squeezed, stems):
            if value := exact.get(stem) or loose.get(stem.lower()):
                found[value] = column
                break
    return found


def _squeezed(name: str) -> str:
    return re.sub(r"[_\s]", "", name)


def _words(name: str) -> list[str]:
    return [word for word in re.split(r"[^A-Za-z0-9]+", name) if word]


def _band_names(columns: Sequence[str]) -> list[str]:
    """Without "mag" or "flux", and without the words that all share, such as the `lsst` of `mag_g_lsst`."""
    words = [_words(_KIND.sub("_", name, count=1)) or ["band"] for name in columns]
    common = set.intersection(*map(set, words)) if len({tuple(parts) for parts in words}) > 1 else set()
    return ["_".join([word for word in parts if word not in common] or parts) for parts in words]


def _is_colour(name: str, bands: Collection[str]) -> bool:
    others = {band.lower() for band in bands}
    name = name.lower()
    cuts = [(name[:at], name[at:].removeprefix("_").removeprefix("minus_")) for at in range(1, len(name))]
    return name != "hk" and any(blue in others and red in others and blue != red for blue, red in cuts)
