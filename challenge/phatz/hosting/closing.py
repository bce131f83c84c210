"""Closing a challenge. It cannot be undone, so it is planned first, and recorded only when nothing is left to fail."""

from dataclasses import dataclass, replace

from phatz.errors import Refusal
from phatz.hosting.cache import pack
from phatz.hosting.challenge import Challenge, Unreadable
from phatz.hosting.record import Record
from phatz.hosting.scorer import drain
from phatz.hosting.times import now

_EVENTS = {"closed": "Closed", "revealed": "Truth revealed"}


@dataclass(frozen=True)
class Closing:
    #: The ledger as it is, and as it will be.
    before: Record
    after: Record


def plan_closing(challenge: Challenge, reveal: bool) -> Closing:
    """Score whatever uploads are waiting, and then check and score every final entry."""
    drain(challenge)
    before = challenge.ledger.read()
    challenge.check_files(before.finalists, thorough=True)
    for row in before.finalists:
        try:
            challenge.card(row, "final")
        except Unreadable as refusal:
            raise Refusal(f"{refusal} Withdraw it, or have it sent again, and then close.") from refusal
    time = now()
    settings = replace(before.settings, closed=before.settings.closed or time)
    if reveal:
        settings = replace(settings, revealed=settings.revealed or time)
    after = replace(before, settings=settings, ranked=frozenset(row.id for row in before.finalists))
    events = [(time, _EVENTS[key]) for key in _changed(before, after)]
    return Closing(before, replace(after, log=[*before.log, *events]))


def record_closing(challenge: Challenge, closing: Closing) -> bool:
    """False, with nothing recorded, if an upload in time, an entry or a rule has changed the plan."""
    ledger = challenge.ledger
    with ledger.transaction():
        record = ledger.read()
        if (record.finalists, record.settings) != (closing.before.finalists, closing.before.settings):
            return False
        deadline = record.settings.deadline
        if not record.settings.closed and any(not deadline or old.received <= deadline for old in ledger.waiting()):
            return False
        if not record.settings.closed:
            ledger.freeze((row.id, pack(challenge.card(row, "final"))) for row in record.finalists)
        for key in _changed(record, closing.after):
            time = getattr(closing.after.settings, key)
            ledger.amend(key, time, _EVENTS[key], time)
    return True


def _changed(before: Record, after: Record) -> list[str]:
    return [key for key in _EVENTS if getattr(before.settings, key) != getattr(after.settings, key)]
