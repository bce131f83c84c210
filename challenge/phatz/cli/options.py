"""The options and arguments that several commands take."""

from typing import Annotated, Any

import typer


def option(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


def argument(help: str, metavar: str) -> Any:
    return typer.Argument(help=help, metavar=metavar, show_default=False)


Folder = Annotated[str, argument("The challenge's folder.", "DIR")]
PublicFolder = Annotated[str, argument("A challenge's public folder.", "PUBLIC")]
Track = Annotated[str | None, option("The track; by default the first.", "T")]
Json = Annotated[bool, option("Print JSON, and nothing else.", None, "--json")]
Point = Annotated[
    str | None,
    option("A column, or best, mean, median or mode of the PDF. With a,b each file gives the first it has.", "COL"),
]
Ids = Annotated[str | None, option("For a file with no ids: a table that has them in the same order.", "FILE")]
Grid = Annotated[str | None, option("For PDFs with no grid. STOP is included.", "START,STOP,STEP")]
Error = Annotated[str | None, option("A column of widths, to take each point estimate as a Gaussian.", "COL")]
Redshift = Annotated[str | None, option("The column of true redshifts, if its name does not say.", "COL")]
Bands = Annotated[str | None, option("The catalogue's bands: g,r,i or g=VALUE:ERROR,...", "LIST")]
Unit = Annotated[str | None, option("Of the catalogue's fluxes: Jy, mJy, uJy, nJy or nanomaggy.", "UNIT")]
Zeropoint = Annotated[float | None, option("The AB zero point of the catalogue's fluxes.", "MAG")]
Scheduler = Annotated[str | None, option("A Dask scheduler to do the work on.", "ADDRESS")]
Seed = Annotated[int | None, option("For tests and practice: the same challenge every time, and not blind.", "N")]
