"""The commands that a newcomer starts with."""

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
    else:
        say_table([(record["name"], record["description"]) for record in records])
