"""What every format is read as: named columns whose rows come in blocks."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from math import prod
from typing import Any

import numpy as np

from phatz.arrays import Array
from phatz.chunks import spans
from phatz.errors import Refusal, listing
from phatz.tables.names import untyped

#: Values in a block: few enough to stay in cache, enough to hide Python's overhead.
BLOCK_VALUES = 1_000_000


@dataclass(frozen=True)
class Limits:
    """The most that a table may hold."""

    rows: int = 2_000_000_000
    width: int = 20_001
    size: int = 10**12

    def check_size(self, source: str, size: int) -> None:
        if size > self.size:
            raise Refusal(f"{source} holds more than the limit of {self.size:,} bytes. Leave out what is not needed.")

    def check_rows(self, source: str, rows: int) -> None:
        if rows > self.rows:
            raise Refusal(f"{source} has {rows:,} rows, over the limit of {self.rows:,}. Is it the right file?")

    def check_width(self, source: str, width: int) -> None:
        if width > self.width:
            raise Refusal(f"{source} has {width:,} values a row, over the limit of {self.width:,}. Use a coarser grid.")


@dataclass(frozen=True)
class Column:
    name: str
    #: Where the format keeps it; names may repeat.
    key: Any
    #: None in a text file, whose rows are not counted beforehand.
    rows: int | None
    width: int = 1
    unit: str = ""
    #: Text must not pass through a float: it may be an id.
    verbatim: bool = field(default=False, compare=False)
    #: The FITS extension or HDF5 group that holds it.
    group: str = field(default="", compare=False)

    @classmethod
    def shaped(cls, name: str, key: Any, shape: Sequence[int], unit: str = "", group: str = "") -> "Column":
        return cls(name.strip(), key, shape[0] if shape else 1, prod(shape[1:]), unit, group=group)


@dataclass(frozen=True)
class Block:
    """Consecutive rows. It can be pickled, and where the format allows it reads the file only when asked."""

    rows: int
    fetch: Callable[[Sequence[Column]], list[Array]]

    @classmethod
    def holding(cls, columns: Sequence[Column], arrays: Sequence[Array]) -> "Block":
        return cls(len(arrays[0]), partial(_pick, dict(zip(columns, arrays, strict=True))))

    def adding(self, held: Mapping[Column, Array]) -> "Block":
        """With columns that are already in memory."""
        return Block(self.rows, partial(_fetch_rest, self.fetch, held))

    def read(self, columns: Sequence[Column]) -> list[Array]:
        """Each column as (rows,), or as (rows, width) if it is a vector."""
        return [
            array.reshape(self.rows) if column.width == 1 else array.reshape(self.rows, column.width)
            for column, array in zip(columns, self.fetch(columns), strict=True)
        ]


@dataclass(frozen=True)
class Table:
    """The arrays of one file. They need not be equally long: a grid may lie beside the rows."""

    source: str
    columns: Sequence[Column]
    scan: Callable[[Sequence[Column], int], Iterator[Block]]
    #: The header cards and attributes of the whole file, by lower-case name.
    meta: Mapping[str, Any] = field(default_factory=dict)
    #: The columns of the file's other tables.
    set_aside: Sequence[Column] = ()
    #: The cards and attributes of each column's own extension or dataset, by the column's key.
    headers: Mapping[Any, Mapping[str, Any]] = field(default_factory=dict)
    #: The group that the user chose, if any.
    name: str | None = None

    def header(self, column: Column) -> Mapping[str, Any]:
        """All that describes a column: its own header, and the file's."""
        return ChainMap(self.headers.get(column.key, {}), self.meta)  # type: ignore[arg-type]

    @cached_property
    def _by_name(self) -> Mapping[str, list[Column]]:
        columns: dict[str, list[Column]] = {}
        for column in self.columns:
            for name in {column.name, untyped(column.name)}:
                columns.setdefault(name.lower(), []).append(column)
        return columns

    def find(self, *names: str) -> Column | None:
        """The column with the first of these names that is present, in any letter case."""
        for name in names:
            matches = self._by_name.get(name.strip().lower(), [])
            if len(matches) > 1:
                matches = [column for column in matches if column.name == name] or matches
            if len(matches) > 1:
                raise Refusal(f"{self.source} has {len(matches)} columns called {name!r}. Rename or remove the others.")
            if matches:
                return matches[0]
        return None

    def require(self, name: str) -> Column:
        column = self.find(name)
        if column is None:
            raise Refusal(f"{self.source} has no column {name!r}. Its columns are: {self.names()}.")
        return column

    def names(self) -> str:
        return listing((column.name for column in self.columns), 30)

    def blocks(self, columns: Sequence[Column], size: int | None = None) -> Iterator[Block]:
        if len({column.rows for column in columns}) > 1:
            lengths = listing(f"{column.name} has {column.rows}" for column in columns)
            raise Refusal(f"{self.source} has columns of different lengths ({lengths}). Write it again.")
        return self.scan(columns, size or max(1, BLOCK_VALUES // max(8, sum(column.width for column in columns))))

    def read(self, columns: Sequence[Column]) -> list[Array]:
        """Whole columns."""
        blocks = [block.read(columns) for block in self.blocks(columns)]
        if not blocks:
            raise Refusal(f"{self.source} has no rows. Write it again.")
        return [_concatenate(parts) for parts in zip(*blocks, strict=True)]

    def first_rows(self, columns: Sequence[Column], count: int = 1000) -> list[Array]:
        """A look at the data, which costs little however long the file is."""
        block = next(self.blocks(columns, count), None)
        if block is None:
            raise Refusal(f"{self.source} has no rows. Write it again.")
        return block.read(columns)

    def adding(self, extra: Mapping[Column, Callable[[slice], Array]]) -> "Table":
        """With more columns, each a function from a range of rows to its values."""

        def scan(columns: Sequence[Column], size: int) -> Iterator[Block]:
            stored = [column for column in columns if column not in extra]
            if stored or columns[0].rows is None:
                blocks = self.scan(stored or self.columns[:1], size)
            else:
                blocks = sliced(_no_columns, columns, size)
            start = 0
            for block in blocks:
                rows = slice(start, start + block.rows)
                start = rows.stop
                yield block.adding({column: extra[column](rows) for column in columns if column in extra})

        return replace(self, columns=[*self.columns, *extra], scan=scan) if extra else self


def side_by_side(tables: Mapping[str, Table], source: str) -> Table:
    """Small tables as the groups of one."""
    held = {}
    headers = {}
    for group, table in tables.items():
        for column in table.columns:
            key = (group, column.key)
            values = table.read([column])[0] if column.rows else np.empty(0)
            held[replace(column, key=key, group=group)] = values.__getitem__
            headers[key] = table.header(column)
    return Table(source, [], partial(sliced, _no_columns), headers=headers).adding(held)


#: Reads a range of rows.
Fetch = Callable[[slice, Sequence[Column]], list[Array]]


def sliced(fetch: Fetch, columns: Sequence[Column], size: int) -> Iterator[Block]:
    """The blocks of a format that can read any range of rows."""
    return (Block(rows.stop - rows.start, partial(fetch, rows)) for rows in spans(columns[0].rows or 0, size))


def _pick(arrays: Mapping[Column, Array], columns: Sequence[Column]) -> list[Array]:
    return [arrays[column] for column in columns]


def _no_columns(_rows: slice, _columns: Sequence[Column]) -> list[Array]:
    return []


def _fetch_rest(
    fetch: Callable[[Sequence[Column]], list[Array]], held: Mapping[Column, Array], columns: Sequence[Column]
) -> list[Array]:
    if rest := [column for column in columns if column not in held]:
        held = {**held, **dict(zip(rest, fetch(rest), strict=True))}
    return _pick(held, columns)


def _concatenate(parts: Sequence[Array]) -> Array:
    # Blocks of text may differ in type, and NumPy would round large integers to join them to floats.
    mixed = len({part.dtype.kind for part in parts}) > 1
    return np.concatenate([part.astype(object) for part in parts] if mixed else parts)
