"""A random forest of 50 regression trees with leaves of 5, after Carliles's.

Carliles et al. (2010), and PHAT §2.17. The trees see colours as well as magnitudes. In place of one Gaussian, the PDF
is that of the training galaxies in the object's leaves (Meinshausen 2006).
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from sklearn.ensemble import RandomForestRegressor

from phatz.arrays import Floats, Ints
from phatz.chunks import threads
from phatz.estimation import Features, Photometry, Training
from phatz.estimation.densities import sparse_histograms
from phatz.estimation.tuning import Smoothed

NEEDS = {"training"}


@dataclass(frozen=True)
class Model:
    features: Features
    forest: RandomForestRegressor
    #: (nodes of all trees, grid): the redshifts in each leaf, summing to 1.
    leaves: csr_array


def _leaves(forest: RandomForestRegressor, x: Floats) -> tuple[Ints, int]:
    """(objects, trees) of node numbers that run through the whole forest, and how many nodes there are."""
    starts = np.cumsum([0] + [tree.tree_.node_count for tree in forest.estimators_])
    x = np.ascontiguousarray(x, np.float32)
    return np.array([tree.tree_.apply(x) for tree in forest.estimators_]).T + starts[:-1], int(starts[-1])


def fit(data: Training) -> Model:
    features = data.features()
    x = features.both(data.photometry)
    forest = RandomForestRegressor(
        50, min_samples_leaf=5, max_features=0.5, n_jobs=threads(), random_state=data.seed % 2**32
    )
    leaves, nodes = _leaves(forest.fit(x, np.log1p(data.redshift)), x)
    weight = np.broadcast_to(data.weight[:, None], leaves.shape)
    share = weight / np.bincount(leaves.ravel(), weight.ravel(), nodes)[leaves]
    return Model(features, forest, sparse_histograms(data.redshift[:, None], share, data.grid, leaves, nodes).tocsr())


def histogram(model: Model, photometry: Photometry) -> Floats:
    leaves, nodes = _leaves(model.forest, model.features.both(photometry))
    starts = np.arange(len(leaves) + 1) * leaves.shape[1]
    return (
        csr_array((np.ones(leaves.size), leaves.ravel(), starts), shape=(len(leaves), nodes)) @ model.leaves
    ).toarray()


method = Smoothed(fit, histogram)
train, estimate = method.train, method.estimate
