"""A local polynomial through 150 neighbours, with outliers rejected, after Purger's nearest-neighbour fit.

Csabai et al. (2007), and PHAT §2.15. The polynomial is linear, with a small ridge; the error is its residuals' scatter.
"""

import numpy as np

from phatz.arrays import Floats
from phatz.estimation import Photometry
from phatz.estimation.neighbours import Neighbours, local_fit
from phatz.estimation.tuning import Regression

NEEDS = {"training"}


def predict(neighbours: Neighbours, photometry: Photometry) -> Floats:
    points = neighbours.space(photometry)
    rows = neighbours.nearest(points, 150)[1]
    offsets, z = neighbours.tree.data[rows] - points[:, None], neighbours.redshift[rows]
    kept = np.ones(rows.shape, bool)
    for _ in range(3):
        coefficients, residuals = local_fit(offsets, z, kept * neighbours.weight[rows], ridge=0.01)
        scatter = 1.4826 * np.median(np.abs(residuals), axis=1) + 1e-3
        kept = np.abs(residuals) < 3 * scatter[:, None]
    return np.c_[coefficients[:, 0].clip(z.min(axis=1), z.max(axis=1)), scatter]


method = Regression(Neighbours.of, predict)
train, estimate = method.train, method.estimate
