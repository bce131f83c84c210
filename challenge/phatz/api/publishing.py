"""`baselines`, `report`, `rescore`, `close` and `verify`."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from phatz.api.notebook_inputs import several
from phatz.errors import Refusal
from phatz.files import user_path
from phatz.hosting.challenge import Challenge
from phatz.hosting.closing import plan_closing, record_closing
from phatz.hosting.judge import gives_feedback
from phatz.hosting.reference_runs import ReferenceRun, run_references
from phatz.hosting.rescoring import rescore_entries
from phatz.reporting.folder import publish, staged
from phatz.reporting.site import render_site
from phatz.reporting.verification import verify_site
from phatz.tasks.running import codes_by_track

log = logging.getLogger("phatz")


def baselines(
    folder: str | Path,
    codes: Sequence[str | Path] = (),
    *,
    timeout: float = 600,
    commands: Sequence[str] = (),
    settings: Mapping[str, Any] | Sequence[str] = (),
) -> list[ReferenceRun]:
    """Run codes on every track, each in its own process, and enter them. Returns what became of each run.

    - `folder`: the challenge's.
    - `codes`: names or paths; by default, each track's reference codes.
    - `timeout`: the seconds that one run may take. A code that fails or takes longer stops no other.
    - `commands`, `settings`: programs in any language, and the codes' own settings, as for `run`.
    """
    if not timeout > 0:
        raise Refusal(f"A timeout of {timeout} s leaves no time. Give a positive one.")
    runs = []
    with Challenge(folder) as challenge:
        found = codes_by_track(challenge.public.manifest, several(codes), several(commands), settings)
        for run in run_references(challenge, found, timeout):
            for line in run.traceback.splitlines():
                log.info(line)
            log.info(f"{run.code} on {run.track}: {_outcome(challenge, run)}")
            runs.append(run)
    return runs


def _outcome(challenge: Challenge, run: ReferenceRun) -> str:
    if not run.receipt:
        return f"skipped: {run.skipped}" if run.skipped else f"failed: {run.failed}"
    if not gives_feedback(challenge.public.manifest):
        return f"entered, in {run.receipt.submission.seconds:.1f} s; scores are shown at the close"
    metric = challenge.judge(run.track, "feedback").contests[0].metric
    value = metric.show(run.receipt.card.scores["all"][metric.name].value)
    return f"{metric.name} {value} on the feedback split, in {run.receipt.submission.seconds:.1f} s"


def report(folder: str | Path) -> list[dict[str, Any]]:
    """Write `site/` in a challenge's `folder`, and return the standings: a record for each entry."""
    with Challenge(folder, writable=False) as challenge, challenge.publishing():
        site = render_site(challenge, challenge.ledger.read())
        publish(challenge.site, site.files, challenge.private)
    return site.standings


def rescore(folder: str | Path) -> int:
    """Check each file that a challenge's `folder` holds against its hash, and score it again. Returns their number.

    Each entry whose scores have changed is named. Those of a closed challenge, and its ranks, stay as they were.
    """
    with Challenge(folder) as challenge, challenge.publishing():
        record = challenge.ledger.read()
        for change in rescore_entries(challenge, record):
            log.info(change)
        return sum(not row.is_yardstick for row in (record.finalists if record.settings.closed else record.current))


def close(folder: str | Path, *, reveal: bool = False) -> list[dict[str, Any]]:
    """End the challenge in a `folder`, write `site/`, and return the final standings.

    `reveal` also publishes the truth. That can be done later, by closing again.
    """
    with Challenge(folder) as challenge, challenge.publishing():
        # It is planned again if an entry comes in meanwhile.
        while True:
            closing = plan_closing(challenge, reveal)
            site = render_site(challenge, closing.after)
            with staged(challenge.site, site.files, challenge.private) as put_in_place:
                if record_closing(challenge, closing):
                    put_in_place()
                    return site.standings


def verify(site: str | Path, *, public: str | Path | None = None) -> dict[str, Any]:
    """Check a revealed site, or raise `Refusal`: its truth against the commitment, and its scores against the entries.

    - `site`: its folder, its archive, or the challenge that holds it.
    - `public`: a copy of `public/` from before the close, whose commitment the site must have.
    """
    return verify_site(user_path(site), user_path(public) if public else None)
