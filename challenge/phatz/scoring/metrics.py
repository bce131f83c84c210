"""All metrics of redshifts."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from phatz.chunks import map_chunks
from phatz.scoring.declaration import DECLARED, FAMILIES, Metric
from phatz.scoring.disclosure import Disclosure
from phatz.scoring.sample import Sample
from phatz.scoring.statistics import Score

# Importing a file called *_metrics.py declares its metrics.
for _path in sorted(Path(__file__).parent.glob("*_metrics.py")):
    import_module(f"phatz.scoring.{_path.stem}")
_ORDER = list(dict.fromkeys([*FAMILIES, *(metric.family for metric in DECLARED.values())]))
METRICS = dict(sorted(DECLARED.items(), key=lambda item: _ORDER.index(item[1].family)))
#: Only a mean over all objects may rank: a scatter, for one, improves when hard objects are left out.
RANKING = [name for name, metric in METRICS.items() if metric.terms]
PDF_RANKING = "pdf.crps"
#: With fewer objects, threads do not pay for themselves.
PARALLEL = 200_000


def compute(sample: Sample, disclosure: Disclosure, names: Iterable[str] = METRICS) -> dict[str, Score]:
    """The named metrics that apply to the sample."""
    applying = [METRICS[name] for name in names if METRICS[name].applies(sample)]

    def one(metric: Metric) -> tuple[str, Score]:
        assert metric.compute is not None
        disclose = disclosure.apply_to_failures if metric.counts_failures else disclosure.apply
        return metric.name, disclose(metric.compute(sample)) if len(sample) else Score()

    if len(sample) < PARALLEL:
        return dict(map(one, applying))
    # Each half has its own sorting to do, so they do not wait for each other.
    halves = [[metric for metric in applying if (metric.family in ("hsc", "lsst")) == side] for side in (True, False)]
    scores = dict(pair for half in map_chunks(lambda metrics: list(map(one, metrics)), halves) for pair in half)
    return {metric.name: scores[metric.name] for metric in applying}
