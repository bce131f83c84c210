"""Quick PDFs from mixture-density networks, cross-fitted so that the training set can then calibrate the bins.

Each object belongs to one fold by its id, and is estimated by the network that did not see that fold. A training object
is thus binned exactly as a survey object like it is, errors and all.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from phatz.arrays import Floats, Ints
from phatz.catalogues.photometry import Photometry
from phatz.chunks import map_chunks, spans
from phatz.estimation.contract import Training
from phatz.estimation.mixture_networks import COMPONENTS, UNIT, Inputs
from phatz.estimation.networks import FAST, Network, mixture_likelihood, mixture_parameters, silu
from phatz.pdfs.mixtures import density
from phatz.randomness import uniform_by_id

#: Objects that choose among a network's states.
VALIDATION = 1500
#: A network is trained for at most this many passes over its objects, unless that would be too few steps.
EPOCHS = 60
FEWEST_STEPS = 400
#: The objects in one step.
BATCH = 256
_ROOT_2PI = np.sqrt(2 * np.pi)


def fold_of(photometry: Photometry, folds: int, seed: int) -> Ints:
    return (uniform_by_id(photometry.ids, 1, seed + 1)[:, 0] * folds).astype(int)


@dataclass(frozen=True)
class Mixtures:
    """Each object's PDF, as Gaussians in t = ln(1 + z). Arrays are (objects, components)."""

    weights: Floats
    centres: Floats
    widths: Floats

    def __getitem__(self, rows: Ints | slice) -> "Mixtures":
        return Mixtures(self.weights[rows], self.centres[rows], self.widths[rows])

    def tilted(self, log_factor: Callable[[Floats], Floats]) -> tuple["Mixtures", Floats]:
        """Times a factor that depends on t, taken at each component's centre; and that factor's mean."""
        weights = self.weights * np.exp(log_factor(self.centres))
        total = weights.sum(axis=1)
        return replace(self, weights=weights / total[:, None]), total

    def moments(self) -> tuple[Floats, Floats]:
        """The mean and the variance of z."""
        # A component that is wider than the range of redshifts would swamp the rest.
        variances = np.minimum(self.widths, 0.4) ** 2
        first = np.exp(self.centres.clip(0, 3) + variances / 2)
        mean = np.einsum("nk,nk->n", self.weights, first)
        return mean - 1, np.einsum("nk,nk->n", self.weights, first**2 * np.exp(variances)) - mean**2

    @property
    def redshift(self) -> Floats:
        """A point estimate, which a far second peak hardly moves."""
        heights = self.weights**2 / self.widths
        return np.expm1(np.einsum("nk,nk->n", heights, self.centres) / heights.sum(axis=1))

    def density(self, t: Floats) -> Floats:
        """Of t, at one value for each object."""
        pulls = (t[:, None] - self.centres) / self.widths
        return (self.weights / self.widths * np.exp(-0.5 * pulls**2)).sum(axis=1) / _ROOT_2PI

    def probabilities(self, edges: Floats) -> Floats:
        """(objects, cells) between `edges` in t. Each row sums to 1."""
        middles = (edges[1:] + edges[:-1]) / 2
        # No narrower than the cells can hold, and never wholly off them.
        centres = self.centres.clip(middles[0], middles[-1])
        widths = np.maximum(self.widths, 0.45 * np.interp(centres, middles, np.diff(edges)))
        cells = density(middles[None], np.ascontiguousarray(self.weights), centres, widths) * np.diff(edges)
        return cells / cells.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Posteriors:
    inputs: Inputs
    networks: Sequence[Network]
    seed: int

    @classmethod
    def untrained(cls, data: Training, folds: int, width: int) -> "Posteriors":
        """A network for each of the `folds`, with three hidden layers of that `width`."""
        inputs = Inputs.fit(data)
        sizes = [len(inputs.scaling.centre), width, width, width, 3 * COMPONENTS]
        return cls(inputs, [Network.new(sizes, silu, data.rng("network", fold)) for fold in range(folds)], data.seed)

    def trained(self, data: Training, steps: int, wrong: float = 0.0) -> "Posteriors":
        """The networks after up to so many more `steps`.

        The share `wrong` of the redshifts are taken to be other objects'. The PDFs are of the right ones.
        """
        x, t, weight = self.inputs.labelled(data)
        background = wrong / (1 - wrong) * overall_density(data) * UNIT * _ROOT_2PI
        targets = np.c_[t, background]
        fold = fold_of(data.photometry, len(self.networks), self.seed)
        steps = max(min(steps, EPOCHS * len(data) // BATCH), FEWEST_STEPS)

        def one(index: int) -> Network:
            # With one fold, or in a tiny training set, there may be nothing to leave out.
            seen = fold != index if (fold != index).any() else fold == index
            held = np.flatnonzero(fold == index)[:VALIDATION] if (fold == index).any() else seen
            learn, validate = ((x[rows], targets[rows], weight[rows]) for rows in (seen, held))
            rng = data.rng("training", index, steps)
            return self.networks[index].trained(_likelihood, learn, validate, rng, steps, BATCH, rate=0.01, decay=0.1)

        return replace(self, networks=list(map_chunks(one, range(len(self.networks)))))

    def features(self, photometry: Photometry, mixtures: Mixtures) -> Floats:
        """The reference magnitude, the colours, and the redshift that the objects' `mixtures` estimate."""
        return np.c_[self.inputs.features.colours(photometry), mixtures.redshift]

    def __call__(self, photometry: Photometry) -> Mixtures:
        x = self.inputs(photometry).astype(FAST)
        fold = fold_of(photometry, len(self.networks), self.seed)
        outputs = np.empty((len(x), 3 * COMPONENTS))
        for index, network in enumerate(self.networks):
            rows = np.flatnonzero(fold == index)
            for some in spans(len(rows), 1000):
                outputs[rows[some]] = network(x[rows[some]])
        weights, centres, widths = mixture_parameters(outputs)
        return Mixtures(weights, centres * UNIT + self.inputs.centre, widths * UNIT)


def overall_density(data: Training) -> Floats:
    """Of t over the whole training set, at each object's own. A wrong redshift is taken to be a draw from it."""
    step = 0.01
    cell = (np.log1p(data.redshift.clip(0)) / step).astype(int)
    return gaussian_filter1d(np.bincount(cell) / (step * len(cell)), 2)[cell]


def _likelihood(outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Of a mixture above a background. `targets` is (objects, 2): each object's t, and the background there."""
    losses, gradient = mixture_likelihood(outputs, targets[:, 0])
    own = np.exp(-losses)
    total = own + targets[:, 1]
    return -np.log(total), gradient * (own / total)[:, None]
