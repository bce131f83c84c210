"""FITS files: the columns of every table, and every image as a column named for its extension."""

import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits

from phatz.arrays import Array
from phatz.errors import Refusal, reading
from phatz.tables.memory import plain
from phatz.tables.table import Column, Table, sliced


def open_fits(path: Path, source: str) -> Table:
    columns: list[Column] = []
    meta: dict[str, Any] = {}
    with reading(source, "FITS"), warnings.catch_warnings(action="ignore"), fits.open(path) as hdus:
        for index, hdu in enumerate(hdus):
            if hdus.fileinfo(index)["datLoc"] + hdu.size > path.stat().st_size:
                raise Refusal(f"{source} is truncated: its header promises more data. Write or copy it again.")
            meta |= {key.lower(): value for key, value in hdu.header.items()}
            if isinstance(hdu, fits.BinTableHDU | fits.TableHDU):
                columns += [_describe(hdu, index, column) for column in hdu.columns]
            elif hdu.is_image and hdu.shape:
                columns.append(Column.shaped(hdu.name, (index, None), hdu.shape))
    return Table(source, columns, partial(sliced, partial(_fetch, path.resolve(), source)), meta)


def _describe(hdu: Any, index: int, column: Any) -> Column:
    rows, cell = hdu.header["NAXIS2"], hdu.columns.dtype[column.name].shape
    if rows and getattr(column.format, "p_format", None):
        cell = (len(hdu.data[:1][column.name][0]),)
    return Column.shaped(column.name, (index, column.name), (rows, *cell), column.unit or "")


def _rows(path: Path, hdu: Any, rows: slice) -> Any:
    """As a small table of their own: on closing a file, astropy copies every row of a table that it has mapped."""
    if hdu.header["PCOUNT"]:
        # Vectors of variable length lie in a heap after the rows.
        return hdu.data[rows]
    header, width = hdu.header.copy(), hdu.header["NAXIS1"]
    header["NAXIS2"] = rows.stop - rows.start
    with path.open("rb") as file:
        file.seek(hdu.fileinfo()["datLoc"] + rows.start * width)
        data = file.read(header["NAXIS2"] * width)
    return type(hdu).fromstring(b"".join([header.tostring().encode(), data, bytes(-len(data) % 2880)]), uint=True).data


def _fetch(path: Path, source: str, rows: slice, columns: Sequence[Column]) -> list[Array]:
    with reading(source, "FITS"), fits.open(path) as hdus:
        tables = {
            index: _rows(path, hdus[index], rows) for index in {column.key[0] for column in columns if column.key[1]}
        }
        arrays = []
        for index, name in (column.key for column in columns):
            if name is None:
                values = hdus[index].section[rows]
            else:
                values, null = tables[index][name], hdus[index].columns[name].null
                if isinstance(null, int):
                    values = np.ma.masked_equal(values, null)
            array = plain(values)
            arrays.append(array.astype(array.dtype.newbyteorder("=")))
        return arrays
