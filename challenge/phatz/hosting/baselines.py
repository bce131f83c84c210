"""Runs codes on every track, each in a process of its own, and enters them."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from phatz.errors import Refusal
from phatz.hosting.admission import REFERENCE_TEAM
from phatz.hosting.challenge import Challenge
from phatz.hosting.entries import Receipt, Sending, enter
from phatz.public import Track
from phatz.results.options import ReadOptions
from phatz.running import runner
from phatz.running.codes import Code


@dataclass(frozen=True)
class Baseline:
    """Exactly one of the last three is set."""

    code: str
    track: str
    receipt: Receipt | None = None
    skipped: str | None = None
    failed: str | None = None


def run_baselines(challenge: Challenge, codes: Sequence[Code], timeout: float) -> Iterator[Baseline]:
    for track in challenge.public.manifest.tracks:
        challenge.judge(track.name, "feedback")
        for code in codes:
            with tempfile.TemporaryDirectory(prefix="phatz-") as scratch:
                out, start = Path(scratch) / f"{code.name}.parquet", time.perf_counter()
                try:
                    if code.is_reference and (reason := runner.lacking(code, challenge.public, track)):
                        yield Baseline(code.name, track.name, skipped=reason)
                        continue
                    _run_apart(code, challenge.public.folder, track, out, timeout)
                    seconds = time.perf_counter() - start
                    sending = Sending(REFERENCE_TEAM, code.name, track.name, kind="reference", seconds=seconds)
                    receipt = enter(challenge, out, ReadOptions(), sending)
                except Refusal as refusal:
                    yield Baseline(code.name, track.name, failed=str(refusal))
                else:
                    yield Baseline(code.name, track.name, receipt)


def _run_apart(code: Code, public: Path, track: Track, out: Path, timeout: float) -> None:
    """In a process group of its own, so that a crash or a hang takes nothing else with it."""
    command = [
        sys.executable,
        "-m",
        "phatz",
        "run",
        str(code.path),
        str(public.resolve()),
        f"--track={track.name}",
        f"--out={out}",
    ]
    with out.with_suffix(".log").open("w+", encoding="utf-8", errors="replace") as messages:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=messages, stderr=messages, start_new_session=True
        )
        try:
            process.wait(timeout)
        except subprocess.TimeoutExpired as error:
            raise Refusal(f"it did not finish within {timeout:g} s. Raise --timeout, or mend the code.") from error
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        messages.seek(0)
        lines = messages.read().strip().splitlines()
    if process.returncode or not out.exists():
        errors = [line.removeprefix("Error: ") for line in lines if line.startswith("Error: ")]
        raise Refusal(errors[-1] if errors else f"its process ended with status {process.returncode}.")
