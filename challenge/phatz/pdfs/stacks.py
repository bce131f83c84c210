"""Weighted sums of PDFs, for several groups of objects at once."""

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.pdfs import integrals
from phatz.pdfs.forms import Pdfs, gridded


def stack_cdfs(pdfs: Pdfs, points: Floats, weight: Floats, group: Ints, groups: int) -> Floats:
    """(groups, points): the sum of weight × CDF at ascending points."""
    weight = weight * pdfs.usable
    if pdfs.shared:
        members = weight * (group == np.arange(groups)[:, None])
        cdfs = np.nan_to_num(gridded(pdfs.x[0], np.dot(members, pdfs.y)).cdf(points[None]))
        return cdfs * members.sum(axis=1, keepdims=True)
    out = np.zeros((groups, len(points) + 1))
    integrals.stack(
        pdfs.x, pdfs.y, pdfs.cumulative, points, np.zeros(len(pdfs)), np.ones(len(pdfs)), weight, group, out
    )
    return out.cumsum(axis=1)[:, :-1]


def stack_errors(pdfs: Pdfs, z: Floats, edges: Floats, weight: Floats, group: Ints, groups: int) -> Floats:
    """(groups, edges + 1): the weighted probability in cells of (z′ − z)/(1 + z), the outer two open-ended."""
    out = np.zeros((groups, len(edges) + 1))
    integrals.stack(pdfs.x, pdfs.y, pdfs.cumulative, edges, z, 1 + z, weight * pdfs.usable, group, out)
    return out
