"""Sorts objects into bins of given edges, as the entries of LSST DESC's tomo_challenge did."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.catalogues.features import Features
from phatz.catalogues.photometry import Photometry
from phatz.chunks import threads
from phatz.photometry.cosmology import distance_modulus
from phatz.tomo.binning import bin_of
from phatz.tomo.contract import BinTraining
from phatz.tomo.feeding import Feed, feed

TREES = 40
#: The most objects that one tree learns from.
MOST_OBJECTS = 100_000


@dataclass(frozen=True)
class _Forest:
    features: Features
    forest: Any

    def __call__(self, photometry: Photometry) -> Ints:
        return self.forest.predict(self.features.both(photometry))


@dataclass(frozen=True)
class _ByEstimate:
    feed: Feed
    edges: Floats

    def __call__(self, photometry: Photometry) -> Ints:
        return bin_of(self.feed.points(photometry), self.edges)


Classifier = _Forest | _ByEstimate


def classifier(data: BinTraining, edges: Floats, code: str) -> Classifier:
    """By a code's point estimates; or if `code` is empty, by a random forest on magnitudes and colours."""
    if code:
        return _ByEstimate(feed(data, code, folds=1), edges)
    from sklearn.ensemble import RandomForestClassifier

    features = data.features()
    forest = RandomForestClassifier(
        TREES,
        min_samples_leaf=5,
        max_samples=min(len(data), MOST_OBJECTS),
        n_jobs=threads(),
        random_state=data.seed % 2**32,
    )
    forest.fit(features.both(data.photometry), bin_of(data.redshift, edges), data.weight)
    # The chunks fill the cores from here on.
    return _Forest(features, forest.set_params(n_jobs=1))


def equal_distances(lowest: float, highest: float, bins: int) -> Floats:
    """The edges of bins that are equally deep in comoving distance, between two redshifts."""
    z = np.linspace(max(lowest, 1e-3), max(highest, 2e-3), 1000)
    distance = 10 ** (0.2 * distance_modulus(z)) / (1 + z)
    return np.interp(np.linspace(distance[0], distance[-1], bins + 1), distance, z)
