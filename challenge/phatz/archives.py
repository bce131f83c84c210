"""Entries that come as a zip or a tar archive."""

import errno
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from phatz.errors import Refusal, reading
from phatz.files import user_path

MOST_MEMBERS = 10_000
#: A member's name, its size, and the function that opens it.
_Member = tuple[str, int, Callable[[], IO[bytes] | None]]


def is_archive(source: Any) -> bool:
    """By its content. NumPy's and spreadsheets' own zip files are not archives."""
    if not isinstance(source, str | Path) or not (path := user_path(source)).is_file():
        return False
    with reading(path, "an archive"):
        if _is_zip(path):
            with zipfile.ZipFile(path) as archive:
                own_formats = (
                    name.endswith((".npy", "[Content_Types].xml", "mimetype")) for name in archive.namelist()
                )
                return not any(own_formats)
        try:
            with tarfile.open(path) as tar:
                return tar.next() is not None
        except (tarfile.TarError, EOFError):
            return False


@contextmanager
def unpacked(source: Any, most_bytes: int = 10**12, scratch: Path | None = None) -> Iterator[Any]:
    """A temporary folder of its files if `source` is an archive, and otherwise `source` itself.

    The folder is made in `scratch`, or with the system's temporary files. Links and hidden files are left out.
    """
    if not is_archive(source):
        yield source
        return
    with tempfile.TemporaryDirectory(prefix="archive-", dir=scratch) as folder:
        try:
            _unpack(user_path(source), Path(folder), most_bytes)
            yield Path(folder)
        except Refusal as refusal:
            refusal.args = (str(refusal).replace(folder, str(source)),)
            raise


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def _members(path: Path) -> Iterator[_Member]:
    """Folders and links have nothing to open."""
    with reading(path, "an archive"):
        if _is_zip(path):
            with zipfile.ZipFile(path) as archive:
                for item in archive.infolist():
                    yield (
                        item.filename,
                        item.file_size,
                        (lambda: None) if item.is_dir() else partial(archive.open, item),
                    )
        else:
            with tarfile.open(path) as tar:
                for member in tar:
                    yield member.name, member.size, partial(tar.extractfile, member) if member.isreg() else lambda: None


def _unpack(path: Path, folder: Path, most_bytes: int) -> None:
    total = 0
    for count, (name, size, opened) in enumerate(_members(path), 1):
        total += size
        if count > MOST_MEMBERS or total > most_bytes:
            raise Refusal(
                f"{path} holds over {MOST_MEMBERS:,} files or {most_bytes:,} bytes. Leave out what is not needed."
            )
        place = PurePosixPath(name.replace("\\", "/").lstrip("/"))
        if any(part.startswith((".", "__MACOSX")) for part in place.parts):
            continue
        with reading(path, "an archive"):
            if (member := opened()) is None:
                continue
        with member, _created(folder / place, path) as target:
            _copy(path, member, target)


def _created(place: Path, archive: Path) -> IO[bytes]:
    try:
        place.parent.mkdir(parents=True, exist_ok=True)
        return place.open("xb")
    except OSError as error:
        if error.errno not in (errno.EEXIST, errno.ENOTDIR, errno.ENAMETOOLONG):
            raise
        raise Refusal(f"{archive} has a file's name twice, or one that is too long. Make it again.") from error


def _copy(archive: Path, member: IO[bytes], target: IO[bytes]) -> None:
    """A fault in reading is the archive's, and one in writing is the disk's."""
    while True:
        with reading(archive, "an archive"):
            block = member.read(2**20)
        if not block:
            return
        target.write(block)
