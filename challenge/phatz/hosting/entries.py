"""Taking an entry in: it is copied, validated, scored and recorded, and its sender gets a receipt."""

from collections.abc import Sequence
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
from phatz.tasks.routing import by_track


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
    #: What messages call the file, if not by its path.
    label: str | None = None
    #: Whether the file is the challenge's own and never changes, so that it need not be copied.
    owned: bool = False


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
    #: The track's task, and the metrics that rank on it.
    task: str
    ranked_by: Sequence[str]
    #: Of an archive that enters several tracks: the receipts of the others.
    also: Sequence["Receipt"] = ()

    def summary(self) -> dict[str, Any]:
        """As `submit --json` prints it."""
        row = self.submission
        summary: dict[str, Any] = {
            **self.card.summary(),
            "number": row.id,
            "team": row.team,
            "entry": row.entry,
            "track": row.track,
            "task": self.task,
            "received": row.received,
            "late": row.late,
            "digest": row.digest,
            "left_today": self.left,
            "final_entry": self.final and self.final.entry,
            "validation": str(self.validation),
        }
        summary["ranked_by"] = {name: summary["metrics"][name] for name in self.ranked_by if name in summary["metrics"]}
        if self.also:
            summary["also"] = [receipt.summary() for receipt in self.also]
        return summary


@dataclass(frozen=True)
class _Assessed:
    row: Submission
    validation: Validation
    card: Scorecard
    task: str
    ranked_by: Sequence[str]


def enter(
    challenge: Challenge, source: str | Path, options: ReadOptions, sending: Sending, complete: bool = False
) -> Receipt:
    """Validate, score and record a file. With `complete`, one that lacks rows is refused.

    An archive that enters several tracks enters all of them or none, and counts once against the quota.
    """
    label = sending.label or str(source)
    manifest = challenge.public.manifest
    before = challenge.ledger.read()
    assessed = []
    with challenge.scratch() as incoming, by_track(source, manifest, sending.track, incoming) as sources:
        for track, files in sources:
            upload = receive(files, options, track.limits, incoming, sending.owned)
            row = proposed(sending, track.name, upload)
            if before.submission(row.id) is None:
                admitted(before, row)
            named = label if len(sources) == 1 else f"{label} ({track.name})"
            judge = challenge.judge(track.name, "feedback")
            validation, card = judge.assess(upload, incoming, named, challenge.public)
            if complete and validation.absent:
                raise Refusal(f"{named} lacks {validation.absent:,} test objects.")
            assessed.append(
                _Assessed(row, validation, card, track.task, [contest.metric.name for contest in judge.contests])
            )
        return _accept(challenge, assessed, incoming)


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


def _accept(challenge: Challenge, assessed: list[_Assessed], incoming: Path) -> Receipt:
    """Record submissions whose files are in `incoming`. If their number is recorded already, nothing is added."""
    ledger = challenge.ledger
    for item in assessed:
        challenge.keep_card(item.row, "feedback", item.card)
    with ledger.transaction():
        record = ledger.read()
        if record.submission(assessed[0].row.id):
            return _receipt(record, assessed[0])
        paid = False
        for index, item in enumerate(assessed):
            # The rules are applied under the lock, since another submission may have come in meanwhile.
            row = admitted(record, item.row)
            number = row.id if row.id and not index else ledger.next_number()
            row = replace(row, id=number, charged=row.charged and not paid)
            paid = paid or row.charged
            ledger.append(row)
            if row.kind != "team" and row.after_close:
                ledger.note(
                    f"The reference code {row.entry} was entered on track {row.track} after the close, unranked"
                )
            assessed[index] = replace(item, row=row)
        keep([Upload.from_json(item.row.upload) for item in assessed], incoming, challenge.store)
        record = ledger.read()
        first, *others = (_receipt(record, item) for item in assessed)
        first = replace(first, also=others)
        for receipt in (first, *others):
            ledger.add_receipt(receipt.submission.id, receipt.summary())
    return first


def _receipt(record: Record, item: _Assessed) -> Receipt:
    row = record.submission(item.row.id)
    assert row is not None
    left = quota_left(record, row.team, row.received)
    return Receipt(row, item.validation, item.card, left, record.final(row.team, row.track), item.task, item.ranked_by)
