"""Mixture-density networks on magnitudes, colours and errors."""

from dataclasses import dataclass, replace

import numpy as np

from phatz.arrays import Floats
from phatz.catalogues.features import Features
from phatz.catalogues.photometry import Photometry
from phatz.estimation.contract import Training
from phatz.estimation.networks import Network, Scaling, mixture_likelihood, mixture_parameters, silu, steps_for
from phatz.pdfs.mixtures import density

COMPONENTS = 5
#: Targets are ln(1 + z) in units of this, about their mean.
UNIT = 0.25


@dataclass(frozen=True)
class Inputs:
    features: Features
    whitening: Scaling
    scaling: Scaling
    centre: float

    @classmethod
    def fit(cls, data: Training) -> "Inputs":
        features, some = data.features(), data.photometry[:50_000]
        whitening = Scaling.whitening(features.magnitudes(some))
        return cls(
            features,
            whitening,
            Scaling.standard(_raw(features, whitening, some)),
            float(np.log1p(data.redshift).mean()),
        )

    def __call__(self, photometry: Photometry) -> Floats:
        return self.scaling(_raw(self.features, self.whitening, photometry))

    def labelled(self, data: Training) -> tuple[Floats, Floats, Floats]:
        # The square root is a compromise: full weights would leave few objects that count.
        return self(data.photometry), (np.log1p(data.redshift) - self.centre) / UNIT, np.sqrt(data.weight)


def _raw(features: Features, whitening: Scaling, photometry: Photometry) -> Floats:
    magnitudes = features.magnitudes(photometry)
    return np.c_[features.colours(photometry), whitening(magnitudes), np.log(features.errors(photometry) + 0.005)]


def train_network(inputs: Inputs, rest: Training, held: Training, rng: np.random.Generator, jitter: bool) -> Network:
    """With `jitter`, it learns from copies with half their noise added again, which smooths a small training set."""
    copies = min(8, 80_000 // len(rest)) if jitter else 0
    seen = rest[np.tile(np.arange(len(rest)), copies)] if copies > 1 else rest
    if copies > 1:
        flux = rng.normal(seen.photometry.flux, np.nan_to_num(seen.photometry.error) / 2)
        seen = replace(seen, photometry=replace(seen.photometry, flux=flux))
    network = Network.new([len(inputs.scaling.centre), 80, 80, 80, 3 * COMPONENTS], silu, rng)
    steps = steps_for(len(rest), 130, 20_000)
    return network.trained(
        mixture_likelihood, inputs.labelled(seen), inputs.labelled(held), rng, steps, rate=0.01, decay=0.1
    )


def network_pdf(network: Network, inputs: Inputs, x: Floats, grid: Floats) -> Floats:
    """(objects, nodes) of probability."""
    weights, means, widths = mixture_parameters(network(x))
    nodes = (np.log1p(grid) - inputs.centre) / UNIT
    # No narrower than the grid can hold, and never wholly off it.
    means = means.clip(nodes[0], nodes[-1])
    widths = np.maximum(widths, 0.45 * (grid[1] - grid[0]) / UNIT / np.exp(means * UNIT + inputs.centre))
    pdf = density(nodes[None], *(np.ascontiguousarray(part) for part in (weights, means, widths)))
    pdf *= 1 / (1 + grid)
    pdf *= 1 / pdf.sum(axis=1, keepdims=True)
    return pdf
