"""Plain text and JSON, which read the same on a terminal and in a pipe."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phatz.scoring.declaration import Metric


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


def say_scores(summaries: Sequence[dict[str, Any]], metrics: Mapping[str, "Metric"] | None = None) -> None:
    """A row for each of the `metrics`, by default those of redshifts, and a column for each result."""
    from phatz.scoring.metrics import METRICS

    def shown(summary: dict[str, Any], metric: "Metric") -> str:
        value = metric.show(summary["metrics"].get(metric.name)).ljust(10)
        ends = summary["intervals"].get(metric.name)
        return f"{value} [{metric.show(ends[0])}, {metric.show(ends[1])}]" if ends else value

    headings = {"file": "", "objects": "objects", "missing": "missing"}
    if any(summary.get("missing_pdfs") for summary in summaries):
        headings["missing_pdfs"] = "missing PDFs"
    rows = [[heading, *(summary.get(key, "–") for summary in summaries)] for key, heading in headings.items()]
    for name, metric in (metrics or METRICS).items():
        if any(name in summary["metrics"] for summary in summaries):
            rows.append([name, *(shown(summary, metric) for summary in summaries)])
    say_table(rows)
