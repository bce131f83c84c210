"""The record of a challenge: who sent what and when, the rules, and the final scores. No other package holds SQL."""

import json
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, closing
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any

from phatz.errors import check_format
from phatz.hosting.ledger.database import FILE, FIRST_TABLES, FORMAT_VERSION, TABLES, Database, HostFault
from phatz.hosting.ledger.migration import migrate
from phatz.hosting.record import Arrival, Choice, Record, Settings, Submission, Token
from phatz.hosting.times import now
from phatz.public import Rules

#: A scorecard as JSON, and its terms as an .npz archive.
PackedCard = tuple[str, bytes]
_WAITING = "reason IS NULL AND number NOT IN (SELECT id FROM submissions)"
_FACTS = [field.name for field in fields(Submission) if field.name not in ("late", "withdrawn")]


def create_ledger(private: Path, rules: Rules) -> None:
    with closing(Database(private / FILE)) as database, database.transaction():
        for statement in (*FIRST_TABLES, *TABLES, f"PRAGMA user_version = {FORMAT_VERSION}"):
            database.run(statement)
        database.insert("numbers", 0)
        database.insert("settings", "quota", json.dumps(rules.quota))


class Ledger:
    def __init__(self, private: Path, writable: bool = True) -> None:
        """One of an earlier version is migrated: in its file if `writable`, and otherwise in memory."""
        path = private / FILE
        if not path.is_file() or not path.stat().st_size:
            raise HostFault(f"{path} is missing or empty. Restore it from a backup.")
        self._database = Database(path)
        version = self._database.version
        check_format(version, FORMAT_VERSION, path)
        if version < FORMAT_VERSION:
            if not writable:
                self._database.detach()
            migrate(self._database)
        if not writable:
            self._database.run("PRAGMA query_only = ON")

    def close(self) -> None:
        self._database.close()

    def transaction(self, writing: bool = True) -> AbstractContextManager[None]:
        """All that is read in it is of one moment. With `writing`, it holds the lock, and records all or nothing."""
        return self._database.transaction(writing)

    def revision(self) -> int:
        """Changes whenever another process has written."""
        return self._database.run("PRAGMA data_version")[0][0]

    def read(self) -> Record:
        """As it stands at one moment."""
        run = self._database.run
        with self._database.transaction(writing=False):
            return Record(
                Settings(**{key: json.loads(value) for key, value in run("SELECT key, value FROM settings")}),
                [_submission(row) for row in run("SELECT * FROM submissions ORDER BY id")],
                [Choice(*row) for row in run("SELECT * FROM choices ORDER BY rowid")],
                run("SELECT time, event FROM log ORDER BY rowid"),
                frozenset(number for (number,) in run("SELECT submission FROM finals")),
                {(team, track, entry): text for team, track, entry, text in run("SELECT * FROM descriptions") if text},
            )

    def next_number(self) -> int:
        with self.transaction():
            self._database.run("UPDATE numbers SET last = last + 1")
            return self._last_number()

    def append(self, submission: Submission) -> None:
        self._database.insert("submissions", *(getattr(submission, name) for name in _FACTS))

    def choose(self, action: str, submission: Submission) -> None:
        """Record that its team has chosen to `nominate` or to `withdraw` the submission's name."""
        self._database.insert("choices", action, *submission.name, self._last_number())

    def amend(self, key: str, value: Any, event: str | None, time: str | None = None) -> None:
        """Set a field of `Settings`, and log the `event`, if there is one."""
        self._database.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, json.dumps(value))
        if event:
            self.note(event, time)

    def note(self, event: str, time: str | None = None) -> None:
        """Add to the log, which the site shows."""
        self._database.insert("log", time or now(), event)

    def add_receipt(self, number: int, summary: Mapping[str, Any]) -> None:
        self._database.insert("receipts", number, json.dumps(summary))

    def receipts(self, numbers: Iterable[int]) -> dict[int, dict[str, Any]]:
        """The latest of each of those submissions."""
        wanted = "submission IN (SELECT value FROM json_each(?))"
        query = f"SELECT submission, summary FROM receipts WHERE {wanted} ORDER BY rowid"
        rows = self._database.run(query, json.dumps(list(numbers)))
        return {number: json.loads(summary) for number, summary in rows}

    def freeze(self, cards: Iterable[tuple[int, PackedCard]]) -> None:
        """Keep the final scorecards, by submission, for good."""
        for number, packed in cards:
            self._database.insert("finals", number, *packed)

    def frozen(self, number: int) -> PackedCard | None:
        rows = self._database.run("SELECT card, terms FROM finals WHERE submission = ? AND card IS NOT NULL", number)
        return rows[0] if rows else None

    def sightings(self) -> dict[str, dict[str, Any]]:
        """What the inbox's earlier passes saw, by path."""
        return {path: json.loads(text) for path, text in self._database.run("SELECT path, sighting FROM inbox")}

    def record_sighting(self, path: str, sighting: Mapping[str, Any]) -> None:
        self._database.run("INSERT OR REPLACE INTO inbox VALUES (?, ?)", path, json.dumps(sighting))

    def describe(self, submission: Submission, text: str) -> None:
        self._database.run("INSERT OR REPLACE INTO descriptions VALUES (?, ?, ?, ?)", *submission.name, text)

    def add_arrival(self, arrival: Arrival) -> None:
        self._database.insert("arrivals", *astuple(arrival))

    def arrivals(self, team: str | None = None) -> list[Arrival]:
        """Oldest first: of one team, or of all."""
        rows = self._database.run("SELECT * FROM arrivals WHERE ?1 IS NULL OR team = ?1 ORDER BY number", team)
        return [Arrival(*row) for row in rows]

    def waiting(self) -> list[Arrival]:
        """Those that are neither scored nor refused, oldest first."""
        return [Arrival(*row) for row in self._database.run(f"SELECT * FROM arrivals WHERE {_WAITING} ORDER BY number")]

    def refuse(self, number: int, reason: str) -> None:
        """An arrival that is no longer waiting stays as it is."""
        self._database.run(f"UPDATE arrivals SET reason = ? WHERE number = ? AND {_WAITING}", reason, number)

    def add_token(self, digest: str, team: str | None) -> None:
        self._database.insert("tokens", digest, team, now(), None)

    def tokens(self) -> list[Token]:
        """Oldest first."""
        return [Token(*row) for row in self._database.run("SELECT * FROM tokens ORDER BY rowid")]

    def token(self, digest: str) -> Token | None:
        """The one with that hash, unless it has been revoked."""
        rows = self._database.run("SELECT * FROM tokens WHERE hash = ? AND revoked IS NULL", digest)
        return Token(*rows[0]) if rows else None

    def revoke(self, team: str | None) -> None:
        """The team's token; or with no team, the invitation."""
        self._database.run("UPDATE tokens SET revoked = ? WHERE team IS ? AND revoked IS NULL", now(), team)

    def _last_number(self) -> int:
        return self._database.run("SELECT last FROM numbers")[0][0]


def _submission(row: tuple[Any, ...]) -> Submission:
    facts = dict(zip(_FACTS, row, strict=True))
    for flag in ("charged", "after_close"):
        facts[flag] = bool(facts[flag])
    return Submission(**facts)
