"""The participant's commands."""

from typing import Annotated, Any

import phatz
from phatz.cli import options
from phatz.cli.application import command
from phatz.cli.options import argument, option
from phatz.cli.output import say


@command(
    "phatz validate entry.fits --public public",
    "phatz validate pdfs.fits --public public --grid 0,4,0.01 --out entry.parquet",
)
@options.reads_results
def validate(
    file: Annotated[list[str], argument("One result: a file, its parts, or their folder.", "FILE")],
    public: Annotated[str, option("The challenge's public folder.", "PUBLIC")],
    track: options.Track = None,
    out: Annotated[str | None, option("Rewrite it as one file that needs no options.", "FILE")] = None,
    **reading: Any,
) -> None:
    """Say whether an entry would be accepted."""
    say(phatz.validate(file, public, track=track, out=out, **reading))
    if out:
        say(f"Wrote {out}.")
