"""Metrics of point estimates. z is the true redshift, p the estimate, and δ = (p − z)/(1 + z)."""

from collections.abc import Callable
from functools import partial

import numpy as np

from phatz.arrays import Floats
from phatz.pdfs.loss import losses
from phatz.scoring.declaration import metric
from phatz.scoring.sample import Sample
from phatz.scoring.statistics import Distribution, Score, beyond, mean, rate


def _losses(sample: Sample) -> Floats:
    return losses(sample.p, sample.z)


@metric("hsc.loss", terms=_losses)
def mean_loss(sample: Sample) -> Score:
    """Mean of 1 − 1/(1 + (δ/0.15)²). An object with no prediction has loss 1."""
    return mean(_losses(sample), sample.weight).map(lambda value: float(np.clip(value, 0, 1)))


@metric("hsc.bias", ideal=0.0, style="signed")
def biweight_bias(sample: Sample) -> Score:
    """Biweight location (c = 6) of δ, after three rounds of clipping at 3 biweight scales."""
    return sample.sectioned(lambda errors: errors.clipped_biweight[0])


@metric("hsc.sigma")
def biweight_sigma(sample: Sample) -> Score:
    """Biweight scale (c = 9) of δ, after the same clipping."""
    return _not_negative(sample.sectioned(lambda errors: errors.clipped_biweight[1]))


@metric("hsc.outliers", style="percent")
def biweight_outliers(sample: Sample) -> Score:
    """Rate of |δ − hsc.bias| > 2 hsc.sigma."""
    bias, sigma = sample.errors.clipped_biweight
    return rate(beyond(sample.delta - bias, 2 * sigma), sample.weight)


@metric("hsc.sigma_conv")
def conventional_sigma(sample: Sample) -> Score:
    """1.48 × the median of |δ|."""
    return sample.errors.distances(0).median_score().map(lambda median: 1.48 * median)


def _declare_rate(name: str, error: Callable[[Sample], Floats], formula: str, threshold: float) -> None:
    def events(sample: Sample) -> Floats:
        return beyond(error(sample), threshold)

    declare = metric(name, f"Rate of |{formula}| > {threshold}.", style="percent", terms=events)
    declare(lambda sample: rate(events(sample), sample.weight))


_declare_rate("hsc.outliers_conv", lambda sample: sample.delta, "δ", 0.15)


def _inliers(error: Callable[[Sample], Floats], threshold: float, sample: Sample) -> tuple[Floats, Floats]:
    errors = error(sample)
    kept = ~beyond(errors, threshold)
    return errors[kept], sample.weight[kept]


def _deviation(values: Floats, weight: Floats) -> Score:
    centre = np.average(values, weights=weight) if len(values) else 0
    return _not_negative(mean((values - centre) ** 2, weight)).map(lambda variance: float(np.sqrt(variance)))


def _not_negative(score: Score) -> Score:
    return score.map(lambda value: float(np.maximum(value, 0)))


def _declare_phat(family: str, error: Callable[[Sample], Floats], formula: str, threshold: float) -> None:
    inliers = partial(_inliers, error, threshold)
    among = f"of {formula}, where it is within {threshold}."
    metric(f"{family}.bias", f"Mean {among}", ideal=0.0, style="signed")(lambda sample: mean(*inliers(sample)))
    metric(f"{family}.scatter", f"Standard deviation {among}")(lambda sample: _deviation(*inliers(sample)))
    _declare_rate(f"{family}.outliers", error, formula, threshold)


_declare_phat("phat0", lambda sample: sample.z - sample.p, "z − p", 0.1)
_declare_phat("phat1", lambda sample: -sample.delta, "(z − p)/(1 + z)", 0.15)
_declare_phat("phat1_relaxed", lambda sample: -sample.delta, "(z − p)/(1 + z)", 0.5)


@metric("lsst.bias", ideal=0.0, style="signed", requirement=(-0.003, 0.003))
def median_bias(sample: Sample) -> Score:
    """Median of δ."""
    return sample.errors.median_score()


def _sigma_iqr(errors: Distribution) -> float:
    return float(np.diff(errors.quantiles([0.25, 0.75]))[0] / 1.349)


@metric("lsst.sigma_iqr", requirement=(0, 0.02))
def sigma_iqr(sample: Sample) -> Score:
    """Interquartile range of δ, over 1.349."""
    return _not_negative(sample.sectioned(_sigma_iqr))


@metric("lsst.sigma_mad", requirement=(0, 0.02))
def sigma_mad(sample: Sample) -> Score:
    """1.4826 × the median of |δ − median δ|."""
    return _not_negative(sample.sectioned(lambda errors: 1.4826 * errors.mad))


@metric("lsst.outliers", style="percent", requirement=(0, 0.1))
def lsst_outliers(sample: Sample) -> Score:
    """Rate of |δ| > max(0.06, 3 lsst.sigma_iqr)."""
    return rate(beyond(sample.delta, max(0.06, 3 * _sigma_iqr(sample.errors))), sample.weight)
