"""Self-organising maps on a sphere, with the bootstrap and perturbed photometry, after MLZ.

Carrasco Kind & Brunner (2014), and Tanaka et al. (2018) §3.4. The cells lie on a Fibonacci lattice, not HEALPix, and
each epoch moves them all at once to the neighbourhood-weighted mean of their galaxies: the fixed point of eq. 11 with
its missing factor x − w. There are 8 maps and 4 perturbations, and distances are not divided by the errors.
"""

from dataclasses import dataclass

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.chunks import map_chunks, spans
from phatz.estimation import Features, Photometry, Training
from phatz.estimation.densities import histograms
from phatz.estimation.neighbours import perturbed
from phatz.estimation.tuning import Smoothed

NEEDS = {"training"}

MAPS, COPIES, EPOCHS = 8, 4, 12


@dataclass(frozen=True)
class Model:
    features: Features
    #: For each map, the cells that hold galaxies, and their mean redshifts.
    maps: list[tuple[Floats, Floats]]
    grid: Floats
    seed: int


def _nearest(cells: Floats, x: Floats) -> Ints:
    lengths = (cells**2).sum(axis=1) / 2
    return np.concatenate([(x[rows] @ cells.T - lengths).argmax(axis=1) for rows in spans(len(x), 64)])


def fit(data: Training) -> Model:
    features = data.features()
    x, count = features.space(data.photometry), int(np.clip(len(data) // 10, 12, 1500))
    height, turn = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - np.sqrt(5))
    lattice = np.c_[np.sqrt(1 - height**2) * np.cos(turn), np.sqrt(1 - height**2) * np.sin(turn), height]
    angles = np.arccos((lattice @ lattice.T).clip(-1, 1))

    def one(index: int) -> tuple[Floats, Floats]:
        rows = data.rng("bootstrap", index).choice(len(x), min(len(x), 40_000), p=data.weight / data.weight.sum())
        sample, cells = x[rows], x[np.resize(rows, count)]
        for width in np.geomspace(1, 1.2 / np.sqrt(count), EPOCHS):
            nearest = _nearest(cells, sample)
            sums = np.array([np.bincount(nearest, values, count) for values in (np.ones(len(rows)), *sample.T)]).T
            pulled = np.exp(-0.5 * np.minimum(angles / width, 20) ** 2) @ sums
            cells = pulled[:, 1:] / pulled[:, :1]
        held, nearest = np.unique(_nearest(cells, sample), return_inverse=True)
        return cells[held], np.bincount(nearest, data.redshift[rows]) / np.bincount(nearest)

    return Model(features, list(map_chunks(one, range(MAPS))), data.grid, data.seed)


def histogram(model: Model, photometry: Photometry) -> Floats:
    copies = [model.features.space(copy) for copy in perturbed(photometry, COPIES, model.seed)]
    draws = np.array([z[_nearest(cells, x)] for cells, z in model.maps for x in copies]).T
    return histograms(draws, np.ones(draws.shape), model.grid)


method = Smoothed(fit, histogram)
train, estimate = method.train, method.estimate
