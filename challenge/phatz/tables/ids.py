"""Which column holds the ids, and when two ids are the same object."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np

from phatz.arrays import Array, Ids, Ints
from phatz.errors import Refusal, listing
from phatz.tables.names import alternatives, spelling
from phatz.tables.numbers import as_text, is_number
from phatz.tables.table import Column, Table

#: In order of preference.
_NAMES = ("id", "object_id", "objectid", "objid", "obj_id", "ident", "galaxy_id", "source_id", "number", "name")
_LIKE_A_NAME = re.compile(r"(.*[_ ]|gal|galaxy|source|target|cat|specobj)id|id[_ ].*|ids")
_GROUPED = re.compile(r"[1-9]\d{0,2}([, '\xa0\u202f]\d{3})+|[1-9]\d{0,2}(\.\d{3}){2,}")
_FOOTERS = frozenset({"total", "totals", "sum", "mean", "average", "median", "count"})


def is_id_name(name: str) -> bool:
    return name.lower() in _NAMES or _LIKE_A_NAME.fullmatch(name.lower()) is not None


def id_candidates(columns: Sequence[Column]) -> list[Column]:
    """The columns that may be ids, the likeliest first."""
    return sorted((column for column in columns if is_id_name(column.name)), key=_preference)


def _preference(column: Column) -> int:
    return _NAMES.index(column.name.lower()) if column.name.lower() in _NAMES else len(_NAMES)


def find_ids(table: Table, name: str | None = None) -> Column | None:
    column = table.require(name) if name else table.find(*_NAMES)
    if column is None:
        likely = id_candidates(table.columns)
        if len(likely) > 1:
            names = listing(column.name for column in likely)
            raise Refusal(f"{table.source}: the ids may be any of {names}. Choose one with --id.")
        column = likely[0] if likely else None
    if column and column.width != 1:
        raise Refusal(f"{table.source}: column {column.name!r} has {column.width} values a row. An id is one value.")
    return column and replace(column, verbatim=True)


def preferred_ids(table: Table) -> Column | None:
    """What `find_ids` takes unasked; or None where it would refuse to choose."""
    likely = id_candidates(table.columns)
    return likely[0] if len(likely) == 1 or table.find(*_NAMES) else None


def choose_ids(table: Table, option: str | None, partner: str | None) -> Column | None:
    """For a join: the first column of `--id` that is there; or else one named like the other side's; or the usual."""
    chosen = table.find(*alternatives(option))
    if chosen is None and partner:
        alike = [column for column in table.columns if spelling(column.name) == spelling(partner)]
        chosen = alike[0] if len(alike) == 1 else table.find(partner)
    if chosen is None and preferred_ids(table) is None:
        distinct = [column for column in id_candidates(table.columns) if _starts_distinct(table, column)]
        chosen = distinct[0] if len(distinct) == 1 else None
    return find_ids(table, chosen.name if chosen else None)


def _starts_distinct(table: Table, column: Column) -> bool:
    """The id of a tile or a template soon repeats."""
    (values,) = table.first_rows([replace(column, verbatim=True)])
    return column.width == 1 and len(set(values.tolist())) == len(values)


def require_ids(table: Table, name: str | None = None) -> Column:
    if column := find_ids(table, name):
        return column
    raise Refusal(f"{table.source} has no id column. Its columns are: {table.names()}. Name the ids with --id.")


def canonical_ids(values: Array, source: str) -> Ids:
    """Ids in which 17240, "17240", 17240.0 and 1.724e4 are one value."""
    if values.dtype.kind == "i" or (values.dtype.kind == "u" and values.max(initial=0) < 2**63):
        return values.astype(np.int64, copy=False)
    if values.dtype.kind == "f":
        return _from_floats(values, source)
    ids = [_canonical(value, source) for value in values]
    if all(_is_int64(value) for value in ids):
        return np.array(ids, np.int64)
    if isinstance(ids[-1], str) and ids[-1].lower().rstrip(":") in _FOOTERS:
        raise Refusal(f"{source} ends with a row called {ids[-1]!r}, which is not an object. Remove it.")
    return np.array(ids, object)


def refuse_repeats(ids: Ids, source: str) -> None:
    ordered = np.sort(comparable(ids))
    repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    if len(repeated):
        raise Refusal(f"{source} repeats ids, such as {listing(repeated, 3)}. Keep one row for each object.")


class IdIndex:
    """Finds ids among distinct others."""

    def __init__(self, ids: Ids) -> None:
        keys = comparable(ids)
        self._order = np.argsort(keys)
        self._keys = keys[self._order]

    def locate(self, ids: Ids) -> Ints:
        """The row of each id, or −1."""
        if not len(self._keys):
            return np.full(len(ids), -1)
        if self._keys.dtype.kind == "i" and ids.dtype == object:
            whole = np.array([_is_int64(value) for value in ids], bool)
            return np.where(whole, self.locate(np.where(whole, ids, 0).astype(np.int64)), -1)
        keys = ids if self._keys.dtype.kind == "i" else ids.astype(str)
        # All are bisected in step, so that their waits for memory overlap. In searchsorted they come one by one, and
        # it is five times slower among ten million.
        places = np.zeros(len(keys), int)
        span = len(self._keys)
        while half := span // 2:
            places += half * (self._keys[half:].take(places) <= keys)
            span -= half
        return np.where(self._keys[places] == keys, self._order[places], -1)


def comparable(ids: Ids) -> Array:
    """Names and integers cannot be sorted together."""
    return ids.astype(str) if ids.dtype == object else ids


def _is_int64(value: int | str) -> bool:
    return isinstance(value, int) and -(2**63) <= value < 2**63


def _from_floats(values: Array, source: str) -> Ids:
    if not (np.isfinite(values) & (values == np.round(values))).all():
        raise Refusal(f"{source} has ids that are empty or not whole numbers. Give every row its id.")
    if np.abs(values).max(initial=0) >= 2.0 ** (np.finfo(values.dtype).nmant + 1):
        raise _rounded(np.abs(values).max(), source)
    return values.astype(np.int64)


def _canonical(value: Any, source: str) -> int | str:
    text = as_text(value)
    if text.lower() in ("", "none", "nan", "<na>"):
        raise Refusal(f"{source} has a row with no id. Give every row its id, or remove the row.")
    if len(text) > 200:
        raise Refusal(f"{source} has an id of over 200 characters, {text[:20]!r}... Is it the right column?")
    if re.fullmatch(r"[-+]?[0-9]+", text):
        return int(text)
    if _GROUPED.fullmatch(text):
        return int(re.sub(r"\D", "", text))
    if not is_number(text) or not re.fullmatch(r"[-+]?[0-9.,]+([eE][-+]?[0-9]{1,2})?", text):
        return text
    number = Decimal(text.replace(",", "."))
    if number != number.to_integral_value():
        return text
    # Spreadsheets show a number of twelve digits or more as its first six.
    if abs(number) >= 2**53 or (abs(number) >= 10**11 and len(number.as_tuple().digits) <= 6):
        raise _rounded(text, source)
    return int(number)


def _rounded(example: object, source: str) -> Refusal:
    return Refusal(
        f"{source} stores ids as floats, which have lost their last digits (such as {example}). "
        "Write the ids as integers or as text."
    )
