"""The commands that run a code."""

from typing import Annotated

import phatz
from phatz.cli import options
from phatz.cli.application import command
from phatz.cli.options import PublicFolder, argument, option
from phatz.cli.output import say, say_table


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
    "phatz check my_code.py --baselines baselines.json --update", "phatz check my_code.py --baselines baselines.json"
)
def check(
    codes: Annotated[list[str] | None, argument("By default, all the reference codes.", "CODE|FILE.py")] = None,
    challenge: Annotated[
        list[str] | None, option("By default, those of the baselines. May be repeated.", "NAME|SPEC")
    ] = None,
    baselines: Annotated[
        str | None, option("By default phatz-baselines.json, or the bundled file for reference codes.", "FILE")
    ] = None,
    update: Annotated[bool, option("Record these results as the baselines.", None, "--update")] = False,
    junit: Annotated[str | None, option("Also write the outcome as JUnit XML.", "FILE")] = None,
    markdown: Annotated[str | None, option("Also write the outcome as Markdown.", "FILE")] = None,
) -> None:
    """Fail if a code got worse."""
    outcome = phatz.check(
        codes or (), challenges=challenge or (), baselines=baselines, update=update, junit=junit, markdown=markdown
    )
    say_table([(finding.code, finding.challenge, finding.status, finding.detail) for finding in outcome.findings])
    if not outcome.passed:
        raise phatz.Refusal(outcome.conclusion)
    say(outcome.conclusion)
