"""The child process that writes the site whenever the ledger changes, by whatever route."""

import os
import select
import sys
import time
from pathlib import Path

from phatz.api.publishing import report
from phatz.errors import Refusal
from phatz.hosting.challenge import Challenge

#: Seconds between looks at the ledger.
WATCH = 0.25
#: Seconds before a site that could not be written is tried again.
RETRY = 10.0


def keep_published(folder: Path) -> None:
    """Prints a line after each attempt. It ends when standard input does, and so with its parent."""
    os.nice(10)
    published = None
    with Challenge(folder, writable=False) as challenge:
        seen = None
        while not select.select([sys.stdin], [], [], WATCH)[0]:
            if (revision := challenge.ledger.revision()) == seen:
                continue
            seen = revision
            if (record := challenge.ledger.read()) == published:
                continue
            try:
                report(folder)
                published = record
                print(flush=True)
            except (Refusal, OSError) as error:
                print(f"The site cannot be written, and will be tried again: {error}", file=sys.stderr)
                print(flush=True)
                seen = None
                time.sleep(RETRY)


if __name__ == "__main__":
    keep_published(Path(sys.argv[1]))
