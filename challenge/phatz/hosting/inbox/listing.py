"""What is in an inbox: the files that may be entries, and why each of the others is not one."""

import os
import re
import stat
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

#: A file younger than this many seconds may be a transfer that has paused.
YOUNG = 600.0
LONGEST_FILE_NAME = 200
#: Our own answers with any copies of them, hidden files, and what file managers and editors leave.
_NOT_SENT = re.compile(r"\.(receipt\b.*\.json|refusal\b.*\.txt)|^(\.|~\$|thumbs\.db$|desktop\.ini$|__macosx$)", re.I)
#: What a maintainer keeps beside the teams' folders.
_DOCUMENT = re.compile(r"^(readme|licen[cs]e|codeowners)\b|\.md$", re.I)
_ARCHIVE = re.compile(r"\.(zip|tgz|tar(\.\w+)?)$", re.I)
_TEMPORARY = re.compile(r"^~|\.(part|partial|tmp|temp|crdownload|download|filepart|!sync|!ut)$", re.I)
#: Of Syncthing; Dropbox and Nextcloud; ownCloud; Seafile; rclone; and git's merges.
_CONFLICT = re.compile(
    r"\.sync-conflict-|\([^()]*conflict[^()]*\)|_conflict-\d|\.conflict\d*(\.|$)|_(backup|base|local|remote)_\d{3,}\.",
    re.I,
)
_BACKUP = re.compile(r"~$|^#.*#$|\.(bak|bkp|backup|old|orig|rej|save|swp|swo)\d*(\.|$)", re.I)
#: How file managers and some sync tools name a copy. It is one only if the original is beside it.
_COPY = re.compile(
    r"(?:copy of )?(.+?)(?: ?\(\d+\)| - copy(?: \(\d+\))?| copy(?: \d+)?| \(copy\)|-(?:desktop|laptop)-\w+)?", re.I
)


@dataclass(frozen=True)
class Found:
    path: Path
    #: Its path within the inbox.
    key: str
    #: Why it is not an entry, if it is not.
    reason: str | None = None


def entry_name(path: str | Path) -> str:
    name = re.sub(r"\.(gz|bz2|xz)$", "", Path(path).name)
    return Path(name).stem if Path(name).suffix[1:2].isalpha() else name


def age(path: Path) -> float:
    return time.time() - path.lstat().st_mtime


def list_inbox(inbox: Path, tracks: Sequence[str]) -> Iterator[Found]:
    """Links are never followed: one could point at the truth, or at another team's file."""
    folders = [inbox]
    while folders:
        folder = folders.pop()
        try:
            names = sorted(os.listdir(folder))  # noqa: PTH208
        except OSError as error:
            if folder == inbox:
                raise
            yield _found(folder, inbox, f"cannot be read: {error.strerror}. Check its permissions.")
            continue
        for path in (folder / name for name in names if not _NOT_SENT.search(name)):
            try:
                mode = path.lstat().st_mode
                if stat.S_ISDIR(mode):
                    folders.append(path)
                elif not _is_passed_over(path, inbox):
                    yield _found(path, inbox, _objection(path.relative_to(inbox), mode, names, tracks))
            except FileNotFoundError:
                continue
            except OSError as error:
                yield _found(path, inbox, f"cannot be read: {error.strerror}. Check its permissions.")


def _found(path: Path, inbox: Path, objection: str | None) -> Found:
    key = path.relative_to(inbox).as_posix()
    return Found(path, key, objection and f"{key if key.isprintable() else ascii(key)} {objection}")


def _is_passed_over(path: Path, inbox: Path) -> bool:
    if _TEMPORARY.search(path.name):
        return age(path) < YOUNG
    return path.parent == inbox and bool(_DOCUMENT.search(path.name))


def _objection(place: Path, mode: int, beside: Sequence[str], tracks: Sequence[str]) -> str | None:
    """`place` is a file's path within the inbox, and `beside` the names in its folder."""
    if not stat.S_ISREG(mode):
        return "is a link or a special file, and is not followed. Put the file itself here."
    kinds = {"a temporary file": _TEMPORARY, "a conflict copy": _CONFLICT, "a backup": _BACKUP, "a note": _DOCUMENT}
    for kind, pattern in kinds.items():
        if pattern.search(place.name):
            return f"has the name of {kind}, so it is not an entry. To enter it, give it another name."
    original = _COPY.fullmatch(place.stem)
    if original and original[1] != place.stem and original[1] + place.suffix in beside:
        return "has the name of a copy of the file beside it, so it is not an entry. To enter it, give it another name."
    in_a_track = len(place.parts) == 3 and place.parts[1] in tracks
    for_several_tracks = len(place.parts) == 2 and len(tracks) > 1 and _ARCHIVE.search(place.name)
    if not (in_a_track or for_several_tracks):
        return f"is in the wrong place. Put it in <team>/<track>/, where the track is one of: {', '.join(tracks)}."
    if not str(place).isprintable() or len(os.fsencode(place.name)) >= LONGEST_FILE_NAME:
        return f"has a name that cannot be used. Give it one of under {LONGEST_FILE_NAME} printable characters."
    return None
