"""The participant's commands."""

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


@command("phatz run knn public --out entry.parquet", "phatz run my_code.py public --folds 5 --out held-out.hdf5")
def run(
    code: Annotated[str, argument("A reference code, or your own file.", "CODE|FILE.py")],
    public: PublicFolder,
    out: Annotated[str, option("A .hdf5, .parquet, .fits or .csv file; CSV has no PDFs.", "FILE")],
    track: options.Track = None,
    folds: Annotated[int | None, option("Estimate the training set instead, out of fold.", "K")] = None,
    catalogue: Annotated[str | None, option("Estimate this catalogue instead: a file, folder or glob.", "FILE")] = None,
    bands: options.Bands = None,
    unit: options.Unit = None,
    zeropoint: options.Zeropoint = None,
    seed: Annotated[int, option("Of the code's random draws; 0 by default.", "N")] = 0,
    scheduler: options.Scheduler = None,
) -> None:
    """Train a code, and estimate the test set."""
    path = phatz.run(
        code,
        public,
        out,
        track=track,
        folds=folds,
        catalogue=catalogue,
        bands=bands,
        unit=unit,
        zeropoint=zeropoint,
        seed=seed,
        scheduler=scheduler,
    )
    say(f"Wrote {path}.")


@command(
    "phatz validate entry.fits --public public",
    "phatz validate pdfs.fits --public public --grid 0,4,0.01 --out entry.parquet",
)
def validate(
    file: Annotated[list[str], argument("One result: a file, its parts, or their folder.", "FILE")],
    public: Annotated[str, option("The challenge's public folder.", "PUBLIC")],
    track: options.Track = None,
    out: Annotated[str | None, option("Rewrite it as one file that needs no options.", "FILE")] = None,
    point: options.Point = None,
    ids: options.Ids = None,
    grid: options.Grid = None,
    error: options.Error = None,
) -> None:
    """Say whether an entry would be accepted."""
    say(phatz.validate(file, public, track=track, out=out, point=point, ids=ids, grid=grid, error=error))
    if out:
        say(f"Wrote {out}.")
