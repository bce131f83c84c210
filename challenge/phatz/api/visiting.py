"""`fetch`, `join` and `status`, and what `submit`, `nominate` and `withdraw` do at an address."""

import hashlib
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pooch

from phatz.api.validating import validate
from phatz.archives import is_archive
from phatz.errors import Refusal
from phatz.files import user_path
from phatz.hosting.uploads import given_options
from phatz.remote.connection import Server
from phatz.remote.fetching import Source
from phatz.remote.sending import RemoteReceipt, as_one_file, send
from phatz.results.options import ReadOptions
from phatz.results.parts import find_parts
from phatz.tasks.routing import ANY_TRACK


def fetch(url: str, folder: str | Path) -> Path:
    """Download a challenge's `public/` into `folder`, check every file, and return the folder.

    `url` is the challenge's front page, on a server or a static host. Files that are there already are kept, so an
    interrupted download goes on, and a second one brings the rules up to date.
    """
    Source(url).copy_to(user_path(folder))
    return user_path(folder)


def join(url: str, team: str, *, invitation: str) -> dict[str, str]:
    """Name a new `team` at a challenge's `url`, with the maintainer's `invitation`.

    It returns the team's name and its token, which is never shown again.
    """
    return Server(url, signed=False).ask("POST", "teams", json={"invitation": invitation, "team": team})


def status(url: str, *, token: str | None = None) -> dict[str, Any]:
    """Return a team's quota at a challenge's `url`, and its entries.

    Each entry has its receipt, its place in the queue, or why it was refused. By default the `token` is that in
    `PHATZ_TOKEN`.
    """
    return Server(url, token).ask("GET", "team")


def choose_at(url: str, action: str, message: dict[str, Any], token: str | None) -> list[Any]:
    """The entries that one of `nominations`, `withdrawals` and `descriptions` applied to."""
    server = Server(url, token)
    team = server.ask("GET", "team")["team"]
    return [SimpleNamespace(team=team, **entry) for entry in server.ask("POST", action, json=message)]


def submit_at(
    url: str, file: Path, entry: str, track: str | None, reading: dict[str, Any], public: Any, token: str | None
) -> RemoteReceipt:
    """Validate here, so that a mistake costs no upload; then send, and wait."""
    server = Server(url, token)
    server.ask("GET", "team")
    if not entry.strip("."):
        raise Refusal(f"{entry!r} cannot be part of an address. Give the entry another name.")
    options = ReadOptions(**reading)
    with tempfile.TemporaryDirectory(prefix="phatz-") as scratch:
        # The server takes one file, and options that fit in an address.
        needs_rewriting = options.ids is not None or not isinstance(options.grid, str | None)
        rewritten = Path(scratch, f"{file.stem}.parquet") if needs_rewriting else None
        valid = validate(file, public or _ids_of(server.base, file, track), track=track, out=rewritten, **reading)
        paths = [rewritten] if rewritten else [path for part in find_parts(file) for path in part.sources]
        address = ANY_TRACK if track is None and is_archive(file) else valid.track
        with as_one_file(paths) as path:
            return send(server, path, address, entry, {} if rewritten else given_options(options))


def _ids_of(url: str, file: Path, track: str | None) -> Path:
    """A copy of as much of `public/` as validating needs. It is kept for the next time."""
    source = Source(url)
    manifest = source.manifest
    tracks = manifest.tracks if track is None and is_archive(file) else [manifest.track(track)]
    names = {each.file(part) for each in tracks for part in ("test", "train")} & manifest.checksums.keys()
    contents = repr((manifest.commitment, manifest.checksums))
    folder = pooch.os_cache("phatz") / "challenges" / hashlib.sha256(contents.encode()).hexdigest()[:32]
    source.copy_to(folder, sorted(names))
    return folder
