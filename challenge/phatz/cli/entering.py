"""The commands that send an entry or choose among them: in a challenge's folder, or at its address."""

from pathlib import Path
from typing import Annotated, Any

import typer

import phatz
from phatz.cli import options
from phatz.cli.application import command
from phatz.cli.options import Json, argument, option
from phatz.cli.output import say, say_json, say_scores
from phatz.remote import is_address

Place = Annotated[str, argument("The challenge's folder; or its address, with a token in PHATZ_TOKEN.", "DIR|URL")]
Team = Annotated[str | None, option("In a folder: the team's name.", "TEAM")]
Entry = Annotated[str, option("The entry's name.", "NAME")]
EveryTrack = Annotated[str | None, option("The track; by default every one that has the entry.", "T")]


@command(
    "phatz submit https://example.org/challenge entry.fits --entry v2",
    "phatz submit my-challenge entry.fits --team leiden --entry v2",
    "phatz submit my-challenge --inbox shared-folder",
)
@options.reads_results
def submit(
    place: Place,
    file: Annotated[str | None, argument("A result, or an archive of results.", "FILE")] = None,
    team: Team = None,
    entry: Annotated[str | None, option("The entry's name; by default the file's.", "NAME")] = None,
    track: options.Track = None,
    received: Annotated[str | None, option("In a folder: when it arrived, if not now.", "TIME")] = None,
    inbox: Annotated[str | None, option("Take each new <team>/<track>/<entry>.* of this folder.", "FOLDER")] = None,
    public: Annotated[str | None, option("At an address: your copy of the data, to save a download.", "PUBLIC")] = None,
    json: Json = False,
    **reading: Any,
) -> None:
    """Validate, store and score an entry."""
    if inbox is not None and (file, team, entry, track, public) == (None,) * 5:
        _say_outcomes(phatz.submit_inbox(place, inbox, received=received, **reading), inbox, json)
        return
    if inbox is not None or file is None or (team is None and not is_address(place)):
        raise typer.BadParameter("give FILE, with --team in a folder; or --inbox alone.")
    receipt = phatz.submit(
        place, file, team=team, entry=entry, track=track, received=received, public=public, **reading
    )
    summary = receipt.summary()
    if json:
        say_json([summary])
        return
    for each in (summary, *summary.get("also", ())):
        _say_receipt(each)


def _say_outcomes(outcomes: list[Any], inbox: str, json: bool) -> None:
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
            say(f"{outcome.path}: may still be being written; it waits for the next pass")


def _say_receipt(receipt: dict[str, Any]) -> None:
    from phatz.tasks import find_task

    lateness = ", late, so unranked" if receipt["late"] else ""
    say(f"Accepted {receipt['entry']} from {receipt['team']} at {receipt['received']}{lateness}.")
    say(f"{receipt['validation']} {receipt['left_today']} more may be sent that day. {_final_entry(receipt)}")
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
    text: Annotated[str, argument("Plain text. An empty one removes it.", "TEXT")],
    entry: Entry,
    team: Team = None,
    track: EveryTrack = None,
) -> None:
    """Say how an entry was made, for its page."""
    for row in phatz.annotate(place, text, team=team, entry=entry, track=track):
        say(f"The page of {row.team}'s {row.entry} on track {row.track} will show it.")
