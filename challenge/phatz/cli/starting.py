"""The commands that a newcomer starts with."""

import shutil
import sys
import textwrap
from enum import StrEnum
from typing import Annotated

import phatz
from phatz.cli import options
from phatz.cli.application import command
from phatz.cli.options import argument, option
from phatz.cli.output import say, say_json, say_table


class Kind(StrEnum):
    challenges = "challenges"
    codes = "codes"
    metrics = "metrics"
    filters = "filters"


@command("phatz demo --out my-demo")
def demo(out: Annotated[str, option("Where to put it; phatz-demo by default.", "DIR")] = "phatz-demo") -> None:
    """Run a whole challenge on simulated data, offline."""
    say(f"Open {phatz.demo(out)}")


@command("phatz list codes", name="list")
def list_bundled(
    kind: Annotated[Kind, argument("What to list.", "challenges|codes|metrics|filters")], json: options.Json = False
) -> None:
    """Show the bundled challenges, codes, metrics or filters."""
    records = phatz.list_bundled(kind.value)
    if json:
        say_json([records])
        return
    rows = [(record["name"], record["description"]) for record in records]
    say_table(_wrapped(rows) if sys.stdout.isatty() else rows)


def _wrapped(rows: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """With each description broken into as many rows as the terminal's width needs."""
    indent = max(len(name) for name, _ in rows) + 2
    width = max(shutil.get_terminal_size().columns - indent, 30)
    wrapped = []
    for name, description in rows:
        first, *rest = textwrap.wrap(description, width) or [""]
        wrapped += [(name, first), *(("", line) for line in rest)]
    return wrapped
