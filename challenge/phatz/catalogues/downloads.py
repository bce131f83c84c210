"""Public files, fetched on first use and checked against the registry in `datasets/`."""

import os
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from phatz.content import bundled
from phatz.errors import Refusal
from phatz.files import sha256
from phatz.progress import progress


@dataclass(frozen=True)
class Download:
    #: Below the data folder: the repository's name, then the path within it.
    name: str
    url: str
    sha256: str
    size: int


def registry() -> dict[str, Download]:
    sources = tomllib.loads((bundled("datasets") / "downloads" / "registry.toml").read_text("utf-8"))
    return {
        f"{folder}/{path}": Download(
            f"{folder}/{path}",
            f"https://raw.githubusercontent.com/{source['repository']}/{source['commit']}/{path}",
            **facts,
        )
        for folder, source in sources.items()
        for path, facts in source["files"].items()
    }


def fetch(download: Download) -> Path:
    """From the folder that `PHATZ_DATA` names, or the user's cache; downloaded if it is absent or corrupt."""
    import pooch

    path = Path(os.environ.get("PHATZ_DATA") or pooch.os_cache("phatz")).expanduser().resolve() / download.name
    if path.is_file() and sha256(path) == download.sha256:
        return path
    pooch.get_logger().setLevel("WARNING")
    try:
        with progress(path.name, download.size) as advance:
            downloader = pooch.HTTPDownloader(progressbar=_Bar(advance), timeout=30, chunk_size=2**16)
            pooch.retrieve(download.url, download.sha256, path.name, path.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if "hash" in str(error) else type(error).__name__
        raise Refusal(
            f"{download.url} could not be downloaded ({cause}). Fetch it by hand and put it at {path}, "
            "or set PHATZ_DATA to a folder that has it."
        ) from error
    return path


class _Bar:
    """The part of tqdm's interface that pooch calls."""

    def __init__(self, advance: Callable[[int], None]) -> None:
        self.update = advance

    def reset(self) -> None:
        self.update = lambda _: None

    close = reset
