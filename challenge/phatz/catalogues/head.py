"""A catalogue's first rows, against which every guess is checked."""

from collections.abc import Iterable

import numpy as np

from phatz.arrays import Array, Floats
from phatz.catalogues.bands import PLACEHOLDERS
from phatz.catalogues.pairing import Pair
from phatz.errors import Refusal
from phatz.tables.numbers import numbers
from phatz.tables.table import Column, Table

#: A fixed number, so that the reading does not depend on how many columns the file has.
ROWS = 20_000


class Head:
    def __init__(self, table: Table, columns: Iterable[Column]) -> None:
        self._source = table.source
        wanted = list(dict.fromkeys(columns))
        blocks = []
        rows = 0
        for block in table.blocks(wanted, ROWS) if wanted else ():
            blocks.append(block.read(wanted))
            rows += block.rows
            if rows >= ROWS:
                break
        if wanted and not rows:
            raise Refusal(f"{table.source} has no rows. Is it the right file?")
        self._parts = dict(zip(wanted, zip(*blocks, strict=True), strict=True))
        self._numbers: dict[Column, Floats] = {}
        self._sorted: dict[Column, Floats] = {}

    def raw(self, column: Column) -> Array:
        return np.asarray(self._parts[column][0][:ROWS])

    def numbers(self, column: Column) -> Floats:
        if column not in self._numbers:
            parts = [numbers(part, column.name, self._source) for part in self._parts[column]]
            self._numbers[column] = np.concatenate(parts)[:ROWS].astype(float)
        return self._numbers[column]

    def of(self, pair: Pair) -> tuple[Floats, Floats | None]:
        """The values, and the errors if there are any."""
        return self.numbers(pair.value), self.numbers(pair.error) if pair.error else None

    def measured(self, column: Column) -> Floats:
        """With NaN for zeros and the usual placeholders, of either sign."""
        values = self.numbers(column)
        stand_in = np.isin(-np.abs(values.clip(-1e9, 1e9)).round(3), PLACEHOLDERS)
        return np.where(np.isfinite(values) & (values != 0) & ~stand_in, values, np.nan)

    def quantile(self, column: Column, share: float = 0.5) -> float:
        """Of what is measured; NaN if nothing is."""
        if column not in self._sorted:
            values = self.measured(column)
            self._sorted[column] = np.sort(values[np.isfinite(values)])
        values = self._sorted[column]
        return float(values[round(share * (len(values) - 1))]) if len(values) else np.nan
