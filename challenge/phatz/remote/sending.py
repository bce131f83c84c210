"""Sends an entry to a server, and waits for its receipt."""

import logging
import shutil
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

from phatz.errors import Refusal
from phatz.files import sha256
from phatz.progress import progress
from phatz.remote.connection import Server, Unreachable

Answer = TypeVar("Answer")
#: Seconds between tries, after a connection has failed. They outlast a server's restart.
PAUSES = (1, 2, 4, 8, 15, 30)
log = logging.getLogger("phatz")


@dataclass(frozen=True)
class RemoteReceipt:
    """A server's receipt."""

    fields: dict[str, Any]

    def summary(self) -> dict[str, Any]:
        """As `submit --json` prints it."""
        return self.fields


@contextmanager
def as_one_file(paths: list[Path]) -> Iterator[Path]:
    """The file, or an archive of them all. The same files give the same archive, so that a retry is known as one."""
    if len(paths) == 1:
        yield paths[0]
        return
    with tempfile.TemporaryDirectory(prefix="phatz-") as scratch:
        folders = list(dict.fromkeys(path.parent for path in paths))
        with zipfile.ZipFile(Path(scratch, "entry.zip"), "w") as archive:
            for path in paths:
                member = zipfile.ZipInfo(f"{folders.index(path.parent):05}/{path.name}")
                with path.open("rb") as file, archive.open(member, "w", force_zip64=True) as target:
                    shutil.copyfileobj(file, target, 2**20)
        yield Path(scratch, "entry.zip")


def send(server: Server, path: Path, track: str, entry: str, options: dict[str, Any]) -> RemoteReceipt:
    """Upload a file, and wait until it is scored. A refusal is raised with its reason."""
    address = f"entries/{quote(track, safe='')}/{quote(entry, safe='')}"
    headers = {"X-Checksum-SHA256": sha256(path), "Content-Type": "application/octet-stream"}

    def upload() -> dict[str, Any]:
        with progress(f"Sending {path.name}", path.stat().st_size) as advance:
            body = _Body(path, advance)
            return server.ask("PUT", address, params={"name": path.name[-100:], **options}, headers=headers, data=body)

    accepted = _persistently(upload)
    log.info(f"Upload {accepted['number']} arrived at {accepted['received']}. `phatz status` shows it from now on.")
    with progress("Waiting for the receipt", None):
        found = _answered(server, accepted["number"])
    if found["state"] == "refused":
        raise Refusal(found["reason"])
    return RemoteReceipt(found["receipt"])


def _answered(server: Server, number: int) -> dict[str, Any]:
    """What the server says of an upload once it waits no longer."""
    pause = 0.1
    while True:
        found = _persistently(lambda: server.ask("GET", f"entries/{number}"))
        if found["state"] != "waiting":
            return found
        pause = min(1.5 * pause, 2)
        time.sleep(pause)


@dataclass(frozen=True)
class _Body:
    """A file as `requests` streams it, with its length."""

    path: Path
    advance: Callable[[int], None]

    def __len__(self) -> int:
        return self.path.stat().st_size

    def __iter__(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            while block := file.read(2**20):
                yield block
                self.advance(len(block))


def _persistently(request: Callable[[], Answer]) -> Answer:
    for pause in PAUSES:
        try:
            return request()
        except Unreachable as fault:
            log.info(f"{fault} Trying again in {pause} s.")
            time.sleep(pause)
    return request()
