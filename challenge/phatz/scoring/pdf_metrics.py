"""Metrics of PDFs. PIT is an object's CDF at its true redshift, and F the empirical CDF of the PIT values."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from phatz.arrays import Floats
from phatz.chunks import spans
from phatz.scoring.declaration import metric
from phatz.scoring.sample import ERROR_EDGES, Sample
from phatz.scoring.statistics import BATCH, Distribution, Score, from_blocks, mean, rate
from phatz.weights import effective_size

#: 95% points of the Kolmogorov (× √n), Cramér–von Mises and Anderson–Darling (× n) statistics.
KS_95, CVM_95, AD_95 = 1.358, 0.461, 2.492
TOMOGRAPHIC_BINS = 5


@metric("pdf.crps", needs="pdfs", terms=lambda sample: sample.pdf["crps"])
def crps(sample: Sample) -> Score:
    """Mean of ∫ (CDF(z′) − step(z′ − z))² dz′ over the whole line. A missing PDF is scored as flat."""
    return mean(sample.pdf["crps"], sample.weight)


@metric("pdf.log_crps", needs="pdfs")
def log_crps(sample: Sample) -> Score:
    """Mean of log₁₀ CRPS."""
    return mean(np.log10(np.maximum(sample.pdf["crps"], 1e-12)), sample.weight)


@metric("pdf.cde_loss", needs="pdfs", terms=lambda sample: sample.pdf["cde_loss"])
def cde_loss(sample: Sample) -> Score:
    """Mean of ∫ P² dz′ − 2 P(z). A missing PDF is scored as flat."""
    return mean(sample.pdf["cde_loss"], sample.weight)


def _steps(sample: Sample) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Each flat piece of F: where it starts, where it ends, and its height."""
    ends, heights = np.r_[0, sample.pits.values, 1], np.r_[0, sample.pits.cumulative]
    return ((ends[:-1][rows], ends[1:][rows], heights[rows]) for rows in spans(len(heights), BATCH))


@metric("pdf.pit_ks", needs="pdfs")
def pit_ks(sample: Sample) -> Score:
    """The largest |F(u) − u|."""
    distance = max(max((height - start).max(), (end - height).max()) for start, end, height in _steps(sample))
    return Score(float(distance), count=len(sample), chance=KS_95 / effective_size(sample.weight) ** 0.5)


@metric("pdf.pit_cvm", needs="pdfs")
def pit_cvm(sample: Sample) -> Score:
    """∫ (F − u)² du from 0 to 1."""
    distance = 0.0
    for start, end, height in _steps(sample):
        a, b = start - height, end - height
        distance += (end - start) @ (a * a + a * b + b * b) / 3
    return Score(float(distance), count=len(sample), chance=CVM_95 / effective_size(sample.weight))


@metric("pdf.pit_ad", needs="pdfs")
def pit_ad(sample: Sample) -> Score:
    """∫ (F − u)²/(u (1 − u)) du from 0.01 to 0.99."""
    distance = 0.0
    for start, end, height in _steps(sample):
        a, b = start.clip(0.01, 0.99), end.clip(0.01, 0.99)
        distance += np.sum(height**2 * np.log(b / a) - (1 - height) ** 2 * np.log((1 - b) / (1 - a)) - (b - a))
    return Score(float(distance), count=len(sample), chance=AD_95 / effective_size(sample.weight))


@metric("pdf.pit_outliers", needs="pdfs", style="percent")
def pit_outliers(sample: Sample) -> Score:
    """Rate of PIT below 10⁻⁴ or above 1 − 10⁻⁴."""
    return rate(np.abs(sample.pdf["pit"] - 0.5) > 0.5 - 1e-4, sample.weight)


@metric("pdf.coverage68", needs="pdfs", style="percent", ideal=0.68)
def coverage68(sample: Sample) -> Score:
    """Rate of PIT within 0.16–0.84."""
    return rate(np.abs(sample.pdf["pit"] - 0.5) <= 0.34 + 1e-9, sample.weight)


