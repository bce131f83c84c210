"""The commands that judge or improve results, with no challenge."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import phatz
from phatz.cli import options
from phatz.cli.application import command
from phatz.cli.options import argument, flag, option
from phatz.cli.output import say, say_json, say_scores
from phatz.cli.reading import REDSHIFT_HELP, reads_results

if TYPE_CHECKING:
    from phatz.scoring.declaration import Metric

Results = Annotated[list[str], argument("One result for each code: a file, a folder or a quoted glob.", "FILE...")]
OneResult = Annotated[list[str], argument("One result with PDFs: a file, its parts, or their folder.", "FILE...")]
Truth = Annotated[str, option("A table of ids and true redshifts, with any weights.", "TRUTH")]
Redshift = Annotated[str | None, option(REDSHIFT_HELP, "COL")]
Weight = Annotated[str | None, option("The truth's column of weights, if it is not `weight`; or 'none'.", "COL")]


@command("phatz score lephare.out eazy.zout --truth specz.fits --magnitude mag_i --report evaluation")
@reads_results()
def score(
    files: Results,
    truth: Truth,
    json: options.Json = False,
    report: Annotated[str | None, option("A folder to write pages, figures and tables to.", "DIR")] = None,
    where: Annotated[str | None, option("Keep the objects that pass this cut, like 'mag_i < 24'.", "EXPR")] = None,
    magnitude: Annotated[str | None, option("The truth's column of magnitudes, for the report.", "COL")] = None,
    weight_to: Annotated[str | None, option("Weight the truth to this catalogue's colours.", "CATALOGUE")] = None,
    common: Annotated[bool, flag("Keep the objects that all results cover.", "--common")] = False,
    edges: Annotated[str | None, option("The edges of tomographic bins, like 0,0.5,1,3.", "LIST")] = None,
    nz: Annotated[str | None, option("The n(z) of those bins, as a qp ensemble.", "FILE")] = None,
    realisations: Annotated[str | None, option("Realisations of those n(z), as a qp ensemble.", "FILE")] = None,
    redshift: Redshift = None,
    weight: Weight = None,
    scheduler: options.Scheduler = None,
    **reading: Any,
) -> None:
    """Score results against any truth table."""
    cards = phatz.evaluate(
        files,
        truth,
        redshift=redshift,
        weight=weight,
        where=where,
        magnitude=magnitude,
        weight_to=weight_to,
        common=common,
        report=report,
        figures=False,
        scheduler=scheduler,
        edges=edges,
        nz=nz,
        realisations=realisations,
        **reading,
    )
    summaries = [card.summary() for card in cards]
    if json:
        say_json(summaries)
        return
    say_scores(summaries, _metrics_of(summaries))
    if report:
        say(f"Open {Path(report, 'index.html')}")


def _metrics_of(summaries: list[dict[str, Any]]) -> dict[str, "Metric"]:
    """Those of redshifts or of tomography. Only the kind that is needed is imported, which saves time."""
    if any(name.startswith("tomo.") for summary in summaries for name in summary["metrics"]):
        from phatz.tomo import metrics as of_tomography

        return of_tomography.METRICS
    from phatz.scoring import metrics as of_redshifts

    return of_redshifts.METRICS


@command("phatz summarize 'pdfs/tract_*.fits' --out summaries.parquet --nz nz.csv")
@reads_results()
def summarize(
    file: OneResult,
    out: Annotated[str | None, option("A file for the summaries: .parquet, .fits, .hdf5 or .csv.", "FILE")] = None,
    nz: Annotated[str | None, option("A file for the whole sample's N(z).", "FILE")] = None,
    where: Annotated[str | None, option("Keep the objects that pass, like 'novelty < 1'.", "EXPR")] = None,
    scheduler: options.Scheduler = None,
    **reading: Any,
) -> None:
    """Turn PDFs into point estimates, risks and intervals."""
    if not (out or nz):
        raise typer.BadParameter("give --out, --nz or both.")
    phatz.summarize(file, out, nz=nz, where=where, scheduler=scheduler, **reading)
    say(f"Wrote {' and '.join(filter(None, (out, nz)))}.")


@command("phatz combine a.hdf5 b.hdf5 --learn a-folds.hdf5 b-folds.hdf5 --truth public/train.parquet --out both.hdf5")
@reads_results()
def combine(
    files: Results,
    learn: Annotated[list[str], option("Each code's held-out predictions, in the same order.", "FILE...")],
    truth: Truth,
    out: options.ResultFile,
    redshift: Redshift = None,
    weight: Weight = None,
    **reading: Any,
) -> None:
    """Make one photo-z from several codes."""
    phatz.combine(files, out, learn=learn, truth=truth, redshift=redshift, weight=weight, **reading)
    say(f"Wrote {out}.")


@command("phatz calibrate test.hdf5 --learn folds.hdf5 --truth public/train.parquet --out calibrated.hdf5")
@reads_results()
def calibrate(
    file: OneResult,
    learn: Annotated[list[str], option("The same code's held-out predictions.", "FILE...")],
    truth: Truth,
    out: options.ResultFile,
    redshift: Redshift = None,
    weight: Weight = None,
    **reading: Any,
) -> None:
    """Correct PDFs that are too narrow, too wide or biased."""
    phatz.calibrate(file, out, learn=learn, truth=truth, redshift=redshift, weight=weight, **reading)
    say(f"Wrote {out}.")
