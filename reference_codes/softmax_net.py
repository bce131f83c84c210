"""A network with arsinh inputs, softplus layers and a softmax over redshift bins, trained by Adam, after EPHOR.

Tanaka et al. (2018) §3.2. It sees one flux a band, as EPHOR_AB does. The inputs are whitened, and the bins are even in
ln(1 + z), as many as the training set can fill.
"""

from dataclasses import dataclass

import numpy as np

from phatz.arrays import Floats
from phatz.estimation import Features, Photometry, Training
from phatz.estimation.densities import histograms
from phatz.estimation.networks import Network, Scaling, cross_entropy, softmax, softplus, steps_for
from phatz.estimation.tuning import Smoothed
from phatz.photometry.magnitudes import to_flux

NEEDS = {"training"}


@dataclass(frozen=True)
class Inputs:
    features: Features
    median: Floats
    spread: Floats

    def __call__(self, photometry: Photometry) -> Floats:
        """Their eq. 1."""
        return np.arcsinh((to_flux(self.features.magnitudes(photometry)) - self.median) / self.spread)


def fit(data: Training) -> tuple[Inputs, Scaling, Network, Floats]:
    features = data.features()
    low, median, high = np.quantile(to_flux(features.magnitudes(data.photometry)), [0.25, 0.5, 0.75], axis=0)
    inputs = Inputs(features, median, high - low + 1e-30)
    scaling = Scaling.whitening(inputs(data.photometry))
    count = int(np.clip(np.sqrt(len(data)), 30, 200))
    edges = np.expm1(np.linspace(np.log1p(data.redshift.min()), np.log1p(data.redshift.max()), count + 1))
    rest, held = (
        (scaling(inputs(part.photometry)), np.searchsorted(edges[1:-1], part.redshift), part.weight)
        for part in data.split()
    )
    rng = data.rng("softmax")
    network = Network.new([len(median), 96, 96, count], softplus, rng)
    network = network.trained(cross_entropy, rest, held, rng, steps_for(len(data), 200, 30_000), rate=0.01)
    within = edges[:-1, None] + np.diff(edges)[:, None] * np.linspace(0.025, 0.975, 20)
    return inputs, scaling, network, histograms(within, np.ones(within.shape), data.grid)


def histogram(model: tuple[Inputs, Scaling, Network, Floats], photometry: Photometry) -> Floats:
    inputs, scaling, network, bins = model
    return softmax(network(scaling(inputs(photometry)))) @ bins


method = Smoothed(fit, histogram)
train, estimate = method.train, method.estimate
