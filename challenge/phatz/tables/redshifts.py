"""Which column is the redshift, in a code's output and in a truth table."""

import re

import numpy as np

from phatz.arrays import Array, Floats
from phatz.errors import Refusal, listing
from phatz.tables.numbers import numbers
from phatz.tables.table import Column, Table

#: The main estimates of LePhare, eazy-py and phatz, EAZY, BPZ, RAIL and HSC.
_MAIN = ("z_best", "z_phot", "zbest", "z_peak", "z_b", "zmode", "photoz_best")
_TRUE = re.compile(r"(z|redshift)_?(spec|spectro|true|truth|ref|helio|s|sp)|(spec|true|ref)_?(z|redshift)")
_PLAIN = ("redshift", "z")
_ESTIMATE = re.compile(r"z_.*|z(phot|best|mean|med|ml|peak|pred|est|p$|b$).*|.*photo?_?z.*|.*redshift.*|.*_z")
_NOT_AN_ESTIMATE = re.compile(r".*(err|sig|std|low|high|min|max|chi|risk|conf|odds|flag|qual|mag|flux|grid|68|95|99).*")


def redshifts(values: Array, name: str, source: str) -> Floats:
    """NaN for placeholders: anything not finite, at most −1, or at least 99."""
    if values.ndim > 1:
        raise Refusal(f"{source}: column {name!r} has several values a row, so it is not a redshift. Name another.")
    z = numbers(values, name, source).astype(float)
    return np.where((z > -1) & (z < 99), z, np.nan)


def find_estimate(table: Table, required: bool) -> Column | None:
    """The code's own main point estimate; never a spectroscopic redshift. With PDFs, it is not `required`."""
    scalars = [column for column in table.columns if column.width == 1]
    main = [column for column in scalars if _spelling(column) in _MAIN]
    if not main and not required:
        main = [column for column in scalars if _spelling(column) in ("zphot", "photoz", "photo_z")]
    elif not main:
        main = [column for column in scalars if is_estimate(table, column)]
    if len(main) > 1:
        raise Refusal(f"{table.source}: the estimate may be any of {_names(main)}. Choose one with --point.")
    if required and not main:
        raise Refusal(
            f"{table.source} has no estimated redshift and no PDF. Its columns are: {table.names()}. "
            "Call the estimate z_phot, or name it with --point."
        )
    return main[0] if main else None


def is_estimate(table: Table, column: Column) -> bool:
    name = _spelling(column)
    likely = name in _MAIN or _ESTIMATE.fullmatch(name) or _is_plain(table, column)
    return bool(likely and not (_TRUE.fullmatch(name) or _NOT_AN_ESTIMATE.fullmatch(name)))


def find_truth(table: Table, name: str | None) -> Column:
    if name:
        return table.require(name)
    scalars = [column for column in table.columns if column.width == 1]
    found = [column for column in scalars if _TRUE.fullmatch(_spelling(column)) or _spelling(column) == "redshift"]
    found = found or [column for column in scalars if _is_plain(table, column)]
    if len(found) != 1:
        cause = f"may be any of {_names(found)}" if found else f"is not among its columns ({table.names()})"
        raise Refusal(f"{table.source}: the true redshift {cause}. Name it with --redshift.")
    return found[0]


def _spelling(column: Column) -> str:
    return re.sub(r"[\s-]+", "_", re.sub(r"\s*[(\[].*", "", column.name.lower()))


def _is_plain(table: Table, column: Column) -> bool:
    """A column called `z` is a band if it stands among other bands."""
    others = {_spelling(other) for other in table.columns}
    return _spelling(column) in _PLAIN and not (_spelling(column) == "z" and others & {"g", "r", "i"})


def _names(columns: list[Column]) -> str:
    return listing(column.name for column in columns)
