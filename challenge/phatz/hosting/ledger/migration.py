"""From the ledger of version 1, which changed rows in place, to one that is only appended to."""

import json
from typing import Any

from phatz.hosting.ledger.database import FORMAT_VERSION, TABLES, Database
from phatz.scoring.scorecard import Scorecard


def migrate(database: Database) -> None:
    with database.transaction():
        # Another process may have done it while this one waited for the lock.
        if database.version == 1:
            _from_version_1(database)


def _from_version_1(database: Database) -> None:
    columns = [column[1] for column in database.run("PRAGMA table_info(submissions)")]
    rows = [
        dict(zip(columns, row, strict=True)) for row in database.run("SELECT * FROM submissions ORDER BY received, id")
    ]
    nominated = set(database.run("SELECT team, track, entry FROM nominations"))
    inbox = database.run("SELECT path, signature, sha256 FROM inbox WHERE sha256 IS NOT NULL")
    # A key is the digest, the track, the split, the release and the number of metrics.
    scores = {tuple(key.split()[:3]): stored for key, *stored in database.run("SELECT * FROM scores ORDER BY rowid")}
    closed = bool(database.run("SELECT 1 FROM settings WHERE key = 'closed'"))
    for table in ("submissions", "nominations", "inbox", "checked", "scores"):
        database.run(f"DROP TABLE {table}")
    for statement in TABLES:
        database.run(statement)

    last = max((row["id"] for row in rows), default=0)
    database.insert("numbers", last)
    for row in rows:
        facts = [
            row[key] for key in ("id", "team", "entry", "track", "kind", "received", "digest", "upload", "seconds")
        ]
        database.insert("submissions", *facts, row["received"], row["charged"], closed and row["late"])
        if stored := scores.get((row["digest"], row["track"], "feedback")):
            database.insert("receipts", row["id"], json.dumps(Scorecard.from_json(stored[0], {}).summary()))

    by_id = sorted(rows, key=lambda row: row["id"])
    withdrawn = {_name(row): row["id"] for row in by_id if row["withdrawn"]}
    for name, after in withdrawn.items():
        database.insert("choices", "withdraw", *name, after)
    events = [event for (event,) in database.run("SELECT event FROM log ORDER BY rowid")]
    for name in sorted(nominated):
        database.insert("choices", "nominate", *_as_nominated(name, rows, events), last)

    for row in _finalists(rows, nominated) if closed else ():
        database.insert("finals", row["id"], *scores.get((row["digest"], row["track"], "final"), (None, None)))
    for path, signature, sha256 in inbox:
        database.insert("inbox", path, json.dumps({"signature": signature, "sha256": sha256, "settled": True}))
    database.run(f"PRAGMA user_version = {FORMAT_VERSION}")


def _name(row: dict[str, Any]) -> tuple[str, str, str]:
    return row["team"], row["track"], row["entry"]


def _as_nominated(name: tuple[str, str, str], rows: list[dict[str, Any]], events: list[str]) -> tuple[str, str, str]:
    """The name that the team itself chose. Version 1 moved a nomination when the file came again under another."""
    team, track, _ = name
    standing = {_name(row) for row in rows if _name(row)[:2] == (team, track) and not row["withdrawn"]}
    candidates = {f"{team} nominated {own[2]} on track {track}": own for own in standing}
    chosen = [event for event in events if event.startswith(f"{team} nominated ") and event.endswith(f" track {track}")]
    return candidates.get(chosen[-1], name) if chosen else name


def _finalists(rows: list[dict[str, Any]], nominated: set[tuple[str, str, str]]) -> list[dict[str, Any]]:
    """By the rules of version 1, since closed ranks stand: a team's file that came again replaced the earlier one."""
    seen: set[tuple[str, ...]] = set()
    newest_first = []
    for row in reversed([row for row in rows if not row["late"]]):
        keys = {("name", *_name(row))}
        if row["kind"] == "team":
            keys.add(("file", row["team"], row["track"], row["digest"]))
        if not keys & seen and not row["withdrawn"]:
            newest_first.append(row)
        seen |= keys
    of_teams = [row for row in reversed(newest_first) if row["kind"] == "team"]
    chosen = {_name(row)[:2]: row for row in sorted(of_teams, key=lambda row: _name(row) in nominated)}
    return [*chosen.values(), *(row for row in newest_first if row["kind"] != "team")]
