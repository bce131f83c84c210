"""Which column is the redshift, in a code's output and in a truth table."""

import re

import numpy as np

from phatz.arrays import Array, Floats
from phatz.errors import Refusal, listing
from phatz.tables.names import spelling, words
from phatz.tables.numbers import numbers
from phatz.tables.table import Column, Table

#: The main estimates of LePhare, eazy-py and phatz, EAZY, BPZ, RAIL and HSC, as they write them.
_MAIN = ("z_best", "z_phot", "zbest", "z_peak", "z_b", "zmode", "photoz_best")
_PHOTOMETRIC = ("zphot", "photoz")
_TRUTH_WORD = "spec|spectro|spectroscopic|true|truth|ref"
_TRUE = re.compile(rf"(z|redshift)({_TRUTH_WORD}|helio|s|sp)|({_TRUTH_WORD})(z|redshift)+|redshift")
_REDSHIFT_WORD = re.compile(r"z|.*(redshift|photo?z).*|z(phot|best|mean|med|ml|peak|pred|est).*|z[pb]")
_ESTIMATE_WORD = re.compile(r"z?(photo?z?|pred|predicted|prediction|est|estimated?)")
#: Words that make a name that of a true redshift, of something about a redshift, or of the z band.
_NOT_AN_ESTIMATE = re.compile(
    r"spec|spectro|specz|true|truth|.*(err|errs|error|errors|flag|flags|flux|mag)|sig|sigma|std|stdev|stddev|low|lower"
    r"|high|higher|upper|min|max|chi|risk|conf|confidence|odds|qual|quality|magnitude|grid|68|95|99"
)
#: No sample's median redshift is higher, and no sample's median magnitude is much lower.
_HIGHEST_MEDIAN = 15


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
    # Stars and nearby galaxies have small negative redshifts.
    if (negative := z < -0.1).any():
        found = listing([f"{value:g}" for value in np.unique(z[negative])], 3)
        notes.append(f"{negative.sum():,} rows with the placeholder redshift {found} are left out")
        z[negative] = np.nan
    for placeholder in _placeholders(z):
        rows = z == placeholder
        notes.append(f"{rows.sum():,} rows with the placeholder redshift {placeholder:g} are left out")
        z[rows] = np.nan
    return z, notes


def _placeholders(z: Floats) -> list[float]:
    """Values that stand for "unknown": nines far from any other, and piles at 0 or a high integer."""
    suspects = np.unique(z[(z == 0) | (z >= 5)])
    nines = suspects[np.isin(suspects.round(5), (9.9, 9.99, 9.999, 9.9999, 9.99999))]
    whole = suspects[suspects == suspects.round()]
    if not (len(nines) or len(whole)):
        return []
    values, counts = np.unique(z[np.isfinite(z)], return_counts=True)
    found = []
    for suspect in (*whole, *nines):
        others = (values != suspect) & ~np.isin(values, nines)
        distances = np.abs(values[others] - suspect)
        if not len(distances):
            if suspect == 0 or suspect in nines:
                found.append(suspect)
            continue
        # Where redshifts are rounded, or come from a simulation's snapshots, every value is repeated.
        nearest = np.argpartition(distances, min(10, len(distances) - 1))[:10]
        excess = counts[values == suspect][0] / np.median(counts[others][nearest])
        apart = distances.min() > (0.02 if suspect == 0 else 1)
        # A pile with many redshifts above it is a cluster.
        at_an_end = suspect == 0 or counts[others & (values > suspect)].sum() < 0.05 * counts[others].sum()
        is_pile = excess >= 5 and (at_an_end or suspect in nines)
        is_stray = apart and (suspect in nines or (suspect == 0 and excess >= 2))
        if is_pile or is_stray:
            found.append(suspect)
    return found


