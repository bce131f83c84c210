"""The command that bins a survey."""

from pathlib import Path
from typing import Annotated, Any

import phatz
from phatz.cli import options
from phatz.cli.application import command
from phatz.cli.options import argument, option
from phatz.cli.output import say, say_table
from phatz.cli.reading import reads_catalogues


@command(
    "phatz tomography 'tracts/*.fits' --train specz.fits --edges 0,0.5,0.8,1.1,3 --weight w --out nz.hdf5 --report nz"
)
@reads_catalogues()
def tomography(
    catalogue: Annotated[str, argument("The survey: a file, a folder or a quoted glob.", "CATALOGUE")],
    train: Annotated[str, option("A catalogue with the same bands and with redshifts.", "SPECZ")],
    edges: Annotated[str, option("The redshifts that the bins should lie between, like 0,0.5,1,3.", "LIST")],
    out: Annotated[str, option("The file to write: .hdf5, or a .zip of LSST DESC's three files.", "FILE")],
    code: Annotated[str, option("The method; fusion-nz by default.", "NAME")] = "fusion-nz",
    weight: Annotated[str | None, option("The column of lensing weights.", "COL")] = None,
    where: Annotated[str | None, option("Train on the rows of SPECZ that pass this cut.", "EXPR")] = None,
    report: Annotated[str | None, option("A folder to write the figure, a page and tables to.", "DIR")] = None,
    settings: options.Settings = None,
    seed: Annotated[int, options.CODE_SEED] = 0,
    scheduler: options.Scheduler = None,
    **reading: Any,
) -> None:
    """Sort a survey into bins, and estimate each bin's n(z)."""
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
    rows = [["bin", "edges", "objects", "share of weight" if weight else "share", "mean z", "width"]]
    for row in table.itertuples():
        estimates = [f"{row.mean:.4f} ± {row.uncertainty:.4f}", f"{row.width:.3f}"] if row.objects else ["–", "–"]
        rows.append([row.bin, f"{row.z_low:g}–{row.z_high:g}", f"{row.objects:,}", f"{row.share:.1%}", *estimates])
    say_table(rows)
    unassigned = max(1 - table.share.sum(), 0)
    whole = "the survey's weight" if weight else "the survey"
    say(f"Wrote {out}. {unassigned:.1%} of {whole} is in no bin.")
    if report:
        say(f"Open {Path(report, 'index.html')}")
