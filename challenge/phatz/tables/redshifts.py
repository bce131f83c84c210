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


def true_redshifts(values: Array, name: str, source: str) -> tuple[Floats, list[str]]:
    """A whole column of truths with NaN for each placeholder, and notes that count them."""
    z = redshifts(values, name, source)
    notes = [f"{blank:,} rows with no redshift are left out"] if (blank := np.isnan(z).sum()) else []
    for placeholder in _placeholders(z):
        rows = z == placeholder
        notes.append(f"{rows.sum():,} rows with the placeholder redshift {placeholder:g} are left out")
        z[rows] = np.nan
    return z, notes


def _placeholders(z: Floats) -> list[float]:
    """Values that stand for "unknown": negative ones, nines far from any other, and piles at 0 or a high integer."""
    # Stars and nearby galaxies have small negative redshifts.
    negative = np.unique(z[z < -0.1])
    suspects = np.unique(z[(z == 0) | (z >= 5)])
    nines = suspects[np.isin(suspects.round(5), (9.9, 9.99, 9.999, 9.9999, 9.99999))]
    whole = suspects[suspects == suspects.round()]
    if not (len(nines) or len(whole)):
        return negative.tolist()
    values, counts = np.unique(z[z >= -0.1], return_counts=True)
    found = negative.tolist()
    for suspect in (*whole, *nines):
        others = (values != suspect) & ~np.isin(values, nines)
        distances = np.abs(values[others] - suspect)
        if not len(distances):
            found += [suspect] if suspect == 0 or suspect in nines else []
            continue
        # Where redshifts are rounded, or come from a simulation's snapshots, every value is repeated.
        nearest = np.argpartition(distances, min(10, len(distances) - 1))[:10]
        excess = counts[values == suspect][0] / np.median(counts[others][nearest])
        apart = distances.min() > (0.02 if suspect == 0 else 1)
        if excess >= 5 or (apart and (suspect in nines or (suspect == 0 and excess >= 2))):
            found.append(suspect)
    return found


def find_estimate(table: Table, required: bool) -> Column | None:
    """The code's own main point estimate; never a spectroscopic redshift. With PDFs, it is not `required`."""
    scalars = [column for column in table.columns if column.width == 1]
    main = [column for column in scalars if _spelling(column) in _MAIN]
    if table.find("pdf_name") and (own := table.find("z_phot", "zmode")):
        return own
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
