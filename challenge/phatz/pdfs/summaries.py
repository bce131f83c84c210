"""Point estimates of a PDF, and the common columns of Tanaka et al. (2018), Table 2."""

import numpy as np

from phatz.arrays import Floats, Ids
from phatz.pdfs.forms import Pdfs
from phatz.pdfs.risk import Risk
from phatz.randomness import uniform_by_id

CONFIDENCE_WINDOW = 0.03
_LIMITS = {"err68_min": 0.16, "err68_max": 0.84, "err95_min": 0.025, "err95_max": 0.975}


def point_estimate(pdfs: Pdfs, kind: str) -> Floats:
    """`best`, `mean`, `median` or `mode`."""
    return Risk.of(pdfs).minimum() if kind == "best" else getattr(pdfs, kind)()


def summarise(pdfs: Pdfs, ids: Ids) -> dict[str, Floats]:
    risk = Risk.of(pdfs)
    points = {"mean": pdfs.mean(), "mode": pdfs.mode(), "median": pdfs.median(), "best": risk.minimum()}
    columns = {}
    for kind, z in points.items():
        window = pdfs.cdf(z[:, None] + [-CONFIDENCE_WINDOW, CONFIDENCE_WINDOW])
        columns[kind] = z
        columns[f"conf_{kind}"] = window[:, 1] - window[:, 0]
        columns[f"risk_{kind}"] = risk.at(z)
        columns[f"std_{kind}"] = pdfs.spread(z)
    columns["mc"] = pdfs.quantiles(uniform_by_id(ids, 1))[:, 0]
    columns |= zip(_LIMITS, pdfs.quantiles(np.array([list(_LIMITS.values())])).T, strict=True)
    return {f"photoz_{name}": values for name, values in columns.items()}
