"""The application, how a command is declared on it, and how its help is laid out."""

from collections import defaultdict
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

import phatz

#: The commands under each heading of `phatz --help`.
SECTIONS = {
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


class _Group(TyperGroup):
    """Lists its commands in sections."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name, self.commands[name].help) for name in names])


class _Command(TyperCommand):
    """Lists its options under their headings, and lets one that is shown like `--learn FILE...` take many values."""

    # They are refused in `parse_args`, which can say what usually causes them.
    allow_extra_args = True

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        taking_many = {option.opts[0] for option in self.params if _takes_many(option)}
        extra = super().parse_args(ctx, _repeat_options(args, taking_many))
        if extra and not ctx.resilient_parsing:
            ctx.fail(f"Too many arguments, from {extra[0]!r} on. If they came from a glob, put it in quotes.")
        return extra

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*(_usage(each) for each in self.params if isinstance(each, TyperArgument)), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[Any]] = defaultdict(list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, TyperArgument):
                sections["Arguments"].append((parameter.metavar, parameter.help))
            else:
                heading = getattr(parameter, "rich_help_panel", None) or "Options"
                sections[heading].append(parameter.get_help_record(ctx))
        for heading in sorted(sections, key=lambda heading: heading not in ("Arguments", "Options")):
            with formatter.section(heading):
                formatter.write_dl(sections[heading])


def _takes_many(parameter: Any) -> bool:
    return getattr(parameter, "multiple", False) and parameter.metavar.endswith("...")


def _repeat_options(words: list[str], taking_many: set[str]) -> list[str]:
    """`--learn a b` as `--learn a --learn b`, since the parser gives an option one value."""
    repeated: list[str] = []
    for word in words:
        follows_a_value = len(repeated) >= 2 and repeated[-2] in taking_many
        if follows_a_value and not word.startswith("-"):
            repeated.append(repeated[-2])
        repeated.append(word)
    return repeated


def _usage(argument: TyperArgument) -> str:
    shown = str(argument.metavar)
    return shown if argument.required else f"[{shown}]"


app = typer.Typer(
    cls=_Group,
    rich_markup_mode=None,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="\b\nExample:\n  phatz demo",
)


def command(*examples: str, name: str | None = None) -> Callable[[Any], Any]:
    """Declare a command whose help ends with these `examples`. By default it has its function's `name`."""
    # \b keeps the lines from being wrapped into a paragraph.
    lines = ["\b", "Example:", *(f"  {example}" for example in examples)]
    return app.command(name, cls=_Command, epilog="\n".join(lines))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"phatz {phatz.__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Score photometric redshifts, estimate them for a survey, or host a blind challenge."""
