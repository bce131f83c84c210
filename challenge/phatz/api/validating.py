"""`validate`."""

import logging
from pathlib import Path
from typing import Any

from phatz.errors import Refusal
from phatz.files import refuse_overwriting, user_path
from phatz.public import Public
from phatz.results.options import ReadOptions
from phatz.tables.read import is_path
from phatz.tasks import find_task
from phatz.tasks.contract import Validation
from phatz.tasks.routing import by_track

log = logging.getLogger("phatz")


def validate(
    result: Any, public: str | Path, *, track: str | None = None, out: str | Path | None = None, **reading: Any
) -> Validation:
    """Say what an entry covers, or raise `Refusal` if it would not be accepted. No truth is needed.

    - `result`: a file or a table.
    - `public`: the challenge's public folder.
    - `track`: by default, the first.
    - `out`: a file in which to write the entry again, so that it needs no options.
    - `reading`: how the result is read, as for `evaluate`.
    """
    folder = Public(public)
    if isinstance(result, list) and len(result) == 1 and is_path(result[0]):
        (result,) = result
    validations = []
    with by_track(result, folder.manifest, track) as sources:
        if out and len(sources) > 1:
            raise Refusal(f"{result} enters several tracks, and --out is one file. Send the archive as it is.")
        for chosen, source in sources:
            task = find_task(chosen.task)
            entry = task.read(source, ReadOptions(**reading), chosen, None if source is result else str(result))
            validations.append(task.validate(entry, folder, chosen))
            if validations[-1].columns:
                log.info(f"Read as: {validations[-1].columns}")
        if out:
            refuse_overwriting(user_path(out), [user_path(result)] if is_path(result) else [])
            task.rewrite(entry, user_path(out))
    for other in validations[1:]:
        log.info(str(other))
    return validations[0]
