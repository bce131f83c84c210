"""The application, the options that commands share, and plain-text output."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any

import typer

import phatz

app = typer.Typer(
    rich_markup_mode=None,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="\b\nExample:\n  phatz demo",
)


def option(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


def argument(help: str, metavar: str) -> Any:
    return typer.Argument(help=help, metavar=metavar, show_default=False)


Folder = Annotated[str, argument("The challenge's folder.", "DIR")]
PublicFolder = Annotated[str, argument("A challenge's public folder.", "PUBLIC")]
Track = Annotated[str | None, option("The track; by default the first.", "T")]
Json = Annotated[bool, option("Print JSON, and nothing else.", None, "--json")]
Point = Annotated[str | None, option("The column of point estimates, or best, mean, median or mode of the PDF.", "COL")]
Ids = Annotated[str | None, option("For a file with no ids: a table that has them in the same order.", "FILE")]
Grid = Annotated[str | None, option("For PDFs with no grid. STOP is included.", "START,STOP,STEP")]
Error = Annotated[str | None, option("A column of widths, to take each point estimate as a Gaussian.", "COL")]
Redshift = Annotated[str | None, option("The column of true redshifts, if its name does not say.", "COL")]
Bands = Annotated[str | None, option("The catalogue's bands: g,r,i or g=VALUE:ERROR,...", "LIST")]
Unit = Annotated[str | None, option("Of the catalogue's fluxes: Jy, mJy, uJy, nJy or nanomaggy.", "UNIT")]
Zeropoint = Annotated[float | None, option("The AB zero point of the catalogue's fluxes.", "MAG")]
Scheduler = Annotated[str | None, option("A Dask scheduler to do the work on.", "ADDRESS")]
Seed = Annotated[int | None, option("For tests and practice: the same challenge every time, and not blind.", "N")]


def command(*examples: str, name: str | None = None) -> Callable[[Any], Any]:
    return app.command(name, epilog="\b\nExample:\n" + "\n".join(f"  {example}" for example in examples))


def _version(asked: bool) -> None:
    if asked:
        print(f"phatz {phatz.__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Blind photometric-redshift challenges: simulate, estimate, score, publish."""


def printable(text: str) -> str:
    """Control characters from a file must not reach the terminal."""
    return "".join(c if c.isprintable() else " " if c.isspace() else repr(c)[1:-1] for c in text)


def say(text: object) -> None:
    print(printable(str(text)))


def say_json(records: Iterable[Any]) -> None:
    for record in records:
        print(json.dumps(record, allow_nan=False))


def say_table(rows: Sequence[Sequence[object]]) -> None:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def say_scores(summaries: Sequence[dict[str, Any]]) -> None:
    """A row for each metric, and a column for each result."""
    from phatz.scoring.metrics import METRICS

    def shown(summary: dict[str, Any], name: str) -> str:
        show, ends = METRICS[name].show, summary["intervals"].get(name)
        return show(summary["metrics"].get(name)).ljust(10) + (f" [{show(ends[0])}, {show(ends[1])}]" if ends else "")

    rows = [
        ["" if key == "file" else key, *(summary[key] for summary in summaries)]
        for key in ("file", "objects", "missing")
    ]
    if any(summary.get("missing_pdfs") for summary in summaries):
        rows.append(["missing PDFs", *(summary.get("missing_pdfs", "–") for summary in summaries)])
    names = [name for name in METRICS if any(name in summary["metrics"] for summary in summaries)]
    say_table(rows + [[name, *(shown(summary, name) for summary in summaries)] for name in names])