def find_estimate(table: Table, required: bool) -> Column | None:
    """The code's own main point estimate; or, if one is `required` since there are no PDFs, the only likely column."""
    # RAIL's estimate is zmode, whatever else its stages add. phatz writes that too, beside its own.
    if table.find("pdf_name") and (own := table.find("z_phot", "zmode")):
        return own
    scalars = [column for column in table.columns if column.width == 1]
    found = [column for column in scalars if "_".join(words(column.name)) in _MAIN]
    found = found or [column for column in scalars if spelling(column.name) in _PHOTOMETRIC]
    if not found and required:
        found = [column for column in scalars if is_main_estimate(column)]
        found = found or _likeliest(_holding_redshifts(table, estimate_candidates(table)))
    if len(found) > 1:
        raise Refusal(f"{table.source}: the estimate may be any of {_names(found)}. Choose one with --point.")
    if required and not found:
        raise Refusal(
            f"{table.source} has no estimated redshift and no PDF. Its columns are: {table.names()}. "
            "Name the estimate with --point, or the PDFs with --pdf."
        )
    return found[0] if found else None


def _likeliest(columns: list[Column]) -> list[Column]:
    """Those whose names say that they are estimates, as `z_pred` does beside `redshift` or `pos_z`."""
    columns = [column for column in columns if any(map(_ESTIMATE_WORD.fullmatch, words(column.name)))] or columns
    # In the middle of a name, as in psf_z_fwhm, z is a band.
    return [column for column in columns if "z" not in words(column.name)[1:-1]] or columns


def is_main_estimate(column: Column) -> bool:
    return spelling(column.name) in (*map(spelling, _MAIN), *_PHOTOMETRIC)


def estimate_candidates(table: Table) -> list[Column]:
    """The columns whose names speak of a redshift, and not of a true one, an error or the z band."""
    return [column for column in table.columns if column.width == 1 and _may_be_an_estimate(table, column)]


def _may_be_an_estimate(table: Table, column: Column) -> bool:
    name = spelling(column.name)
    if is_main_estimate(column) or name == "redshift":
        return True
    if name == "z":
        return not _has_bands(table)
    parts = words(column.name)
    # A number after z makes a percentile or a lesser peak, as in z160 and z2_area; but EAZY has z_1.
    numbered = re.match(r"z\d", column.name.lower())
    if numbered or _TRUE.fullmatch(name) or any(map(_NOT_AN_ESTIMATE.fullmatch, parts)):
        return False
    return any(map(_REDSHIFT_WORD.fullmatch, parts))


def truth_candidates(table: Table) -> list[Column]:
    scalars = [column for column in table.columns if column.width == 1]
    found = [column for column in scalars if _TRUE.fullmatch(spelling(column.name))]
    return found or [column for column in scalars if spelling(column.name) == "z" and not _has_bands(table)]


def find_truth(table: Table, name: str | None) -> Column:
    if name:
        return table.require(name)
    found = truth_candidates(table)
    if len(found) > 1 or any(spelling(column.name) == "z" for column in found):
        found = _holding_redshifts(table, found)
    if len(found) != 1:
        cause = f"may be any of {_names(found)}" if found else f"is not among its columns ({table.names()})"
        raise Refusal(f"{table.source}: the true redshift {cause}. Name it with --redshift.")
    return found[0]


def _has_bands(table: Table) -> bool:
    """A column called `z` is a band if it stands among other bands."""
    return any(spelling(column.name) in ("g", "r", "i") for column in table.columns)


def _holding_redshifts(table: Table, columns: list[Column]) -> list[Column]:
    """Those whose first rows are not magnitudes or positions; and of several, those that are not flags or labels."""
    likely = []
    fractional = []
    for column in columns:
        (values,) = table.first_rows([column])
        try:
            z = numbers(values, column.name, table.source)
        except Refusal:
            # If it is the only candidate, reading it will name the cell that is no number.
            likely.append(column)
            continue
        # Placeholders are whole numbers, or nines.
        measured = z[np.isfinite(z)]
        measured = measured[(measured != measured.round()) & ~np.isin(np.abs(measured).round(), (100, 1000, 10_000))]
        if not len(measured) or np.median(np.abs(measured)) < _HIGHEST_MEDIAN:
            likely.append(column)
            if values.dtype.kind not in "iub":
                fractional.append(column)
    return fractional or likely


def _names(columns: list[Column]) -> str:
    return listing(column.name for column in columns)
