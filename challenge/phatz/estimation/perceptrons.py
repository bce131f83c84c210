"""A network that regresses the redshift on the magnitudes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from phatz.arrays import Floats
from phatz.catalogues.features import Features
from phatz.catalogues.photometry import Photometry
from phatz.chunks import map_chunks
from phatz.estimation.contract import Training
from phatz.estimation.networks import Network, Scaling, robust_square, steps_for, tanh


@dataclass(frozen=True)
class Perceptrons:
    features: Features
    scaling: Scaling
    committee: Sequence[Network]

    @classmethod
    def fit(
        cls, data: Training, hidden: Sequence[int], scale: Callable[[Floats], Scaling], members: int
    ) -> "Perceptrons":
        features = data.features()
        scaling = scale(features.magnitudes(data.photometry))
        rest, held = (
            (scaling(features.magnitudes(part.photometry)), part.redshift, part.weight) for part in data.split()
        )

        def member(index: int) -> Network:
            rng = data.rng("perceptron", index)
            network = Network.new([len(data.photometry.bands), *hidden, 1], tanh, rng)
            return network.trained(
                robust_square, rest, held, rng, steps_for(len(data), 400, 80_000, 512), 512, 0.01, 1e-3
            )

        return cls(features, scaling, list(map_chunks(member, range(members))))

    def predict(self, photometry: Photometry) -> Floats:
        """(objects, 2): the committee's mean, and the photometric errors carried through it by the chain rule."""
        magnitudes, errors = self.features.magnitudes(photometry), self.features.errors(photometry)

        def at(values: Floats) -> Floats:
            return np.mean([network(self.scaling(values))[:, 0] for network in self.committee], axis=0)

        z = at(magnitudes)
        slopes = np.array([(at(magnitudes + 1e-3 * unit) - z) / 1e-3 for unit in np.eye(magnitudes.shape[1])]).T
        return np.c_[z, np.hypot(np.linalg.norm(slopes * errors * photometry.observed, axis=1), 0.01 * (1 + np.abs(z)))]
