"""The receipt or the refusal that is written beside each file of an inbox."""

import logging
import os
from pathlib import Path

from phatz.files import write_text
from phatz.hosting.inbox.listing import LONGEST_FILE_NAME

RECEIPT = ".receipt.json"
REFUSAL = ".refusal.txt"
log = logging.getLogger("phatz")


def answer(path: Path, suffix: str, text: str) -> bool:
    """Write it, in place of any answer of the other kind. False if it was there already."""
    target = _beside(path, suffix)
    content = text + "\n"
    try:
        if _holds(target, content):
            return False
        write_text(target, content)
        _beside(path, REFUSAL if suffix == RECEIPT else RECEIPT).unlink(missing_ok=True)
    except OSError as error:
        # A team whose folder cannot be written to does not stop the pass, and the next pass tries again.
        log.info(f"{target} could not be written: {error.strerror}.")
    return True


def _beside(path: Path, suffix: str) -> Path:
    name = os.fsdecode(os.fsencode(path.name)[:LONGEST_FILE_NAME])
    return path.with_name(name + suffix)


def _holds(target: Path, content: str) -> bool:
    encoded = content.encode()
    if target.is_symlink() or not target.is_file() or target.stat().st_size != len(encoded):
        return False
    return target.read_bytes() == encoded
