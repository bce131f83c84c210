"""The yardsticks, as rows of a board. Nobody sent them, so they are kept beside the ledger and not in it."""

import json
import logging
from dataclasses import asdict

from phatz.building.yardsticks import NAMES, Yardsticks
from phatz.errors import Refusal
from phatz.files import write_text
from phatz.hosting.admission import REFERENCE_TEAM
from phatz.hosting.challenge import Challenge
from phatz.hosting.entries import Sending, proposed
from phatz.hosting.record import Record, Submission
from phatz.hosting.uploads import keep, receive
from phatz.results.options import ReadOptions
from phatz.results.write import write_result

log = logging.getLogger("phatz")


def yardstick_entries(challenge: Challenge, record: Record) -> list[Submission]:
    """Those that apply to each track, unless the ledger has one of that name. Their ids are negative."""
    entered = {(row.track, row.entry) for row in record.finalists if row.kind != "team"}
    rows = []
    for place, track in enumerate(challenge.public.manifest.tracks):
        yardsticks = Yardsticks(challenge.public, challenge.private, challenge.secret, track)
        for kind in yardsticks.kinds():
            if (track.name, NAMES[kind]) in entered:
                continue
            number = -1 - place * len(NAMES) - list(NAMES).index(kind)
            try:
                rows.append(_kept(challenge, yardsticks, kind, number))
            except Refusal as refusal:
                log.info(f"The {NAMES[kind]} is left off the boards of track {track.name}. {refusal}")
    return rows


def _kept(challenge: Challenge, yardsticks: Yardsticks, kind: str, number: int) -> Submission:
    """It is computed once, so that it never moves."""
    track = yardsticks.track
    path = challenge.private / "yardsticks" / f"{-number}.json"
    if not path.is_file():
        with challenge.scratch() as scratch:
            write_result(scratch / "yardstick.parquet", yardsticks.estimates(kind))
            upload = receive(scratch / "yardstick.parquet", ReadOptions(), track.limits, scratch)
            keep([upload], scratch, challenge.store)
        row = proposed(Sending(REFERENCE_TEAM, NAMES[kind], number=number, kind=kind), track.name, upload)
        write_text(path, json.dumps(asdict(row)))
    return Submission(**json.loads(path.read_text("utf-8")))
