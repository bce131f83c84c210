"""Brings a folder of pages up to date. It replaces or deletes only the files that it can prove it wrote."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from phatz import __version__
from phatz.errors import Refusal, check_format, reading
from phatz.files import refuse_overwriting, sha256, whole, write_text
from phatz.reporting.digests import Digests

#: Contents by relative path. A path stands for a file to copy.
Files = dict[str, str | bytes | Path]

FORMAT_VERSION = 2
#: The SHA-256 of every file written.
LIST = "files.json"
#: Says that the list is ours, and gives the format version.
STAMP = "phatz.json"
#: While the folder is being changed: every hash that each of our files may have.
_UNDER_WAY = ".phatz-writing.json"
#: A folder of version 1 has no stamp, and always has these.
_VERSION_1_FILES = {"index.html", "pdfs.html", "metrics.html", "compare-1.html", "site.css", "site.js", "scores.json"}


def listed(folder: Path) -> dict[str, str]:
    """The hashes of the files that phatz wrote there. It is empty if the folder has no list, or somebody else's."""
    try:
        names = dict(json.loads((folder / LIST).read_text("utf-8")))
    except (FileNotFoundError, ValueError, TypeError):
        return {}
    if STAMP not in names and not names.keys() >= _VERSION_1_FILES:
        return {}
    return {name: digest for name, digest in names.items() if _is_within(name)}


def written_by(folder: Path) -> str:
    """The release that wrote the folder. One in a later format is refused."""
    if not (folder / STAMP).is_file():
        return "0.1.0"
    with reading(folder / STAMP, "a site's stamp"):
        stamp = json.loads((folder / STAMP).read_text("utf-8"))
        check_format(stamp["format_version"], FORMAT_VERSION, folder / STAMP)
        return str(stamp["phatz"])


def publish(folder: Path, files: Files, scratch: Path | None = None) -> None:
    """Write the `files`, and remove those of the last time that are no longer among them."""
    with staged(folder, files, scratch) as put_in_place:
        put_in_place()


@contextmanager
def staged(folder: Path, files: Files, scratch: Path | None = None) -> Iterator[Callable[[], None]]:
    """Do all of `publish` that can fail, and give the function that does the rest.

    The files wait in `scratch`, which by default is in the folder itself. Where one is given, hashes are remembered
    there, so that a file which has not changed is neither read nor copied again.
    """
    refuse_overwriting(folder)
    hashes = Digests(scratch / "cache" / "site-digests.json" if scratch else None)
    files, digests = with_list(files, hashes)
    ours = _ours(folder)
    changed = [name for name in files if _needs_writing(folder, name, digests[name], ours, hashes)]
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".staging-", dir=scratch or folder) as waiting:
        drafts = {name: Path(waiting, str(index)) for index, name in enumerate(changed)}
        for name, draft in drafts.items():
            _write(draft, files[name])
        possible = {name: [*ours.get(name, ()), digests.get(name)] for name in ours.keys() | digests.keys()}
        write_text(folder / _UNDER_WAY, json.dumps(possible))

        def put_in_place() -> None:
            # Pages come late, so that none links to a file that is not there yet.
            for name in sorted(drafts, key=lambda name: (name == LIST, name.endswith(".html"), "/" not in name, name)):
                with whole(folder / name) as draft:
                    shutil.move(drafts[name], draft)
                hashes.note(folder / name, digests[name])
            for name in ours.keys() - files.keys():
                _remove(folder, name, ours[name])
            (folder / _UNDER_WAY).unlink()
            hashes.save()

        yield put_in_place


def with_list(files: Files, hashes: Digests | None = None) -> tuple[Files, dict[str, str]]:
    """The files with their stamp and their list, and the SHA-256 of each."""
    hashes = hashes or Digests(None)

    def digest(content: str | bytes | Path) -> str:
        return hashes.of(content) if isinstance(content, Path) else hashlib.sha256(as_bytes(content)).hexdigest()

    files = {**files, STAMP: json.dumps({"format_version": FORMAT_VERSION, "phatz": __version__}) + "\n"}
    digests = {name: digest(content) for name, content in files.items()}
    files[LIST] = json.dumps(digests, indent=0, sort_keys=True) + "\n"
    digests[LIST] = digest(files[LIST])
    return files, digests


def as_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _is_within(name: str) -> bool:
    path = Path(name)
    return not path.is_absolute() and ".." not in path.parts


def _ours(folder: Path) -> dict[str, list[str]]:
    """By name: the hashes that prove a file to be one that phatz wrote."""
    ours = {name: [digest] for name, digest in listed(folder).items()}
    if ours:
        written_by(folder)
        ours[LIST] = [sha256(folder / LIST)]
    if (folder / _UNDER_WAY).is_file():
        with reading(folder / _UNDER_WAY, "a list of files"):
            interrupted = json.loads((folder / _UNDER_WAY).read_text("utf-8"))
            ours |= {name: digests for name, digests in interrupted.items() if _is_within(name)}
    return ours


def _needs_writing(folder: Path, name: str, digest: str, ours: dict[str, list[str]], hashes: Digests) -> bool:
    """Refuses where somebody else's file is in the way."""
    path = folder / name
    found = hashes.of(path) if path.is_file() else None
    if found == digest:
        return False
    in_the_way = [folder / parent for parent in Path(name).parents if (folder / parent).is_file()]
    if (path.exists() or path.is_symlink()) and (found is None or found not in ours.get(name, ())):
        in_the_way.append(path)
    if in_the_way:
        raise Refusal(
            f"{in_the_way[0]} is not from an earlier report, or has been edited since, and would be lost. "
            "Move it away, or write to another folder."
        )
    return True


def _write(path: Path, content: str | bytes | Path) -> None:
    if isinstance(content, Path):
        shutil.copyfile(content, path)
    else:
        path.write_bytes(as_bytes(content))


def _remove(folder: Path, name: str, digests: list[str]) -> None:
    path = folder / name
    if path.is_file() and sha256(path) in digests:
        path.unlink()
        if path.parent != folder and not any(path.parent.iterdir()):
            path.parent.rmdir()
