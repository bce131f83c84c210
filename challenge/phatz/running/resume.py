"""Finished chunks are kept beside the output, so that an interrupted run goes on from them."""

import hashlib
import logging
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
from filelock import FileLock, Timeout

from phatz.catalogues.photometry import Photometry
from phatz.errors import Refusal
from phatz.files import whole
from phatz.results.write import ResultRows
from phatz.tables.parquet import from_arrow, to_arrow

log = logging.getLogger("phatz")


class Checkpoint:
    """A chunk is filed under a hash of its photometry and of all that went into training, so nothing stale is used."""

    def __init__(self, folder: Path, fingerprint: str) -> None:
        self._folder, self._fingerprint = folder, fingerprint

    def run(
        self, compute: Callable[[Iterator[Photometry]], Iterator[ResultRows]], chunks: Iterable[Photometry]
    ) -> Iterator[ResultRows]:
        """Every chunk's result in order, computing only those that are not yet kept."""
        queue: deque[tuple[Path, Photometry, bool]] = deque()

        def unfinished() -> Iterator[Photometry]:
            for chunk in chunks:
                path = self._path(chunk)
                # Of a kept chunk, only the ids are needed again.
                queue.append((path, chunk.in_bands([]), kept := path.exists()))
                if not kept:
                    yield chunk

        def kept_so_far() -> Iterator[ResultRows]:
            while queue and queue[0][2]:
                yield self._load(*queue.popleft()[:2])

        for rows in compute(unfinished()):
            yield from kept_so_far()
            self._save(queue.popleft()[0], rows)
            yield rows
        yield from kept_so_far()

    def _path(self, chunk: Photometry) -> Path:
        return self._folder / f"{digest(self._fingerprint, chunk)}.arrow"

    def _save(self, path: Path, rows: ResultRows) -> None:
        table = to_arrow({**rows.columns, **({} if rows.pdf is None else {"pdf": rows.pdf})})
        table = table.replace_schema_metadata({"grid": b"" if rows.grid is None else rows.grid.tobytes()})
        with whole(path) as draft, pa.ipc.new_file(str(draft), table.schema) as writer:
            writer.write_table(table)

    def _load(self, path: Path, chunk: Photometry) -> ResultRows:
        try:
            table = pa.ipc.open_file(path.read_bytes()).read_all()
        except pa.ArrowInvalid as error:
            path.unlink()
            raise Refusal(f"The saved chunk {path} was damaged, and is now removed. Run the command again.") from error
        grid = np.frombuffer(table.schema.metadata[b"grid"])
        columns = {name: from_arrow(table[name], len(grid)) for name in table.column_names}
        pdf = columns.pop("pdf", None)
        return ResultRows(chunk.ids, columns, pdf, None if pdf is None else grid)


def digest(text: str, photometry: Photometry) -> str:
    hashed = hashlib.sha256(text.encode())
    for values in (photometry.ids, photometry.flux, photometry.error, *photometry.columns.values()):
        hashed.update(
            np.ascontiguousarray(values.astype(str) if values.dtype == object else values).view(np.uint8).data
        )
    return hashed.hexdigest()[:32]


@contextmanager
def checkpoint(out: Path, fingerprint: str) -> Iterator[Checkpoint]:
    """Removed when the block succeeds, or if it holds nothing."""
    folder = out.with_name(f".{out.name}.chunks")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "lock").acquire(timeout=0)
    except Timeout as error:
        raise Refusal(f"Another run is writing {out}. Wait for it, or name another file.") from error
    with lock:
        for draft in out.parent.iterdir():
            if draft.name.startswith(f".{out.name}.") and draft.suffix == ".partial":
                draft.unlink()
        if finished := len(list(folder.glob("*.arrow"))):
            log.info(f"Resuming: {finished:,} chunks of an interrupted run are reused where nothing has changed.")
        try:
            yield Checkpoint(folder, fingerprint)
        except BaseException:
            if not any(folder.glob("*.arrow")):
                shutil.rmtree(folder)
            raise
        shutil.rmtree(folder)
