"""What a tomographic code is given, and what it gives back.

It is a Python file like a code of redshifts, with a `TASK` and, for an n(z), a third function:

    TASK = "nz"                                       # or "bins"
    def train(data: BinTraining) -> state
    def estimate(state, photometry: Photometry) -> Binned
    def distributions(state, tally) -> Distributions  # given the sum of every chunk's `Binned.tally`
"""

from dataclasses import dataclass, field

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.catalogues.photometry import Photometry
from phatz.estimation.contract import Training
from phatz.tomo.binning import Binning, cell_edges

#: The column of the photometry that holds each object's lensing weight.
WEIGHT = "weight"


@dataclass(frozen=True)
class BinTraining(Training):
    """Its `unlabelled()` is a large sample of the survey, drawn in proportion to the lensing weights."""

    binning: Binning = field(default_factory=Binning)

    @property
    def cells(self) -> Floats:
        """The edges of the cells for an n(z), which span the grid and every training redshift."""
        return cell_edges(max(self.grid[-1], self.redshift.max(initial=0)))

    def edges(self) -> Floats:
        """Those that are asked for, or else those of bins with equal shares of the training set."""
        return np.array(self.binning.edges) if self.binning.edges else self.equal_shares()

    def equal_shares(self) -> Floats:
        levels = np.linspace(0, 1, self.binning.bins + 1)
        return np.quantile(self.redshift, levels, weights=self.weight, method="inverted_cdf")


@dataclass(frozen=True)
class Binned:
    #: Of each object given, from 0; or −1 for none.
    bin: Ints
    #: Any array of sums over these objects that the n(z) needs, with their `WEIGHT`. It has one shape for all chunks.
    tally: Floats | None = None


def lensing_weights(photometry: Photometry) -> Floats:
    """Each object's weight in its bin's n(z): 1 if the survey has no weights."""
    return photometry.columns.get(WEIGHT, np.ones(len(photometry)))
