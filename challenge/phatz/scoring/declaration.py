"""How a metric is declared. Commands, pages and docs all read these declarations."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from phatz.arrays import Floats
from phatz.scoring.sample import Sample
from phatz.scoring.statistics import Score

Compute = Callable[[Sample], Score]

#: The usual source of each family of names, in the order that pages show them.
FAMILIES = {
    "hsc": "Tanaka et al. 2018",
    "phat0": "Hildebrandt et al. 2010, §3",
    "phat1": "Hildebrandt et al. 2010, §4",
    "phat1_relaxed": "Hildebrandt et al. 2010, Table 6",
    "lsst": "LSST science requirements",
    "pdf": "Tanaka et al. 2018; Schmidt et al. 2020",
    "nz": "Schmidt et al. 2020; Euclid requirements",
    "euclid": "Euclid Collaboration: Desprez et al. 2020",
}


@dataclass(frozen=True)
class Metric:
    name: str
    definition: str
    source: str
    #: None where a task computes its scores itself.
    compute: Compute | None = None
    #: The best value: −∞ where lower is better, 0 for a bias, 0.68 for a coverage.
    ideal: float = -np.inf
    style: Literal["number", "signed", "percent"] = "number"
    needs: Literal["points", "pdfs", "stacks"] = "points"
    #: For a metric that may rank: each object's term, whose weighted mean it is.
    terms: Callable[[Sample], Floats] | None = None
    #: The range that a published requirement allows.
    requirement: tuple[float, float] | None = None

    @property
    def family(self) -> str:
        return self.name.partition(".")[0]

    @property
    def direction(self) -> str:
        return {-np.inf: "lower", np.inf: "higher"}.get(self.ideal, f"nearer {self.ideal:g}")

    @property
    def counts_failures(self) -> bool:
        """Whether it runs from 0, when every point estimate is right, to 1, when none is."""
        return self.needs == "points" and (self.style == "percent" or self.terms is not None)

    def badness(self, value: float) -> float:
        """Lower is better, whatever the metric."""
        return -math.copysign(1, self.ideal) * value if math.isinf(self.ideal) else abs(value - self.ideal)

    def applies(self, sample: Sample) -> bool:
        return {"points": True, "pdfs": bool(sample.pdf), "stacks": sample.stacks is not None}[self.needs]

    def show_roughly(self, value: float) -> str:
        """To two digits, for a margin."""
        return self.show(float(f"{value:.2g}"))

    def show(self, value: float | None) -> str:
        return "–" if value is None or math.isnan(value) else _shown(value, self.style)

    def show_difference(self, gap: float, margin: float) -> tuple[str, str]:
        """A signed difference and its margin, with digits enough to show whether it is beyond that margin."""
        if math.isnan(gap + margin):
            return "–", "–"
        return _shown_difference(gap, margin, self.style == "percent")


@lru_cache(2**16)
def _shown(value: float, style: str) -> str:
    if style == "percent":
        return f"{100 * value:.3g}%"
    digits = 3 if style == "signed" else 4
    value = round(float(value), 7) + 0.0
    text = np.format_float_positional(value, digits, fractional=False, trim="-")
    return f"+{text}" if style == "signed" and value > 0 else text


@lru_cache(2**16)
def _shown_difference(gap: float, margin: float, is_percent: bool) -> tuple[str, str]:
    is_beyond = abs(gap) > margin + 1e-9
    if is_percent:
        gap *= 100
        margin *= 100
    decimals = max(1 - math.floor(math.log10(max(margin or abs(gap), 1e-7))), 0)
    while decimals < 10 and (round(abs(gap), decimals) > round(margin, decimals)) != is_beyond:
        decimals += 1

    def text(size: float) -> str:
        digits = f"{size:.{decimals}f}"
        return (digits.rstrip("0").rstrip(".") if decimals else digits) + ("%" if is_percent else "")

    sign = "" if round(gap, decimals) == 0 else "+" if gap > 0 else "-"
    return sign + text(abs(gap)), text(margin)


DECLARED: dict[str, Metric] = {}


def metric(name: str, definition: str = "", source: str = "", **traits: object) -> Callable[[Compute], Compute]:
    """Declare the decorated function as a metric. Its docstring is the definition, unless one is given.

    A new family of names needs a `source`.
    """

    def declare(compute: Compute) -> Compute:
        text = definition or " ".join(inspect.cleandoc(compute.__doc__ or "").split())
        DECLARED[name] = Metric(name, text, source or FAMILIES[name.partition(".")[0]], compute, **traits)  # type: ignore[arg-type]
        return compute

    return declare
