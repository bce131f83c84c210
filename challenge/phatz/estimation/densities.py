"""PDFs on a grid from weighted redshifts or from Gaussians, with their widths chosen by validation."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import coo_array
from scipy.special import ndtr

from phatz.arrays import Floats, Ints
from phatz.catalogues.photometry import Photometry
from phatz.chunks import map_chunks, spans
from phatz.estimation.contract import Estimates, Training
from phatz.pdfs.forms import gridded
from phatz.pdfs.loss import loss
from phatz.pdfs.summaries import point_estimate

Choice = TypeVar("Choice")
#: Kernel widths to try, in units of 1 + z.
WIDTHS = np.geomspace(0.002, 0.12, 9)
#: Below this, the objects held out for validation are too many to do without, and the code is fitted again.
SMALL = 20_000


def sparse_histograms(z: Floats, weight: Floats, grid: Floats, rows: Ints, count: int) -> coo_array:
    """(count, nodes): each redshift's weight in its row, shared between the two nodes beside it. Arrays broadcast."""
    place = ((z - grid[0]) / (grid[1] - grid[0])).clip(0, len(grid) - 1 - 1e-9)
    node = place.astype(np.int32)
    upper = (place - node) * weight
    lower, upper, rows, node = (
        part.ravel() for part in np.broadcast_arrays(weight - upper, upper, rows.astype(np.int32), node)
    )
    return coo_array((np.r_[lower, upper], (np.r_[rows, rows], np.r_[node, node + 1])), shape=(count, len(grid)))


def histograms(z: Floats, weight: Floats, grid: Floats) -> Floats:
    """(objects, nodes) from redshifts and weights of shape (objects, draws)."""
    return sparse_histograms(z, weight, grid, np.arange(len(z))[:, None], len(z)).toarray()


def gaussians(z: Floats, sigma: Floats, grid: Floats) -> Floats:
    """(objects, nodes): the probability around each node, which holds for a Gaussian narrower than the grid too."""
    step = grid[1] - grid[0]
    edges = np.r_[grid - step / 2, grid[-1] + step / 2]
    shares = np.diff(ndtr((edges - z.clip(grid[0], grid[-1])[:, None]) / np.maximum(sigma, step / 4)[:, None]), axis=1)
    return shares / shares.sum(axis=1, keepdims=True)


def smoothing(grid: Floats, width: float) -> Floats:
    """The matrix that spreads each node over a Gaussian of σ = width × (1 + z)."""
    matrix = gaussians(grid, width * (1 + grid), grid)
    return np.where(matrix > 1e-12, matrix, 0)


def in_parallel(function: Callable[[Photometry], Floats], photometry: Photometry, size: int = 500) -> Floats:
    return np.concatenate(list(map_chunks(function, (photometry[rows] for rows in spans(len(photometry), size)))))


def best(pdf: Floats, grid: Floats) -> Floats:
    """The minimum-risk redshift."""
    return point_estimate(gridded(grid, pdf), "best")


def point_loss(z: Floats, held: Training) -> float:
    return float(np.average(np.nan_to_num(loss((z - held.redshift) / (1 + held.redshift)), nan=1), weights=held.weight))


def pdf_loss(pdf: Floats, held: Training) -> float:
    """The CDE loss, which tells widths apart more sharply than the CRPS does."""
    return float(np.average(np.nan_to_num(gridded(held.grid, pdf).cde_loss(held.redshift)), weights=held.weight))


def validated(choices: Iterable[Choice], predict: Callable[[Choice, Photometry], Floats], held: Training) -> Choice:
    """The choice whose point estimates of the held-out objects have the least loss."""
    return min(choices, key=lambda choice: point_loss(in_parallel(lambda p: predict(choice, p), held.photometry), held))


@dataclass(frozen=True)
class Smoothed:
    """For a method that gives each object a histogram of redshifts: `train` and `estimate`, with a validated kernel."""

    fit: Callable[[Training], Any]
    histogram: Callable[[Any, Photometry], Floats]

    def train(self, data: Training) -> tuple[Any, Floats]:
        rest, held = data.split(2000)
        model = self.fit(rest)
        counts = in_parallel(lambda photometry: self.histogram(model, photometry), held.photometry)
        width = min(WIDTHS, key=lambda width: pdf_loss(counts @ smoothing(data.grid, width), held))
        return self.fit(data) if len(data) < SMALL else model, smoothing(data.grid, width)

    def estimate(self, state: tuple[Any, Floats], photometry: Photometry) -> Estimates:
        model, kernel = state
        return Estimates(pdf=self.histogram(model, photometry) @ kernel)


@dataclass(frozen=True)
class Regression:
    """For a method that gives a redshift and a relative error: Gaussian PDFs, scaled to cover 68% in validation."""

    fit: Callable[[Training], Any]
    #: Gives (objects, 2) of redshift and error.
    predict: Callable[[Any, Photometry], Floats]

    def train(self, data: Training) -> tuple[Any, float, Floats]:
        rest, held = data.split(2000)
        model = self.fit(rest)
        z, error = in_parallel(lambda photometry: self.predict(model, photometry), held.photometry).T
        scale = np.quantile(
            np.abs(z - held.redshift) / (error + 1e-6), 0.68, weights=held.weight, method="inverted_cdf"
        )
        return self.fit(data) if len(data) < SMALL else model, float(scale), data.grid

    def estimate(self, state: tuple[Any, float, Floats], photometry: Photometry) -> Estimates:
        model, scale, grid = state
        z, error = self.predict(model, photometry).T
        return Estimates(z.clip(grid[0], grid[-1]), gaussians(z, scale * (error + 1e-6), grid))
