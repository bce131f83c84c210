"""Plain text and JSON. Nothing is coloured, so that it can be piped or logged as it is."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phatz.scoring.declaration import Metric


def printable(text: str) -> str:
    """Control characters from a file must not reach the terminal."""
    return "".join(map(_printable_character, text))


def _printable_character(character: str) -> str:
    if character.isprintable():
        return character
    if character.isspace():
        return " "
    return character.encode("unicode_escape").decode()


def say(text: object) -> None:
    """Print one line of a command's answer."""
    print(printable(str(text)))


def note(text: str) -> None:
    """Print one line on stderr, where it stays out of the answer."""
    print(printable(text), file=sys.stderr)


def say_json(records: Iterable[Any]) -> None:
    """Print a line for each record."""
    for record in records:
        print(json.dumps(record, allow_nan=False))


def say_table(rows: Sequence[Sequence[object]]) -> None:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def say_scores(summaries: Sequence[dict[str, Any]], metrics: Mapping[str, "Metric"]) -> None:
    """Print a column for each result's summary, and a row for each of the `metrics` that any of them has."""
    headings = {"file": "", "objects": "objects", "missing": "missing"}
    if any(summary.get("missing_pdfs") for summary in summaries):
        headings["missing_pdfs"] = "missing PDFs"
    rows = [[heading, *(summary.get(key, "–") for summary in summaries)] for key, heading in headings.items()]
    for name, metric in metrics.items():
        if any(name in summary["metrics"] for summary in summaries):
            rows.append([name, *(_with_interval(summary, metric) for summary in summaries)])
    say_table(rows)


def _with_interval(summary: dict[str, Any], metric: "Metric") -> str:
    value = metric.show(summary["metrics"].get(metric.name))
    interval = summary["intervals"].get(metric.name)
    if not interval:
        return value
    low, high = map(metric.show, interval)
    return f"{value:10} [{low}, {high}]"
