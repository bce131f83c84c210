"""The files of one result. Most stand alone; qp's Parquet form is three files that belong together."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from phatz.errors import Refusal
from phatz.tables.folders import Partition, expand, partition_of, with_partition
from phatz.tables.read import is_path, open_table
from phatz.tables.separate import Suits
from phatz.tables.table import Limits, Table

_QP_FILE = re.compile(r"(.*?)(data|meta|ancil|)(\.pq|\.parquet|\.parq)")


@dataclass(frozen=True)
class Part:
    #: What messages call it.
    label: str
    #: Paths, or one table in memory. The first is streamed; the rest are small, and read whole.
    sources: tuple[Any, ...]
    partition: Partition = ()

    def open(self, limits: Limits, table: str | None = None, suits: Suits | None = None) -> Table:
        """`table` and `suits` choose among a file's tables, as in `open_table`."""
        main, *sides = (open_table(source, self.label, limits, table, suits, strict=False) for source in self.sources)
        return with_partition(_joined(main, sides) if sides else main, self.partition)


def find_parts(source: Any, label: str = "the result") -> list[Part]:
    if isinstance(source, Part):
        return [source]
    if isinstance(source, list) and source:
        return [part for item in source for part in find_parts(item, label)]
    if not is_path(source):
        return [Part(label, (source,))]
    groups = dict.fromkeys(_companions(path) for path in expand(source))
    return [Part(str(group[0]), group, partition_of(group[0], source)) for group in groups]


def _companions(path: Path) -> tuple[Path, ...]:
    match = _QP_FILE.fullmatch(path.name)
    if not match or (path.exists() and not match[2]):
        return (path,)
    data, meta, ancil = (path.with_name(f"{match[1]}{role}{match[3]}") for role in ("data", "meta", "ancil"))
    if not (data.is_file() and meta.is_file() and open_table(meta).find("pdf_name")):
        return (path,)
    return (data, meta, ancil) if ancil.is_file() else (data, meta)


def _joined(main: Table, sides: Sequence[Table]) -> Table:
    if any(column.rows is None for column in main.columns):
        raise Refusal(f"{main.source} is not the Parquet file that its name says. Write the ensemble again.")
    held = {
        replace(column, key=(index, column.key)): side.read([column])[0].__getitem__
        for index, side in enumerate(sides)
        for column in side.columns
    }
    return main.adding(held)