@metric("pdf.coverage95", needs="pdfs", style="percent", ideal=0.95)
def coverage95(sample: Sample) -> Score:
    """Rate of PIT within 0.025–0.975."""
    return rate(np.abs(sample.pdf["pit"] - 0.5) <= 0.475 + 1e-9, sample.weight)


@metric("nz.ks", needs="stacks")
def nz_ks(sample: Sample) -> Score:
    """The largest distance between the mean CDF and the empirical CDF of z."""
    assert sample.stacks is not None
    true = Distribution.of(sample.z, sample.weight)
    below = np.r_[0, true.cumulative]
    sides = [below[np.searchsorted(true.values, sample.stacks.points, side)] for side in ("left", "right")]
    distance = np.abs(np.array(sides) - sample.stacks.cdf).max()
    return Score(float(distance), count=len(sample), chance=KS_95 / effective_size(sample.weight) ** 0.5)


def _shift(means: Floats, z: Floats, weight: Floats) -> Score:
    scale = 1 + np.average(z, weights=weight)
    shift = np.average(means - z, weights=weight) / scale
    # The first-order terms of a ratio of means.
    return mean(shift + (means - z - shift * (1 + z)) / scale, weight)


@metric("nz.mean_shift", needs="pdfs", style="signed", ideal=0.0)
def mean_shift(sample: Sample) -> Score:
    """(The mean of the PDFs' means − the mean z)/(1 + the mean z)."""
    return _shift(sample.pdf["mean"], sample.z, sample.weight)


@metric("nz.tomographic_shift", needs="pdfs", requirement=(0, 0.002))
def tomographic_shift(sample: Sample) -> Score:
    """The largest |nz.mean_shift| over five equally populated bins of p."""
    present = np.isfinite(sample.p)
    edges = Distribution.of(sample.p[present], sample.weight[present]).quantiles(
        np.linspace(0, 1, TOMOGRAPHIC_BINS + 1)
    )
    limits = pairwise([-np.inf, *(edges[1:-1] + 1e-6), np.inf])
    members = (np.flatnonzero((sample.p > low) & (sample.p <= high)) for low, high in limits)
    shifts = [_shift(sample.pdf["mean"][rows], sample.z[rows], sample.weight[rows]) for rows in members if len(rows)]
    if not shifts:
        return Score()
    error = max(shift.high - shift.low for shift in shifts) / (2 * NormalDist().inv_cdf(0.975))
    chance = error * NormalDist().inv_cdf(1 - 0.025 / len(shifts))
    return Score(max(abs(shift.value) for shift in shifts), count=min(shift.count for shift in shifts), chance=chance)


def _share_near_peak(sample: Sample, half_width: float) -> Score:
    assert sample.stacks is not None
    blocks = sample.stacks.errors
    fullest = int(np.argmax(blocks.sum(axis=0)[1:-1].round(12)))
    centre = ERROR_EDGES[fullest : fullest + 2].mean()
    covered = np.diff(ERROR_EDGES.clip(centre - half_width, centre + half_width)) / np.diff(ERROR_EDGES)
    inside, total = blocks[:, 1:-1] @ covered, blocks.sum(axis=1)
    share = float(inside.sum() / total.sum())
    score = from_blocks(share, share + (inside - share * total) / total.mean(), len(sample))
    return replace(score, low=max(score.low, 0), high=min(score.high, 1))


@metric("euclid.f005", needs="stacks", style="percent", ideal=np.inf, requirement=(0.68, 1))
def f005(sample: Sample) -> Score:
    """Of the PDFs stacked in (z′ − z)/(1 + z), in cells of 0.005: the share within 0.05 of the fullest cell."""
    return _share_near_peak(sample, 0.05)


@metric("euclid.f015", needs="stacks", style="percent", ideal=np.inf, requirement=(0.9, 1))
def f015(sample: Sample) -> Score:
    """The same, within 0.15."""
    return _share_near_peak(sample, 0.15)
