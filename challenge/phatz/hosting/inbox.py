"""Entries that arrive as `<team>/<track>/<entry>.*` in a synced folder or a git checkout."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from phatz.errors import Refusal
from phatz.files import sha256, signature, write_text
from phatz.hosting.challenge import Challenge
from phatz.hosting.entries import AgainstRules, Receipt, enter
from phatz.results.options import ReadOptions
from phatz.results.parts import find_parts

RECEIPT, REFUSAL = ".receipt.json", ".refusal.txt"
#: A file must hold still for this many seconds.
SETTLE = 2.0
#: A file younger than this that is unreadable or lacks rows may be a transfer that has paused.
YOUNG = 600.0
_UNFINISHED = (
    RECEIPT,
    REFUSAL,
    ".part",
    ".partial",
    ".tmp",
    ".temp",
    ".crdownload",
    ".download",
    ".filepart",
    "~",
    ".md",
)


@dataclass(frozen=True)
class Outcome:
    """With neither a receipt nor a refusal, the file waits for the next pass."""

    path: Path
    receipt: Receipt | None = None
    refusal: str | None = None


def entry_name(path: str | Path) -> str:
    name = Path(path).name.removesuffix(".gz")
    return Path(name).stem if Path(name).suffix[1:2].isalpha() else name


def take_inbox(challenge: Challenge, folder: Path, options: ReadOptions, received: str | None) -> Iterator[Outcome]:
    if not folder.is_dir():
        raise Refusal(f"{folder} is not a folder. Give the inbox, which holds <team>/<track>/<entry>.csv and the like.")
    ledger = challenge.ledger
    # A fault of the challenge's own must stop the pass, not be written beside every file as a refusal.
    challenge.judge(challenge.public.manifest.tracks[0].name, "feedback")
    with FileLock(challenge.private / "inbox.lock"):
        known = {path: (mark, digest) for path, mark, digest in ledger.run("SELECT * FROM inbox")}
        files = {path: signature(path) for path in _files(folder)}
        if any(
            _age(path) < SETTLE and known.get(_key(path, folder), (None,))[0] != mark for path, mark in files.items()
        ):
            time.sleep(SETTLE)
        for path, mark in files.items():
            key = _key(path, folder)
            last_mark, last_digest = known.get(key, (None, None))
            if mark == last_mark and last_digest:
                continue
            if not path.is_file() or signature(path) != mark:
                yield Outcome(path)
                continue
            digest: str | None = sha256(path)
            if digest != last_digest:
                outcome, settled = _take(
                    challenge, path, key, options, received, mark != last_mark and _age(path) < YOUNG
                )
                digest = digest if settled else None
                yield outcome
            ledger.run("INSERT OR REPLACE INTO inbox VALUES (?, ?, ?)", key, mark, digest)


def _take(
    challenge: Challenge, path: Path, key: str, options: ReadOptions, received: str | None, suspect: bool
) -> tuple[Outcome, bool]:
    """The outcome, and whether it stands for as long as the file is unchanged."""
    receipt_path, refusal_path = (path.with_name(path.name + suffix) for suffix in (RECEIPT, REFUSAL))
    parts = key.split("/")
    try:
        if len(parts) != 3:
            tracks = ", ".join(track.name for track in challenge.public.manifest.tracks)
            raise AgainstRules(
                f"{key} is in the wrong place. Put it in <team>/<track>/, where the track is one of: {tracks}."
            )
        if any(file.is_symlink() for part in find_parts(path) for file in part.sources):
            raise Refusal(f"{key} has a link for a companion. Send the files themselves.")
        receipt = enter(challenge, path, parts[0], entry_name(path), parts[1], options, received, complete=suspect)
    except Refusal as refusal:
        if suspect and not isinstance(refusal, AgainstRules):
            return Outcome(path), False
        message = str(refusal).replace(str(path), key)
        write_text(refusal_path, message + "\n")
        receipt_path.unlink(missing_ok=True)
        return Outcome(path, refusal=message), not isinstance(refusal, AgainstRules)
    write_text(receipt_path, json.dumps(receipt.summary() | {"file": key}, indent=2, ensure_ascii=False) + "\n")
    refusal_path.unlink(missing_ok=True)
    return Outcome(path, receipt), True


def _files(folder: Path) -> list[Path]:
    """Oldest first. Links are never followed: one could point at the truth, or at another team's file."""
    paths = [*folder.glob("*/*"), *folder.glob("*/*/*")]
    return sorted(
        (
            path
            for path in paths
            if path.is_file()
            and path.resolve() == folder.resolve() / path.relative_to(folder)
            and not any(part.startswith((".", "~")) for part in path.relative_to(folder).parts)
            and not path.name.lower().endswith(_UNFINISHED)
            and _key(path, folder).isprintable()
            and len(path.name.encode()) < 200
        ),
        key=lambda path: (path.stat().st_mtime_ns, path),
    )


def _key(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix()


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime
