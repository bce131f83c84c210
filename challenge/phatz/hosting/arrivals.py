"""The queue of a server's uploads: which are let in, and how each ends in a receipt or a reason."""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from time import time as seconds_now

from phatz.errors import Refusal
from phatz.files import sync
from phatz.hosting.admission import (
    MOST_RESENDS,
    OverQuota,
    clean_name,
    identity,
    known_spelling,
    over_quota,
    quota_left,
    refuse_if_revealed,
)
from phatz.hosting.challenge import Challenge
from phatz.hosting.entries import Sending, enter
from phatz.hosting.record import Arrival, Record
from phatz.hosting.times import day_of, hour_of
from phatz.hosting.uploads import Upload, given_options, stored_name
from phatz.public import Manifest
from phatz.results.options import ReadOptions
from phatz.tasks.routing import largest_file

#: A refusal costs no quota, so this bounds the work that one team can cause.
MOST_REFUSALS = 20
MOST_WAITING = 10
DAY = 24 * 3600
#: The suffix of an upload that is under way. It is too long for that of a stored one.
PARTIAL = ".under-way"


class TooLarge(Refusal):
    """An upload past the limit of its track."""


@dataclass(frozen=True)
class Offer:
    """An upload, as far as it is known before its first byte."""

    team: str
    #: None for the first track, or for those that an archive names.
    track: str | None
    entry: str
    #: What the team calls the file.
    label: str
    options: ReadOptions


def uploads_folder(challenge: Challenge) -> Path:
    (folder := challenge.private / "uploads").mkdir(exist_ok=True)
    return folder


def clear_leftovers(challenge: Challenge) -> None:
    """Remove the uploads that a server was killed in the middle of. None may be running."""
    needed = {arrival.stored for arrival in challenge.ledger.arrivals() if not arrival.reason}
    for path in uploads_folder(challenge).iterdir():
        if path.suffix == PARTIAL or (re.match("[0-9a-f]{64}", path.name) and path.name not in needed):
            path.unlink()
    # Another command may be using a newer scratch folder.
    for folder in challenge.private.glob(".incoming-*"):
        if seconds_now() - folder.stat().st_mtime > DAY:
            shutil.rmtree(folder, ignore_errors=True)


def check_size(manifest: Manifest, offer: Offer, size: int) -> None:
    limit = largest_file(manifest, offer.track)
    if size > limit:
        raise TooLarge(f"The file is over the limit of {limit:,} bytes. Use a coarser grid, or a binary format.")


def check_offer(challenge: Challenge, offer: Offer, sha256: str | None, time: str) -> None:
    """Refuse what the rules would. A file whose `sha256` the team has sent before needs no quota."""
    challenge.public.manifest.track(offer.track)
    clean_name(offer.entry, "an entry")
    record = challenge.ledger.read()
    refuse_if_revealed(record)
    known_spelling(record, offer.team)
    own = challenge.ledger.arrivals(offer.team)
    if sha256 and _repeated(record, own, offer, sha256):
        return
    if sum(bool(old.reason) and hour_of(old.received) == hour_of(time) for old in own) >= MOST_REFUSALS:
        raise OverQuota(
            f"{MOST_REFUSALS} of your files have been refused in this hour. Check yours with `phatz validate`, "
            "and send it in the next hour. No quota has been used for them."
        )
    if len(_waiting(record, own)) >= MOST_WAITING:
        raise OverQuota(f"{MOST_WAITING} of your files are waiting to be scored. Send this one when they have been.")
    if sha256 in _sent_before(record, own, offer):
        if sum(day_of(old.received) == day_of(time) for old in own) >= record.settings.quota + MOST_RESENDS:
            raise OverQuota(f"You have sent files again {MOST_RESENDS} times today. Send this one after 00:00 UTC.")
    elif not uploads_left(record, own, offer.team, time):
        raise over_quota(record, offer.team, time)


