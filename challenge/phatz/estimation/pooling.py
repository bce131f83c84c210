"""One PDF from several, with weights learned on held-out objects.

Codes that share their information are best averaged, and codes that bring their own are best multiplied. So the
members are first multiplied with learned powers, and that product then joins them in a weighted mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.optimize import minimize, nnls

from phatz.arrays import Floats
from phatz.chunks import spans
from phatz.estimation.densities import histograms
from phatz.kernels import summing
from phatz.pdfs.elementary import log
from phatz.pdfs.forms import gridded
from phatz.pdfs.loss import losses
from phatz.pdfs.summaries import point_estimate

#: Each member enters the product twice, above each of these shares of a flat PDF: with a veto, and without.
FLOORS = (1e-12, 1e-2)
#: The share of held-out redshifts that may be wrong without steering the powers.
WRONG = 0.005
#: Objects that are pooled at a time, so that their logarithms stay in the processor's cache.
BATCH = 32


@dataclass(frozen=True)
class Pool:
    powers: Floats
    #: Of the members, and last of their product.
    weights: Floats

    @classmethod
    def fit(cls, members: Sequence[Floats], grid: Floats, z: Floats, weight: Floats) -> "Pool":
        """Each member is (objects, nodes) on an even grid; a row of zeros is no prediction."""
        share, members = weight / weight.sum(), [_probabilities(member) for member in members]
        powers = _powers(_logs(members), histograms(z[:, None], np.ones((len(z), 1)), grid), share)
        parts = [*members, _product(members, powers)]
        options = [_least_crps(parts, grid, z, share), np.full(len(parts), 1 / len(parts)), *np.eye(len(parts))]
        options.append((options[0] + options[-1]) / 2)
        scores = np.array([_scores(_mean(parts, weights), grid, z, share) for weights in options])
        # The CRPS ranks PDFs and the loss ranks their point estimates, so neither may be given up for the other.
        return cls(powers, options[int((scores / scores.min(axis=0).clip(1e-12)).sum(axis=1).argmin())])

    def __call__(self, members: Sequence[Floats]) -> Floats:
        pooled = np.empty(members[0].shape)
        for rows in spans(len(pooled), BATCH):
            some = [_probabilities(member[rows]) for member in members]
            pooled[rows] = _mean([*some, _product(some, self.powers)], self.weights)
        return pooled


def _probabilities(pdf: Floats) -> Floats:
    return pdf / pdf.sum(axis=1, keepdims=True).clip(1e-300)


def _logs(members: Sequence[Floats]) -> Floats:
    logs = np.empty((len(members) * len(FLOORS), *members[0].shape))
    for out, (member, floor) in zip(logs, product(members, FLOORS), strict=True):
        np.add(member, floor / member.shape[1], out=out)
    return np.log(logs, out=logs)


def _product(members: Sequence[Floats], powers: Floats) -> Floats:
    logs = np.zeros(members[0].shape)
    for power, (member, floor) in zip(powers, product(members, FLOORS), strict=True):
        if power > 0:
            _add_log(member.ravel(), floor / member.shape[1], power, logs.ravel())
    return _exponential(logs) * np.any([member.any(axis=1) for member in members], axis=0)[:, None]


@summing
def _add_log(values: Floats, floor: float, power: float, logs: Floats) -> None:
    for k in range(len(values)):
        logs[k] += power * log(values[k] + floor)


def _exponential(logs: Floats) -> Floats:
    return _probabilities(np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -80)))


def _mean(parts: Sequence[Floats], weights: Floats) -> Floats:
    """Where the chosen members have no prediction, the trace of the others is what is left."""
    return _probabilities(np.asarray(sum((weight + 1e-12) * part for weight, part in zip(weights, parts, strict=True))))


def _powers(logs: Floats, truth: Floats, share: Floats) -> Floats:
    """By maximum likelihood."""

    def objective(powers: Floats) -> tuple[float, Floats]:
        pooled = _exponential(np.tensordot(powers, logs, 1))
        hit = pooled * truth
        likelihood = hit.sum(axis=1, keepdims=True)
        slope = (hit - likelihood * pooled) * (share[:, None] / (likelihood + WRONG / truth.shape[1]))
        return -float(share @ np.log(likelihood[:, 0] + WRONG / truth.shape[1])), -np.tensordot(logs, slope, 2)

    start = np.full(len(logs), 1 / len(logs))
    return minimize(
        objective,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=[(0, 3)] * len(logs),
        options={"maxiter": 25, "ftol": 1e-6},
    ).x


def _least_crps(parts: Sequence[Floats], grid: Floats, z: Floats, share: Floats) -> Floats:
    """The CRPS of a mean is a quadratic form in its weights, so this is least squares on the simplex."""
    step = np.cumsum(histograms(z[:, None], np.ones((len(z), 1)), grid), axis=1)
    misses = np.array([((np.cumsum(part, axis=1) - step) * np.sqrt(share)[:, None]).ravel() for part in parts])
    gram = misses @ misses.T
    root = np.linalg.cholesky(gram / gram.diagonal().min().clip(1e-12) + 1e-8 * np.eye(len(parts))).T
    weights = nnls(np.vstack([root, np.ones(len(parts))]), np.r_[np.zeros(len(parts)), 1])[0]
    return weights / weights.sum()


def _scores(pdf: Floats, grid: Floats, z: Floats, share: Floats) -> tuple[float, float]:
    pdfs = gridded(grid, pdf)
    return float(share @ np.nan_to_num(pdfs.crps(z))), float(share @ losses(point_estimate(pdfs, "best"), z))
