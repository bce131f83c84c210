"""A boosted classifier for each redshift bin gives the PDF, after BDT.

Gerdes et al. (2010), and PHAT §2.13. Each bin's trees tell its galaxies from a sample of all others. They are boosted
by gradient, not AdaBoost, and see colours as well as magnitudes.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from phatz.arrays import Floats
from phatz.chunks import map_chunks
from phatz.estimation import Features, Photometry, Training
from phatz.estimation.densities import histograms
from phatz.estimation.tuning import Smoothed

NEEDS = {"training"}


@dataclass(frozen=True)
class Bin:
    trees: HistGradientBoostingClassifier
    #: What sampling the other galaxies did to the log odds.
    offset: float
    #: Its galaxies' redshifts, on the grid.
    shape: Floats


def fit(data: Training) -> tuple[Features, list[Bin]]:
    features, z = data.features(), data.redshift
    x = features.both(data.photometry)
    # Even in the square root of the counts: narrow where galaxies are many, and not too wide where they are few.
    counts = np.sqrt(histograms(z[None], np.ones((1, len(z))), data.grid)[0])
    count = int(np.clip(np.sqrt(len(z)) / 4, 6, 64))
    labels = np.searchsorted(np.interp(np.arange(1, count) / count, np.cumsum(counts) / counts.sum(), data.grid), z)

    def one(label: int) -> Bin:
        signal, others = np.flatnonzero(labels == label), np.flatnonzero(labels != label)
        background = data.rng("background", label).permutation(others)[:15_000]
        rows = np.r_[signal, background]
        trees = HistGradientBoostingClassifier(
            learning_rate=0.15, max_iter=50, max_leaf_nodes=int(np.clip(len(signal) // 30, 4, 31)), min_samples_leaf=10,
            l2_regularization=1.0, early_stopping=False, random_state=0,
        ).fit(x[rows], labels[rows] == label)  # fmt: skip
        # Trees learn who is in the bin; the weights then say how many such galaxies there are.
        shape = histograms(z[None, signal], data.weight[None, signal], data.grid)[0] / len(signal)
        return Bin(trees, np.log(len(background) / len(others)), shape)

    bins = [label for label in np.unique(labels).tolist() if (labels != label).any()]
    return features, list(map_chunks(one, bins))


def histogram(model: tuple[Features, list[Bin]], photometry: Photometry) -> Floats:
    features, bins = model
    x = features.both(photometry)
    log_odds = np.array([one.trees.decision_function(x) + one.offset for one in bins]).T
    return 1 / (1 + np.exp(-log_odds)) @ np.array([one.shape for one in bins])


method = Smoothed(fit, histogram)
train, estimate = method.train, method.estimate
