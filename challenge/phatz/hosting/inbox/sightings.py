"""What passes remember of each file, and so which files are newly sent, and in what order."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from phatz.files import sha256, signature
from phatz.hosting.inbox.commits import Commit
from phatz.hosting.record import Record


@dataclass(frozen=True)
class Sighting:
    #: Changes whenever the file system has touched the file, so that only then is it hashed again.
    signature: str = ""
    sha256: str | None = None
    #: Change when the same bytes are put there again: its time and inode on disk, and the id of its commit.
    stamp: str | None = None
    commit: str | None = None
    #: Whether a pass has found it gone.
    gone: bool = False
    #: From when these bytes were first seen: their number, and the team's time and the host's.
    number: int = 0
    sent: str = ""
    #: None once the rules have made it wait, since it then counts as received when they let it in.
    received: str | None = None
    #: Passes that died on it.
    attempts: int = 0
    #: Whether the answer stands for as long as the file is unchanged; and that answer's suffix and text.
    settled: bool = False
    answer: Sequence[str] = ()


@dataclass(frozen=True)
class Candidate:
    """A file that is in the right place, as this pass finds it."""

    key: str
    #: The file, and any companions that belong to it.
    paths: Sequence[Path]
    commit: Commit | None
    signature: str
    stamp: str
    modified: int

    @classmethod
    def of(cls, key: str, paths: Sequence[Path], commit: Commit | None) -> "Candidate":
        status = paths[0].stat()
        stamp = f"{status.st_mtime_ns} {status.st_ino}"
        return cls(key, paths, commit, _signature(paths), stamp, status.st_mtime_ns)

    @property
    def path(self) -> Path:
        return self.paths[0]

    @property
    def order(self) -> tuple[Any, ...]:
        """Among files first seen together. Within one commit, or one time on disk, `v9` comes before `v10`."""
        natural = [int(word) if index % 2 else word for index, word in enumerate(re.split(r"([0-9]+)", self.key))]
        return (0, self.commit.time, self.commit.place, natural) if self.commit else (1, self.modified, 0, natural)

    def has_changed(self) -> bool:
        return _signature(self.paths) != self.signature

    def digest(self) -> str:
        digests = [sha256(path) for path in self.paths]
        return digests[0] if len(digests) == 1 else hashlib.sha256(" ".join(digests).encode()).hexdigest()

    def was_put_back(self, last: Sighting) -> bool:
        """Of a file whose bytes are those that were last seen."""
        if last.gone:
            return True
        if self.commit:
            return last.commit not in (None, self.commit.id)
        return last.stamp not in (None, self.stamp)


def sent_again(put_back: set[str], seen: Mapping[str, Sighting], record: Record) -> set[str]:
    """Those of the files that were `put_back` that their team meant to send again.

    Copying, restoring or cloning the inbox also puts files back, all at once and in any order, and must change no
    team's final entry. So files count only when they come without the last that the team sent.
    `seen` has the settled files that are in the inbox now.
    """
    if len(put_back) > 1 and put_back >= seen.keys():
        return set()
    last_sent = {(row.team, row.track): row.id for row in record.current}
    accepted = {row.id for row in record.submissions}
    meant = set()
    for folder in {PurePosixPath(key).parent for key in put_back}:
        own = {key: sighting for key, sighting in seen.items() if PurePosixPath(key).parent == folder}
        back = put_back & own.keys()
        if len(back) == 1:
            meant |= {key for key in back if own[key].number not in last_sent.values()}
            continue
        latest = max(own, key=lambda key: (own[key].number in accepted, own[key].sent, own[key].number))
        if latest not in back:
            meant |= back
    return meant


def _signature(paths: Sequence[Path]) -> str:
    return ", ".join(signature(path) for path in paths)
