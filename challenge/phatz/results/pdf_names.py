"""Which columns of a table may hold PDFs of redshift on a grid: one vector, or a column for each node."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from phatz.arrays import Floats
from phatz.errors import Refusal, listing
from phatz.results.grids import is_grid_name
from phatz.tables.names import words
from phatz.tables.table import Column, Table

#: In order of preference.
_VECTORS = ("pdf", "pdfs", "pz", "p_z", "p(z)", "pofz", "pdz", "yvals", "posterior", "pdf_bay_zg()", "pdf_min_zg()")
_PDF_WORD = re.compile(r"(p?z)?pdf[sz]?|pzs?|prob(s|ability|abilities)?|post(eriors?)?")
#: What else codes give PDFs of.
_OTHER_QUANTITIES = {"mass", "sfr", "ssfr", "age", "ldust", "lir", "col", "mref", "zq", "ebv", "sed"}
_ENDS_IN_A_NUMBER = re.compile(r"(.*?)(?<![\d.,])(\d++(?:[.,]\d++)?(?:e-\d++)?)\)?", re.IGNORECASE)


@dataclass(frozen=True)
class Series:
    """Columns whose names differ only in a number at their end, in the order of those numbers."""

    prefix: str
    columns: list[Column]
    numbers: Floats

    @property
    def named_by_redshift(self) -> bool:
        return len(self.columns) >= 3 and bool((self.numbers % 1).any()) and self.numbers[-1] < 99

    @property
    def counted(self) -> bool:
        """Other whole numbers are percentiles, like eazy-py's z025 and z160."""
        return len(self.columns) >= 5 and bool((np.diff(self.numbers) == 1).all())

    @property
    def plainly_named(self) -> bool:
        return set(words(self.prefix)) <= {"p", "pz", "pdf", "prob", "z"}


def vectors(table: Table) -> list[Column]:
    """The columns with several values a row, but for grids and for what is said to be of another quantity."""
    wide = (column for column in table.columns if column.width > 1 and not is_grid_name(column.name))
    return [column for column in wide if _OTHER_QUANTITIES.isdisjoint(words(column.name))]


def named_as_pdfs(name: str) -> bool:
    parts = words(name)
    return any(map(_PDF_WORD.fullmatch, parts)) and _OTHER_QUANTITIES.isdisjoint(parts)


def find_vector(table: Table) -> Column | None:
    """The vector whose name says that it holds the PDFs."""
    candidates = vectors(table)
    for name in _VECTORS:
        if found := [column for column in candidates if column.name.rpartition(".")[2].lower() == name]:
            break
    else:
        found = [column for column in candidates if named_as_pdfs(column.name)]
        found = [column for column in found if "z" in words(column.name)] or found
    if len(found) > 1:
        raise several_pdfs(table, [column.name for column in found])
    return found[0] if found else None


def all_series(table: Table) -> list[Series]:
    """Those that can be the nodes of a PDF."""
    members = defaultdict(list)
    prefixes = {}
    for column in table.columns:
        if column.width == 1 and (match := _ENDS_IN_A_NUMBER.fullmatch(column.name)):
            key = tuple(words(match[1]))
            prefixes[key] = match[1]
            members[key].append((float(match[2].replace(",", ".")), column))
    found = []
    for key, pairs in members.items():
        pairs.sort(key=lambda pair: pair[0])
        found.append(Series(prefixes[key], [column for _, column in pairs], np.array([at for at, _ in pairs])))
    return [series for series in found if series.named_by_redshift or series.counted]


def several_pdfs(table: Table, names: list[str]) -> Refusal:
    return Refusal(f"{table.source}: the PDFs may be any of {listing(names)}. Choose one with --pdf.")
