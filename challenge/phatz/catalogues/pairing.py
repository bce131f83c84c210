"""Which column holds the errors of which. An error's name is its value's name with a mark in it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from phatz.catalogues.naming import Name, parse_name
from phatz.catalogues.units import kind_of
from phatz.tables.table import Column, Table

#: The surest first. A single letter counts only where a name or a word begins, or as the last word.
_MARKS = [
    re.compile(mark, re.IGNORECASE)
    for mark in (
        *("errors?", "err", "uncertainty", "unc", "sigma", "sig", "stdev|std", "ivar|inv_?var", "variance|var"),
        *("(?<![a-z0-9])e", "(?<![a-z0-9])d"),
    )
]


@dataclass(frozen=True)
class Pair:
    value: Column
    error: Column | None

    @property
    def name(self) -> Name:
        return parse_name(self.value.name)

    @property
    def kind(self) -> str | None:
        """`mag` or `flux`, if the unit or the name says; `other` if the unit is not one of photometry."""
        return kind_of(self.value.unit) or self.name.kind

    @property
    def columns(self) -> list[Column]:
        return [self.value, self.error] if self.error else [self.value]


#: One band in one aperture: a magnitude, a flux, or both. The first is the one that was asked for, if either was.
Measurement = tuple[Pair, ...]


def find_errors(table: Table, columns: Sequence[Column]) -> dict[Column, Column]:
    """The error column of each of these columns that has one. No column is in two pairs."""
    by_spelling = defaultdict(list)
    by_stem = defaultdict(list)
    for column in columns:
        by_spelling[_squeezed(column.name).lower()].append(column)
        by_stem[_stem(parse_name(column.name))].append(column)
    unmarked = list(_unmarked(columns))
    errors: dict[Column, Column] = {}
    paired: set[Column] = set()

    def pair(error: Column, stem: str, values: list[Column]) -> None:
        values = [value for value in values if value != error]
        # `k` and `K` are two bands, and `g_r` and `gr` two columns.
        for spelling in (_squeezed, lambda name: parse_name(name).stem):
            values = [value for value in values if spelling(value.name) == spelling(stem)] or values
        if len(values) > 1:
            table.find(values[0].name)
        elif values and paired.isdisjoint((values[0], error)):
            errors[values[0]] = error
            paired.update((values[0], error))

    for error, stem in unmarked:
        pair(error, stem, by_spelling.get(_squeezed(stem).lower(), []))
    # Or the mark stands in place of "mag" or "flux": mag_g and err_g, or EAZY's F205 and E205.
    for error, stem in unmarked:
        name = parse_name(stem)
        alike = [value for value in by_stem.get(_stem(name), []) if value not in paired]
        alike = [value for value in alike if not name.kind or parse_name(value.name).kind in (None, name.kind)]
        same_aperture = [value for value in alike if parse_name(value.name).key == name.key]
        pair(error, stem, same_aperture or (alike if name.stem and not name.aperture else []))
        pair(error, f"f{stem}", by_spelling.get(f"f{stem}".lower(), []))
    return errors


def is_error_name(column: Column) -> bool:
    """Whether a column that has no value beside it is still an error, and so not a band."""
    return any(mark.search(column.name) for mark in _MARKS[:-3])


def spread_of(error: Column) -> str:
    """What an error column holds, by its name: `sigma`, `ivar` or `variance`."""
    name = error.name.lower()
    if re.search(r"ivar|inv(erse)?_?var", name):
        return "ivar"
    return "variance" if re.search(r"(^|[\W_]|flux|mag)var(iance)?([\W_]|$)", name) else "sigma"


def _unmarked(columns: Sequence[Column]) -> Iterator[tuple[Column, str]]:
    """Each column that may be an error, with its name less the mark, in an order that is not the file's."""
    ordered = sorted(columns, key=lambda column: (column.name.lower(), column.name))
    for mark in _MARKS:
        for column in ordered:
            for match in mark.finditer(column.name):
                yield column, column.name[: match.start()] + column.name[match.end() :]


def _stem(name: Name) -> frozenset[str]:
    return frozenset(word.lower() for word in name.stem)


def _squeezed(name: str) -> str:
    return re.sub(r"[_\s.]|\(\)", "", name)
