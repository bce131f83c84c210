"""Downloads a challenge's `public/`, from a server or a static site, and checks it."""

import hashlib
import tempfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import requests

from phatz.errors import Refusal
from phatz.files import refuse_overwriting, sha256, whole
from phatz.progress import progress
from phatz.public import MANIFEST, Manifest, read_manifest
from phatz.remote.connection import PATIENCE, base_address, reaching

#: These change with the rules, and so have no checksum.
README = "README.md"
LARGEST_DESCRIPTION = 10_000_000


class Source:
    """The `public/` that is at an address, or beside it."""

    def __init__(self, url: str) -> None:
        base = base_address(url)
        for place in (f"{base}public/", base):
            self._base = place
            if (text := self._small(MANIFEST)) and text.lstrip().startswith(b"{"):
                break
        else:
            raise Refusal(f"{base} has no public/{MANIFEST}. Give the address of the challenge's front page.")
        self._description = text
        self.manifest = self._parsed(text)

    def copy_to(self, folder: Path, names: Iterable[str] | None = None) -> None:
        """Those of the `names` that the folder lacks; by default, all. No other file of the user's is replaced."""
        checksums = self.manifest.checksums
        lacking = [name for name in (checksums if names is None else names) if not _has(folder / name, checksums[name])]
        refuse_overwriting(folder)
        earlier = read_manifest(folder / MANIFEST) if (folder / MANIFEST).exists() else None
        if earlier and earlier.commitment != self.manifest.commitment:
            raise Refusal(f"{folder} holds another challenge. Name a new folder.")
        for name in lacking if earlier else (*lacking, README):
            if (folder / name).exists():
                raise Refusal(
                    f"{folder / name} is not the challenge's, or has been changed. Move it away, and try again."
                )
        for name in lacking:
            self._download(name, folder / name, checksums[name])
        for name, content in ((MANIFEST, self._description), (README, self._small(README))):
            if content:
                with whole(folder / name) as draft:
                    draft.write_bytes(content)

    def _parsed(self, text: bytes) -> Manifest:
        with tempfile.TemporaryDirectory(prefix="phatz-") as scratch:
            (path := Path(scratch, MANIFEST)).write_bytes(text)
            try:
                manifest = read_manifest(path)
            except Refusal as refusal:
                raise Refusal(str(refusal).replace(str(path), self._base + MANIFEST)) from refusal
        for name in manifest.checksums:
            place = PurePosixPath(name)
            if place.is_absolute() or not place.parts or any(part.startswith(".") for part in place.parts):
                raise Refusal(
                    f"{self._base}{MANIFEST} names a file outside the challenge: {name!r}. Tell its maintainer."
                )
        return manifest

    def _small(self, name: str) -> bytes | None:
        with reaching(self._base), requests.get(self._base + name, stream=True, timeout=PATIENCE) as answer:
            content = b""
            for block in answer.iter_content(2**20) if answer.ok else ():
                if len(content := content + block) > LARGEST_DESCRIPTION:
                    return None
            return content or None

    def _download(self, name: str, path: Path, checksum: str) -> None:
        url = self._base + quote(name)
        hashed = hashlib.sha256()
        with whole(path) as draft, reaching(url), requests.get(url, stream=True, timeout=PATIENCE) as answer:
            if not answer.ok:
                raise Refusal(f"{url} answers {answer.status_code} {answer.reason}. Ask the maintainer for the data.")
            with (
                draft.open("wb") as file,
                progress(name, int(answer.headers.get("content-length", 0)) or None) as advance,
            ):
                for block in answer.iter_content(2**20):
                    hashed.update(block)
                    advance(file.write(block))
            if hashed.hexdigest() != checksum:
                raise Refusal(f"{url} does not match its checksum in {MANIFEST}. Try again, or tell the maintainer.")


def _has(path: Path, checksum: str) -> bool:
    return path.is_file() and sha256(path) == checksum
