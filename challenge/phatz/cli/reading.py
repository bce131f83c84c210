"""The options that say how a file is read, which many commands share."""

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any

from phatz.cli.options import option

Command = Callable[..., None]

CATALOGUE_HEADING = "How a catalogue is read"
RESULT_HEADING = "How a result is read"
REDSHIFT_HELP = "The column of true redshifts, if its name does not say."
_TABLE_HELP = "Which FITS extension, HDF5 group or qp ensemble to read, if there are several."

#: The metavar and the help of each key of `ReadingOptions`.
_CATALOGUE_OPTIONS = {
    "redshift": ("COL", REDSHIFT_HELP),
    "id": ("COL", "The column of ids, or 'none' to number the rows."),
    "bands": ("LIST", "The bands to use, like g,r,i or '*_psfFlux' or g=VALUE:ERROR."),
    "filters": ("LIST", "A curve for each band: a file, or a name from `phatz list filters`. BAND=CURVE pairs them."),
    "unit": ("UNIT", "The unit of the fluxes, such as Jy, uJy, nJy or nanomaggy."),
    "zeropoint": ("MAG", "The AB zero point of the fluxes."),
    "errors": ("sigma|ivar|variance", "What the error columns hold."),
    "not_observed": ("LIST", "Values that mean not observed, such as 99."),
    "not_detected": ("LIST", "Values that mean not detected, such as nan."),
    "upper_limits": ("N", "Read a value with a negative error as an upper limit of N sigma."),
    "vega": ("LIST", "The bands in Vega magnitudes, each with its offset to AB, like J=0.91,K=1.85."),
    "ebv": ("COL", "Correct for Galactic extinction by this E(B-V): a column, an expression or a number."),
    "position": ("RA,DEC", "The two columns of positions, or 'none'."),
    "table": ("NAME", _TABLE_HELP),
}
#: The same for each field of `ReadOptions`.
_RESULT_OPTIONS = {
    "id": ("COL", "The column of ids. Given a,b, each file uses the first that it has."),
    "point": ("COL", "The point estimate: a column, or the PDF's best, mean, median or mode. It may be a list too."),
    "pdf": ("COL", "The column of PDFs, the start of their columns' names, or 'none'."),
    "table": ("NAME", _TABLE_HELP),
    "ids": ("FILE", "A table with the ids in the same order, for a file that has none."),
    "grid": ("START,STOP,STEP", "The grid of PDFs that state none. STOP is included."),
    "error": ("COL", "A column of widths, to take each point estimate as a Gaussian."),
}
#: The other options are text.
_NUMBERS = ("zeropoint", "upper_limits")


def reads_catalogues(without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Give a command the options for a catalogue, but for those named in `without`."""
    chosen = {name: texts for name, texts in _CATALOGUE_OPTIONS.items() if name not in without}
    return lambda command: _add_options(command, chosen, CATALOGUE_HEADING)


def reads_results() -> Callable[[Command], Command]:
    """Give a command the options for a result."""
    return lambda command: _add_options(command, _RESULT_OPTIONS, RESULT_HEADING)


def _add_options(command: Command, options: Mapping[str, tuple[str, str]], heading: str) -> Command:
    """Add those that it lacks to the signature that Typer reads. They arrive in the command's `**reading`."""
    signature = inspect.signature(command)
    parameters = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    for name, (metavar, help) in options.items():
        if name in signature.parameters:
            continue
        kind: Any = float if name in _NUMBERS else str
        declared = option(help, metavar, name="--" + name.replace("_", "-"), heading=heading)
        annotation = Annotated[kind | None, declared]
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return command
