"""Delimited text, read as a stream."""

import gzip
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from phatz.arrays import Array
from phatz.errors import Refusal, reading
from phatz.tables.layout import Layout, find_layout, is_row, single_spaced
from phatz.tables.parquet import from_arrow
from phatz.tables.table import Block, Column, Limits, Table

HEAD_LINES = 1000
#: Enough for a header that gives each column a line.
MOST_COMMENTS = 25_000
LINES_IN_A_CELL = 50
LONGEST_LINE = 2**21
BLOCK_CHARACTERS = 2**24


def open_text(path: Path, source: str, limits: Limits, compressed: bool) -> Table:
    lines = partial(_lines, path, source, limits, compressed)
    with reading(source, "a table"):
        head = _head(chain.from_iterable(lines()), source)
        if any("\0" in line for line in head):
            raise Refusal(
                f"{source} is neither text in UTF-8 nor a binary format that phatz knows. "
                "Save it as FITS, HDF5 or Parquet, or as text in UTF-8."
            )
        layout = find_layout(head, source)
    columns = [Column(name, str(index), None) for index, name in enumerate(layout.names)]

    def scan(wanted: Sequence[Column], size: int) -> Iterator[Block]:
        total = 0
        with reading(source, "a table"):
            for rows in _batches(islice(chain.from_iterable(lines()), layout.skip, None), layout, size):
                block = Block.holding(wanted, _parse(rows, layout, wanted, source))
                total += block.rows
                limits.check_rows(source, total)
                yield block

    return Table(source, columns, scan)


def _head(lines: Iterator[str], source: str) -> list[str]:
    """Enough rows to tell the file's layout, with the comments before and among them."""
    head: list[str] = []
    rows = 0
    for line in lines:
        head.append(line)
        rows += is_row(line)
        too_many_comments = len(head) - rows > MOST_COMMENTS
        if too_many_comments and rows < 2:
            raise Refusal(
                f"{source} starts with over the limit of {MOST_COMMENTS:,} comments and blank lines. Cut them."
            )
        if too_many_comments or rows == HEAD_LINES:
            break
    return head


def _lines(path: Path, source: str, limits: Limits, compressed: bool) -> Iterator[list[str]]:
    with gzip.open(path, "rt", encoding="utf-8-sig") if compressed else path.open(encoding="utf-8-sig") as file:
        size = 0
        rest = ""
        while text := file.read(LONGEST_LINE):
            size += len(text)
            limits.check_size(source, size)
            *lines, rest = (rest + text).split("\n")
            if len(rest) > LONGEST_LINE:
                raise Refusal(f"{source} has a line of over {LONGEST_LINE:,} characters. Is it a table?")
            yield lines
        yield [rest]


def _batches(lines: Iterator[str], layout: Layout, size: int) -> Iterator[str]:
    """The rows alone, as text, about `size` at a time."""
    size = max(1, min(size, BLOCK_CHARACTERS // (16 * len(layout.names))))
    while batch := list(islice(lines, size)):
        rows = [line for line in batch if line[:1].isdigit() or (is_row(line) and line != layout.header)]
        text = "\n".join(map(single_spaced, rows) if layout.delimiter == " " else rows)
        # A quoted cell may run over several lines.
        for _ in range(LINES_IN_A_CELL):
            if not _is_unclosed(text, layout.delimiter) or (line := next(lines, None)) is None:
                break
            text += "\n" + line
        if _is_unclosed(text, layout.delimiter):
            raise ValueError("a quotation mark is never closed")
        if rows:
            yield text + "\n"


def _is_unclosed(text: str, delimiter: str) -> bool:
    """A quotation mark within a cell, as in 5" seeing, opens nothing."""
    if '"' not in text:
        return False
    cells = re.finditer(f'(?:^|{re.escape(delimiter)}) *"(?:[^"]+|"")*+("?)', text, re.MULTILINE)
    return any(not cell[1] for cell in cells)


def _parse(text: str, layout: Layout, columns: Sequence[Column], source: str) -> list[Array]:
    keys = [str(index) for index in range(len(layout.names))]
    if '"' in text and layout.delimiter != " ":
        text = re.sub(f'(?<={re.escape(layout.delimiter)}) +"', '"', text)
    try:
        rows = pyarrow.csv.read_csv(
            pa.py_buffer(text.encode()),
            pyarrow.csv.ReadOptions(column_names=keys, block_size=2 * LONGEST_LINE),
            pyarrow.csv.ParseOptions(delimiter=layout.delimiter, newlines_in_values='"' in text),
            pyarrow.csv.ConvertOptions(
                include_columns=list(dict.fromkeys(column.key for column in columns)),
                column_types={column.key: pa.string() for column in columns if column.verbatim},
            ),
        )
    except pa.ArrowInvalid as error:
        if counts := re.search(r"Expected (\d+) columns, got (\d+): (.{0,60})", str(error)):
            raise Refusal(
                f"{source} has {counts[1]} columns, but the row {counts[3]!r} has {counts[2]} fields. "
                "Mend that row; if it is the last, the file may be truncated."
            ) from error
        raise
    return [_exact(rows[column.key]) if column.verbatim else from_arrow(rows[column.key]) for column in columns]


def _exact(values: pa.ChunkedArray) -> Array:
    """Integers if that is all there is, which is much faster than a Python string apiece."""
    try:
        return from_arrow(values.cast(pa.int64()))
    except pa.ArrowInvalid:
        return from_arrow(values)
