"""The columns that say how an object stands to a code's training set. What is made from a result keeps them."""

from collections.abc import Sequence

import numpy as np

from phatz.arrays import Array, Floats, Ids
from phatz.results.read import Result
from phatz.results.write import IN_TRAINING, NOVELTY
from phatz.tables.ids import IdIndex

MARKS = (IN_TRAINING, NOVELTY)


def typed(name: str, values: Floats) -> Array:
    """As the mark is written."""
    return values > 0 if name == IN_TRAINING else values.astype(np.float32)


class Marks:
    """Of several results: an object is in training if it is for any, and has the greatest of its novelties."""

    def __init__(self, results: Sequence[Result]) -> None:
        self._columns: dict[str, list[tuple[IdIndex, Floats]]] = {}
        for name in MARKS:
            for ids, values in (result.column(name) for result in results if result.has_column(name)):
                self._columns.setdefault(name, []).append((IdIndex(ids), values))

    def of(self, ids: Ids) -> dict[str, Array]:
        marks = {}
        for name, columns in self._columns.items():
            greatest = np.full(len(ids), np.nan)
            for index, values in columns:
                rows = index.locate(ids)
                greatest = np.fmax(greatest, np.where(rows >= 0, values[rows], np.nan))
            marks[name] = typed(name, greatest)
        return marks
