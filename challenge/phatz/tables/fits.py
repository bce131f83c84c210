"""FITS files: the columns of every table, and every image as a column named for its extension."""

import re
import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits

from phatz.arrays import Array
from phatz.errors import Refusal, reading
from phatz.tables.memory import plain
from phatz.tables.table import Column, Limits, Table, sliced

_COUNTS = re.compile(r"Z?NAXIS\d*|[PG]COUNT|THEAP")


@dataclass(frozen=True)
class _Layout:
    """Where a table's rows are in the file."""

    start: int
    #: Of one row, undecoded. A vector of variable length is its length and its place in the heap that follows the rows.
    row: np.dtype

    @classmethod
    def of(cls, hdu: Any) -> "_Layout":
        binary = isinstance(hdu, fits.BinTableHDU)
        row = hdu.columns.dtype.newbyteorder(">") if binary else np.dtype((np.void, hdu.header["NAXIS1"]))
        if row.itemsize != hdu.header["NAXIS1"]:
            raise ValueError("the columns do not add up to the width of a row")
        return cls(hdu.fileinfo()["datLoc"], row)

    def records(self, path: Path, rows: slice) -> Array:
        return np.fromfile(path, self.row, rows.stop - rows.start, offset=self.start + rows.start * self.row.itemsize)


def open_fits(path: Path, source: str, limits: Limits) -> Table:
    columns: list[Column] = []
    meta: dict[str, Any] = {}
    headers: dict[Any, dict[str, Any]] = {}
    bare: dict[Any, _Layout] = {}
    with reading(source, "FITS"), warnings.catch_warnings(action="ignore"), fits.open(path) as hdus:
        for index, hdu in enumerate(hdus):
            _check_sizes(hdu, path, source, limits)
            group = f"{index} {hdu.name}".strip()
            cards = {key.lower(): value for key, value in hdu.header.items()}
            cards["comment"] = "".join(hdu.header.get("COMMENT", ""))
            if isinstance(hdu, fits.BinTableHDU | fits.TableHDU):
                own = [_describe(path, hdu, index, column, group) for column in hdu.columns]
                bare.update(_bare_columns(hdu, index))
            elif hdu.is_image and hdu.shape:
                own = [Column.shaped(hdu.name, (index, None), hdu.shape, str(cards.get("bunit", "")), group)]
            else:
                own = []
                # A first header with no data of its own is there to describe the file.
                meta = meta if index else cards
            columns += own
            headers.update((column.key, cards) for column in own)
        _check_end(hdus[-1], path, source)
    fetch = partial(_fetch, path.resolve(), source, bare)
    return Table(source, columns, partial(sliced, fetch), meta, headers=headers)


def _check_sizes(hdu: Any, path: Path, source: str, limits: Limits) -> None:
    # Given a negative size, astropy would step back and read the same header for ever.
    for key, value in hdu.header.items():
        if _COUNTS.fullmatch(key) and not (isinstance(value, int) and value >= 0):
            raise ValueError(f"{key} is {value!r}, and must be a count")
    place = hdu.fileinfo()
    if hdu.size < 0 or place["datSpan"] < 0:
        raise ValueError("a header gives a negative size")
    limits.check_size(source, hdu.size)
    # A compressed image has the size that it unpacks to. The padding of the last 2880 bytes is often left off.
    stored = place["datSpan"] - 2879 if isinstance(hdu, fits.CompImageHDU) else hdu.size
    if place["datLoc"] + stored > path.stat().st_size:
        raise Refusal(f"{source} is truncated: its header promises more data. Write or copy it again.")


def _check_end(last: Any, path: Path, source: str) -> None:
    """astropy passes over an extension whose header is cut short."""
    with path.open("rb") as file:
        file.seek(last.fileinfo()["datLoc"] + last.fileinfo()["datSpan"])
        rest = file.read(8)
    if rest and b"XTENSION".startswith(rest):
        raise Refusal(f"{source} is truncated or damaged in the header of an extension. Write or copy it again.")


def _heap_type(column: Any) -> str | None:
    """The letter of the elements' type, if the column holds vectors of variable length."""
    return getattr(column.format, "p_format", None)


