"""What a user can say about a result file that does not say it itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from phatz.arrays import Floats
from phatz.errors import Refusal
from phatz.tables.table import Limits

#: The point estimates of a PDF.
STATISTICS = ("best", "mean", "median", "mode")
#: Given for a column, it says that the file has none.
NONE = "none"


@dataclass(frozen=True)
class ReadOptions:
    #: A column, or one of `STATISTICS`. Of several between commas, each file gives the first that it has.
    point: str | None = None
    #: For a file with no ids: a table, or an array, of the ids in the file's order.
    ids: Any = None
    #: For PDFs with no grid: "START,STOP,STEP", or the nodes or bin edges themselves.
    grid: str | Sequence[float] | Floats | None = None
    #: A column of standard deviations, which makes each point estimate a Gaussian.
    error: str | None = None
    #: The column of ids. Of several between commas, each file gives the first that it has.
    id: str | None = None
    #: The column of PDFs, or the start of the names of its columns; or "none".
    pdf: str | None = None
    #: Of a file that has several: the FITS extension, by name or number, or the HDF5 group or qp ensemble.
    table: str | None = None

    def nodes(self) -> Floats | None:
        given = self.grid.split(",") if isinstance(self.grid, str) else self.grid
        if given is None:
            return None
        # Three numbers that do not ascend cannot be nodes.
        if not isinstance(self.grid, str) and not (np.shape(given) == (3,) and np.diff(given)[-1] <= 0):
            return np.asarray(given, float)
        try:
            start, stop, step = map(float, given)
        except ValueError as error:
            raise Refusal(f"--grid {self.grid} is not START,STOP,STEP. Write it like: --grid 0,3,0.01") from error
        return even_grid(start, stop, step, f"--grid {self.grid}")


def even_grid(start: float, stop: float, step: float, source: str) -> Floats:
    """From start to stop, both included."""
    steps = (stop - start) / step if step > 0 else np.nan
    if not 1 <= steps < np.inf or abs(steps - round(steps)) > 0.01:
        raise Refusal(f"{source}: steps of {step:g} do not lead from {start:g} to {stop:g}. Correct the grid.")
    Limits().check_width(source, round(steps))
    return np.linspace(start, stop, round(steps) + 1).round(12)
