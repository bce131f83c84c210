"""The command that says how a file would be read."""

from typing import Annotated, Any

import phatz
from phatz.cli import options
from phatz.cli.application import command
from phatz.cli.options import argument, option
from phatz.cli.output import say, say_json
from phatz.cli.reading import reads_catalogues, reads_results


@command("phatz describe survey.fits", "phatz describe zphot.out --point Z_ML", "phatz describe filters/J.dat")
@reads_catalogues()
@reads_results()
def describe(
    file: Annotated[str, argument("A catalogue, result, truth or curve; or a folder or a quoted glob.", "FILE")],
    weight: Annotated[str | None, option("A truth's column of weights.", "COL")] = None,
    json: options.Json = False,
    **reading: Any,
) -> None:
    """Say how each column of a file would be read."""
    description = phatz.describe(file, weight=weight, **reading)
    if json:
        say_json([description.as_dict()])
    else:
        for line in str(description).split("\n"):
            say(line)
