"""The SHA-256 of files, each of which is read again only when the file system says that it has changed."""

import json
from pathlib import Path

from phatz.files import sha256, signature, write_text


class Digests:
    def __init__(self, memory: Path | None) -> None:
        """`memory` is the file that they are kept in from one run to the next. Deleting it loses nothing."""
        self._memory = memory
        #: By path: a signature and a digest.
        self._earlier: dict[str, list[str]] = {}
        self._current: dict[str, list[str]] = {}
        if memory and memory.is_file():
            try:
                self._earlier = json.loads(memory.read_text("utf-8"))
            except ValueError:
                # A power cut can leave it short.
                self._earlier = {}

    def of(self, path: Path) -> str:
        now = signature(path)
        then, digest = self._earlier.get(str(path), ("", ""))
        self._current[str(path)] = [now, digest if then == now else sha256(path)]
        return self._current[str(path)][1]

    def note(self, path: Path, digest: str) -> None:
        """Of a file that has just been written."""
        self._current[str(path)] = [signature(path), digest]

    def save(self) -> None:
        if self._memory:
            write_text(self._memory, json.dumps(self._current))
