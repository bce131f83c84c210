"""Scoring the stored entries again, and naming each one whose scores this release corrects."""

import math
from collections.abc import Iterator, Mapping

from phatz.hosting.challenge import Challenge, Unreadable
from phatz.hosting.record import Record, Submission

Metrics = Mapping[str, float | None]


def rescore_entries(challenge: Challenge, record: Record) -> Iterator[str]:
    """A sentence for each entry that scores otherwise than it did. After the close, nothing is changed."""
    rows = [row for row in record.history if not row.withdrawn]
    challenge.check_files(rows, thorough=True)
    challenge.judge(challenge.public.manifest.tracks[0].name, "feedback")
    challenge.cache.clear()
    receipts = challenge.ledger.receipts(row.id for row in rows)
    for row in record.finalists if record.settings.closed else record.current:
        try:
            if record.settings.closed:
                yield from _compare_final(challenge, row)
            else:
                yield from _correct_receipt(challenge, row, receipts.get(row.id, {}))
        except Unreadable as refusal:
            outcome = "Its final rank stands." if record.settings.closed else "It is left off the boards."
            yield f"{refusal} {outcome}"


def difference(earlier: Metrics, fresh: Metrics) -> str | None:
    """The first metric that both have and that differs by more than another machine's rounding, in words."""
    for name, value in earlier.items():
        other = fresh.get(name, value)
        if value is None or other is None:
            same = value is other
        else:
            same = math.isclose(value, other, rel_tol=1e-7, abs_tol=1e-10)
        if not same:
            return f"{name} was {_shown(value)}, and is now {_shown(other)}"
    return None


def _shown(value: float | None) -> str:
    return "withheld" if value is None else f"{value:.8g}"


def _compare_final(challenge: Challenge, row: Submission) -> Iterator[str]:
    frozen = challenge.card(row, "final").summary()["metrics"]
    if change := difference(frozen, challenge.fresh_card(row, "final").summary()["metrics"]):
        yield f"{row.team}'s entry {row.entry} on track {row.track}: {change}. Its final scores and rank stand."


def _correct_receipt(challenge: Challenge, row: Submission, receipt: dict) -> Iterator[str]:
    summary = challenge.fresh_card(row, "feedback").summary()
    if change := difference(receipt.get("metrics", {}), summary["metrics"]):
        event = f"{row.team}'s entry {row.entry} on track {row.track} was scored again: {change}"
        ranked_by = {name: summary["metrics"].get(name) for name in receipt.get("ranked_by", ())}
        with challenge.ledger.transaction():
            challenge.ledger.add_receipt(row.id, {**receipt, **summary, "ranked_by": ranked_by})
            challenge.ledger.note(event)
        yield f"{event}."
