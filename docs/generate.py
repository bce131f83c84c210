"""Rewrites what follows `<!-- generated -->` in the docs, from the declarations in the code."""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from typing import get_origin

import typer.main

import phatz
from phatz.building.spec import Spec
from phatz.building.spec_files import section_of
from phatz.building.spec_keys import Section
from phatz.cli import app
from phatz.tasks import all_metrics

MARK = "<!-- generated -->\n"


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def metrics() -> Iterator[str]:
    yield from (row("Name", "Definition", "Better", "Source"), row(*["---"] * 4))
    for metric in all_metrics().values():
        yield row(f"`{metric.name}`", metric.definition, metric.direction, metric.source)


def keys(section: type[Section] = Spec, prefix: str = "") -> Iterator[str]:
    if not prefix:
        yield from (row("Key", "Default", "Meaning"), row(*["---"] * 3))
    for name, field in section.model_fields.items():
        if inner := section_of(field.annotation):
            yield from keys(inner, f"{prefix}{name}.{'<name>.' if get_origin(field.annotation) is dict else ''}")
        else:
            shown = not field.is_required() and field.default not in (None, "", [], {})
            yield row(f"`{prefix}{name}`", f"`{json.dumps(field.default)}`" if shown else "", field.description or "")


def commands() -> Iterator[str]:
    for name, command in typer.main.get_command(app).commands.items():
        examples = [line.strip() for line in command.epilog.splitlines()[2:]]
        yield from (f"## {name}", "", command.help, "", "```text", *examples, "```", "", row("", ""), row("---", "---"))
        for parameter in command.params:
            words = [parameter.opts[0]] if parameter.opts[0].startswith("-") else []
            usage = " ".join(filter(None, [*words, parameter.metavar])) + "..." * (parameter.nargs < 0)
            yield row(f"`{usage}`" if words or parameter.required else f"`[{usage}]`", parameter.help)
        yield ""


def functions() -> Iterator[str]:
    for name in phatz.__all__:
        if inspect.isfunction(function := getattr(phatz, name)):
            signature = inspect.signature(function)
            bare = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()]
            yield from (f"## {name}", "", f"`phatz.{name}{inspect.Signature(bare)}`", "", inspect.getdoc(function), "")


def pages() -> dict[Path, str]:
    """Each page as it should be."""
    parts = {"metrics.md": metrics, "spec.md": keys, "commands.md": commands, "api.md": functions}
    paths = {Path(__file__).with_name(name): lines for name, lines in parts.items()}
    return {
        path: path.read_text("utf-8").partition(MARK)[0] + MARK + "\n" + "\n".join(lines()).strip() + "\n"
        for path, lines in paths.items()
    }


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8")
