"""The commands that put a challenge at an address."""

from enum import StrEnum
from typing import Annotated

import phatz
from phatz.cli import options
from phatz.cli.application import command
from phatz.cli.options import argument, option
from phatz.cli.output import say, say_json, say_table


class Action(StrEnum):
    add = "add"
    revoke = "revoke"
    list = "list"
    invite = "invite"
    uninvite = "uninvite"


@command("phatz teams my-challenge add Leiden", "phatz teams my-challenge invite")
def teams(
    folder: options.Folder,
    action: Annotated[
        Action,
        argument(
            "What to do. `invite` makes a code with which teams name themselves.", "add|revoke|list|invite|uninvite"
        ),
    ],
    name: Annotated[str | None, argument("The team to add or revoke.", "NAME")] = None,
    json: options.Json = False,
) -> None:
    """Give teams their tokens, or take them away."""
    records = phatz.teams(folder, action.value, name)
    if json or action in (Action.add, Action.invite):
        say_json(records)
    elif action == Action.list:
        rows = [(record["team"], record["access"], record["issued"] or "–", record["entries"]) for record in records]
        say_table([("team", "token", "issued", "entries"), *rows])
    elif action == Action.revoke:
        say(f"{records[0]['team']}'s token no longer works.")
    else:
        say("The invitation no longer works.")


@command("phatz serve my-challenge --port 8000")
def serve(
    folder: options.Folder,
    host: Annotated[str, option("The address to listen on; by default this machine alone.", "ADDRESS")] = "127.0.0.1",
    port: Annotated[int, option("The port to listen on; 8000 by default.", "N")] = 8000,
    timeout: Annotated[float, option("The time limit for scoring one entry; 300 by default.", "SECONDS")] = 300,
    memory: Annotated[float, option("The memory limit for scoring one entry; 4 by default.", "GB")] = 4,
) -> None:
    """Serve the site and the data, and take entries."""
    try:
        phatz.serve(folder, host=host, port=port, timeout=timeout, memory=memory)
    except KeyboardInterrupt:
        say("Stopped. Whatever is waiting is scored at the next start, or by `phatz close`.")
