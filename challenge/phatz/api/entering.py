"""`submit`, `rules`, `nominate` and `withdraw`."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

from phatz.files import user_path
from phatz.hosting.challenge import Challenge
from phatz.hosting.choices import nominate_entry, withdraw_entry
from phatz.hosting.entries import Receipt, Sending, enter
from phatz.hosting.inbox import Outcome, take_inbox
from phatz.hosting.inbox.listing import entry_name
from phatz.hosting.record import Submission
from phatz.hosting.rules import amend, announce, read_teams
from phatz.hosting.times import timestamp
from phatz.results.options import ReadOptions

log = logging.getLogger("phatz")


def submit(
    folder: str | Path,
    file: str | Path,
    *,
    team: str,
    entry: str | None = None,
    track: str | None = None,
    received: str | datetime | None = None,
    **reading: Any,
) -> Receipt:
    """Validate, store and score an entry, and return its receipt.

    The `entry` is named for its file, and goes on the first `track`, by default. `received` is when it arrived, if
    that is not now. `reading` takes the options of `score` that say how a result is read, such as `point` and `grid`.
    """
    user_path(file, "An entry")
    name = entry_name(file) if entry is None else entry
    sending = Sending(team, name, track, timestamp(received) if received else None)
    with Challenge(folder) as challenge:
        receipt = enter(challenge, file, ReadOptions(**reading), sending)
    log.info(f"{file}: {receipt.validation.columns}")
    return receipt


def submit_inbox(
    folder: str | Path, inbox: str | Path, *, received: str | datetime | None = None, **reading: Any
) -> list[Outcome]:
    """Take each new `<team>/<track>/<entry>.*` of a folder, and write a receipt or a refusal beside it."""
    with Challenge(folder) as challenge:
        return take_inbox(
            challenge, user_path(inbox), ReadOptions(**reading), timestamp(received) if received else None
        )


def rules(
    folder: str | Path,
    *,
    teams: str | Path | Sequence[str] | None = None,
    quota: int | None = None,
    deadline: str | datetime | None = None,
    contact: str | None = None,
    how_to_enter: str | None = None,
) -> dict[str, Any]:
    """Amend whichever rules are given, and return them all with their log.

    `teams` is a file of names, or a list. `quota` is the new files that a team may send in a day. `contact` says whom
    to ask, and `how_to_enter` where to send a file; the front page shows both.
    """
    amending = any(value is not None for value in (teams, quota, deadline))
    texts = {key: text for key, text in (("contact", contact), ("how_to_enter", how_to_enter)) if text is not None}
    with Challenge(folder, writable=amending or bool(texts)) as challenge:
        for key, text in texts.items():
            announce(challenge, key, text)
        if amending:
            names = read_teams(user_path(teams)) if isinstance(teams, str | Path) else teams
            amend(challenge, names, quota, None if deadline is None else str(deadline))
        record = challenge.ledger.read()
        return {**asdict(record.settings), "rank": challenge.public.manifest.rules.rank, "log": list(record.log)}


def nominate(folder: str | Path, *, team: str, entry: str, track: str | None = None) -> list[Submission]:
    """Pick a team's final entry, on every track where it has one of that name unless `track` is given."""
    with Challenge(folder) as challenge:
        return nominate_entry(challenge.ledger, team, entry, track)


def withdraw(folder: str | Path, *, team: str, entry: str, track: str | None = None) -> list[Submission]:
    """Take an entry off the board. Its file is kept, and it still counts against that day's quota."""
    with Challenge(folder) as challenge:
        return withdraw_entry(challenge.ledger, team, entry, track)
