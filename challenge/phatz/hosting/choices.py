"""What a team may do with its entries once they are in."""

import unicodedata

from phatz.errors import Refusal, unknown
from phatz.hosting.admission import AgainstRules, clean_name, identity
from phatz.hosting.ledger import Ledger
from phatz.hosting.record import Record, Submission

LONGEST_DESCRIPTION = 2000


def nominate_entry(ledger: Ledger, team: str, entry: str, track: str | None) -> list[Submission]:
    """Make that name the team's final entry: on `track`, or else on every track that has it."""
    with ledger.transaction():
        rows = [row for row in _named(_while_open(ledger), team, entry, track) if not row.late]
        if not rows:
            raise Refusal(f"{entry!r} came in late, so it cannot be ranked. Nominate another entry.")
        for row in rows:
            ledger.choose("nominate", row)
            ledger.note(f"{row.team} nominated {row.entry} on track {row.track}")
    return rows


def withdraw_entry(ledger: Ledger, team: str, entry: str, track: str | None) -> list[Submission]:
    """Take all that has been sent under that name off the boards: of `track`, or else of every track."""
    with ledger.transaction():
        rows = list({row.track: row for row in _named(_while_open(ledger), team, entry, track)}.values())
        for row in rows:
            ledger.choose("withdraw", row)
            ledger.note(f"{row.team} withdrew {row.entry} from track {row.track}")
    return rows


def describe_entry(ledger: Ledger, team: str, entry: str, track: str | None, text: str) -> list[Submission]:
    """Put a team's own words on the page of that name. This may be done after the close too."""
    text = "\n".join(line.rstrip() for line in text.strip().expandtabs().splitlines())
    if len(text) > LONGEST_DESCRIPTION or any(unicodedata.category(c) in ("Cc", "Cs") for c in text.replace("\n", "")):
        raise Refusal(f"A description may have {LONGEST_DESCRIPTION:,} characters of plain text at most.")
    with ledger.transaction():
        rows = _named(ledger.read(), team, entry, track)
        for row in rows:
            ledger.describe(row, text)
    return rows


def _while_open(ledger: Ledger) -> Record:
    record = ledger.read()
    if record.settings.closed:
        raise AgainstRules("The challenge is closed, so its entries are final.")
    return record


def _named(record: Record, team: str, entry: str, track: str | None) -> list[Submission]:
    current = [row for row in record.current if not row.is_yardstick and track in (None, row.track)]
    own = [row for row in current if identity(row.team) == identity(team)]
    if not own:
        raise unknown("team with an entry called", team, dict.fromkeys(row.team for row in current))
    rows = [row for row in own if row.entry == clean_name(entry, "an entry")]
    if not rows:
        raise unknown(f"entry of {own[0].team} called", entry, dict.fromkeys(row.entry for row in own))
    return rows
