"""Rewrites what follows `<!-- generated -->` in the docs, from the declarations in the code."""

import inspect
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, get_origin

import typer.main

import phatz
from phatz.building.spec import Spec
from phatz.building.spec_files import section_of
from phatz.building.spec_keys import Section
from phatz.cli import app
from phatz.cli.application import SECTIONS
from phatz.cli.reading import CATALOGUE_HEADING, RESULT_HEADING
from phatz.tasks import all_metrics

MARK = "<!-- generated -->\n"
#: For each group of options that commands share: a command that has them all, and what the page says of them.
SHARED = {
    RESULT_HEADING: ("score", "[Formats](formats.md#results) has the rules that these overrule."),
    CATALOGUE_HEADING: (
        "import",
        "[Catalogues](catalogues.md) has the rules that these overrule. `run` and `export` have no `--redshift`.",
    ),
}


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


def parameter_table(parameters: Iterable[Any]) -> Iterator[str]:
    yield from (row("Argument or option", "Meaning"), row("---", "---"))
    for parameter in parameters:
        if parameter.opts[0].startswith("-"):
            usage = f"{parameter.opts[0]} {parameter.metavar or ''}".strip()
            yield row(f"`{usage}`", parameter.help + (" Required." if parameter.required else ""))
        else:
            yield row(f"`{parameter.metavar}`" if parameter.required else f"`[{parameter.metavar}]`", parameter.help)
    yield ""


def under(heading: str | None, command: Any) -> list[Any]:
    """The parameters that a command's help lists under that heading. Its own have none."""
    return [parameter for parameter in command.params if parameter.rich_help_panel == heading]


def one_command(command: Any) -> Iterator[str]:
    examples = [line.strip() for line in command.epilog.splitlines()[2:]]
    yield from (f"### {command.name}", "", command.help, "", "```text", *examples, "```", "")
    yield from parameter_table(under(None, command))
    headings = [heading.lower() for heading in SHARED if under(heading, command)]
    if headings:
        links = " and ".join(f"[{heading}](#{heading.replace(' ', '-')})" for heading in headings)
        yield from (f"It also takes the options for {links}.", "")


def commands() -> Iterator[str]:
    declared = typer.main.get_command(app).commands
    yield from (row("For", "Commands"), row("---", "---"))
    for title, names in SECTIONS.items():
        yield row(title, ", ".join(f"[{name}](#{name})" for name in names))
    yield ""
    for title, names in SECTIONS.items():
        yield from (f"## {title}", "")
        for name in names:
            yield from one_command(declared[name])
    for heading, (name, introduction) in SHARED.items():
        yield from (f"## {heading}", "", introduction, "")
        yield from parameter_table(under(heading, declared[name]))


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
