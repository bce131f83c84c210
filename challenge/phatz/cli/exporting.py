"""The command that writes data for other tools."""

from enum import StrEnum
from typing import Annotated

import phatz
from phatz.cli import options
from phatz.cli.application import command
from phatz.cli.options import PublicFolder, argument, option
from phatz.cli.output import say


class Tool(StrEnum):
    lephare = "lephare"
    eazy = "eazy"
    rail = "rail"
    fits = "fits"
    csv = "csv"


@command("phatz export public lephare-run --for lephare")
def export(
    public: PublicFolder,
    out: Annotated[str, argument("A new folder.", "OUT")],
    tool: Annotated[Tool, option("What to write the data for.", "lephare|eazy|rail|fits|csv", "--for")],
    track: options.Track = None,
) -> None:
    """Write the public data as another tool's input."""
    folder = phatz.export(public, out, tool.value, track=track)
    say(f"Wrote {folder}." + (f" Run it with: python {folder / 'run.py'}" if (folder / "run.py").exists() else ""))
