"""A team's commands, besides those that send an entry or choose one."""

from typing import Annotated, Any

import typer

import phatz
from phatz.cli import options
from phatz.cli.application import command
from phatz.cli.options import argument, option
from phatz.cli.output import say, say_json, say_table
from phatz.cli.reading import reads_results

Address = Annotated[str, argument("The address of the challenge's front page.", "URL")]


@command(
    "phatz validate entry.fits --public public",
    "phatz validate pdfs.fits --public public --grid 0,4,0.01 --out entry.parquet",
)
@reads_results()
def validate(
    file: Annotated[list[str], argument("One result: a file, its parts, or their folder.", "FILE...")],
    public: Annotated[str, option("The challenge's public folder.", "PUBLIC")],
    track: options.Track = None,
    out: Annotated[str | None, option("Also write it as one file that needs no options.", "FILE")] = None,
    **reading: Any,
) -> None:
    """Say whether an entry would be accepted."""
    say(phatz.validate(file, public, track=track, out=out, **reading))
    if out:
        say(f"Wrote {out}.")


@command("phatz fetch https://example.org/challenge public")
def fetch(url: Address, folder: Annotated[str, argument("Where to put the files.", "DIR")]) -> None:
    """Download a challenge's data, and check them."""
    public = phatz.fetch(url, folder)
    say(f"The data are downloaded and checked. Start with {public / 'README.md'}")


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
def status(url: Address, json: options.Json = False) -> None:
    """Show your team's entries and quota. It needs PHATZ_TOKEN."""
    found = phatz.status(url)
    if json:
        say_json([found])
        return
    if found["closed"]:
        state = "The challenge is closed."
    elif found["deadline"]:
        state = f"The deadline is {found['deadline']}."
    else:
        state = "There is no deadline."
    say(f"{found['team']} may send {found['left_today']} more of {found['quota']} today (UTC). {state}")
    rows = [
        (entry["number"], entry["track"] or "–", entry["entry"], entry["received"], entry["state"], _remark(entry))
        for entry in found["entries"]
    ]
    if rows:
        say_table([("number", "track", "entry", "received", "state", ""), *rows])


def _remark(entry: dict[str, Any]) -> str:
    """Why an entry was refused, its place in the queue, or its scores and marks."""
    if entry["state"] != "scored":
        return entry["reason"] or f"{entry['ahead']} ahead of it"
    marks = [mark for mark in ("final", "nominated", "late", "withdrawn") if entry[mark]]
    if not (entry["current"] or entry["withdrawn"]):
        marks.append("replaced")
    ranked_by = (entry["receipt"] or {}).get("ranked_by", {})
    scores = [f"{name} {value:g}" for name, value in ranked_by.items() if value is not None]
    return ", ".join([*scores, *marks])
