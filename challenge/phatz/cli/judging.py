"""The commands that need no challenge."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import phatz
from phatz.cli import options
from phatz.cli.application import command
from phatz.cli.options import argument, option
from phatz.cli.output import say, say_json, say_scores

if TYPE_CHECKING:
    from phatz.scoring.declaration import Metric

Results = Annotated[list[str], argument("One result for each code: a file, a folder or a quoted glob.", "FILE")]
OneResult = Annotated[list[str], argument("One result with PDFs: a file, its parts, or their folder.", "FILE")]
Out = Annotated[str, option("A .hdf5, .parquet, .fits or .csv file.", "FILE")]
Truth = Annotated[str, option("A table of ids and true redshifts, with any weights.", "TRUTH")]
Weight = Annotated[str | None, option("The truth's column of weights, if it is not `weight`; or none.", "COL")]


@command("phatz score lephare.out eazy.zout --truth specz.fits --magnitude mag_i --report evaluation")
@options.reads_results
def score(
    files: Results,
    truth: Truth,
    json: options.Json = False,
    report: Annotated[str | None, option("Write the evaluation here, as pages, figures and tables.", "DIR")] = None,
    where: Annotated[str | None, option("Keep objects by truth or result columns: 'mag_i < 24'.", "EXPR")] = None,
    magnitude: Annotated[str | None, option("The truth's column for the breakdown by magnitude.", "COL")] = None,
    weight_to: Annotated[str | None, option("Weight the truth to this catalogue's colours.", "CATALOGUE")] = None,
    common: Annotated[bool, option("Keep the objects that all results cover.", None, "--common")] = False,
    edges: Annotated[str | None, option("For tomographic bins: their edges, like 0,0.5,1,3.", "LIST")] = None,
    nz: Annotated[str | None, option("The n(z) of those bins, as a qp ensemble.", "FILE")] = None,
    realisations: Annotated[str | None, option("Realisations of those n(z), as a qp ensemble.", "FILE")] = None,
    redshift: options.Redshift = None,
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
    else:
        say_scores(summaries, _metrics_of(summaries))
    if report and not json:
        say(f"Open {Path(report, 'index.html')}")


def _metrics_of(summaries: list[dict[str, Any]]) -> dict[str, "Metric"] | None:
    """None for those of redshifts, which spares loading the other tasks."""
    if not any(name.startswith("tomo.") for summary in summaries for name in summary["metrics"]):
        return None
    from phatz.tomo.metrics import METRICS

    return METRICS


@command("phatz summarize pdfs/tract_*.fits --out summaries.parquet --nz nz.csv")
@options.reads_results
def summarize(
    file: OneResult,
    out: Annotated[str | None, option("The photoz_* columns: a .parquet, .fits, .hdf5 or .csv file.", "FILE")] = None,
    nz: Annotated[str | None, option("A table of the whole sample's N(z).", "FILE")] = None,
    where: Annotated[str | None, option("Keep objects by any column: 'photoz_risk_best < 0.2'.", "EXPR")] = None,
    scheduler: options.Scheduler = None,
    **reading: Any,
) -> None:
    """Turn PDFs into point estimates, risks and intervals."""
    if not (out or nz):
        raise typer.BadParameter("give --out, --nz or both.")
    phatz.summarize(file, out, nz=nz, where=where, scheduler=scheduler, **reading)
    say(f"Wrote {' and '.join(filter(None, (out, nz)))}.")


@command("phatz combine a.hdf5 b.hdf5 --learn a-folds.hdf5 b-folds.hdf5 --truth public/train.parquet --out both.hdf5")
@options.reads_results
def combine(
    files: Results,
    learn: Annotated[list[str], option("Each code's held-out predictions, in the same order.", "FILE...")],
    truth: Truth,
    out: Out,
    redshift: options.Redshift = None,
    weight: Weight = None,
    **reading: Any,
) -> None:
    """Make one photo-z from several codes."""
    phatz.combine(files, out, learn=learn, truth=truth, redshift=redshift, weight=weight, **reading)
    say(f"Wrote {out}.")


@command("phatz calibrate test.hdf5 --learn folds.hdf5 --truth public/train.parquet --out calibrated.hdf5")
@options.reads_results
def calibrate(
    file: OneResult,
    learn: Annotated[list[str], option("The same code's held-out predictions.", "FILE...")],
    truth: Truth,
    out: Out,
    redshift: options.Redshift = None,
    weight: Weight = None,
    **reading: Any,
) -> None:
    """Recalibrate PDFs by their PIT."""
    phatz.calibrate(file, out, learn=learn, truth=truth, redshift=redshift, weight=weight, **reading)
    say(f"Wrote {out}.")
