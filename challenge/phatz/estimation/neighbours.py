"""Nearest neighbours in the training set, and polynomials fitted through them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree
from scipy.special import ndtri

from phatz.arrays import Floats, Ints
from phatz.catalogues.photometry import Photometry
from phatz.estimation.contract import Training
from phatz.randomness import uniform_by_id


@dataclass(frozen=True)
class Neighbours:
    #: From photometry to the coordinates that distances are measured in.
    space: Callable[[Photometry], Floats]
    tree: KDTree
    photometry: Photometry
    redshift: Floats
    weight: Floats
    grid: Floats
    seed: int

    @classmethod
    def of(cls, data: Training, space: Callable[[Photometry], Floats] | None = None) -> "Neighbours":
        """By default, in the reference magnitude and the colours."""
        space = space or data.features().space
        tree = KDTree(space(data.photometry), leafsize=32, balanced_tree=False)
        return cls(space, tree, data.photometry, data.redshift, data.weight, data.grid, data.seed)

    def nearest(self, points: Floats, count: int) -> tuple[Floats, Ints]:
        """Distances and training rows, each (objects, count), nearest first."""
        return self.tree.query(points, range(1, min(count, self.tree.n) + 1))


def perturbed(photometry: Photometry, copies: int, seed: int) -> list[Photometry]:
    """Copies with the noise drawn again, keyed by id."""
    noise = ndtri(uniform_by_id(photometry.ids, copies * len(photometry.bands), seed))
    return [
        replace(photometry, flux=photometry.flux + part * photometry.error) for part in np.split(noise, copies, axis=1)
    ]


def local_fit(terms: Floats, z: Floats, weight: Floats, ridge: float) -> tuple[Floats, Floats]:
    """Weighted least squares for each object: `terms` is (objects, neighbours, terms), and the others lack the last.

    Gives the coefficients, the constant first, and the residuals. The ridge spares the constant.
    """
    design = np.concatenate([np.ones((*z.shape, 1)), terms], axis=2)
    weighted = (design * (weight / weight.mean(axis=1, keepdims=True))[:, :, None]).transpose(0, 2, 1)
    normal = weighted @ design + np.diag(np.r_[0, np.full(terms.shape[2], ridge)])
    coefficients = np.linalg.solve(normal, weighted @ z[:, :, None])
    return coefficients[:, :, 0], z - (design @ coefficients)[:, :, 0]
