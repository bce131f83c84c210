"""Taking entries in under the rules, and what a team may do with them afterwards."""

import tempfile
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from phatz.errors import Refusal, unknown
from phatz.hosting.challenge import Challenge
from phatz.hosting.ledger import Ledger, Submission, now
from phatz.hosting.uploads import keep, receive
from phatz.hosting.validation import Validation, validate_entry
from phatz.results.options import ReadOptions
from phatz.scoring.scorecard import Scorecard

REFERENCE_TEAM = "reference"
LONGEST_NAME = 100


class AgainstRules(Refusal):
    """Refused for who sent it or when, so the same file may be accepted later."""


@dataclass(frozen=True)
class Receipt:
    submission: Submission
    validation: Validation
    #: On the feedback split, rounded.
    card: Scorecard
    #: Entries that the team may still send on that day.
    left: int

    def summary(self) -> dict[str, Any]:
        row = self.submission
        return self.card.summary() | {"team": row.team, "entry": row.entry, "track": row.track} | {
            "received": row.received, "late": bool(row.late), "digest": row.digest, "left_today": self.left,
        }  # fmt: skip


def clean_name(name: str, kind: str) -> str:
    name = " ".join(filter(None, unicodedata.normalize("NFC", name).split(" ")))
    if not 0 < len(name) <= LONGEST_NAME or any(unicodedata.category(c)[0] == "C" or c in "\u2028\u2029" for c in name):
        raise Refusal(f"{name[:40]!r} cannot be the name of {kind}. Use 1 to {LONGEST_NAME} printable characters.")
    return name


def identity(name: str) -> str:
    """Spellings that are one team, or a change of case would be a new quota."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def enter(
    challenge: Challenge,
    source: str | Path,
    team: str,
    entry: str,
    track_name: str | None,
    options: ReadOptions,
    received: str | None = None,
    kind: str = "team",
    seconds: float | None = None,
    complete: bool = False,
) -> Receipt:
    """Validate, score and record. With `complete`, a file that lacks rows is refused."""
    track, ledger = challenge.public.manifest.track(track_name), challenge.ledger
    row = Submission(
        None,
        clean_name(team, "a team"),
        clean_name(entry, "an entry"),
        track.name,
        kind,
        received or now(),
        "",
        "",
        seconds,
    )
    with tempfile.TemporaryDirectory(prefix=".incoming-", dir=challenge.private) as scratch:
        incoming = Path(scratch)
        upload = receive(source, options, track.limits, incoming)
        row = replace(row, digest=upload.digest, upload=upload.to_json())
        _admit(ledger, row)
        validation = validate_entry(upload.result(incoming, str(source), track.limits), challenge.public, track)
        if complete and validation.absent:
            raise Refusal(f"{source} lacks {validation.absent:,} test objects.")
        card = challenge.judge(track.name, "feedback").card(upload, incoming, str(source))
        with ledger.transaction():
            # Again under the lock, since another submission may have come in meanwhile.
            row, left = _admit(ledger, row)
            keep(upload, incoming, challenge.store)
            for name in upload.files:
                challenge.mark_checked(name)
            challenge.remember(row, "feedback", card)
            if not row.late:
                # A nominated file that comes again under a new name is still the one nominated.
                ledger.run(
                    "UPDATE nominations SET entry = ?4 WHERE team = ?1 AND track = ?2 AND ?3 = (SELECT digest FROM "
                    "submissions AS s WHERE s.team = ?1 AND s.track = ?2 AND s.entry = nominations.entry "
                    "ORDER BY received DESC, id DESC)",
                    *(row.team, row.track, row.digest, row.entry),
                )
            row = ledger.add(row)
    return Receipt(row, validation, card, left)


def _admit(ledger: Ledger, row: Submission) -> tuple[Submission, int]:
    """The submission under the team's known spelling, with what the rules make of it; and the quota left after it."""
    quota = ledger.setting("quota")
    if row.kind != "team":
        return row, quota
    if ledger.setting("revealed"):
        raise AgainstRules(
            "The truth has been revealed, so no more entries are taken. Use `phatz score` with it instead."
        )
    if identity(row.team) == REFERENCE_TEAM:
        raise AgainstRules(f"The team name {row.team!r} is kept for the reference codes. Choose another.")
    listed, history = ledger.setting("teams"), ledger.history()
    if listed is not None and identity(row.team) not in map(identity, listed):
        raise AgainstRules(
            f"{row.team!r} is not a listed team. Check the spelling, "
            "or add it to the file given to `phatz rules --teams`."
        )
    team = next(
        name
        for name in (*(old.team for old in history), *(listed or ()), row.team)
        if identity(name) == identity(row.team)
    )
    own = [old for old in history if old.team == team]
    charged = not any((old.digest, old.track) == (row.digest, row.track) for old in own)
    used = sum(old.charged and old.received[:10] == row.received[:10] for old in own)
    if charged and used >= quota:
        raise AgainstRules(
            f"{team} has used its quota of {quota} entries on {row.received[:10]}. Send this one after 00:00 UTC."
        )
    deadline = ledger.setting("deadline")
    late = bool(ledger.setting("closed") or (deadline and row.received > deadline))
    return replace(row, team=team, charged=charged, late=late), max(quota - used - charged, 0)


def nominate_entry(ledger: Ledger, team: str, entry: str, track: str | None) -> list[Submission]:
    with ledger.transaction():
        rows = [row for row in _find(ledger, team, entry, track) if not row.late]
        if not rows:
            raise Refusal(f"{entry!r} came in late, so it cannot be ranked. Nominate another entry.")
        for row in rows:
            ledger.run("INSERT OR REPLACE INTO nominations VALUES (?, ?, ?)", row.team, row.track, row.entry)
            ledger.note(f"{row.team} nominated {row.entry} on track {row.track}")
    return rows


def withdraw_entry(ledger: Ledger, team: str, entry: str, track: str | None) -> list[Submission]:
    with ledger.transaction():
        rows = _find(ledger, team, entry, track)
        for row in rows:
            same = (row.team, row.track, row.entry)
            ledger.run("UPDATE submissions SET withdrawn = 1 WHERE team = ? AND track = ? AND entry = ?", *same)
            ledger.run("DELETE FROM nominations WHERE team = ? AND track = ? AND entry = ?", *same)
            ledger.note(f"{row.team} withdrew {row.entry} from track {row.track}")
    return rows


def _find(ledger: Ledger, team: str, entry: str, track: str | None) -> list[Submission]:
    """On every track that has an entry of that name, unless one is given."""
    if ledger.setting("closed"):
        raise Refusal("The challenge is closed, so its entries are final.")
    current = [row for row in ledger.current() if not row.is_yardstick and track in (None, row.track)]
    own = [row for row in current if identity(row.team) == identity(team)]
    if not own:
        raise unknown("team with an entry called", team, dict.fromkeys(row.team for row in current))
    rows = [row for row in own if row.entry == clean_name(entry, "an entry")]
    if not rows:
        raise unknown(f"entry of {own[0].team} called", entry, dict.fromkeys(row.entry for row in own))
    return rows
