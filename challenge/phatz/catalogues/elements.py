"""One element of a vector column as a column of its own, as `--bands u=MAG[0]:MAGERR[0]` asks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from phatz.errors import Refusal
from phatz.tables.table import Block, Column, Table


def with_elements(table: Table, names: Sequence[str]) -> Table:
    """With a column for each of the `names` that is like `MAG[0]`, counting from 0."""
    elements: dict[Column, tuple[Column, int]] = {}
    for name in dict.fromkeys(names):
        match = re.fullmatch(r"(.+)\[(\d{1,5})\]", name)
        if match and not table.find(name) and (vector := table.find(match[1])):
            index = int(match[2])
            if index >= vector.width or vector.width == 1:
                raise Refusal(f"{table.source} has no {name}: {vector.name!r} has {vector.width} values a row, from 0.")
            elements[replace(vector, name=name, width=1)] = (vector, index)
    if not elements:
        return table

    def scan(columns: Sequence[Column], size: int) -> Iterator[Block]:
        stored = list(dict.fromkeys(elements[column][0] if column in elements else column for column in columns))
        for block in table.scan(stored, size):
            arrays = dict(zip(stored, block.read(stored), strict=True))
            arrays |= {column: arrays[vector][:, at] for column, (vector, at) in elements.items() if column in columns}
            yield Block.holding(columns, [arrays[column] for column in columns])

    return replace(table, columns=[*table.columns, *elements], scan=scan)
