"""Taking an entry in: it is copied, validated, scored and recorded, and its sender gets a receipt."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from phatz.errors import Refusal
from phatz.hosting.admission import admitted, clean_name, quota_left
from phatz.hosting.challenge import Challenge
from phatz.hosting.record import Record, Submission
from phatz.hosting.times import now
from phatz.hosting.uploads import Upload, keep, receive
from phatz.results.options import ReadOptions
from phatz.scoring.scorecard import Scorecard
from phatz.tasks.contract import Validation


@dataclass(frozen=True)
class Sending:
    """Who sends a file, as what, and when."""

    team: str
    entry: str
    #: By default, the first.
    track: str | None = None
    #: The host's time, if it is not now; and the team's, if that is earlier.
    received: str | None = None
    sent: str | None = None
    #: For a file that had to wait: the number that it got when it was first seen.
    number: int | None = None
    #: `team`, or `reference` with the `seconds` that the code took.
    kind: str = "team"
    seconds: float | None = None


@dataclass(frozen=True)
class Receipt:
    submission: Submission
    validation: Validation
    #: On the feedback split, rounded.
    card: Scorecard
    #: New files that the team may still send on that day.
    left: int
    #: The team's final entry on the track, as things now stand.
    final: Submission | None

    def summary(self) -> dict[str, Any]:
        """As `submit --json` prints it."""
        row = self.submission
        return {
            **self.card.summary(),
            "number": row.id,
            "team": row.team,
            "entry": row.entry,
            "track": row.track,
            "received": row.received,
            "late": row.late,
            "digest": row.digest,
            "left_today": self.left,
            "final_entry": self.final and self.final.entry,
        }


def enter(
    challenge: Challenge, source: str | Path, options: ReadOptions, sending: Sending, complete: bool = False
) -> Receipt:
    """Validate, score and record a file. With `complete`, one that lacks rows is refused."""
    track = challenge.public.manifest.track(sending.track)
    with challenge.scratch() as incoming:
        upload = receive(source, options, track.limits, incoming)
        row = proposed(sending, track.name, upload)
        before = challenge.ledger.read()
        if before.submission(row.id) is None:
            admitted(before, row)
        judge = challenge.judge(track.name, "feedback")
        validation, card = judge.assess(upload, incoming, str(source), challenge.public)
        if complete and validation.absent:
            raise Refusal(f"{source} lacks {validation.absent:,} test objects.")
        return accept(challenge, row, incoming, validation, card)


def proposed(sending: Sending, track: str, upload: Upload) -> Submission:
    """The submission as it would be recorded. Its id is 0 unless it has a number already."""
    received = sending.received or now()
    return Submission(
        id=sending.number or 0,
        team=clean_name(sending.team, "a team"),
        entry=clean_name(sending.entry, "an entry"),
        track=track,
        kind=sending.kind,
        received=received,
        digest=upload.digest,
        upload=upload.to_json(),
        seconds=sending.seconds,
        sent=min(sending.sent or received, received),
    )


def accept(challenge: Challenge, row: Submission, incoming: Path, validation: Validation, card: Scorecard) -> Receipt:
    """Record a submission whose files, in `incoming`, have been assessed. One already recorded stays as it is."""
    ledger = challenge.ledger
    challenge.keep_card(row, "feedback", card)
    with ledger.transaction():
        record = ledger.read()
        if record.submission(row.id):
            return _receipt(record, row.id, validation, card)
        # The rules are applied under the lock, since another submission may have come in meanwhile.
        row = replace(admitted(record, row), id=row.id or ledger.next_number())
        keep(Upload.from_json(row.upload), incoming, challenge.store)
        ledger.append(row)
        if row.kind != "team" and row.after_close:
            ledger.note(f"The reference code {row.entry} was entered on track {row.track} after the close, unranked")
        receipt = _receipt(ledger.read(), row.id, validation, card)
        ledger.add_receipt(row.id, receipt.summary())
    return receipt


def _receipt(record: Record, number: int, validation: Validation, card: Scorecard) -> Receipt:
    row = record.submission(number)
    assert row is not None
    return Receipt(row, validation, card, quota_left(record, row.team, row.received), record.final(row.team, row.track))
