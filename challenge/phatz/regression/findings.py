"""How a new measurement is judged against its baseline."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from phatz.regression.baselines import Threshold
from phatz.regression.measurement import BLOCKS, SHIFT, Measurement
from phatz.scoring.metrics import METRICS

#: A change is noise unless it is beyond this point of Student's t. It is strict since one run makes hundreds of tests.
CONFIDENCE = 0.999


@dataclass(frozen=True)
class Finding:
    code: str
    challenge: str
    #: `ok`, `improved`, `updated` and `skipped` pass; `regressed`, `not comparable`, `no baseline` and `error` fail.
    status: str
    detail: str = ""
    #: Of an `error` in a user's code.
    traceback: str = ""

    @property
    def passed(self) -> bool:
        return self.status in ("ok", "improved", "updated", "skipped")


def same_challenge(old: list[float], new: list[float]) -> bool:
    return len(old) == len(new) and np.allclose(old, new, rtol=1e-6, atol=0)


def judge(old: Measurement, new: Measurement, thresholds: dict[str, Threshold]) -> tuple[str, str]:
    """A status and its detail. A change must pass both its threshold and the noise of the paired blocks."""
    worse: dict[str, str] = {}
    better: dict[str, str] = {}
    # The shift is judged last, since it depends on the loss.
    for name in sorted(thresholds, key=lambda name: (name == SHIFT, name)):
        if name not in new.blocks:
            if name in old.blocks:
                worse[name] = "is no longer given"
        elif name not in old.blocks:
            if "pdf.crps" in old.blocks or METRICS[name].needs == "points":
                return "no baseline", f"{name} has a threshold, and has not been recorded; record it with --update"
            better[name] = "is now given"
        elif len(old.blocks[name]) != BLOCKS:
            return "not comparable", f"its baseline of {name} is damaged"
        elif _has_changed(old.blocks[name], new.blocks[name], thresholds[name]):
            before = float(np.mean(old.blocks[name]))
            after = float(np.mean(new.blocks[name]))
            # A shift either way is a fault, unless the loss has improved with it.
            improved = "hsc.loss" in better if name == SHIFT else _is_better(name, before, after)
            (better if improved else worse)[name] = f"{before:.4g} -> {after:.4g}"
    if worse or better:
        changes = (f"{name} {change}" for name, change in (*worse.items(), *better.items()))
        return "regressed" if worse else "improved", "; ".join(changes)
    return "ok", f"hsc.loss {np.mean(new.blocks['hsc.loss']):.4g}"


def _has_changed(before: list[float], after: list[float], threshold: Threshold) -> bool:
    change = np.subtract(after, before)
    noise = stdtrit(BLOCKS - 1, CONFIDENCE) * change.std(ddof=1) / np.sqrt(BLOCKS)
    return bool(abs(change.mean()) > max(noise, threshold.absolute + threshold.relative * abs(np.mean(before))))


def _is_better(name: str, before: float, after: float) -> bool:
    """Whether most of the change is towards the ideal. From 10% too wide to 10% too narrow is no gain."""
    metric = METRICS[name]
    return metric.badness(before) - metric.badness(after) > abs(after - before) / 2
