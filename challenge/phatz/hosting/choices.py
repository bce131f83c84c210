"""What a team may do with its entries once they are in."""

from phatz.errors import Refusal, unknown
from phatz.hosting.admission import clean_name, identity
from phatz.hosting.ledger import Ledger
from phatz.hosting.record import Record, Submission


def nominate_entry(ledger: Ledger, team: str, entry: str, track: str | None) -> list[Submission]:
    """Make that name the team's final entry: on `track`, or else on every track that has it."""
    with ledger.transaction():
        rows = [row for row in _named(ledger.read(), team, entry, track) if not row.late]
        if not rows:
            raise Refusal(f"{entry!r} came in late, so it cannot be ranked. Nominate another entry.")
        for row in rows:
            ledger.choose("nominate", row)
            ledger.note(f"{row.team} nominated {row.entry} on track {row.track}")
    return rows


def withdraw_entry(ledger: Ledger, team: str, entry: str, track: str | None) -> list[Submission]:
    """Take all that has been sent under that name off the boards: of `track`, or else of every track."""
    with ledger.transaction():
        rows = list({row.track: row for row in _named(ledger.read(), team, entry, track)}.values())
        for row in rows:
            ledger.choose("withdraw", row)
            ledger.note(f"{row.team} withdrew {row.entry} from track {row.track}")
    return rows


def _named(record: Record, team: str, entry: str, track: str | None) -> list[Submission]:
    if record.settings.closed:
        raise Refusal("The challenge is closed, so its entries are final.")
    current = [row for row in record.current if not row.is_yardstick and track in (None, row.track)]
    own = [row for row in current if identity(row.team) == identity(team)]
    if not own:
        raise unknown("team with an entry called", team, dict.fromkeys(row.team for row in current))
    rows = [row for row in own if row.entry == clean_name(entry, "an entry")]
    if not rows:
        raise unknown(f"entry of {own[0].team} called", entry, dict.fromkeys(row.entry for row in own))
    return rows
