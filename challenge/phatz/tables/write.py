"""Write a table a block at a time, in the format that its extension names."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path

import numpy as np

from phatz.arrays import Array, Floats
from phatz.errors import Refusal
from phatz.files import whole

Rows = Mapping[str, Array]
#: Numbers and short strings, and one-dimensional arrays.
Meta = Mapping[str, int | str | Floats]

FORMATS = {".csv": "csv", ".parquet": "parquet", ".pq": "parquet", ".fits": "fits", ".hdf5": "hdf5", ".h5": "hdf5"}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_FITS_TEXT = 200


def output_format(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise Refusal(f"{path}: the extension must name the format. Use .hdf5, .parquet, .fits or .csv.")
    if path.is_dir():
        raise Refusal(f"{path} is a folder. Name a file to write.")
    return FORMATS[path.suffix.lower()]


def inert(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(_FORMULA_STARTS) else text


def write_table(path: Path, blocks: Iterable[Rows], meta: Meta | None = None) -> None:
    """The file appears only when it is whole. CSV has no room for `meta`."""
    writers: dict[str, Callable[[Path, Iterator[Rows], Meta], None]]
    writers = {"csv": _csv, "parquet": _parquet, "fits": _fits, "hdf5": _hdf5}
    write = writers[output_format(path)]
    with whole(path) as draft:
        write(draft, _uniform(blocks, path), meta or {})


def _uniform(blocks: Iterable[Rows], path: Path) -> Iterator[Rows]:
    """Blocks whose columns keep the types of the first; objects become text."""
    types: dict[str, np.dtype] = {}
    for block in blocks:
        types = types or {name: np.dtype(object) if v.dtype.kind in "OUS" else v.dtype for name, v in block.items()}
        if list(block) != list(types) or any(v.dtype.kind in "OUS" and types[n].kind != "O" for n, v in block.items()):
            raise Refusal(f"{path} cannot be written: its columns change from one chunk of rows to the next.")
        yield {
            name: values.astype(str).astype(object)
            if types[name].kind == "O"
            else values.astype(types[name], copy=False)
            for name, values in block.items()
        }


def _csv(path: Path, blocks: Iterator[Rows], _: Meta) -> None:
    import pyarrow as pa
    import pyarrow.csv

    with path.open("wb") as file:
        for block in blocks:
            if not file.tell():
                names = (f'"{name}"' if "," in name else name for name in (inert(n).replace('"', "") for n in block))
                file.write((",".join(names) + "\n").encode())
            cells = {
                name: [inert(v) for v in values] if values.dtype == object else values for name, values in block.items()
            }
            pyarrow.csv.write_csv(pa.table(cells), file, pyarrow.csv.WriteOptions(include_header=False))


def _parquet(path: Path, blocks: Iterator[Rows], meta: Meta) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    from phatz.tables.parquet import to_arrow

    def without_nulls(field: pa.Field) -> pa.Field:
        """A vector that can hold no null is written and read in half the time."""
        if not pa.types.is_fixed_size_list(field.type):
            return field
        return pa.field(field.name, pa.list_(field.type.value_field.with_nullable(False), field.type.list_size), False)

    first = to_arrow(next(blocks))
    texts = {key: json.dumps(v.tolist()) if isinstance(v, np.ndarray) else str(v) for key, v in meta.items()}
    schema = pa.schema(map(without_nulls, first.schema), texts)
    with pq.ParquetWriter(path, schema, use_dictionary=False, write_statistics=False) as writer:
        for rows in chain([first], map(to_arrow, blocks)):
            writer.write_table(rows.cast(schema))


def _hdf5(path: Path, blocks: Iterator[Rows], meta: Meta) -> None:
    import h5py

    with h5py.File(path, "w", locking=False) as file:
        for key, value in meta.items():
            if isinstance(value, np.ndarray):
                file[key] = value
            else:
                file.attrs[key] = value
        datasets: dict[str, h5py.Dataset] = {}
        for block in blocks:
            for name, values in block.items():
                if name not in datasets:
                    cell = values.shape[1:]
                    kind = h5py.string_dtype() if values.dtype == object else values.dtype
                    chunk = (500 if cell else 8000, *cell)
                    datasets[name] = file.create_dataset(name, (0, *cell), kind, maxshape=(None, *cell), chunks=chunk)
                start = len(datasets[name])
                datasets[name].resize(start + len(values), axis=0)
                datasets[name][start:] = values


def _fits(path: Path, blocks: Iterator[Rows], meta: Meta) -> None:
    from astropy.io import fits

    first = next(blocks)
    kinds = {"O": f"S{_FITS_TEXT}", "b": ">i2", "u": ">i8", "i": ">i8"}
    row = np.dtype([(n, kinds.get(v.dtype.kind, v.dtype.newbyteorder(">")), v.shape[1:]) for n, v in first.items()])
    header = fits.BinTableHDU(np.zeros(0, row), name="DATA").header
    for key, value in meta.items():
        if not isinstance(value, np.ndarray):
            # Only under a key of eight letters or fewer may a text run over several cards.
            header[key if len(key) <= 8 else f"HIERARCH {key}"] = value
    with path.open("wb") as file:
        start = file.write(fits.PrimaryHDU().header.tostring().encode())
        file.write(header.tostring().encode())
        for block in chain([first], blocks):
            records = np.empty(len(next(iter(block.values()))), row)
            for name, values in block.items():
                if values.dtype == object and not all(text.isascii() and len(text) <= _FITS_TEXT for text in values):
                    raise Refusal(
                        f"Column {name!r} has text that is not ASCII, or is over {_FITS_TEXT} characters long. "
                        "Write .parquet or .hdf5 in place of FITS."
                    )
                records[name] = values
            file.write(records.data)
            header["NAXIS2"] += len(records)
        file.write(bytes(-file.tell() % 2880))
        file.seek(start)
        file.write(header.tostring().encode())
    for key, value in meta.items():
        if isinstance(value, np.ndarray):
            fits.append(path, value, fits.Header({"EXTNAME": key.upper()}), verify=False)
