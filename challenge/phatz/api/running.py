"""`run`."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from phatz import __version__
from phatz.catalogues.bands import CatalogueOptions
from phatz.catalogues.naming import parse_bands
from phatz.catalogues.photometry import Photometry
from phatz.catalogues.read import Catalogue
from phatz.chunks import check_scheduler
from phatz.errors import Refusal
from phatz.estimation.contract import FEWEST_TRAINING
from phatz.files import refuse_overwriting, user_path
from phatz.progress import progress
from phatz.public import MANIFEST, Public
from phatz.results.write import ResultRows, write_result
from phatz.running import runner
from phatz.running.codes import find_code
from phatz.running.resume import checkpoint, digest
from phatz.tables.ids import refuse_repeats
from phatz.tables.read import expand, is_path
from phatz.tables.write import output_format

log = logging.getLogger("phatz")


def run(
    code: str | Path,
    public: str | Path,
    out: str | Path,
    *,
    track: str | None = None,
    folds: int | None = None,
    catalogue: Any = None,
    bands: str | None = None,
    unit: str | None = None,
    zeropoint: float | None = None,
    seed: int = 0,
    scheduler: str | None = None,
) -> Path:
    """Train a code, write its estimates to `out`, and return that path.

    It estimates the test set; or with `folds` the training set, out of fold; or a `catalogue` with the same bands.
    """
    out, folder, found = user_path(out), Public(public), find_code(code)
    chosen = folder.manifest.track(track)
    output_format(out)
    refuse_overwriting(
        out,
        [
            *(folder.folder / name for name in folder.manifest.checksums),
            *(expand(catalogue) if is_path(catalogue) else ()),
        ],
    )
    if reason := runner.lacking(found, folder, chosen):
        raise Refusal(f"The code {found.name} cannot run here: {reason}. Choose another from `phatz list codes`.")
    if folds is not None and (catalogue is not None or not 2 <= folds <= chosen.train_size // FEWEST_TRAINING):
        raise Refusal(
            f"--folds must be at least 2, with {FEWEST_TRAINING} training objects for each, and without --catalogue."
        )
    other = None
    if catalogue is not None:
        named = parse_bands(bands) if bands else {}
        other = Catalogue(
            catalogue, CatalogueOptions({band: named.get(band, (None, None)) for band in chosen.bands}, unit, zeropoint)
        )
        other.require_errors()
        log.info(f"{other.table.source}: {other.describe()}")

    def targets(size: int | None = None) -> Iterator[Photometry]:
        if other is None:
            yield from folder.chunks("test", chosen, size)
            return
        seen = []
        for chunk in other.chunks([name for name in folder.manifest.kept if other.table.find(name)], size):
            seen.append(chunk.ids)
            yield chunk
        refuse_repeats(np.concatenate(seen), str(catalogue) if is_path(catalogue) else other.table.source)

    if scheduler:
        check_scheduler(scheduler)
    data = runner.training_data(folder, chosen, seed, targets)
    if folds:
        rows = runner.out_of_fold(found, data, folder.whole("train", chosen), folds, scheduler)
        write_result(out, _counted(rows, found.name, chosen.train_size))
        return out
    settings = [__version__, found.digest, seed, chosen.name, (folder.folder / MANIFEST).read_text("utf-8")]
    labelled = replace(data.photometry, columns={**data.photometry.columns, "z": data.redshift, "w": data.weight})
    with checkpoint(out, digest(repr(settings), labelled)) as kept:
        with progress(f"Training {found.name}", None):
            trained = runner.train(found, data)
        rows = kept.run(lambda chunks: runner.apply(trained, data.grid, chunks, scheduler), targets(runner.CHUNK))
        write_result(out, _counted(rows, found.name, None if other else chosen.test_size))
    return out


def _counted(chunks: Iterator[ResultRows], label: str, total: int | None) -> Iterator[ResultRows]:
    with progress(label, total) as advance:
        for chunk in chunks:
            advance(len(chunk.ids))
            yield chunk
