"""An entry's files, kept as they came and named by their hashes."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from phatz.errors import Refusal, reading
from phatz.files import sha256, sync, user_path
from phatz.results.options import ReadOptions
from phatz.results.parts import Part, find_parts
from phatz.tables.table import Limits

MOST_FILES = 10_000
_STORED_NAME = re.compile(r"[0-9a-f]{64}(\.[a-z0-9]{1,8})?")
#: Every digest covers these options, given or not. Any other is covered where it is given.
_FIRST_OPTIONS = ("point", "grid", "error")


@dataclass(frozen=True)
class Upload:
    #: Stored names: one list for each part of the result.
    parts: list[list[str]]
    #: The fields of `ReadOptions` that were given. `ids` is a stored name.
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_json(cls, text: str) -> "Upload":
        stored = json.loads(text)
        upload = cls(stored.pop("parts"), {name: value for name, value in stored.items() if value is not None})
        if not all(_STORED_NAME.fullmatch(name) for name in upload.files):
            raise Refusal("An entry's record names a file that is not a stored entry. The record has been altered.")
        return upload

    def to_json(self) -> str:
        return json.dumps({"parts": self.parts, **self.options})

    @property
    def files(self) -> list[str]:
        names = [name for part in self.parts for name in part]
        return [*names, self.options["ids"]] if "ids" in self.options else names

    @property
    def digest(self) -> str:
        """The same for the same bytes read in the same way, whatever the files were called."""
        meaning = [[name[:64] for name in self.files], *(self.options.get(name) for name in _FIRST_OPTIONS)]
        meaning += sorted(item for item in self.options.items() if item[0] not in (*_FIRST_OPTIONS, "ids"))
        return hashlib.sha256(json.dumps(meaning).encode()).hexdigest()

    def parts_in(self, folder: Path, label: str) -> list[Part]:
        return [Part(label, tuple(folder / name for name in part)) for part in self.parts]

    def options_in(self, folder: Path) -> ReadOptions:
        options = dict(self.options)
        if "ids" in options:
            options["ids"] = folder / options["ids"]
        return ReadOptions(**options)


def receive(source: Any, options: ReadOptions, limits: Limits, folder: Path, owned: bool = False) -> Upload:
    """Copy an entry's files into `folder`. It is the copies that are judged, since the originals may change.

    Files that are `owned` by the challenge never change, and are linked instead.
    """
    parts = [list(part.sources) for part in find_parts(source)]
    ids = [] if options.ids is None else [user_path(options.ids, "An entry's list of ids")]
    paths = [path for part in parts for path in part] + ids
    for path in paths:
        if not path.is_file():
            raise Refusal(f"{path} does not exist. Check the path.")
    label = paths[0].parent if isinstance(source, list) else source
    if len(paths) > MOST_FILES:
        raise Refusal(
            f"{label} is {len(paths):,} files, over the limit of {MOST_FILES:,}. Join them with `phatz validate --out`."
        )
    limits.check_size(str(label), sum(path.stat().st_size for path in paths))
    names = {path: _copy(path, folder, owned) for path in paths}
    given = given_options(options)
    if ids:
        given["ids"] = names[ids[0]]
    return Upload([[names[path] for path in part] for part in parts], given)


def given_options(options: ReadOptions) -> dict[str, Any]:
    """Those that are set, as JSON can hold them. `ids` is left out, since it is a file."""
    given = {item.name: getattr(options, item.name) for item in fields(options) if item.name != "ids"}
    if not isinstance(given["grid"], str | None):
        given["grid"] = np.asarray(given["grid"], float).tolist()
    return {name: value for name, value in given.items() if value is not None}


def stored_name(digest: str, suffix: str) -> str:
    """For a file with this SHA-256, whose own name had this suffix."""
    # The reader knows every format but R's by content, and an entry must not be in R's.
    named = digest + suffix.lower()
    return named if _STORED_NAME.fullmatch(named) and not suffix.lower().startswith(".rd") else digest


def _copy(path: Path, folder: Path, owned: bool) -> str:
    copy = folder / "copy"
    copy.unlink(missing_ok=True)
    if owned:
        copy.hardlink_to(path)
    else:
        # A file that cannot be opened is its sender's trouble. One that cannot be written is the host's.
        with reading(path, "a file"):
            original = path.open("rb")
        with original, copy.open("wb") as target:
            shutil.copyfileobj(original, target, 2**20)
    name = stored_name(sha256(copy), path.suffix)
    copy.replace(folder / name)
    return name


def keep(uploads: Iterable[Upload], incoming: Path, store: Path) -> None:
    """Move the files into the store. They are on the disk before the ledger speaks of them."""
    store.mkdir(exist_ok=True)
    for name in {name for upload in uploads for name in upload.files}:
        sync(incoming / name)
        (incoming / name).replace(store / name)
    sync(store)
