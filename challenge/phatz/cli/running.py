"""The commands that run a code."""

import sys
from typing import Annotated, Any

import typer

import phatz
from phatz.cli import options
from phatz.cli.application import command
from phatz.cli.options import argument, option
from phatz.cli.output import printable, say, say_table
from phatz.cli.reading import with_reading_options

_COMMAND = "A program in any language, like 'julia pz.jl {train} {test} {out}'."
Commands = Annotated[list[str] | None, option(f"{_COMMAND} May be repeated.", "COMMAND", "--command")]
Settings = Annotated[list[str] | None, option("One of the code's settings. May be repeated.", "NAME=VALUE", "--set")]
ResultFile = Annotated[str, option("A .hdf5, .parquet, .fits or .csv file; CSV has no PDFs.", "FILE")]


@command(
    "phatz run knn public --out entry.parquet",
    "phatz run my_code.py public --set trees=100 --folds 5 --out held-out.hdf5",
    "phatz run --command 'julia pz.jl {train} {test} {out}' public --out entry.parquet",
)
@with_reading_options(without=("redshift",))
def run(
    places: Annotated[
        list[str],
        argument("A reference code, or your own file or package; and a challenge's public folder.", "[CODE] PUBLIC"),
    ],
    out: ResultFile,
    program: Annotated[str | None, option(f"{_COMMAND} It takes the place of CODE.", "COMMAND", "--command")] = None,
    settings: Settings = None,
    track: options.Track = None,
    folds: Annotated[int | None, option("Estimate the training set instead, out of fold.", "K")] = None,
    catalogue: Annotated[str | None, option("Estimate this catalogue instead: a file, folder or glob.", "FILE")] = None,
    seed: Annotated[int, option("Of the code's random draws; 0 by default.", "N")] = 0,
    scheduler: options.Scheduler = None,
    **reading: Any,
) -> None:
    """Train a code, and estimate the test set."""
    if len(places) != (1 if program else 2):
        raise typer.BadParameter("give CODE and PUBLIC, or --command and PUBLIC. A glob must be in quotes.")
    path = phatz.run(
        None if program else places[0],
        places[-1],
        out,
        command=program,
        settings=settings or (),
        track=track,
        folds=folds,
        catalogue=catalogue,
        seed=seed,
        scheduler=scheduler,
        **reading,
    )
    say(f"Wrote {path}.")


@command(
    "phatz check my_code.py --baselines baselines.json --update", "phatz check my_code.py --baselines baselines.json"
)
def check(
    codes: Annotated[list[str] | None, argument("By default, all the reference codes.", "CODE|FILE.py")] = None,
    commands: Commands = None,
    settings: Settings = None,
    challenge: Annotated[
        list[str] | None, option("By default, those of the baselines. May be repeated.", "NAME|SPEC|PUBLIC")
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
        codes or (),
        commands=commands or (),
        settings=settings or (),
        challenges=challenge or (),
        baselines=baselines,
        update=update,
        junit=junit,
        markdown=markdown,
    )
    say_table([(finding.code, finding.challenge, finding.status, finding.detail) for finding in outcome.findings])
    for trace in dict.fromkeys(finding.traceback for finding in outcome.findings):
        for line in trace.splitlines():
            print(printable(line), file=sys.stderr)
    if not outcome.passed:
        raise phatz.Refusal(outcome.conclusion)
    say(outcome.conclusion)
