"""The ledger's SQLite file: its tables, its transactions, and what its errors mean."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from phatz.errors import Refusal

FORMAT_VERSION = 2
FILE = "ledger.sqlite"
#: Seconds to wait for another process that is writing.
PATIENCE = 300

#: Those that version 1 has too.
FIRST_TABLES = (
    "CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE log (time TEXT NOT NULL, event TEXT NOT NULL)",
)
TABLES = (
    """CREATE TABLE submissions (
        id INTEGER PRIMARY KEY, team TEXT NOT NULL, entry TEXT NOT NULL, track TEXT NOT NULL, kind TEXT NOT NULL,
        received TEXT NOT NULL, digest TEXT NOT NULL, upload TEXT NOT NULL, seconds REAL, sent TEXT NOT NULL,
        charged INTEGER NOT NULL, after_close INTEGER NOT NULL
    )""",
    """CREATE TABLE choices (
        action TEXT NOT NULL, team TEXT NOT NULL, track TEXT NOT NULL, entry TEXT NOT NULL, after INTEGER NOT NULL
    )""",
    "CREATE TABLE numbers (last INTEGER NOT NULL)",
    # A submission's first receipt is the one that its team was given; `rescore` appends corrected ones.
    "CREATE TABLE receipts (submission INTEGER NOT NULL, summary TEXT NOT NULL)",
    "CREATE TABLE finals (submission INTEGER PRIMARY KEY, card TEXT, terms BLOB)",
    "CREATE TABLE inbox (path TEXT PRIMARY KEY, sighting TEXT NOT NULL)",
    """CREATE TABLE arrivals (
        number INTEGER PRIMARY KEY, team TEXT NOT NULL, track TEXT, entry TEXT NOT NULL, received TEXT NOT NULL,
        stored TEXT NOT NULL, label TEXT NOT NULL, options TEXT NOT NULL, reason TEXT
    )""",
    # An invitation is a token with no team.
    "CREATE TABLE tokens (hash TEXT PRIMARY KEY, team TEXT, issued TEXT NOT NULL, revoked TEXT)",
    """CREATE TABLE descriptions (
        team TEXT, track TEXT, entry TEXT, text TEXT NOT NULL, PRIMARY KEY (team, track, entry)
    )""",
)

_DAMAGED = "It is damaged. Restore it from a backup."
_FORBIDDEN = "Check that you may read and write it, and the folder that it is in."
_LOCKED = "Another process has it locked. Wait for that to end, or stop it."
_REMEDIES = {
    sqlite3.SQLITE_FULL: "Free some disk space.",
    sqlite3.SQLITE_IOERR: "Check the disk, and the free disk space.",
    sqlite3.SQLITE_BUSY: _LOCKED,
    sqlite3.SQLITE_LOCKED: _LOCKED,
    sqlite3.SQLITE_READONLY: _FORBIDDEN,
    sqlite3.SQLITE_PERM: _FORBIDDEN,
    sqlite3.SQLITE_CANTOPEN: _FORBIDDEN,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}
_OTHERWISE = "If it has been edited or replaced, restore it from a backup. Otherwise this is a fault in phatz."


class HostFault(Refusal):
    """The host's trouble, such as a full disk, and no fault of the entry at hand."""


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._explained():
            self._connection = sqlite3.connect(path, timeout=PATIENCE, isolation_level=None)
        self.run("PRAGMA synchronous = EXTRA")

    def close(self) -> None:
        self._connection.close()

    @property
    def version(self) -> int:
        return self.run("PRAGMA user_version")[0][0]

    def run(self, statement: str, *values: Any) -> list[Any]:
        with self._explained():
            return self._connection.execute(statement, values).fetchall()

    def insert(self, table: str, *values: Any) -> None:
        self.run(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", *values)

    @contextmanager
    def transaction(self, writing: bool = True) -> Iterator[None]:
        """Nothing changes within it but by this connection. One inside another is part of the outer one."""
        if self._connection.in_transaction:
            yield
            return
        # A writer takes the lock from the start, so that what is checked still holds when it is recorded.
        self.run("BEGIN IMMEDIATE" if writing else "BEGIN")
        try:
            yield
            self.run("COMMIT")
        finally:
            self._connection.rollback()

    def detach(self) -> None:
        """Go on with a copy in memory, so that the file is never written."""
        copy = sqlite3.connect(":memory:", isolation_level=None)
        with self._explained():
            self._connection.backup(copy)
        self._connection.close()
        self._connection = copy

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            # The low byte of an extended code is its kind.
            remedy = _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, _OTHERWISE)
            raise HostFault(f"{self.path} cannot be used: {error}. {remedy}") from error
