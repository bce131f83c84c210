"""The application, and how a command is declared on it."""

from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import phatz

#: As `phatz --help` lists them.
_SECTIONS = {
    "Start": ("demo", "list", "describe"),
    "Judge results": ("score", "summarize", "combine", "calibrate", "check"),
    "Your own survey": ("train", "apply", "inspect", "tomography", "export"),
    "Take part in a challenge": (
        "fetch",
        "join",
        "run",
        "validate",
        "submit",
        "status",
        "nominate",
        "withdraw",
        "annotate",
    ),
    "Host a challenge": (
        "build",
        "import",
        "rules",
        "teams",
        "baselines",
        "serve",
        "report",
        "rescore",
        "close",
        "verify",
    ),
}


class _InSections(TyperGroup):
    def format_commands(self, _: Any, formatter: Any) -> None:
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name, self.commands[name].help) for name in names if name in self.commands])


app = typer.Typer(
    cls=_InSections,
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
