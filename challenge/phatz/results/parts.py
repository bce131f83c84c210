"""The files of one result. Most stand alone; qp's Parquet form is three files that belong together."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from phatz.errors import Refusal
from phatz.tables.read import expand, is_path, open_table
from phatz.tables.table import Block, Column, Limits, Table

_QP_FILE = re.compile(r"(.*?)(data|meta|ancil|)(\.pq|\.parquet|\.parq)")


@dataclass(frozen=True)
class Part:
    #: What messages call it.
    label: str
    #: Paths, or one table in memory. The first is streamed; the rest are small, and read whole.
    sources: tuple[Any, ...]

    def open(self, limits: Limits) -> Table:
        main, *sides = (open_table(source, self.label, limits) for source in self.sources)
        return _joined(main, sides) if sides else main


def find_parts(source: Any, label: str = "the result") -> list[Part]:
    if isinstance(source, Part):
        return [source]
    if isinstance(source, list) and source:
        return [part for item in source for part in find_parts(item, label)]
    if not is_path(source):
        return [Part(label, (source,))]
    groups = dict.fromkeys(_companions(path) for path in expand(source))
    return [Part(str(group[0]), group) for group in groups]


def _companions(path: Path) -> tuple[Path, ...]:
    match = _QP_FILE.fullmatch(path.name)
    if not match or (path.exists() and not match[2]):
        return (path,)
    data, meta, ancil = (path.with_name(f"{match[1]}{role}{match[3]}") for role in ("data", "meta", "ancil"))
    if not (data.is_file() and meta.is_file() and open_table(meta).find("pdf_name")):
        return (path,)
    return (data, meta, ancil) if ancil.is_file() else (data, meta)


def _joined(main: Table, sides: Sequence[Table]) -> Table:
    held = {
        replace(column, key=(index, column.key)): side.read([column])[0]
        for index, side in enumerate(sides)
        for column in side.columns
    }

    def scan(columns: Sequence[Column], size: int) -> Iterator[Block]:
        streamed = [column for column in columns if column not in held]
        if not streamed:
            yield Block.holding(columns, [held[column] for column in columns])
            return
        start = 0
        for block in main.blocks(streamed, size):
            arrays = dict(zip(streamed, block.read(streamed), strict=True))
            rows = slice(start, start := start + block.rows)
            yield Block.holding(columns, [held[c][rows] if c in held else arrays[c] for c in columns])

    if any(column.rows is None for column in main.columns):
        raise Refusal(f"{main.source} is not the Parquet file that its name says. Write the ensemble again.")
    return Table(main.source, [*main.columns, *held], scan, main.meta)
