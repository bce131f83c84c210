"""The options and arguments that several commands take."""

import inspect
from collections.abc import Callable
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
Table = Annotated[str | None, option("Of a file with several: the FITS extension, HDF5 group or ensemble.", "NAME")]
Redshift = Annotated[str | None, option("The column of true redshifts, if its name does not say.", "COL")]
Bands = Annotated[str | None, option("The catalogue's bands: g,r,i or g=VALUE:ERROR,...", "LIST")]
Unit = Annotated[str | None, option("Of the catalogue's fluxes: Jy, mJy, uJy, nJy or nanomaggy.", "UNIT")]
Zeropoint = Annotated[float | None, option("The AB zero point of the catalogue's fluxes.", "MAG")]
Scheduler = Annotated[str | None, option("A Dask scheduler to do the work on.", "ADDRESS")]
Seed = Annotated[int | None, option("For tests and practice: the same challenge every time, and not blind.", "N")]

#: One option for each field of `ReadOptions`.
_READING = {
    "id": Annotated[str | None, option("The column of ids. With a,b each file gives the first it has.", "COL", "--id")],
    "point": Annotated[
        str | None,
        option("A column, or best, mean, median or mode of the PDF. With a,b each file gives the first it has.", "COL"),
    ],
    "pdf": Annotated[str | None, option("The column of PDFs, or how the names of its columns start; or none.", "COL")],
    "table": Table,
    "ids": Annotated[str | None, option("For a file with no ids: a table that has them in the same order.", "FILE")],
    "grid": Annotated[str | None, option("For PDFs with no grid. STOP is included.", "START,STOP,STEP")],
    "error": Annotated[str | None, option("A column of widths, to take each point estimate as a Gaussian.", "COL")],
}


def reads_results(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command every option that says how a result is read. They arrive in its `**reading`."""
    signature = inspect.signature(function)
    own = [parameter for parameter in signature.parameters.values() if parameter.kind != parameter.VAR_KEYWORD]
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _READING.items()
    ]
    function.__signature__ = signature.replace(parameters=[*own, *shared])  # type: ignore[attr-defined]
    return function
