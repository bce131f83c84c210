"""What a user can say of a catalogue, where the file leaves it open or would be misread."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypedDict

from phatz.errors import Refusal, unknown

#: The value of `id` or `position` that says that the catalogue has none.
NONE = "none"
SPREADS = ("sigma", "ivar", "variance")
#: By band, pattern or column: the value and error columns, each None if it is to be found.
Wanted = Mapping[str, tuple[str | None, str | None]]


class ReadingOptions(TypedDict, total=False):
    """The options of every command that reads a catalogue, as they are typed. docs/catalogues.md explains them."""

    bands: str | None
    filters: str | None
    unit: str | None
    zeropoint: float | None
    id: str | None
    redshift: str | None
    position: str | None
    errors: str | None
    not_observed: str | None
    not_detected: str | None
    upper_limits: float | None
    vega: str | None
    ebv: str | None
    table: str | None


@dataclass(frozen=True)
class CatalogueOptions:
    #: By default, all that are found.
    bands: Wanted | None = None
    unit: str | None = None
    zeropoint: float | None = None
    id: str | None = None
    #: The column of true redshifts, which is never a band.
    redshift: str | None = None
    #: Take fluxes with no unit to be in µJy, where only their ratios matter.
    assume_unit: bool = False
    #: Per band, a further value that means "not observed".
    missing: Mapping[str, float] = field(default_factory=dict)
    #: The columns of right ascension and declination, with a comma between.
    position: str | None = None
    #: One of `SPREADS`. By default each error column's name says.
    errors: str | None = None
    not_observed: tuple[float, ...] = ()
    not_detected: tuple[float, ...] = ()
    #: A value with a negative error is an upper limit of this many σ.
    upper_limits: float | None = None
    #: Per band, what to add to its Vega magnitudes to make them AB.
    vega: Mapping[str, float] = field(default_factory=dict)
    #: E(B − V), as a column or an expression.
    ebv: str | None = None
    #: Which table of a file that has several.
    table: str | None = None

    def __post_init__(self) -> None:
        if self.errors not in (None, *SPREADS):
            raise unknown("kind of --errors", str(self.errors), SPREADS)
        if self.upper_limits is not None and not 0 < self.upper_limits < 100:
            raise Refusal("--upper-limits takes the limits' number of σ, such as 1, 3 or 5.")
        if {str(value) for value in self.not_observed} & {str(value) for value in self.not_detected}:
            raise Refusal("--not-observed and --not-detected list the same value. Give it one meaning.")


def parse_options(typed: ReadingOptions) -> CatalogueOptions:
    """All but `filters`, which can be paired only once the bands are known."""
    if strange := typed.keys() - ReadingOptions.__annotations__.keys():
        raise unknown("option", min(strange), ReadingOptions.__annotations__)
    bands = typed.get("bands")
    return CatalogueOptions(
        bands=parse_bands(bands) if bands else None,
        unit=typed.get("unit"),
        zeropoint=typed.get("zeropoint"),
        id=typed.get("id"),
        redshift=typed.get("redshift"),
        position=typed.get("position"),
        errors=typed.get("errors"),
        not_observed=parse_values(typed.get("not_observed"), "--not-observed"),
        not_detected=parse_values(typed.get("not_detected"), "--not-detected"),
        upper_limits=typed.get("upper_limits"),
        vega=_parse_offsets(typed.get("vega")),
        ebv=typed.get("ebv"),
        table=typed.get("table"),
    )


def parse_bands(text: str) -> dict[str, tuple[str | None, str | None]]:
    """`g,r` picks bands or columns, `*_psfFlux` picks by pattern, and `g=G_AUTO:G_SIGMA` gives a band's columns."""
    bands: dict[str, tuple[str | None, str | None]] = {}
    for item in text.split(","):
        match = re.fullmatch(r"\s*(?:([^=:]+?)\s*=\s*)?([^=:]+?)(?::([^=:]+?))?\s*", item)
        if not match:
            raise Refusal(f"--bands {text} is not a list of bands. Write it like: --bands g,r,i=I_AUTO:I_SIGMA")
        name, value, error = match.groups()
        if (name or value) in bands:
            raise Refusal(f"--bands has {name or value!r} twice. Give each band its own name.")
        bands[name or value] = (value if name else None, error)
    return bands


def parse_values(text: str | float | None, option: str) -> tuple[float, ...]:
    """Numbers with commas between. `nan` stands for an empty cell too."""
    if text is None:
        return ()
    try:
        return tuple(float(item) for item in str(text).split(","))
    except ValueError as error:
        raise Refusal(f"{option} {text} is not a list of numbers. Write it like: {option} 99,nan") from error


def _parse_offsets(text: str | None) -> dict[str, float]:
    offsets = {}
    for item in text.split(",") if text else ():
        match = re.fullmatch(r"\s*([^=]+?)\s*=\s*([-+]?\d?\.?\d+)\s*", item)
        if not match:
            raise Refusal(f"--vega {text} is not a list of offsets to AB. Write it like: --vega J=0.91,Ks=1.85")
        offsets[match[1]] = float(match[2])
    return offsets
