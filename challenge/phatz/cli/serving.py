"""The commands of a challenge at an address: the maintainer's, and then a team's."""

from enum import StrEnum
from typing import Annotated, Any

import typer

import phatz
from phatz.cli.application import command
from phatz.cli.options import Folder, Json, argument, option
from phatz.cli.output import say, say_json, say_table

Address = Annotated[str, argument("The address of the challenge's front page.", "URL")]


class Action(StrEnum):
    add = "add"
    revoke = "revoke"
    list = "list"
    invite = "invite"
    uninvite = "uninvite"


@command("phatz teams my-challenge add Leiden", "phatz teams my-challenge invite")
def teams(
    folder: Folder,
    action: Annotated[Action, argument("An invitation lets a team name itself.", "add|revoke|list|invite|uninvite")],
    name: Annotated[str | None, argument("The team to add or revoke.", "NAME")] = None,
    json: Json = False,
) -> None:
    """Give teams their tokens, or take them away."""
    records = phatz.teams(folder, action.value, name)
    if json or action in (Action.add, Action.invite):
        say_json(records)
    elif action == Action.list:
        rows = [(record["team"], record["access"], record["issued"] or "–", record["entries"]) for record in records]
        say_table([("team", "token", "issued", "entries"), *rows])
    else:
        say(f"{records[0]['team']}'s token no longer works." if records else "The invitation no longer works.")


@command("phatz serve my-challenge --port 8000")
def serve(
    folder: Folder,
    host: Annotated[str, option("The address to listen on; by default this machine alone.", "ADDRESS")] = "127.0.0.1",
    port: Annotated[int, option("8000 by default.", "N")] = 8000,
    timeout: Annotated[float, option("For scoring one entry; 300 by default.", "SECONDS")] = 300,
    memory: Annotated[float, option("For scoring one entry; 4 by default.", "GB")] = 4,
) -> None:
    """Serve the site and the data, and take entries."""
    try:
        phatz.serve(folder, host=host, port=port, timeout=timeout, memory=memory)
    except KeyboardInterrupt:
        say("Stopped. Whatever is waiting is scored at the next start, or by `phatz close`.")


@command("phatz fetch https://example.org/challenge public")
def fetch(url: Address, folder: Annotated[str, argument("Where to put the files.", "DIR")]) -> None:
    """Download a challenge's data, and check them."""
    say(f"The data are checked. Read {phatz.fetch(url, folder) / 'README.md'}")


@command("phatz join https://example.org/challenge Leiden")
def join(
    url: Address,
    team: Annotated[str, argument("A name for your team.", "NAME")],
    invitation: Annotated[
        str,
        typer.Option(
            help="The maintainer's code. It is asked for, unless PHATZ_INVITATION has it.",
            metavar="CODE",
            envvar="PHATZ_INVITATION",
            show_envvar=False,
            prompt=True,
            hide_input=True,
        ),
    ],
) -> None:
    """Name a new team, and get its token."""
    say_json([phatz.join(url, team, invitation=invitation)])


@command("phatz status https://example.org/challenge")
def status(url: Address, json: Json = False) -> None:
    """Show your team's entries, queue and quota. The token is in PHATZ_TOKEN."""
    found = phatz.status(url)
    if json:
        say_json([found])
        return
    if found["closed"]:
        state = "The challenge is closed."
    else:
        state = f"The deadline is {found['deadline']}." if found["deadline"] else "There is no deadline."
    say(f"{found['team']} may send {found['left_today']} more of {found['quota']} today (UTC). {state}")
    rows = [
        (entry["number"], entry["track"] or "–", entry["entry"], entry["received"], entry["state"], _remark(entry))
        for entry in found["entries"]
    ]
    if rows:
        say_table([("number", "track", "entry", "received", "state", ""), *rows])


def _remark(entry: dict[str, Any]) -> str:
    if entry["state"] != "scored":
        return entry["reason"] or f"{entry['ahead']} ahead of it"
    marks = [mark for mark in ("final", "nominated", "late", "withdrawn") if entry[mark]]
    if not (entry["current"] or entry["withdrawn"]):
        marks.append("replaced")
    scores = [
        f"{name} {value:g}"
        for name, value in (entry["receipt"] or {}).get("ranked_by", {}).items()
        if value is not None
    ]
    return ", ".join([*scores, *marks])
