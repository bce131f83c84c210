"""The commands that run a code."""

from typing import Annotated, Any

import typer

import phatz
from phatz.cli import options
from phatz.cli.application import command
from phatz.cli.options import argument, flag, option
from phatz.cli.output import note, say, say_table
from phatz.cli.reading import reads_catalogues


@command(
    "phatz run knn public --out entry.parquet",
    "phatz run my_code.py public --set trees=100 --folds 5 --out held-out.hdf5",
    "phatz run --command 'julia pz.jl {train} {test} {out}' public --out entry.parquet",
)
@reads_catalogues(without=("redshift",))
def run(
    places: Annotated[
        list[str],
        argument(
            "A name from `phatz list codes`, or your own file or package; then a challenge's public folder.",
            "[CODE] PUBLIC",
        ),
    ],
    out: options.ResultFile,
    program: Annotated[
        str | None, option(f"{options.PROGRAM_HELP} It takes the place of CODE.", "COMMAND", name="--command")
    ] = None,
    settings: options.Settings = None,
    track: options.Track = None,
    folds: Annotated[
        int | None, option("Estimate the training set instead, in K folds, each unseen in training.", "K")
    ] = None,
    catalogue: Annotated[str | None, option("Estimate this catalogue instead: a file, folder or glob.", "FILE")] = None,
    seed: Annotated[int, options.CODE_SEED] = 0,
    scheduler: options.Scheduler = None,
    **reading: Any,
) -> None:
    """Train a code, and estimate a challenge's test set."""
    *codes, public = places
    if len(codes) != (0 if program else 1):
        raise typer.BadParameter("give CODE and PUBLIC, or --command and PUBLIC. A glob must be in quotes.")
    path = phatz.run(
        codes[0] if codes else None,
        public,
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
    codes: Annotated[
        list[str] | None, argument("The codes to check; by default all the reference codes.", "CODE...")
    ] = None,
    commands: options.Programs = None,
    settings: options.Settings = None,
    challenge: Annotated[
        list[str] | None,
        option("What to run on; by default those of the baselines. May be repeated.", "NAME|SPEC|PUBLIC"),
    ] = None,
    baselines: Annotated[
        str | None,
        option("The recorded results: by default phatz-baselines.json, or phatz's own for its codes.", "FILE"),
    ] = None,
    update: Annotated[bool, flag("Record these results as the baselines.", "--update")] = False,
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
            note(line)
    if not outcome.passed:
        raise phatz.Refusal(outcome.conclusion)
    say(outcome.conclusion)
