"""The record of a challenge, in SQLite: who sent what and when, the rules, and cached scores."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from phatz.errors import Refusal, check_format
from phatz.public import Rules

FORMAT_VERSION = 1
FILE = "ledger.sqlite"
_SCHEMA = f"""
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE submissions (
    id INTEGER PRIMARY KEY, team TEXT NOT NULL, entry TEXT NOT NULL, track TEXT NOT NULL, kind TEXT NOT NULL,
    received TEXT NOT NULL, digest TEXT NOT NULL, upload TEXT NOT NULL, seconds REAL,
    charged INTEGER NOT NULL, late INTEGER NOT NULL, withdrawn INTEGER NOT NULL
);
CREATE TABLE nominations (team TEXT, track TEXT, entry TEXT NOT NULL, PRIMARY KEY (team, track));
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE log (time TEXT NOT NULL, event TEXT NOT NULL);
CREATE TABLE inbox (path TEXT PRIMARY KEY, signature TEXT NOT NULL, sha256 TEXT, attempts INTEGER NOT NULL);
CREATE TABLE checked (name TEXT PRIMARY KEY, signature TEXT NOT NULL);
CREATE TABLE scores (key TEXT PRIMARY KEY, card TEXT NOT NULL, terms BLOB NOT NULL);
"""


class LedgerFault(Refusal):
    """The host's trouble, such as a full disk, and no fault of the entry at hand."""


@dataclass(frozen=True)
class Submission:
    id: int | None
    team: str
    entry: str
    track: str
    #: `team`, `reference`, or a yardstick that is shown and never ranked: `limit` or `control`.
    kind: str
    #: ISO 8601 in UTC, so that text order is time order.
    received: str
    digest: str
    #: JSON of the stored files and the options that they are read with.
    upload: str
    seconds: float | None = None
    #: Whether it counted against the quota.
    charged: bool = False
    late: bool = False
    withdrawn: bool = False

    @property
    def is_yardstick(self) -> bool:
        return self.kind in ("limit", "control")


def now() -> str:
    return timestamp(datetime.now(UTC))


def timestamp(time: str | datetime, end_of_day: bool = False) -> str:
    """A time with no zone is in UTC. A bare date is that day's start, or its end."""
    if isinstance(time, str):
        text = time.strip().upper().removesuffix("UTC").strip()
        try:
            time = datetime.fromisoformat(text)
        except ValueError as error:
            raise Refusal(f"{time!r} is not a time. Write it like: 2027-06-30T12:00, in UTC or with +02:00.") from error
        if end_of_day and len(text) <= 10:
            time = time.replace(hour=23, minute=59, second=59)
    if not 1970 < time.year < 9000:
        raise Refusal(f"The year of {time} is out of range. Correct it.")
    return (time.astimezone(UTC) if time.tzinfo else time).strftime("%Y-%m-%dT%H:%M:%SZ")


def create_ledger(private: Path, rules: Rules) -> None:
    with closing(sqlite3.connect(private / FILE)) as connection, connection:
        connection.executescript(f"BEGIN; {_SCHEMA}")
        connection.execute("INSERT INTO settings VALUES ('quota', ?)", [json.dumps(rules.quota)])


class Ledger:
    def __init__(self, private: Path) -> None:
        self._path = private / FILE
        if not self._path.is_file():
            raise Refusal(f"{self._path} is missing. Restore it from a backup.")
        self._connection = sqlite3.connect(self._path, timeout=300, isolation_level=None)
        check_format(self.run("PRAGMA user_version")[0][0], FORMAT_VERSION, self._path)
        self.run("PRAGMA synchronous = EXTRA")

    def close(self) -> None:
        self._connection.close()

    def run(self, statement: str, *values: Any) -> list[Any]:
        try:
            return self._connection.execute(statement, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise LedgerFault(
                f"{self._path} cannot be used: {error}. Free some disk space, "
                "or restore it from a backup if it is damaged."
            ) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Holds the write lock from the start, so that what is checked still holds when it is recorded."""
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            self._connection.rollback()

    def setting(self, key: str) -> Any:
        """`quota`, `deadline`, `teams`, `closed` or `revealed`; None if it is not set."""
        rows = self.run("SELECT value FROM settings WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else None

    def amend(self, key: str, value: Any, event: str) -> None:
        self.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, json.dumps(value))
        self.note(event)

    def note(self, event: str) -> None:
        self.run("INSERT INTO log VALUES (?, ?)", now(), event)

    def log(self) -> list[tuple[str, str]]:
        return self.run("SELECT time, event FROM log ORDER BY rowid")

    def add(self, submission: Submission) -> Submission:
        self.run(f"INSERT INTO submissions VALUES ({', '.join('?' * len(fields(Submission)))})", *astuple(submission))
        return replace(submission, id=self.run("SELECT last_insert_rowid()")[0][0])

    def history(self) -> list[Submission]:
        """Oldest first."""
        return [Submission(*row) for row in self.run("SELECT * FROM submissions ORDER BY received, id")]

    def current(self) -> list[Submission]:
        """Oldest first: the latest under each name and of each file, unless withdrawn. Late ones replace no others."""
        seen: set[tuple[Any, ...]] = set()
        entries = []
        for row in reversed(self.history()):
            keys = {(row.team, row.track, row.late, "name", row.entry)}
            keys |= {(row.team, row.track, row.late, "file", row.digest)} if row.kind == "team" else set()
            if not keys & seen and not row.withdrawn:
                entries.append(row)
            seen |= keys
        return entries[::-1]

    def finalists(self) -> list[Submission]:
        """One entry per team and track, the one nominated or else the last sent; and all that are not a team's."""
        nominated = set(self.run("SELECT team, track, entry FROM nominations"))
        entries = [row for row in self.current() if not row.late]
        ordered = sorted(entries, key=lambda row: (row.team, row.track, row.entry) in nominated)
        chosen = {(row.team, row.track): row for row in ordered if row.kind == "team"}
        return [row for row in entries if row.kind != "team" or chosen[row.team, row.track] is row]
