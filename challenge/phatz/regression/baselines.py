"""The baselines file."""

import json
import re
from pathlib import Path

from pydantic import ValidationError

from phatz.errors import Refusal, check_format, reading
from phatz.files import write_text
from phatz.regression.measurement import SHIFT, Measurement, Record

#: Version 2 guards the calibration of PDFs, and judges a figure by its distance from its ideal.
FORMAT_VERSION = 2


class Threshold(Record):
    """A change counts if it exceeds `absolute` plus `relative` times the baseline."""

    absolute: float = 0.0
    relative: float = 0.0


CALIBRATION = {"pdf.coverage68": Threshold(absolute=0.03), "pdf.coverage95": Threshold(absolute=0.02)}


class ChallengeBaselines(Record):
    #: A bundled name, or the path of a spec or a public folder from the baselines file.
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
        **CALIBRATION,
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

    @property
    def guards_calibration(self) -> bool:
        """False for a file of version 1, which has no record of it."""
        return self.format_version >= 2

    def upgraded(self) -> "Baselines":
        """A file of version 1 gains the thresholds on calibration, once all its PDFs have been recorded again."""
        recorded = [code.blocks for challenge in self.challenges.values() for code in challenge.codes.values()]
        behind = any("pdf.crps" in blocks and not blocks.keys() >= CALIBRATION.keys() for blocks in recorded)
        if self.guards_calibration or behind:
            return self
        return Baselines(thresholds={**CALIBRATION, **self.thresholds}, challenges=self.challenges)

    def write(self, path: Path) -> None:
        """With each list on one line, so that a diff shows which code moved."""
        text = json.dumps(self.model_dump(), indent=1)
        write_text(path, re.sub(r"\[\n[-\d.e+,\s]*\]", lambda match: "".join(match[0].split()), text) + "\n")
