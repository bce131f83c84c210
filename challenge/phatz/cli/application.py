"""The application, and how a command is declared on it."""

from collections.abc import Callable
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
