"""What is recorded of a code on a challenge."""

from collections.abc import Iterable

import numpy as np
from pydantic import BaseModel, ConfigDict

from phatz.arrays import Floats
from phatz.scoring.metrics import METRICS
from phatz.scoring.sample import Sample

#: Each figure is kept for this many blocks of the objects, so that a later run is compared block by block.
BLOCKS = 20
#: The mean of estimate − z, clipped at the outlier limit. It shows a shift that is too small to move the loss.
SHIFT = "shift"
#: These are recorded whether or not they have a threshold.
RECORDED = ("hsc.loss", "hsc.outliers_conv", "pdf.crps", SHIFT, "pdf.coverage68", "pdf.coverage95")


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Measurement(Record):
    #: By figure: its value in each block. Their mean stands for the figure.
    blocks: dict[str, list[float]]


def measurable() -> list[str]:
    """The figures that may have a threshold. The metrics of stacked PDFs have no value for a block."""
    return [SHIFT, *(name for name, metric in METRICS.items() if metric.compute and metric.needs != "stacks")]


def measure(sample: Sample, figures: Iterable[str]) -> Measurement:
    blocks = {}
    for name in dict.fromkeys((*RECORDED, *figures)):
        if name == SHIFT or METRICS[name].applies(sample):
            values = _by_block(name, sample)
            if np.isfinite(values).all():
                blocks[name] = [float(f"{value:.4g}") for value in values]
    return Measurement(blocks=blocks)


def _by_block(name: str, sample: Sample) -> Floats:
    block = np.arange(len(sample)) % BLOCKS
    if name == SHIFT:
        # Clipped rather than cut, so that an object that crosses the limit does not jolt it.
        limit = 0.15 * (1 + sample.z)
        terms = np.nan_to_num(sample.p - sample.z).clip(-limit, limit)
    elif term_of_each := METRICS[name].terms:
        terms = term_of_each(sample)
    else:
        compute = METRICS[name].compute
        assert compute is not None
        parts = (sample.select((block == index) & (sample.weight > 0)) for index in range(BLOCKS))
        return np.array([compute(part).value if len(part) else np.nan for part in parts])
    return np.bincount(block, terms * sample.weight * BLOCKS / sample.weight.sum(), BLOCKS)
