"""Scores as JSON and CSV."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from itertools import repeat
from math import isnan
from typing import Any

import numpy as np

from phatz.hosting.standings import Board
from phatz.tables.write import inert


def as_json(records: Sequence[dict[str, Any]]) -> str:
    return "[\n" + ",\n".join(json.dumps(record, ensure_ascii=False, allow_nan=False) for record in records) + "\n]\n"


def as_csv(rows: Sequence[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list({key: 0 for row in rows for key in row}) or ["entry"], lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow({key: _field(value) for key, value in row.items()})
    return text.getvalue()


def _field(value: Any) -> Any:
    if isinstance(value, str):
        return inert(value)
    return None if isinstance(value, float) and isnan(value) else value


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


def pairs_csv(boards: Iterable[Board]) -> str:
    """Each pair of ranked entries: the first's score minus the second's, with its 95% interval."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["metric", "first", "second", "difference", "low", "high", "distinct", "track"])
    for board in (board for board in boards if len(board.ranked) > 1):
        ranking = board.ranking
        labels = np.array([inert(entry.label) for entry in board.ranked], object)
        pairs = np.nonzero(np.triu(np.isfinite(ranking.gaps + ranking.margins), 1))
        gaps = ranking.gaps[pairs]
        margins = ranking.margins[pairs]
        numbers = np.round([gaps, gaps - margins, gaps + margins], 12).tolist()
        distinct = (ranking.verdicts[pairs] != 0).tolist()
        columns = (labels[pairs[0]], labels[pairs[1]], *numbers, distinct)
        writer.writerows(zip(repeat(board.metric.name), *columns, repeat(inert(board.track)), strict=False))
    return text.getvalue()
