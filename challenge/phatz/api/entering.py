"""`submit`, `rules`, `nominate` and `withdraw`."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phatz.errors import Refusal
from phatz.files import user_path
from phatz.hosting.challenge import Challenge
from phatz.hosting.choices import describe_entry, nominate_entry, withdraw_entry
from phatz.hosting.entries import Receipt, Sending, enter
from phatz.hosting.inbox import Outcome, take_inbox
from phatz.hosting.inbox.listing import entry_name
from phatz.hosting.record import Submission
from phatz.hosting.rules import amend, announce, read_teams
from phatz.hosting.times import timestamp
from phatz.remote import is_address
from phatz.results.options import ReadOptions

if TYPE_CHECKING:
    from phatz.remote.sending import RemoteReceipt

log = logging.getLogger("phatz")


def submit(
    folder: str | Path,
    file: str | Path,
    *,
    team: str | None = None,
    entry: str | None = None,
    track: str | None = None,
    received: str | datetime | None = None,
    public: str | Path | None = None,
    token: str | None = None,
    **reading: Any,
) -> "Receipt | RemoteReceipt":
    """Validate, store and score an entry, and return its receipt, whose `summary()` has the scores.

    - `folder`: a challenge's folder, or its address.
    - `file`: the result to enter.
    - `entry`: its name; by default, the file's.
    - `track`: by default, the first.
    - `team`: in a folder, whose entry it is.
    - `received`: in a folder, when it arrived, if not just now.
    - `token`: at an address, the team's token; by default, that in `PHATZ_TOKEN`.
    - `public`: at an address, a copy of `public/` to validate against; by default it is downloaded.
    - `reading`: how the result is read, as for `evaluate`.
    """
    path = user_path(file, "An entry")
    name = entry_name(file) if entry is None else entry
    if is_address(folder):
        from phatz.api.visiting import submit_at

        _refuse_unused("an address", team=team, received=received)
        return submit_at(str(folder), path, name, track, reading, public, token)
    _refuse_unused("a folder", public=public, token=token)
    sending = Sending(_needed(team), name, track, timestamp(received) if received else None)
    with Challenge(folder) as challenge:
        receipt = enter(challenge, file, ReadOptions(**reading), sending)
    log.info(f"{file}: {receipt.validation.columns}")
    return receipt


def submit_inbox(
    folder: str | Path, inbox: str | Path, *, received: str | datetime | None = None, **reading: Any
) -> list[Outcome]:
    """Take each new file of an inbox, write a receipt or a refusal beside it, and return what became of each.

    - `folder`: the challenge's.
    - `inbox`: a folder of files named `<team>/<track>/<entry>.*`.
    - `received`, `reading`: as for `submit`.
    """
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

    - `folder`: the challenge's.
    - `teams`: who may enter, as a file of names or a list.
    - `quota`: how many new files a team may send in a day.
    - `deadline`: a time, in UTC unless it has a zone; or "none" to lift it.
    - `contact`, `how_to_enter`: whom to ask, and where to send a file. The front page shows both.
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


def nominate(
    folder: str | Path, *, entry: str, team: str | None = None, track: str | None = None, token: str | None = None
) -> list[Submission]:
    """Pick a team's final entry, and return the entries that it applied to.

    - `entry`: its name.
    - `track`: by default, every track on which the team has an entry of that name.
    - `folder`, `team`, `token`: as for `submit`.
    """
    return _choose(nominate_entry, "nominations", folder, team, token, entry=entry, track=track)


def withdraw(
    folder: str | Path, *, entry: str, team: str | None = None, track: str | None = None, token: str | None = None
) -> list[Submission]:
    """Take an entry off the board. Its file is kept, and it still counts against that day's quota.

    - `folder`, `entry`, `team`, `track`, `token`: as for `nominate`.
    """
    return _choose(withdraw_entry, "withdrawals", folder, team, token, entry=entry, track=track)


def annotate(
    folder: str | Path,
    text: str,
    *,
    entry: str,
    team: str | None = None,
    track: str | None = None,
    token: str | None = None,
) -> list[Submission]:
    """Say on an entry's page how it was made.

    - `text`: plain text. An empty one removes the description.
    - `folder`, `entry`, `team`, `track`, `token`: as for `nominate`.
    """
    return _choose(describe_entry, "descriptions", folder, team, token, entry=entry, track=track, text=text)


def _choose(
    act: Callable[..., list[Submission]],
    route: str,
    place: str | Path,
    team: str | None,
    token: str | None,
    **what: Any,
) -> list[Submission]:
    if is_address(place):
        from phatz.api.visiting import choose_at

        _refuse_unused("an address", team=team)
        return choose_at(str(place), route, what, token)
    _refuse_unused("a folder", token=token)
    with Challenge(place) as challenge:
        return act(challenge.ledger, _needed(team), **what)


def _needed(team: str | None) -> str:
    if team is None:
        raise Refusal("In a challenge's folder, say whose entry it is with --team.")
    return team


def _refuse_unused(place: str, **options: Any) -> None:
    for name, value in options.items():
        if value is not None:
            raise Refusal(f"--{name} does not apply to a challenge at {place}. Leave it out.")
