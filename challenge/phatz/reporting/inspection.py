"""The page of `inspect`."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from phatz.content import template
from phatz.reporting.folder import Files
from phatz.reporting.object_charts import OBJECT
from phatz.running.diagnosis import Diagnosis


def inspection(label: str, diagnoses: Sequence[Diagnosis], named: int, ranking: str | None) -> Files:
    """The first `named` objects were asked for by id, and the rest are the worst by `ranking`."""
    # Figures are named by place, since an id may be any text.
    files: Files = {f"objects/{n}.svg": OBJECT.render(each)["svg"] for n, each in enumerate(diagnoses, 1)}
    files["index.html"] = template("inspect.html").render(
        label=label,
        diagnoses=diagnoses,
        named=named,
        ranking=ranking,
        verdicts=Counter(each.verdict for each in diagnoses if each.verdict).most_common(),
        has_fits=any(each.centres is not None for each in diagnoses),
        has_truth=any(np.isfinite(each.case.z_true) for each in diagnoses),
        has_neighbours=any(each.neighbours for each in diagnoses),
        number=_number,
        zip=zip,
    )
    return files


def _number(value: float | None, form: str = ".3f") -> str:
    return "–" if value is None or not np.isfinite(value) else format(value, form).replace("-", "−")
