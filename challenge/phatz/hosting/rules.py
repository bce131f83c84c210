"""Amending the rules, with a log."""

import logging
from collections.abc import Sequence
from pathlib import Path

from phatz.building.readme import write_readme
from phatz.errors import Refusal, reading
from phatz.hosting.challenge import Challenge
from phatz.hosting.entries import clean_name
from phatz.hosting.ledger import now, timestamp
from phatz.public import Public
from phatz.tables.layout import find_delimiter, is_row, split

_HEADINGS = ("team", "teams", "team name", "team_name", "name")
log = logging.getLogger("phatz")


def read_teams(path: Path) -> list[str]:
    """A name on each line; or, in a .csv or .tsv file, in the column headed `team` or else the first."""
    with reading(path, "a list of teams"):
        lines = list(filter(is_row, path.read_text("utf-8-sig").splitlines()))
        delimiter = find_delimiter(lines)[0] if path.suffix.lower() in (".csv", ".tsv") else "\t"
        rows = [split(line, delimiter.replace(" ", ",")) for line in lines]
    column = 0
    for heading in _HEADINGS:
        if found := [(at, cells) for at, row in enumerate(rows[:5]) if heading in (cells := list(map(str.lower, row)))]:
            rows, column = rows[found[0][0] + 1 :], found[0][1].index(heading)
            break
    return [row[column] for row in rows if any(row[column : column + 1])]


def amend(challenge: Challenge, teams: Sequence[str] | None, quota: int | None, deadline: str | None) -> None:
    """A deadline of "none" lifts it."""
    ledger = challenge.ledger
    with ledger.transaction():
        if teams is not None:
            names = list(dict.fromkeys(clean_name(name, "a team") for name in teams))
            if not names:
                raise Refusal("The list of teams is empty, so nobody could enter. Put one name on each line.")
            ledger.amend("teams", names, f"Teams set to: {', '.join(names)}")
        if quota is not None:
            if quota < 1:
                raise Refusal(f"A quota of {quota} would let nobody enter. Give 1 or more.")
            ledger.amend("quota", quota, f"Quota set to {quota} a day")
        if deadline is not None:
            if ledger.setting("closed"):
                raise Refusal("The challenge is closed, so its deadline is final.")
            time = None if deadline.lower() == "none" else timestamp(deadline, end_of_day=True)
            ledger.amend("deadline", time, f"Deadline set to {time or 'none'}")
            if time and time < now():
                log.info(f"The deadline {time} has passed: every entry received after it is late, and unranked.")
            ledger.run("UPDATE submissions SET late = coalesce(received > ?, 0) WHERE kind = 'team'", time)
        challenge.manifest.write(challenge.public.folder)
        write_readme(Public(challenge.public.folder))
