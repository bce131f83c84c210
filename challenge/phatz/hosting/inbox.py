"""Entries that arrive as `<team>/<track>/<entry>.*` in a synced folder or a git checkout."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

from filelock import FileLock

from phatz.errors import Refusal
from phatz.files import sha256, signature, write_text
from phatz.hosting.challenge import Challenge
from phatz.hosting.entries import AgainstRules, Receipt, enter
from phatz.hosting.ledger import Ledger, LedgerFault
from phatz.results.options import ReadOptions
from phatz.results.parts import find_parts

RECEIPT, REFUSAL = ".receipt.json", ".refusal.txt"
#: A file must hold still for this many seconds.
SETTLE = 2.0
#: A file younger than this that is unreadable or lacks rows may be a transfer that has paused.
YOUNG = 600.0
#: A file that crashes a parser would otherwise stop every pass, for every team.
ATTEMPTS = 2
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


@dataclass(frozen=True)
class _Seen:
    signature: str = ""
    #: Set once the answer stands for as long as the file is unchanged.
    sha256: str | None = None
    #: Passes that died on this file.
    attempts: int = 0

    def record(self, ledger: Ledger, key: str) -> None:
        ledger.run("INSERT OR REPLACE INTO inbox VALUES (?, ?, ?, ?)", key, *astuple(self))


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
        seen = {key: _Seen(*rest) for key, *rest in ledger.run("SELECT * FROM inbox")}
        files = {_key(path, folder): (path, signature(path)) for path in _files(folder)}
        if any(_age(path) < SETTLE and seen.get(key, _Seen()).signature != mark for key, (path, mark) in files.items()):
            time.sleep(SETTLE)
        for key, (path, mark) in files.items():
            last = seen.get(key, _Seen())
            if mark == last.signature and last.sha256:
                continue
            if not path.is_file() or signature(path) != mark:
                yield Outcome(path)
                continue
            digest, attempts = sha256(path), last.attempts if mark == last.signature else 0
            if digest == last.sha256:
                _Seen(mark, digest).record(ledger, key)
                continue
            _Seen(mark, None, attempts + 1).record(ledger, key)
            suspect = mark != last.signature and _age(path) < YOUNG
            try:
                receipt = _take(challenge, path, key, options, received, suspect, attempts)
            except (OSError, LedgerFault):
                _Seen(mark).record(ledger, key)
                raise
            except AgainstRules as refusal:
                outcome, settled = _refused(path, key, refusal), False
            except Refusal as refusal:
                outcome, settled = Outcome(path) if suspect else _refused(path, key, refusal), not suspect
            else:
                outcome, settled = _accepted(path, key, receipt), True
            _Seen(mark, digest if settled else None).record(ledger, key)
            yield outcome


def _take(
    challenge: Challenge, path: Path, key: str, options: ReadOptions, received: str | None, suspect: bool, attempts: int
) -> Receipt:
    parts = key.split("/")
    if len(parts) != 3:
        tracks = ", ".join(track.name for track in challenge.public.manifest.tracks)
        raise AgainstRules(
            f"{key} is in the wrong place. Put it in <team>/<track>/, where the track is one of: {tracks}."
        )
    if attempts >= ATTEMPTS:
        raise Refusal(f"Reading {key} stopped phatz {attempts} times, so it is probably damaged. Write it again.")
    if any(file.is_symlink() for part in find_parts(path) for file in part.sources):
        raise Refusal(f"{key} has a link for a companion. Send the files themselves.")
    return enter(challenge, path, parts[0], entry_name(path), parts[1], options, received, complete=suspect)


def _accepted(path: Path, key: str, receipt: Receipt) -> Outcome:
    _answer(path, RECEIPT, json.dumps(receipt.summary() | {"file": key}, indent=2, ensure_ascii=False))
    return Outcome(path, receipt)


def _refused(path: Path, key: str, refusal: Refusal) -> Outcome:
    message = str(refusal).replace(str(path), key)
    _answer(path, REFUSAL, message)
    return Outcome(path, refusal=message)


def _answer(path: Path, suffix: str, text: str) -> None:
    # A team that puts a folder in the answer's place gets no answer, and does not stop the pass.
    with suppress(IsADirectoryError):
        write_text(path.with_name(path.name + suffix), text + "\n")
        path.with_name(path.name + (REFUSAL if suffix == RECEIPT else RECEIPT)).unlink(missing_ok=True)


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
