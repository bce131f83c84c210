"""Runs codes on every track, each in a process of its own, and enters them."""

import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from phatz.errors import Refusal
from phatz.hosting.admission import REFERENCE_TEAM
from phatz.hosting.challenge import Challenge
from phatz.hosting.entries import Receipt, Sending, enter
from phatz.public import Track
from phatz.results.options import ReadOptions
from phatz.running.apart import run_apart
from phatz.running.finding import AnyCode
from phatz.running.runner import lacking
from phatz.tasks.running import entry_suffix, run_on_track, unsuited


@dataclass(frozen=True)
class ReferenceRun:
    """Exactly one of `receipt`, `skipped` and `failed` is set."""

    code: str
    track: str
    receipt: Receipt | None = None
    skipped: str | None = None
    failed: str | None = None
    #: Of the code's own error, if it raised one.
    traceback: str = ""


def run_references(
    challenge: Challenge, codes: Mapping[str, Sequence[AnyCode]], timeout: float
) -> Iterator[ReferenceRun]:
    """`codes` are by track. A code that fails, or takes over `timeout` seconds, stops no other."""
    for track in challenge.public.manifest.tracks:
        # A fault of the challenge's own must not be blamed on each code in turn.
        challenge.judge(track.name, "feedback")
        for code in codes[track.name]:
            try:
                yield _run(challenge, code, track, timeout)
            except Refusal as refusal:
                traceback = "\n".join(getattr(refusal, "__notes__", ()))
                yield ReferenceRun(code.name, track.name, failed=str(refusal), traceback=traceback)


def _run(challenge: Challenge, code: AnyCode, track: Track, timeout: float) -> ReferenceRun:
    # A user's own code is loaded only in its own process.
    if code.is_reference and (reason := unsuited(code, track) or lacking(code, challenge.public, track)):
        return ReferenceRun(code.name, track.name, skipped=reason)
    with tempfile.TemporaryDirectory(prefix="phatz-") as scratch:
        out = Path(scratch) / f"{code.name}{entry_suffix(track)}"
        start = time.perf_counter()
        run_apart(code, challenge.public.folder.resolve(), track.name, out, timeout, run_on_track)
        seconds = time.perf_counter() - start
        sending = Sending(REFERENCE_TEAM, code.name, track.name, kind="reference", seconds=seconds)
        return ReferenceRun(code.name, track.name, enter(challenge, out, ReadOptions(), sending))
