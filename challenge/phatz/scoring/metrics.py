"""All metrics, and how much of a score may be shown."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

import numpy as np

from phatz.chunks import map_chunks
from phatz.scoring.declaration import DECLARED, FAMILIES, Metric
from phatz.scoring.sample import Sample
from phatz.scoring.statistics import Score

# Importing a file called *_metrics.py declares its metrics.
for _path in sorted(Path(__file__).parent.glob("*_metrics.py")):
    import_module(f"phatz.scoring.{_path.stem}")
_ORDER = list(dict.fromkeys([*FAMILIES, *(metric.family for metric in DECLARED.values())]))
METRICS = dict(sorted(DECLARED.items(), key=lambda item: _ORDER.index(item[1].family)))
#: Only a mean over all objects may rank: a scatter, for one, improves when hard objects are left out.
RANKING = [name for name, metric in METRICS.items() if metric.terms and metric.needs == "points"]
PDF_RANKING = "pdf.crps"
#: With fewer objects, threads do not pay for themselves.
PARALLEL = 200_000


@dataclass(frozen=True)
class Disclosure:
    """Statistics of fewer than `fewest` objects are withheld; the rest may be rounded to their uncertainty."""

    fewest: int = 1
    rounded: bool = False

    def apply(self, score: Score) -> Score:
        if score.count < self.fewest or np.isnan(score.value):
            return Score()
        if not self.rounded:
            return score
        error = score.chance / 2 if np.isnan(score.high - score.low) else (score.high - score.low) / 4
        step = rounding_step(error if error > 1e-7 else max(abs(score.value) / 100, 1e-7))
        steps = [
            *np.round([score.value / step, score.chance / step]),
            np.floor(score.low / step),
            np.ceil(score.high / step),
        ]
        value, chance, low, high = (float(f"{count * step + 0.0:.12g}") for count in steps)
        return replace(score, value=value, low=low, high=high, chance=chance)


def rounding_step(error: float) -> float:
    """The largest of 1, 2 and 5 times a power of ten that is within the standard error."""
    power = 10.0 ** np.floor(np.log10(error))
    return float(power * max(digit for digit in (1, 2, 5) if digit == 1 or digit * power <= error))


def compute(sample: Sample, disclosure: Disclosure, names: Iterable[str] = METRICS) -> dict[str, Score]:
    """The named metrics that apply to the sample."""
    applying = [METRICS[name] for name in names if METRICS[name].applies(sample)]

    def one(metric: Metric) -> tuple[str, Score]:
        return metric.name, disclosure.apply(metric.compute(sample)) if len(sample) else Score()

    if len(sample) < PARALLEL:
        return dict(map(one, applying))
    # Each half has its own sorting to do, so they do not wait for each other.
    halves = [[metric for metric in applying if (metric.family in ("hsc", "lsst")) == side] for side in (True, False)]
    scores = dict(pair for half in map_chunks(lambda metrics: list(map(one, metrics)), halves) for pair in half)
    return {metric.name: scores[metric.name] for metric in applying}
