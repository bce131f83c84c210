"""`validate`."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from phatz.errors import Refusal
from phatz.files import refuse_overwriting, user_path
from phatz.hosting.validation import Validation, validate_entry
from phatz.public import Public
from phatz.results.options import ReadOptions
from phatz.results.read import Predictions, Result
from phatz.results.write import ResultRows, write_result
from phatz.tables.write import output_format

log = logging.getLogger("phatz")


def validate(
    result: Any, public: str | Path, *, track: str | None = None, out: str | Path | None = None, **reading: Any
) -> Validation:
    """Say what an entry covers, or raise `Refusal` if it would not be accepted. No truth is needed.

    `out` rewrites it as one file that needs no options. `reading` takes `point`, `ids`, `grid` and `error`.
    """
    folder = Public(public)
    chosen = folder.manifest.track(track)
    entry = Result(result, ReadOptions(**reading), chosen.limits)
    log.info(f"{entry.label}: {entry.describe()}")
    validation = validate_entry(entry, folder, chosen)
    if out:
        out = user_path(out)
        if output_format(out) == "csv" and entry.has_pdfs:
            raise Refusal(f"{out} would lose the PDFs. Use .parquet, .hdf5 or .fits.")
        refuse_overwriting(out, [*entry.paths, *(folder.folder / name for name in folder.manifest.checksums)])
        write_result(out, entry.map(_as_rows))
    return validation


def _as_rows(predictions: Predictions, _: None) -> ResultRows:
    ids, pdfs = predictions.ids, predictions.pdfs
    if pdfs is None:
        return ResultRows(ids, {"z_phot": predictions.z})
    return ResultRows(ids, {"z_phot": predictions.z}, pdfs.y.astype(np.float32), pdfs.x[0] if pdfs.shared else pdfs.x)
