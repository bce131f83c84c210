"""Amending the rules, with a log."""

import csv
import logging
from collections.abc import Sequence
from pathlib import Path

from phatz.building.readme import write_readme
from phatz.errors import Refusal, reading
from phatz.hosting.admission import clean_name
from phatz.hosting.challenge import Challenge
from phatz.hosting.times import now, timestamp
from phatz.public import Public

#: In order of preference, since a sign-up sheet may have a person's name too.
_HEADINGS = ("team", "teams", "team name", "team_name", "name")
#: A title and blank rows may come before the header.
_HEADER_ROWS = 5
LONGEST_TEXT = 1000
log = logging.getLogger("phatz")


def read_teams(path: Path) -> list[str]:
    """A name on each line; or, in a .csv or .tsv file, in the column headed `team` or else the first."""
    with reading(path, "a list of teams"):
        text = path.read_text("utf-8-sig")
        is_table = path.suffix.lower() in (".csv", ".tsv")
        readings = [_rows(text, delimiter) for delimiter in ("\t;," if is_table else "\t")]
    for heading in _HEADINGS:
        # The right delimiter is the one that makes a heading a cell by itself.
        for rows in readings:
            for at, row in enumerate(rows[:_HEADER_ROWS]):
                if heading in (cells := [cell.lower() for cell in row]):
                    return _column(rows[at + 1 :], cells.index(heading))
    parted_everywhere = (rows for rows in readings if all(len(row) > 1 for row in rows))
    return _column(next(parted_everywhere, readings[-1] if path.suffix.lower() == ".csv" else readings[0]), 0)


def _rows(text: str, delimiter: str) -> list[list[str]]:
    """Without blank rows, comments and Excel's `sep=` line. A line break within quotes is a space."""
    parsed = csv.reader(text.splitlines(keepends=True), delimiter=delimiter, skipinitialspace=True)
    rows = [[" ".join(cell.split()) for cell in row] for row in parsed]
    return [row for row in rows if any(row) and not row[0].startswith(("#", "sep=", "```"))]


def _column(rows: list[list[str]], index: int) -> list[str]:
    return [row[index] for row in rows if len(row) > index and row[index]]


def announce(challenge: Challenge, key: str, text: str) -> None:
    """Set the `contact` or `how_to_enter` of the front page. An empty text removes it."""
    text = " ".join(text.split())
    if len(text) > LONGEST_TEXT or not text.isprintable():
        raise Refusal(f"--{key.replace('_', '-')} takes up to {LONGEST_TEXT} printable characters. Shorten it.")
    with challenge.ledger.transaction():
        challenge.ledger.amend(key, text or None, f"{key.replace('_', ' ').capitalize()} set to: {text or 'none'}")


def amend(challenge: Challenge, teams: Sequence[str] | None, quota: int | None, deadline: str | None) -> None:
    """Change whichever rules are given, in the ledger and in `public/`. A deadline of "none" lifts it."""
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
            if ledger.read().settings.closed:
                raise Refusal("The challenge is closed, so its deadline is final.")
            time = None if deadline.lower() == "none" else timestamp(deadline, end_of_day=True)
            ledger.amend("deadline", time, f"Deadline set to {time or 'none'}")
            if time and time < now():
                log.info(f"The deadline {time} has passed: every entry received after it is late, and unranked.")
        challenge.manifest(ledger.read().settings).write(challenge.public.folder)
        write_readme(Public(challenge.public.folder))
