"""The command that writes data for other tools."""

from enum import StrEnum
from typing import Annotated, Any

import typer

import phatz
from phatz.cli import options
from phatz.cli.application import command
from phatz.cli.options import argument, option
from phatz.cli.output import say
from phatz.cli.reading import reads_catalogues


class Tool(StrEnum):
    lephare = "lephare"
    eazy = "eazy"
    rail = "rail"
    fits = "fits"
    csv = "csv"


@command(
    "phatz export public lephare-run --for lephare",
    "phatz export eazy-run --for eazy --catalogue survey.fits --filters decam_g,decam_r,decam_i,decam_z",
)
@reads_catalogues(without=("redshift",))
def export(
    folders: Annotated[
        list[str],
        argument("A challenge's public folder, which --catalogue makes optional; then a new folder.", "[PUBLIC] OUT"),
    ],
    tool: Annotated[Tool, option("What to write the data for.", "lephare|eazy|rail|fits|csv", name="--for")],
    track: options.Track = None,
    catalogue: Annotated[str | None, option("Your own catalogue, in place of the test set.", "FILE")] = None,
    **reading: Any,
) -> None:
    """Write a catalogue as the input of another tool."""
    if len(folders) > 2:
        raise typer.BadParameter("give one public folder and one new folder. A glob must be in quotes.")
    public = folders[0] if len(folders) == 2 else None
    folder = phatz.export(public, folders[-1], tool.value, track=track, catalogue=catalogue, **reading)
    say(f"Wrote {folder}.")
    script = folder / "run.py"
    if script.exists():
        say(f"Run it where {tool.value} is installed: python {script}")
