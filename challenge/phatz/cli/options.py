"""The options and arguments that several commands take."""

from typing import Annotated, Any

import typer


def option(help: str, metavar: str, *, name: str | None = None, heading: str | None = None) -> Any:
    """An option whose value the help calls `metavar`. By default it has its parameter's `name`.

    The help lists it under `heading`, or else with the command's own options.
    """
    names = [name] if name else []
    return typer.Option(*names, help=help, metavar=metavar, show_default=False, rich_help_panel=heading)


def flag(help: str, name: str) -> Any:
    """An option with no value. Naming it keeps Typer from adding a `--no-` form."""
    return typer.Option(name, help=help, show_default=False)


def argument(help: str, metavar: str) -> Any:
    return typer.Argument(help=help, metavar=metavar, show_default=False)


Folder = Annotated[str, argument("The challenge's folder.", "DIR")]
Track = Annotated[str | None, option("The track; by default the first.", "T")]
Json = Annotated[bool, flag("Print JSON, and nothing else.", "--json")]
Scheduler = Annotated[str | None, option("The address of a Dask scheduler to do the work on.", "ADDRESS")]

CODE_SEED = option("The seed of the code's random draws; 0 by default.", "N")
PROGRAM_HELP = "A program in any language, like 'julia pz.jl {train} {test} {out}'."
Programs = Annotated[list[str] | None, option(f"{PROGRAM_HELP} May be repeated.", "COMMAND", name="--command")]
Settings = Annotated[
    list[str] | None, option("One of the code's settings. May be repeated.", "NAME=VALUE", name="--set")
]
ResultFile = Annotated[str, option("The file to write: .hdf5, .parquet, .fits or .csv. CSV has no PDFs.", "FILE")]
