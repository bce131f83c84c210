"""Tells an entry of bins from a result of redshifts, by its header alone."""

from contextlib import suppress
from typing import Any

from phatz.errors import Refusal
from phatz.results.parts import find_parts
from phatz.tables.ids import is_id_name
from phatz.tables.redshifts import estimate_candidates
from phatz.tables.table import Limits, Table

FORMAT_VERSION = 1
#: The attribute of our own files that holds it.
VERSION_KEY = "phatz_tomography_version"
BIN_NAMES = ("tomo_bin_index", "bin")
#: An entry has three kinds of file, so the first three of a folder include one of bins.
_FIRST_FILES = 3


def has_bins(table: Table) -> bool:
    return table.find(*BIN_NAMES) is not None and any(is_id_name(column.name) for column in table.columns)


def holds_bins(source: Any) -> bool:
    """Whether a result has bins in place of redshifts. One that has both is a result of redshifts."""
    # What cannot be opened is refused by whatever reads it next.
    with suppress(Refusal):
        return any(_only_bins(part.open(Limits())) for part in find_parts(source)[:_FIRST_FILES])
    return False


def _only_bins(table: Table) -> bool:
    if not has_bins(table):
        return False
    if VERSION_KEY in table.meta:
        return True
    return not estimate_candidates(table) and all(column.width == 1 for column in table.columns)
