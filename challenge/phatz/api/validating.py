"""`validate`."""

import logging
from pathlib import Path
from typing import Any

from phatz.files import refuse_overwriting, user_path
from phatz.public import Public
from phatz.results.options import ReadOptions
from phatz.tasks import find_task
from phatz.tasks.contract import Validation

log = logging.getLogger("phatz")


def validate(
    result: Any, public: str | Path, *, track: str | None = None, out: str | Path | None = None, **reading: Any
) -> Validation:
    """Say what an entry covers, or raise `Refusal` if it would not be accepted. No truth is needed.

    `out` rewrites it as one file that needs no options. `reading` takes `point`, `ids`, `grid` and `error`.
    """
    folder = Public(public)
    chosen = folder.manifest.track(track)
    task = find_task(chosen.task)
    entry = task.read(result, ReadOptions(**reading), chosen, None)
    validation = task.validate(entry, folder, chosen)
    if validation.columns:
        log.info(f"Read as: {validation.columns}")
    if out:
        refuse_overwriting(user_path(out))
        task.rewrite(entry, user_path(out))
    return validation
