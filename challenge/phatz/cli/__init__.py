"""The command line: options in, one call to the API, and text out."""

import atexit
import gc
import logging
import os
import signal
import sys

# Importing them declares the commands.
from phatz.cli import (  # noqa: F401
    building,
    describing,
    entering,
    exporting,
    hosting,
    judging,
    participating,
    running,
    serving,
    starting,
    surveying,
    tomography,
)
from phatz.cli.application import app
from phatz.cli.output import note, printable
from phatz.errors import Refusal


class _Notes(logging.Handler):
    """Prints what the API logs."""

    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def main() -> None:
    """Run the command that was typed. A user's mistake ends in one line on stderr, and status 1."""
    _prepare_process()
    log = logging.getLogger("phatz")
    log.addHandler(_Notes())
    log.setLevel(logging.INFO)
    try:
        app(prog_name="phatz")
    except Refusal as refusal:
        # A refusal's notes hold the traceback of a user's own code.
        for line in "\n".join(getattr(refusal, "__notes__", ())).splitlines():
            note(line)
        sys.exit(f"Error: {printable(str(refusal))}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        cause = printable(f"{place}{error.strerror or error}")
        sys.exit(f"Error: {cause}. Check the path, its permissions and the free disk space.")


def _prepare_process() -> None:
    """Settings of the whole process, which the API leaves to its caller."""
    # phatz's own threads fill the cores. BLAS's would only spin, and starting them slows every command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The libraries make a million objects as they load, and sweeping those takes longer than a small command's work.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Unwind on SIGTERM as on Ctrl-C, so that half-written files are removed.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
