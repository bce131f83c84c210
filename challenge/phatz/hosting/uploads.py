"""An entry's files, kept as they came and named by their hashes."""

import hashlib
import json
import re
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from phatz.errors import Refusal
from phatz.files import sha256, sync, user_path
from phatz.results.options import ReadOptions
from phatz.results.parts import Part, find_parts
from phatz.results.read import Result
from phatz.tables.table import Limits

MOST_FILES = 10_000
_STORED_NAME = re.compile(r"[0-9a-f]{64}(\.[a-z0-9]{1,8})?")


@dataclass(frozen=True)
class Upload:
    #: Stored names: one list for each part of the result.
    parts: list[list[str]]
    point: str | None = None
    ids: str | None = None
    grid: str | list[float] | None = None
    error: str | None = None

    @classmethod
    def from_json(cls, text: str) -> "Upload":
        upload = cls(**json.loads(text))
        if not all(_STORED_NAME.fullmatch(name) for name in upload.files):
            raise Refusal("An entry's record names a file that is not a stored entry. The record has been altered.")
        return upload

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @property
    def files(self) -> list[str]:
        return [name for part in self.parts for name in part] + ([self.ids] if self.ids else [])

    @property
    def digest(self) -> str:
        """The same for the same bytes read in the same way, whatever the files were called."""
        meaning = [[name[:64] for name in self.files], self.point, self.grid, self.error]
        return hashlib.sha256(json.dumps(meaning).encode()).hexdigest()

    def result(self, folder: Path, label: str, limits: Limits) -> Result:
        parts = [Part(label, tuple(folder / name for name in part)) for part in self.parts]
        return Result(
            parts, ReadOptions(self.point, self.ids and folder / self.ids, self.grid, self.error), limits, label
        )


def receive(source: str | Path, options: ReadOptions, limits: Limits, folder: Path) -> Upload:
    """Copy the files first, and judge the copies: the originals may change meanwhile."""
    parts = [list(part.sources) for part in find_parts(source)]
    ids = [] if options.ids is None else [user_path(options.ids, "An entry's list of ids")]
    paths = [path for part in parts for path in part] + ids
    for path in paths:
        if not path.is_file():
            raise Refusal(f"{path} does not exist. Check the path.")
    if len(paths) > MOST_FILES:
        raise Refusal(
            f"{source} is {len(paths):,} files, over the limit of {MOST_FILES:,}. "
            "Join them with `phatz validate --out`."
        )
    limits.check_size(str(source), sum(path.stat().st_size for path in paths))
    names = {}
    for path in paths:
        shutil.copyfile(path, copy := folder / "copy")
        name = sha256(copy)
        # The reader knows every format but R's by content, and an entry must not be in R's.
        named = name + path.suffix.lower()
        names[path] = named if _STORED_NAME.fullmatch(named) and not path.suffix.lower().startswith(".rd") else name
        copy.replace(folder / names[path])
    grid = options.grid if options.grid is None or isinstance(options.grid, str) else [float(z) for z in options.grid]
    stored = [[names[path] for path in part] for part in parts]
    return Upload(stored, options.point, names[ids[0]] if ids else None, grid, options.error)


def keep(upload: Upload, incoming: Path, store: Path) -> None:
    """On the disk before the ledger speaks of them."""
    store.mkdir(exist_ok=True)
    for name in set(upload.files):
        sync(incoming / name)
        (incoming / name).replace(store / name)
    sync(store)
