"""The maintainer's commands."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import phatz
from phatz.cli import options
from phatz.cli.application import command
from phatz.cli.options import argument, flag, option
from phatz.cli.output import say, say_json, say_table


@command("phatz rules my-challenge --teams teams.txt --quota 3 --deadline 2027-06-30T12:00")
def rules(
    folder: options.Folder,
    teams: Annotated[str | None, option("A file of the teams that may enter, one on each line.", "FILE")] = None,
    quota: Annotated[int | None, option("How many new files a team may send in a day.", "N")] = None,
    deadline: Annotated[str | None, option("A date or a time, in UTC unless it has a zone; or 'none'.", "TIME")] = None,
    contact: Annotated[str | None, option("Whom to ask, for the front page.", "TEXT")] = None,
    how_to_enter: Annotated[str | None, option("Where to send an entry, for the front page.", "TEXT")] = None,
) -> None:
    """Show or amend the rules."""
    found = phatz.rules(folder, teams=teams, quota=quota, deadline=deadline, contact=contact, how_to_enter=how_to_enter)
    rows = [
        ("teams", ", ".join(found["teams"] or ["any"])),
        ("quota", f"{found['quota']} a day"),
        ("rank", found["rank"]),
        ("deadline", found["deadline"] or "none"),
    ]
    rows += [(key, found[key] or "no") for key in ("closed", "revealed")]
    rows += [(key.replace("_", " "), found[key]) for key in ("contact", "how_to_enter") if found[key]]
    say_table(rows)
    for time, event in found["log"]:
        say(f"{time}  {event}")


@command("phatz baselines my-challenge", "phatz baselines my-challenge chi2 knn my_code.py")
def baselines(
    folder: options.Folder,
    codes: Annotated[list[str] | None, argument("The codes to run; by default all that apply.", "CODE...")] = None,
    timeout: Annotated[float, option("The time limit for each code and track; 600 by default.", "SECONDS")] = 600,
    commands: options.Programs = None,
    settings: options.Settings = None,
) -> None:
    """Run reference codes on every track, and enter them."""
    outcomes = phatz.baselines(folder, codes or (), timeout=timeout, commands=commands or (), settings=settings or ())
    entered = [outcome for outcome in outcomes if outcome.receipt]
    skipped = [outcome for outcome in outcomes if outcome.skipped]
    say(f"{len(entered)} entered, {len(skipped)} skipped.")
    failed = dict.fromkeys(outcome.code for outcome in outcomes if outcome.failed)
    if failed:
        raise phatz.Refusal(f"These codes failed, as said above: {', '.join(failed)}.")


@command("phatz rescore my-challenge")
def rescore(folder: options.Folder) -> None:
    """Check the stored files, and score them again."""
    count = phatz.rescore(folder)
    say(f"Scored {_entries(count)} again. Run `phatz report` to update the site.")


@command("phatz report my-challenge")
def report(folder: options.Folder, json: options.Json = False) -> None:
    """Write the challenge's site."""
    records = phatz.report(folder)
    if json:
        say_json(records)
    else:
        _say_published(folder, records)


@command("phatz close my-challenge --reveal")
def close(folder: options.Folder, reveal: Annotated[bool, flag("Also publish the truth.", "--reveal")] = False) -> None:
    """End a challenge for good, and write its final site."""
    _say_published(folder, phatz.close(folder, reveal=reveal))


@command("phatz verify downloaded-site --public my-copy-of-public")
def verify(
    site: Annotated[str, argument("A site written by `close --reveal`, or its revealed.zip.", "SITE")],
    public: Annotated[str | None, option("Your own copy of public/, from before the close.", "PUBLIC")] = None,
) -> None:
    """Check a closed challenge's scores against its revealed truth."""
    found = phatz.verify(site, public=public)
    _say_standings(found["standings"], found["tasks"], found["rank"])
    verb = "scores" if found["entries"] == 1 else "score"
    say(f"Verified: the truth matches the commitment, and {_entries(found['entries'])} {verb} as published.")
    if public is None:
        say(f"The commitment is {found['commitment']}. Compare it with one that you saved, or give --public.")


def _say_standings(records: list[dict[str, Any]], tasks: Mapping[str, str], rank: str) -> None:
    """A table for each track that has entries. `tasks` is by track, and `rank` is the challenge's choice of metric."""
    from phatz.tasks import find_task

    for track in dict.fromkeys(record["track"] for record in records):
        metrics = [contest.metric for contest in find_task(tasks[track]).contests(rank)]
        rows = [["track", "rank", "team", "entry", *(metric.name for metric in metrics)]]
        for record in (record for record in records if record["track"] == track):
            scores = [metric.show(record["metrics"].get(metric.name)) for metric in metrics]
            rows.append([track, record["rank"] or "–", record["team"], record["entry"], *scores])
        say_table(rows)


def _say_published(folder: str, records: list[dict[str, Any]]) -> None:
    from phatz.public import Public

    manifest = Public(folder).manifest
    _say_standings(records, {track.name: track.task for track in manifest.tracks}, manifest.rules.rank)
    say(f"Open {Path(folder, 'site', 'index.html')}")


def _entries(count: int) -> str:
    return "1 entry" if count == 1 else f"{count} entries"
