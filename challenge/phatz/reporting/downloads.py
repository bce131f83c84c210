"""Scores as JSON, CSV and LaTeX."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from phatz.hosting.standings import Board, Entry
from phatz.tables.write import inert

_TEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
}


def as_json(records: Sequence[dict[str, Any]]) -> str:
    return "[\n" + ",\n".join(json.dumps(record, ensure_ascii=False, allow_nan=False) for record in records) + "\n]\n"


def as_csv(rows: Sequence[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list({key: 0 for row in rows for key in row}) or ["entry"], lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow({key: inert(v) if isinstance(v, str) else None if v != v else v for key, v in row.items()})
    return text.getvalue()


def flat(record: dict[str, Any]) -> dict[str, Any]:
    """A standings record as one row."""
    row = {key: value for key, value in record.items() if key not in ("metrics", "intervals", "rank_range")}
    row["best_rank"], row["worst_rank"] = record["rank_range"] or (None, None)
    ends = {
        f"{name}.{end}": value
        for name, pair in record["intervals"].items()
        for end, value in zip(("low", "high"), pair, strict=True)
    }
    return row | record["metrics"] | ends


def binned_rows(entries: Iterable[Entry]) -> list[dict[str, Any]]:
    return [
        {
            "file": entry.name,
            "axis": axis,
            "low": item["low"],
            "high": item["high"],
            "objects": item["scores"]["hsc.loss"].count,
        }
        | {name: score.value for name, score in item["scores"].items()}
        for entry in entries
        for axis, bins in entry.card.breakdowns.get("bins", {}).items()
        for item in bins
    ]


def paired_rows(boards: Iterable[Board]) -> list[dict[str, Any]]:
    return [
        {"metric": board.metric.name, "first": board.ranked[a].name, "second": board.ranked[b].name, "difference": gap}
        | {"low": gap - margin, "high": gap + margin, "distinct": bool(board.ranking.verdicts[a, b])}
        for board in boards
        for a, b in zip(*np.triu_indices(len(board.ranked), 1), strict=True)
        for gap, margin in [(float(board.ranking.gaps[a, b]), float(board.ranking.margins[a, b]))]
    ]


def as_latex(board: Board) -> str:
    """A row for each metric and a column for each entry. It needs no package."""

    def tex(text: str) -> str:
        return re.sub(r"[\\~^<>|–&%$#_{}]", lambda match: _TEX.get(match[0], "\\" + match[0]), " ".join(text.split()))

    def row(first: str, cells: Iterable[str]) -> str:
        return " & ".join([tex(first), *cells]) + r" \\"

    lines = [
        r"\begin{tabular}{l" + "r" * len(board.entries) + "}",
        r"\hline",
        row("Metric", (tex(e.name) for e in board.entries)),
        r"\hline",
    ]
    for name, metric in board.task.metrics.items():
        if any(name in entry.card.scores[board.subsample] for entry in board.entries):
            lines.append(
                row(
                    name,
                    (re.sub(r"^-(?=\d)", "$-$", tex(metric.show(board.score(e, name).value))) for e in board.entries),
                )
            )
    return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])
