"""Bins by the point estimate, and the sum of each bin's PDFs as its n(z).

It is the simplest method, and it inherits every bias of the PDFs. Its realisations redraw only the objects, so they
claim far too small an uncertainty. The PDFs are those of `code`, or by default of a quick network.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from phatz.arrays import Floats
from phatz.estimation import Photometry
from phatz.randomness import uniform_by_id
from phatz.tomo.binning import UNASSIGNED, bin_of
from phatz.tomo.calibration import REALISATIONS
from phatz.tomo.contract import Binned, BinTraining, lensing_weights
from phatz.tomo.entries import Distributions
from phatz.tomo.feeding import Feed, feed

TASK = "nz"

#: The realisations redraw this many blocks of the objects.
BLOCKS = 50


@dataclass(frozen=True)
class Model:
    feed: Feed
    edges: Floats
    cells: Floats
    #: (realisations, blocks)
    draws: Floats


def train(data: BinTraining, code: str = "") -> Model:
    """`code` names a code of redshifts to take the place of the quick networks."""
    draws = data.rng("blocks").standard_exponential((REALISATIONS, BLOCKS))
    return Model(feed(data, code, folds=1), data.edges(), data.cells, draws)


def estimate(model: Model, photometry: Photometry) -> Binned:
    z, probabilities = model.feed.pdfs(photometry, model.cells)
    bins = np.where(probabilities.any(axis=1), bin_of(z, model.edges), UNASSIGNED)
    kept = np.flatnonzero(bins >= 0)
    block = (uniform_by_id(photometry.ids[kept], 1)[:, 0] * BLOCKS).astype(int)
    shape = ((len(model.edges) - 1) * BLOCKS, len(photometry))
    members = csr_array((lensing_weights(photometry)[kept], (bins[kept] * BLOCKS + block, kept)), shape)
    return Binned(bins, (members @ probabilities).reshape(-1, BLOCKS, len(model.cells) - 1))


def distributions(model: Model, tally: Floats) -> Distributions:
    # A bin with no objects still needs an n(z).
    tally = np.where(tally.any(axis=(1, 2), keepdims=True), tally, 1)
    return Distributions.on_grid(model.cells, tally.sum(axis=1), model.draws @ tally)
