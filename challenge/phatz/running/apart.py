"""Runs a code on a track in a process of its own, so that a crash or a hang takes nothing else with it."""

import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from phatz.errors import Refusal
from phatz.public import Public, Track
from phatz.running.finding import AnyCode
from phatz.running.jobs import run_track
from phatz.running.runner import lacking

#: Writes a code's entry for a track.
Run = Callable[[AnyCode, Public, Track, Path], None]
_JOB, _REASON = "job.pickle", "reason.json"


def run_apart(code: AnyCode, public: Path, track: str, out: Path, timeout: float, run: Run = run_track) -> None:
    """Write the code's estimates of the track's test set to `out` within `timeout` seconds, or raise the reason."""
    with tempfile.TemporaryDirectory(prefix="phatz-") as scratch:
        folder = Path(scratch)
        (folder / _JOB).write_bytes(pickle.dumps((run, code, public, track, out)))
        status = _wait_for([sys.executable, "-P", "-m", __name__, scratch], timeout)
        if (folder / _REASON).exists():
            message, *notes = json.loads((folder / _REASON).read_text("utf-8"))
            refusal = Refusal(message)
            for note in notes:
                refusal.add_note(note)
            raise refusal
    if status or not out.exists():
        raise Refusal(f"its process ended with status {status}.")


def _wait_for(command: list[str], timeout: float) -> int:
    """The exit status. The process has a group of its own, so that whatever it starts is ended with it."""
    silent = subprocess.DEVNULL
    environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ}
    process = subprocess.Popen(
        command, stdin=silent, stdout=silent, stderr=silent, env=environment, start_new_session=True
    )
    try:
        return process.wait(timeout)
    except subprocess.TimeoutExpired as error:
        raise Refusal(f"it did not finish within {timeout:g} s. Raise --timeout, or mend the code.") from error
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _work(folder: Path) -> None:
    # Its scratch files then go with the folder, even if it is killed.
    tempfile.tempdir = str(folder)
    run, code, place, name, out = pickle.loads((folder / _JOB).read_bytes())
    try:
        public = Public(place)
        track = public.manifest.track(name)
        if reason := lacking(code, public, track):
            raise Refusal(f"The code {code.name} cannot run here: {reason}.")
        run(code, public, track, out)
    except (Refusal, OSError) as error:
        (folder / _REASON).write_text(json.dumps([str(error), *getattr(error, "__notes__", ())]), "utf-8")


if __name__ == "__main__":
    _work(Path(sys.argv[1]))
