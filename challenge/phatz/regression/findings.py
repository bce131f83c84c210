"""How a new measurement is judged against its baseline."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from phatz.regression.baselines import Threshold
from phatz.regression.measurement import BLOCKS, SHIFT, Measurement

#: A change is noise unless it is beyond this point of Student's t. It is strict since one run makes hundreds of tests.
CONFIDENCE = 0.999


@dataclass(frozen=True)
class Finding:
    code: str
    challenge: str
    #: `ok`, `improved`, `updated` and `skipped` pass; `regressed`, `not comparable`, `no baseline` and `error` fail.
    status: str
    detail: str = ""

    @property
    def passed(self) -> bool:
        return self.status in ("ok", "improved", "updated", "skipped")


def same_challenge(old: list[float], new: list[float]) -> bool:
    return len(old) == len(new) and np.allclose(old, new, rtol=1e-6, atol=0)


def judge(old: Measurement, new: Measurement, thresholds: dict[str, Threshold]) -> tuple[str, str]:
    """A status and its detail. A change must pass both its threshold and the noise of the paired blocks."""
    worse: list[str] = []
    better: list[str] = []
    for name, threshold in sorted(thresholds.items()):
        if name not in old.blocks:
            continue
        if len(old.blocks[name]) != BLOCKS:
            return "not comparable", f"its baseline of {name} is damaged"
        if name not in new.blocks:
            worse.append(f"{name} is no longer given")
            continue
        before, after = np.array(old.blocks[name]), np.array(new.blocks[name])
        change = after - before
        noise = stdtrit(BLOCKS - 1, CONFIDENCE) * change.std(ddof=1) / np.sqrt(BLOCKS)
        if abs(change.mean()) > max(noise, threshold.absolute + threshold.relative * abs(before.mean())):
            # A shift either way is a fault, unless the loss, which is judged first, has improved with it.
            improved = any(line.startswith("hsc.loss") for line in better) if name == SHIFT else change.mean() < 0
            (better if improved else worse).append(f"{name} {before.mean():.4g} -> {after.mean():.4g}")
    if worse or better:
        return "regressed" if worse else "improved", "; ".join(worse + better)
    return "ok", f"hsc.loss {np.mean(new.blocks['hsc.loss']):.4g}"
