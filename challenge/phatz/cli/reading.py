"""The options of every command that reads a catalogue."""

import inspect
from collections.abc import Callable, Collection
from functools import partial
from typing import Annotated, Any

from phatz.cli import options
from phatz.cli.options import option

#: One for each key of `ReadingOptions`.
_OPTIONS = {
    "redshift": options.Redshift,
    "id": Annotated[str | None, option("The catalogue's column of ids; or none, to number its rows.", "COL", "--id")],
    "bands": Annotated[
        str | None, option("The catalogue's bands: g,r,i or '*_psfFlux' or g=VALUE:ERROR,...", "LIST", "--bands")
    ],
    "filters": Annotated[
        str | None, option("A curve for each band, or BAND=CURVE: files, or names from `phatz list filters`.", "LIST")
    ],
    "unit": Annotated[
        str | None, option("Of the catalogue's fluxes: Jy, mJy, uJy, nJy, nanomaggy and the like.", "UNIT", "--unit")
    ],
    "zeropoint": options.Zeropoint,
    "errors": Annotated[str | None, option("What the error columns hold.", "sigma|ivar|variance")],
    "not_observed": Annotated[str | None, option("Values that mean not observed, such as 99.", "LIST")],
    "not_detected": Annotated[str | None, option("Values that mean not detected, such as nan.", "LIST")],
    "upper_limits": Annotated[float | None, option("A value with a negative error is a limit of N sigma.", "N")],
    "vega": Annotated[str | None, option("Bands in Vega magnitudes, with what makes them AB.", "BAND=OFFSET,...")],
    "ebv": Annotated[str | None, option("Correct for Galactic extinction by this E(B-V). It needs curves.", "COL")],
    "position": Annotated[str | None, option("The columns of positions, in degrees; or none.", "RA,DEC")],
    "table": options.Table,
}


def with_reading_options(function: Callable[..., None] | None = None, *, without: Collection[str] = ()) -> Any:
    """Give a command the options that it does not declare itself. They arrive in its `**reading`."""
    if function is None:
        return partial(with_reading_options, without=without)
    signature = inspect.signature(function)
    own = [parameter for parameter in signature.parameters.values() if parameter.kind != parameter.VAR_KEYWORD]
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _OPTIONS.items()
        if name not in without and name not in signature.parameters
    ]
    function.__signature__ = signature.replace(parameters=[*own, *shared])  # type: ignore[attr-defined]
    return function