def uploads_left(record: Record, own: list[Arrival], team: str, time: str) -> int:
    """The team's quota on the day of `time`, less what its waiting files will use if they are accepted."""
    recorded = _recorded_files(record, team, None)
    waiting = {old.stored[:64] for old in _waiting(record, own) if day_of(old.received) == day_of(time)}
    return max(quota_left(record, team, time) - len(waiting - recorded), 0)


def enqueue(challenge: Challenge, offer: Offer, file: Path, sha256: str, received: str) -> Arrival:
    """Move a whole `file` into the queue. It is on the disk and in the ledger when this returns.

    The retry of a team's last upload gives that arrival again, and so keeps its time.
    """
    ledger = challenge.ledger
    sync(file)
    with ledger.transaction():
        check_offer(challenge, offer, sha256, received)
        if earlier := _repeated(ledger.read(), ledger.arrivals(offer.team), offer, sha256):
            return earlier
        stored = stored_name(sha256, Path(offer.label).suffix)
        folder = uploads_folder(challenge)
        if not (folder / stored).exists():
            file.replace(folder / stored)
        sync(folder)
        entry = clean_name(offer.entry, "an entry")
        options = json.dumps(given_options(offer.options))
        arrival = Arrival(ledger.next_number(), offer.team, offer.track, entry, received, stored, offer.label, options)
        ledger.add_arrival(arrival)
    return arrival


def score_arrival(challenge: Challenge, arrival: Arrival) -> None:
    """Enter it, or raise the reason. Doing so twice records it once."""
    sending = Sending(
        arrival.team,
        arrival.entry,
        arrival.track,
        arrival.received,
        number=arrival.number,
        label=arrival.label,
        owned=True,
    )
    enter(challenge, uploads_folder(challenge) / arrival.stored, ReadOptions(**json.loads(arrival.options)), sending)


def refuse_arrival(challenge: Challenge, arrival: Arrival, reason: str) -> None:
    """Record the reason, with none of the host's paths in it, and drop the file unless another arrival needs it."""
    ledger = challenge.ledger
    own_path = re.escape(str(challenge.private)) + r"/(uploads/\w+(\.\w+)?|\.incoming-\w+(/[0-9a-f]{64}(\.\w+)?)?)"
    reason = re.sub(own_path, lambda _: arrival.label, reason).replace(str(challenge.folder), "")
    with ledger.transaction():
        ledger.refuse(arrival.number, reason.encode(errors="backslashreplace").decode()[:2000])
    with ledger.transaction():
        if all(other.reason for other in ledger.arrivals() if other.stored == arrival.stored):
            (uploads_folder(challenge) / arrival.stored).unlink(missing_ok=True)


def _waiting(record: Record, own: list[Arrival]) -> list[Arrival]:
    scored = {row.id for row in record.submissions}
    return [arrival for arrival in own if not arrival.reason and arrival.number not in scored]


def _sent_before(record: Record, own: list[Arrival], offer: Offer) -> set[str]:
    """The SHA-256 of each file of the team's that has not been refused, however it came."""
    digests = {old.stored[:64] for old in own if not old.reason and old.track == offer.track}
    return digests | _recorded_files(record, offer.team, offer.track)


def _recorded_files(record: Record, team: str, track: str | None) -> set[str]:
    """The SHA-256 of each file of the team's submissions: on that track, or on any."""
    rows = (row for row in record.submissions if identity(row.team) == identity(team) and track in (None, row.track))
    return {name[:64] for row in rows for name in Upload.from_json(row.upload).files}


def _repeated(record: Record, own: list[Arrival], offer: Offer, sha256: str) -> Arrival | None:
    """The team's last upload, if this is the same again and nothing has happened to it since."""
    last = next((old for old in reversed(own) if not old.reason and old.track == offer.track), None)
    options = json.dumps(given_options(offer.options))
    if last is None or (last.stored[:64], last.entry, last.options) != (
        sha256,
        clean_name(offer.entry, "an entry"),
        options,
    ):
        return None
    row = record.submission(last.number)
    if row is None:
        return last
    sent_since = any(other.order > row.order for other in record.history if other.name[:2] == row.name[:2])
    return None if row.withdrawn or sent_since else last
