"""The commands that send an entry or choose among them: in a challenge's folder, or at its address."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import phatz
from phatz.cli import options
from phatz.cli.application import command
from phatz.cli.options import argument, option
from phatz.cli.output import say, say_json, say_scores
from phatz.cli.reading import reads_results
from phatz.remote import is_address

if TYPE_CHECKING:
    from phatz.hosting.inbox import Outcome

Place = Annotated[str, argument("The challenge's folder, or its address. An address needs PHATZ_TOKEN.", "DIR|URL")]
Team = Annotated[str | None, option("The team's name. At an address, the token gives it.", "TEAM")]
Entry = Annotated[str, option("The entry's name.", "NAME")]
EveryTrack = Annotated[str | None, option("The track; by default every one that has the entry.", "T")]


@command(
    "phatz submit https://example.org/challenge entry.fits --entry v2",
    "phatz submit my-challenge entry.fits --team leiden --entry v2",
    "phatz submit my-challenge --inbox shared-folder",
)
@reads_results()
def submit(
    place: Place,
    file: Annotated[str | None, argument("A result, or an archive of results.", "FILE")] = None,
    team: Team = None,
    entry: Annotated[str | None, option("The entry's name; by default the file's.", "NAME")] = None,
    track: options.Track = None,
    received: Annotated[
        str | None, option("When the file arrived, if not just now. For a folder only.", "TIME")
    ] = None,
    inbox: Annotated[str | None, option("Take each new <team>/<track>/<entry>.* of this folder.", "FOLDER")] = None,
    public: Annotated[
        str | None, option("Your copy of the data, which saves a download. For an address only.", "PUBLIC")
    ] = None,
    json: options.Json = False,
    **reading: Any,
) -> None:
    """Enter a result in a challenge, and print its receipt."""
    if inbox is not None:
        if any(value is not None for value in (file, team, entry, track, public)):
            raise typer.BadParameter("--inbox takes no FILE, --team, --entry, --track or --public.")
        _say_outcomes(phatz.submit_inbox(place, inbox, received=received, **reading), inbox, json)
        return
    if file is None:
        raise typer.BadParameter("give the FILE to enter, or --inbox.")
    if team is None and not is_address(place):
        raise typer.BadParameter("say whose entry it is with --team.")
    receipt = phatz.submit(
        place, file, team=team, entry=entry, track=track, received=received, public=public, **reading
    )
    summary = receipt.summary()
    if json:
        say_json([summary])
        return
    for each in (summary, *summary.get("also", ())):
        _say_receipt(each)


def _say_outcomes(outcomes: list["Outcome"], inbox: str, json: bool) -> None:
    if json:
        say_json(outcome.receipt.summary() for outcome in outcomes if outcome.receipt)
        return
    if not outcomes:
        say(f"Nothing is new at {Path(inbox, '<team>', '<track>', '<entry>.*')}.")
    for outcome in outcomes:
        if outcome.receipt:
            say(f"{outcome.path}: accepted. {_final_entry(outcome.receipt.summary())}")
        elif outcome.refusal:
            say(f"{outcome.path}: refused: {outcome.refusal}")
        else:
            say(f"{outcome.path}: waits for the next pass, since it may not be complete yet.")


def _say_receipt(receipt: dict[str, Any]) -> None:
    from phatz.tasks import find_task

    lateness = ", late, so unranked" if receipt["late"] else ""
    say(f"Accepted {receipt['entry']} from {receipt['team']} at {receipt['received']}{lateness}.")
    say(receipt["validation"])
    say(f"{_final_entry(receipt)} The team may send {receipt['left_today']} more that day.")
    if receipt["objects"]:
        say("Scores on the feedback split:")
        say_scores([receipt], find_task(receipt["task"]).metrics)


def _final_entry(receipt: dict[str, Any]) -> str:
    if receipt["final_entry"] is None:
        return f"{receipt['team']} has no final entry on track {receipt['track']}."
    return f"{receipt['team']}'s final entry on track {receipt['track']} is now {receipt['final_entry']}."


@command(
    "phatz nominate https://example.org/challenge --entry v2", "phatz nominate my-challenge --team leiden --entry v2"
)
def nominate(place: Place, entry: Entry, team: Team = None, track: EveryTrack = None) -> None:
    """Pick a team's final entry."""
    for row in phatz.nominate(place, team=team, entry=entry, track=track):
        say(f"{row.entry} is {row.team}'s final entry on track {row.track}.")


@command("phatz withdraw my-challenge --team leiden --entry v1")
def withdraw(place: Place, entry: Entry, team: Team = None, track: EveryTrack = None) -> None:
    """Take an entry off the board."""
    for row in phatz.withdraw(place, team=team, entry=entry, track=track):
        say(f"{row.team}'s {row.entry} is withdrawn from track {row.track}.")


@command("phatz annotate https://example.org/challenge 'A forest on colours.' --entry v2")
def annotate(
    place: Place,
    text: Annotated[str, argument("The description, in plain text. An empty one removes it.", "TEXT")],
    entry: Entry,
    team: Team = None,
    track: EveryTrack = None,
) -> None:
    """Say on an entry's page how it was made."""
    done = "saved" if text.strip() else "removed"
    for row in phatz.annotate(place, text, team=team, entry=entry, track=track):
        say(f"The description of {row.team}'s {row.entry} on track {row.track} is {done}.")
