"""Weights that give one catalogue another's magnitudes and colours (Lima et al. 2008, MNRAS 390, 118)."""

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.catalogues.features import Features
from phatz.catalogues.photometry import Photometry
from phatz.catalogues.spheres import count_within, nearest, tree_of
from phatz.chunks import map_chunks, spans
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
    ours = ours / scale
    own_tree = tree_of(ours)
    target_tree = tree_of(theirs / scale)

    def weigh(rows: Ints) -> Floats:
        squared_distances, neighbours = nearest(own_tree, ours[rows], min(NEIGHBOURS, len(source)))
        inside = count_within(target_tree, ours[rows], squared_distances[:, -1])
        return weight[rows] * inside / np.maximum(weight[neighbours].sum(axis=1), 1e-300)

    # In the tree's order, one search finds in the cache what the last one used.
    order = own_tree.rows[np.isfinite(own_tree.leaves[:, 0])]
    weights = np.empty(len(source))
    weights[order] = np.concatenate(list(map_chunks(weigh, (order[rows] for rows in spans(len(order), 4000)))))
    if not weights.any():
        raise Refusal("The two catalogues do not overlap in magnitude and colour. Are their units and bands the same?")
    return weights / weights.mean()
