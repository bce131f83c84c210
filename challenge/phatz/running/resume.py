"""Finished chunks are kept beside the output, so that an interrupted run goes on from them."""

import logging
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
from filelock import FileLock, Timeout

from phatz.arrays import Ids
from phatz.catalogues.photometry import Photometry
from phatz.errors import Refusal
from phatz.files import whole
from phatz.results.write import ResultRows
from phatz.running import digests
from phatz.tables.parquet import from_arrow, to_arrow

log = logging.getLogger("phatz")


class Checkpoint:
    """A chunk is filed under a hash of its photometry and of a key for all else that its result depends on."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def run(
        self, key: str, compute: Callable[[Iterator[Photometry]], Iterator[ResultRows]], chunks: Iterable[Photometry]
    ) -> Iterator[ResultRows]:
        """Every chunk's result in order, computing only those that are not yet kept under this key."""
        self._announce(key)
        # For each chunk in flight: its file, and its ids if it is there already.
        queue: deque[tuple[Path, Ids | None]] = deque()

        def unfinished() -> Iterator[Photometry]:
            for chunk in chunks:
                path = self._folder / f"{key}-{digests.of_photometry(chunk)[:32]}.arrow"
                if path.exists():
                    queue.append((path, chunk.ids))
                else:
                    queue.append((path, None))
                    yield chunk

        def kept_so_far() -> Iterator[ResultRows]:
            while queue and (ids := queue[0][1]) is not None:
                yield self._load(queue.popleft()[0], ids)

        for rows in compute(unfinished()):
            yield from kept_so_far()
            self._save(queue.popleft()[0], rows)
            yield rows
        yield from kept_so_far()

    def _announce(self, key: str) -> None:
        """Say what becomes of an interrupted run's chunks, and remove those that cannot be used."""
        found = list(self._folder.glob("*.arrow"))
        stale = [path for path in found if not path.name.startswith(key)]
        for path in stale:
            path.unlink()
        if len(found) > len(stale):
            log.info(f"Resuming: {len(found) - len(stale):,} chunks of an interrupted run are reused.")
        elif stale:
            log.info("Starting again: the code or its input has changed since the interrupted run.")

    def _save(self, path: Path, rows: ResultRows) -> None:
        table = to_arrow({**rows.columns, **({} if rows.pdf is None else {"pdf": rows.pdf})})
        table = table.replace_schema_metadata({"grid": b"" if rows.grid is None else rows.grid.tobytes()})
        # Narrow PDFs are mostly zeros, and packing them lightly costs less than writing them.
        options = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", -5), use_threads=False)
        with whole(path) as draft, pa.ipc.new_file(str(draft), table.schema, options=options) as writer:
            writer.write_table(table)

    def _load(self, path: Path, ids: Ids) -> ResultRows:
        try:
            table = pa.ipc.open_file(path.read_bytes()).read_all()
        except (pa.ArrowInvalid, OSError) as error:
            path.unlink()
            raise Refusal(f"The saved chunk {path} was damaged, and is now removed. Run the command again.") from error
        grid = np.frombuffer(table.schema.metadata[b"grid"])
        columns = {name: from_arrow(table[name], len(grid)) for name in table.column_names}
        pdf = columns.pop("pdf", None)
        return ResultRows(ids, columns, pdf, None if pdf is None else grid)


@contextmanager
def checkpoint(out: Path) -> Iterator[Checkpoint]:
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
        try:
            yield Checkpoint(folder)
        except BaseException:
            if not any(folder.glob("*.arrow")):
                shutil.rmtree(folder)
            raise
        shutil.rmtree(folder)
