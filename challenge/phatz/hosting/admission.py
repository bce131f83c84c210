"""Who may enter, under what name, and at what cost in quota."""

import unicodedata
from dataclasses import replace

from phatz.errors import Refusal
from phatz.hosting.record import Record, Submission
from phatz.hosting.times import day_of

REFERENCE_TEAM = "reference"
LONGEST_NAME = 100
#: A file that is sent again costs no quota. Each name is an entry, so one file could otherwise fill the board.
MOST_RESENDS = 100


class AgainstRules(Refusal):
    """Refused for who sent it or when, so the same file may be accepted later."""


class OverQuota(AgainstRules):
    """The same file may be accepted tomorrow."""


def clean_name(name: str, kind: str) -> str:
    """With its spaces tidied, or a refusal. `kind` is what the name is of, such as "a team"."""
    name = " ".join(filter(None, unicodedata.normalize("NFC", name).split(" ")))
    if not 0 < len(name) <= LONGEST_NAME or any(unicodedata.category(c)[0] == "C" or c in "\u2028\u2029" for c in name):
        raise Refusal(f"{name[:40]!r} cannot be the name of {kind}. Use 1 to {LONGEST_NAME} printable characters.")
    return name


def identity(name: str) -> str:
    """The same for spellings that are one team, or a change of case would be a new quota."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def known_spelling(record: Record, team: str) -> str:
    """The spelling that the team first used, or is listed under. A team that may not enter is refused."""
    if identity(team) == REFERENCE_TEAM:
        raise AgainstRules(f"The team name {team!r} is kept for the reference codes. Choose another.")
    listed = record.settings.teams
    if listed is not None and identity(team) not in map(identity, listed):
        raise AgainstRules(
            f"{team!r} is not a listed team. Check the spelling, or add it to the file given to `phatz rules --teams`."
        )
    spellings = (*(row.team for row in record.submissions), *(listed or ()), team)
    return next(name for name in spellings if identity(name) == identity(team))


def quota_left(record: Record, team: str, time: str) -> int:
    """The new files that the team may still send on the day of `time`."""
    used = sum(row.charged for row in _sent_that_day(record, team, time))
    return max(record.settings.quota - used, 0)


def over_quota(record: Record, team: str, time: str) -> OverQuota:
    quota = record.settings.quota
    return OverQuota(f"{team} has used its quota of {quota} entries on {day_of(time)}. Send this one after 00:00 UTC.")


def refuse_if_revealed(record: Record) -> None:
    if record.settings.revealed:
        raise AgainstRules(
            "The truth has been revealed, so no more entries are taken. Use `phatz score` with it instead."
        )


def admitted(record: Record, row: Submission) -> Submission:
    """The submission as the rules would record it, or `AgainstRules`."""
    row = replace(row, after_close=bool(record.settings.closed))
    if row.kind != "team":
        return row
    refuse_if_revealed(record)
    team = known_spelling(record, row.team)
    is_new = not any((old.team, old.track, old.digest) == (team, row.track, row.digest) for old in record.submissions)
    day = day_of(row.received)
    if is_new and not quota_left(record, team, row.received):
        raise over_quota(record, team, row.received)
    if not is_new and sum(not old.charged for old in _sent_that_day(record, team, row.received)) >= MOST_RESENDS:
        raise OverQuota(f"{team} has sent files again {MOST_RESENDS} times on {day}. Send this one after 00:00 UTC.")
    return replace(row, team=team, charged=is_new)


def _sent_that_day(record: Record, team: str, time: str) -> list[Submission]:
    return [
        row
        for row in record.submissions
        if identity(row.team) == identity(team) and day_of(row.received) == day_of(time)
    ]
