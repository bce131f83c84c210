"""`baselines`, `report`, `rescore`, `close` and `verify`."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from phatz.api.notebook_inputs import several
from phatz.errors import Refusal
from phatz.files import user_path
from phatz.hosting.baselines import Baseline, run_baselines
from phatz.hosting.challenge import Challenge
from phatz.hosting.ledger import now
from phatz.hosting.standings import challenge_boards
from phatz.reporting.site import write_site
from phatz.reporting.verification import verify_site
from phatz.running.codes import find_code, reference_codes
from phatz.scoring.metrics import METRICS

log = logging.getLogger("phatz")


def baselines(folder: str | Path, codes: Sequence[str | Path] = (), *, timeout: float = 600) -> list[Baseline]:
    """Run codes on every track, each in its own process, and enter them. By default, all the reference codes.

    A code that fails, or takes over `timeout` seconds, is reported in the list returned and stops no other.
    """
    if not timeout > 0:
        raise Refusal(f"A timeout of {timeout} s leaves no time. Give a positive one.")
    found, outcomes = [find_code(code) for code in several(codes) or reference_codes()], []
    with Challenge(folder) as challenge:
        metric = METRICS[challenge.manifest.rules.rank]
        for outcome in run_baselines(challenge, found, timeout):
            if receipt := outcome.receipt:
                value = metric.show(receipt.card.scores["all"][metric.name].value)
                note = f"{metric.name} {value} on the feedback split, in {receipt.submission.seconds:.1f} s"
            else:
                note = f"skipped: {outcome.skipped}" if outcome.skipped else f"failed: {outcome.failed}"
            log.info(f"{outcome.code} on {outcome.track}: {note}")
            outcomes.append(outcome)
    return outcomes


def report(folder: str | Path) -> list[dict[str, Any]]:
    """Write `site/`, and return the standings: a record for each entry."""
    with Challenge(folder) as challenge:
        return write_site(challenge)


def rescore(folder: str | Path) -> int:
    """Check every stored file against its hash, and score it again. Returns how many entries there are."""
    with Challenge(folder) as challenge:
        rows = [row for row in challenge.ledger.history() if not row.withdrawn]
        challenge.check_files(rows, thorough=True)
        challenge.judge(challenge.manifest.tracks[0].name, "feedback")
        challenge.ledger.run("DELETE FROM scores")
        for row in rows:
            challenge.card(row, "feedback")
        if challenge.ledger.setting("closed"):
            challenge_boards(challenge, "final")
        return sum(not row.is_yardstick for row in challenge.ledger.current())


def close(folder: str | Path, *, reveal: bool = False) -> list[dict[str, Any]]:
    """End a challenge, write `site/`, and return the final standings.

    `reveal` also publishes the truth; it can come later.
    """
    with Challenge(folder) as challenge:
        ledger = challenge.ledger
        # Closing cannot be undone, so whatever could fail is tried first.
        challenge.check_files(ledger.finalists(), thorough=True)
        challenge_boards(challenge, "final")
        with ledger.transaction():
            if not ledger.setting("closed"):
                ledger.amend("closed", now(), "Closed")
            if reveal and not ledger.setting("revealed"):
                ledger.amend("revealed", now(), "Truth revealed")
        return write_site(challenge)


def verify(site: str | Path, *, public: str | Path | None = None) -> dict[str, Any]:
    """Check a revealed site, or raise `Refusal`: its truth against the commitment, and its scores against the entries.

    `public` is a copy of `public/` from before the close, whose commitment the site must have.
    """
    return verify_site(user_path(site), user_path(public) if public else None)
