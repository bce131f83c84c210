"""Writing files and folders so that they appear whole or not at all."""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from phatz.errors import Refusal


def user_path(path: Any, what: str = "This") -> Path:
    """With any ~ expanded, as pandas and astropy do."""
    if not isinstance(path, str | os.PathLike):
        raise Refusal(f"{what} must be a file or a folder, and a {type(path).__name__} was given. Save it first.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib raises on ~$name, which is a file's name)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sync(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """A hidden path to write a file or folder at, which takes the place of `path` if the block succeeds."""
    # Not resolved: a link at `path` is replaced, never written through.
    path = Path(os.path.abspath(path))  # noqa: PTH100
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        yield draft
        draft.replace(path)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with whole(path) as draft:
        draft.write_text(text, encoding="utf-8")


def is_vacant(path: Path) -> bool:
    """Whether a new folder can go here without replacing anything."""
    return not path.exists() or (path.is_dir() and not any(path.iterdir()))


def signature(path: Path) -> str:
    """Changes whenever the file does. Unlike the modification time, the change time cannot be set back."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def refuse_overwriting(out: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse to write a file or a folder over one of a command's `inputs`, or among any challenge's own files."""
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise Refusal(f"{out} is an input of this command, and would be lost. Name another file to write.")
    # A link is replaced where it stands, so that place counts as well as the one it points to.
    for place in (out.resolve(), out.parent.resolve() / out.name):
        for folder in (place, *place.parents):
            if _belongs_to_challenge(folder, place):
                raise Refusal(f"{out} is among a challenge's own files, in {folder}. Write it outside that folder.")


def _belongs_to_challenge(folder: Path, place: Path) -> bool:
    """Whether `folder` is a challenge's `private/` or `public/`, in which `place` must not be written."""
    if (folder / "ledger.sqlite").is_file() and (folder / "secret").is_file():
        return True
    if not (folder / "challenge.json").is_file():
        return False
    if folder.name == "public" and (folder.parent / "private" / "ledger.sqlite").is_file():
        return True
    # A participant may work inside their own copy of public/, so there only what they were given is protected.
    try:
        given = json.loads((folder / "challenge.json").read_text("utf-8-sig"))["checksums"]
    except (ValueError, KeyError, TypeError):
        return False
    return place.relative_to(folder).as_posix() in (*given, "challenge.json", "README.md")
