"""Regional polynomial fits, with a PDF from perturbed photometry and the bootstrap, after DEmP.

Hsieh & Yee (2014), and Tanaka et al. (2018) §3.1. It draws 24 perturbations, each with its own neighbours and one
bootstrap of them, where DEmP draws 500 of each; the fits are linear, and the draws are smoothed by a validated kernel.
"""

import numpy as np

from phatz.arrays import Floats
from phatz.estimation import Photometry
from phatz.estimation.densities import histograms
from phatz.estimation.neighbours import Neighbours, local_fit, perturbed
from phatz.estimation.tuning import Smoothed
from phatz.randomness import uniform_by_id

NEEDS = {"training"}

DRAWS = 24
NEIGHBOURS = 40


def histogram(neighbours: Neighbours, photometry: Photometry) -> Floats:
    draws = []
    for index, copy in enumerate(perturbed(photometry, DRAWS, neighbours.seed)):
        points = neighbours.space(copy)
        rows = neighbours.nearest(points, NEIGHBOURS)[1]
        # The Bayesian bootstrap: exponential weights in place of counts.
        weight = (
            -np.log(uniform_by_id(photometry.ids, rows.shape[1], neighbours.seed + 1 + index)) * neighbours.weight[rows]
        )
        offsets, z = neighbours.tree.data[rows] - points[:, None], neighbours.redshift[rows]
        # A fit through two distant groups of redshifts would land between them, so it keeps to that of one neighbour.
        anchor = np.take_along_axis(z, weight.argmax(axis=1)[:, None], axis=1)
        weight = weight / (1 + ((z - anchor) / (0.15 * (1 + anchor))) ** 4)
        draws.append(local_fit(offsets, z, weight, ridge=0.02)[0][:, 0].clip(z.min(axis=1), z.max(axis=1)))
    return histograms(np.array(draws).T, np.ones((len(photometry), DRAWS)), neighbours.grid)


method = Smoothed(Neighbours.of, histogram)
train, estimate = method.train, method.estimate
