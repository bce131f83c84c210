"""A challenge folder as its maintainer sees it: the truth, the stored entries and their scores, checked before use."""

import io
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from phatz import __version__
from phatz.building.commitment import commitment, salt
from phatz.errors import Refusal
from phatz.files import sha256, signature, user_path
from phatz.hosting.judge import Judge
from phatz.hosting.ledger import Ledger, Submission
from phatz.hosting.uploads import Upload
from phatz.public import Manifest, Public
from phatz.scoring.metrics import METRICS, PDF_RANKING
from phatz.scoring.scorecard import Scorecard


class Challenge:
    def __init__(self, folder: str | Path) -> None:
        self.folder = user_path(folder)
        self.private, self.store = self.folder / "private", self.folder / "private" / "entries"
        if not self.private.is_dir():
            raise Refusal(
                f"{folder} is not a challenge: it has no private/. Give the folder that `phatz build` made. "
                "Only the maintainer has that; a participant sends them the file."
            )
        self.public = Public(self.folder / "public")
        self.ledger = Ledger(self.private)
        self._judges: dict[tuple[str, str], Judge] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.ledger.close()

    @property
    def manifest(self) -> Manifest:
        """With the rules as the ledger has them."""
        built = self.public.manifest
        return replace(
            built,
            rules=replace(built.rules, quota=self.ledger.setting("quota"), deadline=self.ledger.setting("deadline")),
        )

    @cached_property
    def secret(self) -> str:
        return (self.private / "secret").read_text("utf-8").strip()

    @cached_property
    def truths(self) -> list[Path]:
        """The truth files, once they are seen to match the commitment."""
        paths = sorted({self.private / track.file("truth") for track in self.public.manifest.tracks})
        if (
            commitment(salt(self.secret), {path.name: sha256(path) for path in paths})
            != self.public.manifest.commitment
        ):
            raise Refusal(
                f"The truth in {self.private} has been altered: it does not match the commitment in challenge.json. "
                "Restore it from a backup."
            )
        return paths

    def judge(self, track: str, split: str) -> Judge:
        if (track, split) not in self._judges:
            manifest = self.public.manifest
            self._judges[track, split] = Judge(manifest, manifest.track(track), split, self.truths[0].parent)
        return self._judges[track, split]

    def check_files(self, submissions: list[Submission], thorough: bool = False) -> None:
        """A file is hashed again when the file system says that it was touched, or always if `thorough`."""
        checked = {} if thorough else dict(self.ledger.run("SELECT name, signature FROM checked"))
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
                self.mark_checked(name)
                checked[name] = signature(path)

    def mark_checked(self, name: str) -> None:
        self.ledger.run("INSERT OR REPLACE INTO checked VALUES (?, ?)", name, signature(self.store / name))

    def card(self, row: Submission, split: str) -> Scorecard:
        for text, packed in self.ledger.run("SELECT card, terms FROM scores WHERE key = ?", self._key(row, split)):
            return replace(Scorecard.from_json(text, dict(np.load(io.BytesIO(packed)))), name=row.entry)
        card = self.judge(row.track, split).card(Upload.from_json(row.upload), self.store, row.entry)
        self.remember(row, split, card)
        return card

    def remember(self, row: Submission, split: str, card: Scorecard) -> None:
        packed = io.BytesIO()
        ranking = {
            name: terms for name, terms in card.terms.items() if name in (self.public.manifest.rules.rank, PDF_RANKING)
        }
        np.savez(packed, **ranking)  # type: ignore[arg-type]
        self.ledger.run(
            "INSERT OR REPLACE INTO scores VALUES (?, ?, ?)", self._key(row, split), card.to_json(), packed.getvalue()
        )

    def _key(self, row: Submission, split: str) -> str:
        """A new release, or a new metric, scores the stored files again."""
        return f"{row.digest} {row.track} {split} {__version__} {len(METRICS)}"
