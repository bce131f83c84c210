"""Weights that give one catalogue another's magnitudes and colours (Lima et al. 2008, MNRAS 390, 118)."""

import numpy as np
from scipy.spatial import KDTree

from phatz.arrays import Floats
from phatz.catalogues.features import Features
from phatz.catalogues.photometry import Photometry
from phatz.chunks import threads
from phatz.errors import Refusal

NEIGHBOURS = 20
#: A larger target is sampled down to this.
TARGET_OBJECTS = 500_000


def lima_weights(source: Photometry, target: Photometry, reference: int, weight: Floats | None = None) -> Floats:
    """The target's count over the source's, in the sphere that holds each object's nearest neighbours. Mean 1."""
    features = Features.fit(target, reference)
    ours = features.colours(source)
    theirs = features.colours(target)
    scale = theirs.std(axis=0) + 1e-6
    weight = np.ones(len(source)) if weight is None else weight
    count = min(NEIGHBOURS, len(source))
    distance, index = KDTree(ours / scale).query(ours / scale, range(1, count + 1), workers=threads())
    inside = KDTree(theirs / scale).query_ball_point(
        ours / scale, distance[:, -1], return_length=True, workers=threads()
    )
    weights = weight * inside / np.maximum(weight[index].sum(axis=1), 1e-300)
    if not weights.any():
        raise Refusal("The two catalogues do not overlap in magnitude and colour. Are their units and bands the same?")
    return weights / weights.mean()
