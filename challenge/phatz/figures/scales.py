"""Where a value lies along an axis, and which values get a tick."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from phatz.arrays import Floats


@dataclass(frozen=True)
class Scale:
    #: The values at the two ends, and the places of those ends on the page, in points.
    low: float
    high: float
    start: float
    end: float
    #: As in `Axis`.
    knee: float | None = None

    def place(self, values: ArrayLike) -> Floats:
        low, high = self._straightened([self.low, self.high])
        return self.start + (self._straightened(values) - low) * ((self.end - self.start) / (high - low))

    def ticks(self, gap: float) -> dict[float, str]:
        """Round values with their labels, no two of which are nearer than `gap` points."""
        values = self._spaced(list(self._decades()), gap) if self.knee else []
        if len(values) < 3:
            values = self._spaced(self._even(gap), gap)
        return {value: number(value) for value in sorted(values)}

    def _straightened(self, values: ArrayLike) -> Floats:
        values = np.asarray(values, float)
        return np.arcsinh(values / self.knee) if self.knee else values

    def _even(self, gap: float) -> list[float]:
        step = round_up((self.high - self.low) * gap / abs(self.end - self.start))
        first = math.ceil(self.low / step - 1e-6)
        last = math.floor(self.high / step + 1e-6)
        return [step * multiple for multiple in range(first, last + 1)]

    def _decades(self) -> Iterator[float]:
        """The roundest first: zero, the powers of ten, and then twice and five times those."""
        assert self.knee
        yield 0.0
        smallest = max(self.knee, self.low)
        largest = max(abs(self.low), abs(self.high), smallest)
        powers = range(math.floor(math.log10(largest)), math.floor(math.log10(smallest)) - 1, -1)
        for digit in (1, 2, 5):
            for value in (digit * 10.0**power for power in powers):
                if value >= 0.99 * self.knee:
                    yield from (value, -value)

    def _spaced(self, candidates: list[float], gap: float) -> list[float]:
        first, last = sorted((self.start, self.end))
        kept: dict[float, float] = {}
        for value, place in zip(candidates, self.place(candidates).tolist(), strict=True):
            if first - 0.01 <= place <= last + 0.01 and all(abs(place - at) > gap - 0.01 for at in kept.values()):
                kept[value] = place
        return list(kept)


def round_up(value: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= value * (1 - 1e-9))


def number(value: float) -> str:
    return f"{value + 0.0:,.6g}".replace("-", "−")
