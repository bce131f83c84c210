"""A user's catalogue, as objects to estimate."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from phatz.arrays import Ints
from phatz.catalogues.photometry import Photometry
from phatz.catalogues.read import Catalogue
from phatz.errors import Refusal
from phatz.files import user_path
from phatz.public import MANIFEST
from phatz.randomness import hash_ids
from phatz.running.runner import CHUNK
from phatz.tables.ids import refuse_repeats
from phatz.tables.read import expand, is_path


def is_challenge(source: Any) -> bool:
    """Whether it is the path of a challenge, or of its public folder."""
    return is_path(source) and any((user_path(source) / place / MANIFEST).is_file() for place in (".", "public"))


def files_of(source: Any) -> list[Path]:
    """The files of a catalogue, a result or a challenge's public folder; none for a table in memory."""
    if is_challenge(source):
        return []
    return expand(source) if is_path(source) else []


def label_of(catalogue: Any) -> str:
    """What messages call it."""
    return str(catalogue) if is_path(catalogue) else "the catalogue"


def refuse_reading(options: Mapping[str, Any], reason: str) -> None:
    """Refuse options for reading a catalogue where none is read, so that none is ignored."""
    for name, value in options.items():
        if value is not None and value != ():
            raise Refusal(f"--{name.replace('_', '-')} does not apply here. {reason}")


def distinct_objects(catalogue: Catalogue, label: str, kept: Sequence[str]) -> Iterator[Photometry]:
    """Its rows, with those of the `kept` columns that it has. A repeated id is refused after the last of them."""
    extra = [name for name in kept if catalogue.table.find(name)]
    # Hashes take 8 bytes an object, however long the ids are.
    hashes = []
    for chunk in catalogue.chunks(extra, CHUNK):
        hashes.append(hash_ids(chunk.ids))
        yield chunk
    if len(repeated := _repeated(hashes)):
        suspects = [chunk.ids[np.isin(hash_ids(chunk.ids), repeated)] for chunk in catalogue.chunks()]
        try:
            refuse_repeats(np.concatenate(suspects), label)
        except Refusal as refusal:
            raise Refusal(
                f"{refusal} Or name another column with --id, or number the rows with --id none."
            ) from refusal


def _repeated(parts: list[Ints]) -> Ints:
    values = np.concatenate(parts)
    values.sort()
    return values[1:][values[1:] == values[:-1]][:100]
