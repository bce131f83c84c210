"""A challenge folder as its maintainer sees it: the truth, the stored entries and their scores, checked before use."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

from filelock import FileLock

from phatz.building.commitment import commitment, salt
from phatz.errors import Refusal
from phatz.files import sha256, signature, user_path
from phatz.hosting.cache import Cache, unpack
from phatz.hosting.judge import Judge
from phatz.hosting.ledger import Ledger
from phatz.hosting.ledger.database import HostFault
from phatz.hosting.record import Settings, Submission
from phatz.hosting.uploads import Upload
from phatz.public import Manifest, Public
from phatz.scoring.scorecard import Scorecard


class Unreadable(Refusal):
    """A stored entry that this release refuses, though the one that accepted it did not."""


class Challenge:
    def __init__(self, folder: str | Path, writable: bool = True) -> None:
        """Unless it is `writable`, nothing can be written to its ledger."""
        self.folder = user_path(folder)
        self.private = self.folder / "private"
        self.store = self.private / "entries"
        self.site = self.folder / "site"
        if not self.private.is_dir():
            raise Refusal(
                f"{folder} is not a challenge: it has no private/. Give the folder that `phatz build` made. "
                "Only the maintainer has that; a participant sends them the file."
            )
        self.public = Public(self.folder / "public")
        self.ledger = Ledger(self.private, writable)
        self.cache = Cache(self.private)
        self._judges: dict[tuple[str, str], Judge] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.ledger.close()

    def manifest(self, settings: Settings) -> Manifest:
        """With the rules as the ledger has them."""
        built = self.public.manifest
        return replace(built, rules=replace(built.rules, quota=settings.quota, deadline=settings.deadline))

    @cached_property
    def secret(self) -> str:
        return (self.private / "secret").read_text("utf-8").strip()

    @cached_property
    def truths(self) -> list[Path]:
        """The truth files, once they are seen to match the commitment."""
        paths = sorted({self.private / track.file("truth") for track in self.public.manifest.tracks})
        found = commitment(salt(self.secret), {path.name: sha256(path) for path in paths})
        if found != self.public.manifest.commitment:
            raise HostFault(
                f"The truth in {self.private} has been altered: it does not match the commitment in challenge.json. "
                "Restore it from a backup."
            )
        return paths

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder that is as private as the truth, and on the same disk as the stored entries."""
        with tempfile.TemporaryDirectory(prefix=".incoming-", dir=self.private) as folder:
            yield Path(folder)

    def publishing(self) -> FileLock:
        """Held while the site is written, or the cache cleared."""
        return FileLock(self.private / "site.lock")

    def judge(self, track: str, split: str) -> Judge:
        if (track, split) not in self._judges:
            manifest = self.public.manifest
            folder = self.truths[0].parent
            self._judges[track, split] = Judge(manifest, manifest.track(track), split, folder, self.secret)
        return self._judges[track, split]

    def check_files(self, submissions: Iterable[Submission], thorough: bool = False) -> None:
        """A file is hashed again when the file system says that it was touched, or always if `thorough`."""
        known = self.cache.checked()
        checked = {} if thorough else dict(known)
        for row in submissions:
            for name in Upload.from_json(row.upload).files:
                path = self.store / name
                if path.is_file() and checked.get(name) == signature(path):
                    continue
                if not path.is_file() or sha256(path) != name[:64]:
                    raise Refusal(
                        f"{path}, the stored file of {row.team}'s entry {row.entry}, is missing or has been altered. "
                        "Restore it from a backup, or withdraw the entry."
                    )
                checked[name] = signature(path)
        if checked != known:
            self.cache.keep_checked(known | checked)

    def card(self, row: Submission, split: str) -> Scorecard:
        """On the final split of a closed challenge, that of the close; otherwise as this release scores it."""
        if split == "final" and (frozen := self.ledger.frozen(row.id)):
            return replace(unpack(frozen), name=row.entry)
        return self.fresh_card(row, split)

    def fresh_card(self, row: Submission, split: str) -> Scorecard:
        """As this release scores it, or `Unreadable`."""
        if (card := self.cache.card(self._key(row, split))) is None:
            judge = self.judge(row.track, split)
            try:
                card = judge.card(Upload.from_json(row.upload), self.store, row.entry)
            except Refusal as refusal:
                raise Unreadable(f"{row.team}'s entry {row.entry} can no longer be read. {refusal}") from refusal
            self.keep_card(row, split, card)
        return replace(card, name=row.entry)

    def keep_card(self, row: Submission, split: str, card: Scorecard) -> None:
        self.cache.keep_card(self._key(row, split), card)

    def _key(self, row: Submission, split: str) -> object:
        # The manifest holds the commitment, and so stands for the truth too. No score depends on the other rules.
        manifest = self.manifest(Settings(quota=1))
        return manifest, row.track, split, row.upload
