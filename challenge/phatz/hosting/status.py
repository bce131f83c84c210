"""What one team may know of its own entries."""

from dataclasses import dataclass
from typing import Any, Literal

from phatz.hosting.admission import identity
from phatz.hosting.arrivals import uploads_left
from phatz.hosting.challenge import Challenge
from phatz.hosting.times import now


@dataclass(frozen=True)
class EntryStatus:
    number: int
    entry: str
    #: Until it is scored, None for an upload that left the track to the server.
    track: str | None
    received: str
    state: Literal["waiting", "scored", "refused"]
    #: Whether it is the team's final entry on its track, as things stand.
    final: bool = False
    nominated: bool = False
    #: Whether it is on the board: not withdrawn, and not replaced by a later one of its name.
    current: bool = False
    withdrawn: bool = False
    late: bool = False
    #: While it is waiting: the files of all teams that are ahead of it.
    ahead: int | None = None
    receipt: dict[str, Any] | None = None
    reason: str | None = None
    description: str | None = None


@dataclass(frozen=True)
class TeamStatus:
    team: str
    quota: int
    #: New files that the team may still send today.
    left_today: int
    deadline: str | None
    closed: str | None
    #: Oldest first.
    entries: list[EntryStatus]


def team_status(challenge: Challenge, team: str) -> TeamStatus:
    ledger = challenge.ledger
    with ledger.transaction(writing=False):
        record = ledger.read()
        arrivals = ledger.arrivals(team)
        queue = [arrival.number for arrival in ledger.waiting()]
        own = [row for row in record.history if row.kind == "team" and identity(row.team) == identity(team)]
        receipts = ledger.receipts(row.id for row in own)
    entries = {}
    for arrival in arrivals:
        entries[arrival.number] = EntryStatus(
            arrival.number,
            arrival.entry,
            arrival.track,
            arrival.received,
            "refused" if arrival.reason else "waiting",
            ahead=queue.index(arrival.number) if arrival.number in queue else None,
            reason=arrival.reason,
        )
    current = {row.id for row in record.current}
    final = {row.id for row in record.finalists}
    for row in own:
        entries[row.id] = EntryStatus(
            row.id,
            row.entry,
            row.track,
            row.received,
            "scored",
            final=row.id in final,
            nominated=row.id in final and record.nominations.get((row.team, row.track)) == row.entry,
            current=row.id in current,
            withdrawn=row.withdrawn,
            late=row.late,
            receipt=receipts.get(row.id),
            description=record.descriptions.get(row.name),
        )
    settings = record.settings
    left = uploads_left(record, arrivals, team, now())
    ordered = [entries[number] for number in sorted(entries)]
    return TeamStatus(team, settings.quota, left, settings.deadline, settings.closed, ordered)