def _bare_columns(hdu: Any, index: int) -> dict[Any, _Layout]:
    """By key, those that hold numbers as they are meant: with no scaling, and no mark for a blank."""
    if not isinstance(hdu, fits.BinTableHDU) or hdu.columns.dtype.itemsize != hdu.header["NAXIS1"]:
        return {}
    numeric = [column for column in hdu.columns if not _heap_type(column) and column.format.format in "BIJKED"]
    bare = [column for column in numeric if {column.bscale, column.bzero, column.null} <= {None, ""}]
    return dict.fromkeys([(index, column.name) for column in bare], _Layout.of(hdu))


def _describe(path: Path, hdu: Any, index: int, column: Any, group: str) -> Column:
    rows, cell = hdu.header["NAXIS2"], hdu.columns.dtype[column.name].shape
    if kind := _heap_type(column):
        lengths = _Layout.of(hdu).records(path, slice(0, min(rows, 1000)))[column.name][:, 0]
        cell = (1 if kind == "A" else int(lengths.max(initial=1)),)
    return Column.shaped(column.name, (index, column.name), (rows, *cell), column.unit or "", group)


def _rows(path: Path, hdu: Any, rows: slice, names: Collection[str]) -> Any:
    """As a small table of their own, since astropy copies every row of a table whenever it slices or closes it."""
    header, heap = hdu.header.copy(), b""
    heap_start = hdu.fileinfo()["datLoc"] + header.pop("THEAP", header["NAXIS1"] * header["NAXIS2"])
    records = _Layout.of(hdu).records(path, rows)
    with path.open("rb") as file:
        for column in filter(_heap_type, hdu.columns):
            lengths, places = records[column.name].T
            lengths *= column.name in names
            if (filled := lengths > 0).any():
                ends = places + lengths.astype(int) * (np.dtype(column.format.recformat.dtype).itemsize or 1)
                start, stop = places[filled].min(), ends[filled].max()
                if start < 0 or stop > hdu.header["PCOUNT"]:
                    raise ValueError("a vector lies outside the table's heap")
                file.seek(heap_start + int(start))
                places += len(heap) - start
                heap += file.read(stop - start)
    header.update(NAXIS2=rows.stop - rows.start, PCOUNT=len(heap))
    parts = [header.tostring().encode(), records.view(np.uint8).data, heap, bytes(-(records.nbytes + len(heap)) % 2880)]
    return type(hdu).fromstring(b"".join(parts), uint=True).data


def _fetch(path: Path, source: str, bare: Mapping[Any, _Layout], rows: slice, columns: Sequence[Column]) -> list[Array]:
    """Columns that are all `bare` need no astropy, which takes longer to parse a header than a block takes to read."""
    with reading(source, "FITS"):
        if all(column.key in bare for column in columns):
            records = {layout: layout.records(path, rows) for layout in {bare[column.key] for column in columns}}
            return [_native(records[bare[column.key]][column.key[1]], column) for column in columns]
        return _decoded(path, rows, columns)


def _decoded(path: Path, rows: slice, columns: Sequence[Column]) -> list[Array]:
    with fits.open(path) as hdus:
        keys = [column.key for column in columns if column.key[1]]
        tables = {index: _rows(path, hdus[index], rows, [name for _, name in keys]) for index in dict(keys)}
        arrays = []
        for column in columns:
            index, name = column.key
            values = hdus[index].section[rows] if name is None else _values(tables[index], hdus[index].columns[name])
            arrays.append(_native(values, column))
        return arrays


def _native(values: Array, column: Column) -> Array:
    """(rows, width), in this machine's byte order."""
    array = plain(values, column.width).reshape(len(values), column.width)
    return array.astype(array.dtype.newbyteorder("="))


def _values(records: Any, column: Any) -> Array:
    if _heap_type(column) == "A":
        return np.array(["".join(letters) for letters in records[column.name]])
    if not isinstance(column.null, int) or _heap_type(column):
        return records[column.name]
    # TNULL is the integer as it is stored, before TSCAL and TZERO.
    blank = np.asarray(records)[column.name] == column.null
    values = records[column.name]
    return np.ma.array(values, mask=blank.reshape(values.shape))
