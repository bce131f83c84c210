"""The command that bins a survey."""

from pathlib import Path
from typing import Annotated, Any

import phatz
from phatz.cli import options
from phatz.cli.application import command
from phatz.cli.options import argument, option
from phatz.cli.output import say, say_table
from phatz.cli.reading import with_reading_options
from phatz.cli.running import Settings


@command(
    "phatz tomography 'tracts/*.fits' --train specz.fits --edges 0,0.5,0.8,1.1,3 --weight w --out nz.hdf5 --report nz"
)
@with_reading_options
def tomography(
    catalogue: Annotated[str, argument("The survey: a file, a folder or a quoted glob.", "CATALOGUE")],
    train: Annotated[str, option("A catalogue with the same bands, and redshifts.", "SPECZ")],
    edges: Annotated[str, option("The redshifts that the bins should lie between, like 0,0.5,1,3.", "LIST")],
    out: Annotated[str, option("One .hdf5 file, or LSST DESC's three in a .zip.", "FILE")],
    code: Annotated[str, option("The method; fusion-nz by default.", "NAME")] = "fusion-nz",
    weight: Annotated[str | None, option("The column of lensing weights.", "COL")] = None,
    where: Annotated[str | None, option("Train on the rows of SPECZ that pass this cut.", "EXPR")] = None,
    report: Annotated[str | None, option("Write the figure of the n(z) here, with a page and tables.", "DIR")] = None,
    settings: Settings = None,
    seed: Annotated[int, option("Of the code's random draws; 0 by default.", "N")] = 0,
    scheduler: options.Scheduler = None,
    **reading: Any,
) -> None:
    """Sort a survey into bins, and give each bin's n(z) with its uncertainty."""
    table = phatz.tomography(
        catalogue,
        train,
        edges,
        out,
        code=code,
        weight=weight,
        where=where,
        report=report,
        settings=settings or (),
        seed=seed,
        scheduler=scheduler,
        **reading,
    )
    rows = [["bin", "edges", "objects", "share", "mean z", "width"]]
    for row in table.itertuples():
        estimates = [f"{row.mean:.4f} ± {row.uncertainty:.4f}", f"{row.width:.3f}"] if row.objects else ["–", "–"]
        rows.append([row.bin, f"{row.z_low:g}–{row.z_high:g}", f"{row.objects:,}", f"{row.share:.1%}", *estimates])
    say_table(rows)
    say(f"Wrote {out}. {max(1 - table.share.sum(), 0):.1%} of the survey is in no bin.")
    if report:
        say(f"Open {Path(report, 'index.html')}")
