"""The commands for your own survey."""

import math
from pathlib import Path
from typing import Annotated, Any

import phatz
from phatz.cli import options
from phatz.cli.application import command
from phatz.cli.options import argument, option
from phatz.cli.output import say, say_table
from phatz.cli.reading import reads_catalogues

Grid = Annotated[str | None, option("The redshift grid of the PDFs. STOP is included.", "START,STOP,STEP")]


@command(
    "phatz train fusion specz.fits --where 'z_flag >= 3' --hold-out 0.2 --out fusion.phatz",
    "phatz train my_code.py public --set trees=100 --out mine.phatz",
)
@reads_catalogues()
def train(
    code: Annotated[str, argument("A name from `phatz list codes`, or your own file or package.", "CODE")],
    catalogue: Annotated[
        str,
        argument("A table with redshifts, a challenge's public folder, or a model to train again.", "CATALOGUE|PUBLIC"),
    ],
    out: Annotated[str, option("The model's file, such as survey.phatz.", "MODEL")],
    settings: options.Settings = None,
    where: Annotated[str | None, option("Train on the rows that pass this cut.", "EXPR")] = None,
    hold_out: Annotated[float | None, option("Leave out this share of the objects, to score on.", "FRACTION")] = None,
    weight: Annotated[str | None, option("A column of training weights.", "COL")] = None,
    keep: Annotated[list[str] | None, option("Another column for the code to see. May be repeated.", "COL")] = None,
    grid: Grid = None,
    track: options.Track = None,
    seed: Annotated[int | None, options.CODE_SEED] = None,
    **reading: Any,
) -> None:
    """Train a code once, and save the model."""
    model = phatz.train(
        code,
        catalogue,
        out,
        settings=settings or (),
        where=where,
        hold_out=hold_out,
        weight=weight,
        keep=keep or (),
        grid=grid,
        track=track,
        seed=seed,
        **reading,
    )
    trained = model.trained.code
    code_option = "" if trained.is_reference else f" --code {code}"
    say(f"Wrote {out}: {trained.name}, trained on {len(model.training):,} objects.")
    say(f"To use it: phatz apply {out} CATALOGUE{code_option} --out pdfs.parquet")


@command(
    "phatz apply fusion.phatz 'tracts/*.fits' --ebv ebv --out pdfs.parquet",
    "phatz apply sky survey.fits --filters sdss2010-g,sdss2010-r,sdss2010-i --out pdfs.hdf5",
)
@reads_catalogues()
def apply(
    model: Annotated[str, argument("A model from `phatz train`, or a code that needs no training.", "MODEL|CODE")],
    catalogue: Annotated[str, argument("A file, a folder or a quoted glob.", "CATALOGUE")],
    out: options.ResultFile,
    code: Annotated[str | None, option("Your own code's file, if the model was trained with it.", "FILE.py")] = None,
    settings: options.Settings = None,
    grid: Grid = None,
    seed: Annotated[int | None, options.CODE_SEED] = None,
    scheduler: options.Scheduler = None,
    **reading: Any,
) -> None:
    """Estimate the redshifts of a catalogue."""
    phatz.apply(
        model, catalogue, out, code=code, settings=settings or (), grid=grid, seed=seed, scheduler=scheduler, **reading
    )
    say(f"Wrote {out}.")


@command(
    "phatz inspect pdfs.parquet --catalogue 'tracts/*.fits' --truth specz.fits --model fusion.phatz --out worst",
    "phatz inspect entry.parquet --catalogue public --object 1041 2270 --out two",
)
@reads_catalogues()
def inspect(
    result: Annotated[str, argument("A result: a file, a folder or a quoted glob.", "RESULT")],
    catalogue: Annotated[str, option("The objects' photometry, or a challenge's public folder.", "CATALOGUE")],
    out: Annotated[str, option("A folder for the page.", "DIR")],
    truth: Annotated[str | None, option("A table of true redshifts.", "FILE")] = None,
    model: Annotated[
        str | None, option("A model, for its training objects and curves.", "MODEL", name="--model")
    ] = None,
    worst: Annotated[
        int | None, option("How many of the worst to show; 20 by default, or 0 with --object.", "N")
    ] = None,
    objects: Annotated[list[str] | None, option("Show these objects.", "ID...", name="--object")] = None,
    point: Annotated[
        str | None, option("The estimate: a column, or the PDF's best, mean, median or mode.", "COL")
    ] = None,
    track: options.Track = None,
    **reading: Any,
) -> None:
    """Show single objects, and why their redshifts went wrong."""
    named = [name for names in objects or () for name in names.split(",")]
    table = phatz.inspect(
        result,
        catalogue,
        out,
        truth=truth,
        model=model,
        worst=worst,
        objects=named,
        point=point,
        track=track,
        **reading,
    )
    rows = [(row.id, _redshift_text(row.z_phot), _redshift_text(row.redshift), row.cause) for row in table.itertuples()]
    say_table([("id", "estimate", "truth", "likely cause"), *rows])
    say(f"Open {Path(out, 'index.html')}")


def _redshift_text(z: float) -> str:
    return "–" if math.isnan(z) else f"{z:.3f}"
