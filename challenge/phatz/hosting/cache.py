"""Scores and figures that have been computed once. Deleting `private/cache/` loses nothing."""

import hashlib
import io
import json
import shutil
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from phatz.content import source_digest
from phatz.files import whole, write_text
from phatz.hosting.ledger import PackedCard
from phatz.scoring.scorecard import Scorecard

#: Those that read files, compute or draw.
_LIBRARIES = ("astropy", "h5py", "matplotlib", "numba", "numpy", "pandas", "pyarrow", "scipy")


@cache
def program_digest() -> str:
    """Changes with any line of phatz and any release of its libraries, since any of them can correct a score."""
    versions = [version(name) for name in _LIBRARIES]
    return hashlib.sha256(repr([source_digest(), *versions]).encode()).hexdigest()[:32]


def pack(card: Scorecard) -> PackedCard:
    terms = io.BytesIO()
    np.savez(terms, **card.terms)  # type: ignore[arg-type]
    return card.to_json(), terms.getvalue()


def unpack(packed: PackedCard) -> Scorecard:
    text, terms = packed
    return Scorecard.from_json(text, dict(np.load(io.BytesIO(terms))))


class Cache:
    """A `key` must hold everything that a result depends on, apart from the program itself."""

    def __init__(self, private: Path) -> None:
        self._root = private / "cache"

    def card(self, key: object) -> Scorecard | None:
        try:
            text, _, terms = self._path("scores", key).read_bytes().partition(b"\n")
            return unpack((text.decode(), terms))
        except (FileNotFoundError, ValueError, EOFError, BadZipFile):
            # A power cut can leave a file of the cache short.
            return None

    def keep_card(self, key: object, card: Scorecard) -> None:
        text, terms = pack(card)
        with whole(self._path("scores", key)) as draft:
            draft.write_bytes(text.encode() + b"\n" + terms)

    def figures(self, key: object, draw: Callable[[], dict[str, bytes]]) -> dict[str, Path]:
        """The files that `draw` gives, by name. It is called only if they are not kept yet."""
        folder = self._path("figures", key)
        if not folder.is_dir():
            with whole(folder) as draft:
                draft.mkdir()
                for name, content in draw().items():
                    (draft / name).write_bytes(content)
        return {path.name: path for path in folder.iterdir()}

    def file(self, key: object, write: Callable[[Path], None]) -> Path:
        """The file that `write` makes at the path that it is given. It is called only if none is kept yet."""
        path = self._path("files", key)
        if not path.is_file():
            with whole(path) as draft:
                write(draft)
        return path

    def checked(self) -> dict[str, str]:
        """The signature that each stored file had when it was last seen to match its hash."""
        try:
            return json.loads(self._path("checked", "files").read_text("utf-8"))
        except (FileNotFoundError, ValueError):
            return {}

    def keep_checked(self, signatures: dict[str, str]) -> None:
        write_text(self._path("checked", "files"), json.dumps(signatures))

    def clear(self) -> None:
        """Also removes what other releases left."""
        shutil.rmtree(self._root, ignore_errors=True)

    def _path(self, kind: str, key: object) -> Path:
        return self._root / kind / hashlib.sha256(repr((program_digest(), key)).encode()).hexdigest()[:32]
