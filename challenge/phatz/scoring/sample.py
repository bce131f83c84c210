"""The objects that a metric is computed on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from phatz.arrays import Bools, Floats, Ints
from phatz.scoring.statistics import Distribution, Score, from_blocks

#: Edges of the cells of Euclid's stack in (z′ − z)/(1 + z): 0.005 wide, with one centred on zero.
ERROR_EDGES = (np.arange(-250, 3001) - 0.5) * 0.005
STACK_BLOCKS = 32


@dataclass(frozen=True)
class Stacks:
    """Weighted sums over the PDFs of a sample."""

    points: Floats
    #: The mean CDF at `points`.
    cdf: Floats
    #: Probability around and between `ERROR_EDGES`, for each of `STACK_BLOCKS` blocks of the objects.
    errors: Floats


@dataclass(frozen=True)
class Sample:
    """In random order, and each with a positive weight."""

    z: Floats
    weight: Floats
    #: The point estimate; NaN where there is none.
    p: Floats
    #: Per-object statistics of the PDFs: `pit`, `crps`, `cde_loss`, `mean`, and any summaries. Empty without PDFs.
    pdf: Mapping[str, Floats] = field(default_factory=dict)
    stacks: Stacks | None = None

    def __len__(self) -> int:
        return len(self.z)

    def select(self, rows: Bools | Ints, stacks: Stacks | None = None) -> "Sample":
        kept = slice(None) if rows.dtype == bool and rows.all() else rows
        pdf = {name: values[kept] for name, values in self.pdf.items()}
        return Sample(self.z[kept], self.weight[kept], self.p[kept], pdf, stacks)

    @cached_property
    def delta(self) -> Floats:
        return (self.p - self.z) / (1 + self.z)

    @cached_property
    def errors(self) -> Distribution:
        """Of δ, among the objects that have a prediction."""
        return self._errors(slice(None))

    @cached_property
    def pits(self) -> Distribution:
        return Distribution.of(self.pdf["pit"], self.weight)

    def sectioned(self, statistic: Callable[[Distribution], float]) -> Score:
        """A statistic of δ, with an interval from blocks of the objects."""
        return from_blocks(statistic(self.errors), [statistic(block) for block in self._blocks], len(self.errors))

    @cached_property
    def _blocks(self) -> list[Distribution]:
        count = int(np.clip(len(self.errors) // 50, 4, 32))
        return [self._errors(slice(block, None, count)) for block in range(count if len(self.errors) >= 20 else 0)]

    def _errors(self, rows: slice) -> Distribution:
        delta = self.delta[rows]
        present = np.isfinite(delta)
        return Distribution.of(delta[present], self.weight[rows][present])
