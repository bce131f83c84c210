"""Settings and widths, chosen on objects held out of the training set."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from phatz.arrays import Floats
from phatz.catalogues.photometry import Photometry
from phatz.chunks import map_chunks, spans
from phatz.estimation.contract import Estimates, Training
from phatz.estimation.densities import gaussians, smoothing
from phatz.pdfs.forms import gridded
from phatz.pdfs.loss import losses

Choice = TypeVar("Choice")
#: Kernel widths to try, in units of 1 + z.
WIDTHS = np.geomspace(0.002, 0.12, 9)
#: Below this, the objects held out for validation are too many to do without, and the code is fitted again.
SMALL = 20_000


def in_parallel(function: Callable[[Photometry], Floats], photometry: Photometry, size: int = 500) -> Floats:
    return np.concatenate(list(map_chunks(function, (photometry[rows] for rows in spans(len(photometry), size)))))


def point_loss(z: Floats, held: Training) -> float:
    return float(np.average(losses(z, held.redshift), weights=held.weight))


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
