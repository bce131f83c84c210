"""The baselines file, and how a new measurement is judged against it."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import ValidationError
from scipy.special import stdtrit

from phatz.errors import Refusal, check_format, reading
from phatz.files import write_text
from phatz.regression.measurement import BLOCKS, SHIFT, Measurement, Record

FORMAT_VERSION = 1
#: A change is noise unless it is beyond this point of Student's t. It is strict since one run makes hundreds of tests.
CONFIDENCE = 0.999


class Threshold(Record):
    """A change counts if it exceeds `absolute` plus `relative` times the baseline."""

    absolute: float = 0.0
    relative: float = 0.0


class ChallengeBaselines(Record):
    #: A bundled name, or a spec's path from the baselines file.
    spec: str
    fingerprint: list[float]
    codes: dict[str, Measurement] = {}


class Baselines(Record):
    format_version: int = FORMAT_VERSION
    thresholds: dict[str, Threshold] = {
        "hsc.loss": Threshold(absolute=0.0002, relative=0.05),
        "hsc.outliers_conv": Threshold(absolute=0.005, relative=0.05),
        "pdf.crps": Threshold(absolute=0.0002, relative=0.05),
        SHIFT: Threshold(absolute=0.002),
    }
    challenges: dict[str, ChallengeBaselines] = {}

    @classmethod
    def read(cls, path: Path) -> "Baselines":
        if not path.exists():
            return cls()
        with reading(path, "a baselines file"):
            fields = json.loads(path.read_text("utf-8-sig"))
            check_format(fields["format_version"], FORMAT_VERSION, path)
            try:
                return cls.model_validate(fields)
            except ValidationError as error:
                first = error.errors()[0]
                raise Refusal(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}. Correct it.") from error

    def write(self, path: Path) -> None:
        """With each list on one line, so that a diff shows which code moved."""
        text = json.dumps(self.model_dump(), indent=1)
        write_text(path, re.sub(r"\[\n[-\d.e+,\s]*\]", lambda match: "".join(match[0].split()), text) + "\n")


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
