"""Plain text and JSON, which read the same on a terminal and in a pipe."""

import json
from collections.abc import Iterable, Sequence
from typing import Any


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
