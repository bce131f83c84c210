"""The files that a path, a folder or a glob stands for, and the columns that their folders' names hold."""

import glob
import os
import re
from functools import partial
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from phatz.arrays import Array
from phatz.errors import Refusal
from phatz.files import user_path
from phatz.tables.table import Column, Table

#: The names and values of a file's partition, such as ("tract", "9813").
Partition = tuple[tuple[str, str], ...]
_NOT_DATA = (".md", ".json", ".toml", ".log", ".html", ".py", ".sha256", ".crc")
_WILDCARD = re.compile(r"[*?[]")


def expand(source: str | os.PathLike[str]) -> list[Path]:
    path = user_path(source)
    if any((path / place / "challenge.json").is_file() for place in (".", "public")):
        raise Refusal(f"{source} is a challenge's folder, not a table. Name one file in it, such as train.parquet.")
    if path.is_dir():
        files = _data_files(path)
    elif path.exists() or not _WILDCARD.search(str(path)):
        return [path]
    else:
        files = [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207 (it may be absolute)
    if not (files := sorted(file for file in files if file.is_file())):
        raise Refusal(f"There are no files in {source}. Check the path.")
    return files


def _data_files(folder: Path) -> list[Path]:
    # A HATS catalogue keeps maps and indexes beside its partitions.
    partitions = [*folder.glob("dataset/Norder=*"), *folder.glob("Norder=*")]
    return [
        file
        for place in partitions or [folder]
        for file in place.rglob("*")
        if not any(part.startswith((".", "_")) for part in file.relative_to(folder).parts)
        and file.suffix not in _NOT_DATA
        and not file.name.upper().startswith("README")
    ]


def partition_of(file: Path, source: str | os.PathLike[str]) -> Partition:
    """From the folders called `name=value`, as Hive and Arrow write them, below the folder or glob `source`."""
    root = user_path(source)
    fixed = root.parts if root.exists() else list(takewhile(lambda part: not _WILDCARD.search(part), root.parts))
    pairs = (part.partition("=") for part in file.parent.parts[len(fixed) :])
    return tuple((unquote(name), unquote(value)) for name, _, value in pairs if name and value)


def with_partition(table: Table, partition: Partition) -> Table:
    """With a column for each key that the file does not hold itself."""
    rows = table.columns[0].rows
    present = {column.name.lower() for column in table.columns}
    return table.adding(
        {
            Column(name, f"{name}=", rows): partial(_repeated, value)
            for name, value in partition
            if name.lower() not in present
        }
    )


def _repeated(text: str, rows: slice) -> Array:
    if re.fullmatch(r"-?[0-9]{1,18}", text):
        return np.full(rows.stop - rows.start, int(text))
    return np.full(rows.stop - rows.start, "" if text == "__HIVE_DEFAULT_PARTITION__" else text, object)
