"""The metrics of bins and of their n(z). Each is a function of a few sums over the objects, so resampling is cheap."""

from dataclasses import dataclass

import numpy as np

from phatz.arrays import Bools, Floats, Ints
from phatz.scoring.declaration import Metric
from phatz.scoring.ranking import BLOCKS
from phatz.tomo.binning import CELL, Binning, bin_of, cell_edges, histograms
from phatz.tomo.entries import Distributions
from phatz.tomo.forecast import Forecast

#: LSST's requirement for its first year, and Euclid's.
MEAN_REQUIREMENT = 0.002
#: `tomo.kl` takes no cell of an estimate to be less probable than this.
LEAST_PROBABILITY = 1e-12

_BINS = "LSST DESC's tomo_challenge"
_NZ = "LSST DESC's nz_data_challenge"


def _higher(name: str, definition: str, source: str = _BINS, style: str = "number") -> Metric:
    return Metric(f"tomo.{name}", definition, source, ideal=np.inf, style=style)  # type: ignore[arg-type]


OF_BINS = (
    _higher("assigned", "The share of objects that are in a bin.", _NZ, "percent"),
    _higher(
        "accuracy",
        "The share of objects that are in the bin of their true redshift. An unassigned object is wrong.",
        _NZ,
        "percent",
    ),
    _higher("balanced_accuracy", "The mean of that share over the true bins.", _NZ, "percent"),
    _higher("kappa", "Cohen's κ: the accuracy beyond chance, as a share of what chance leaves.", _NZ),
)
OF_FORECAST = (
    _higher("snr_ww", "The signal-to-noise ratio of the shear spectra, √(CᵀΣ⁻¹C)."),
    _higher("snr_gg", "The signal-to-noise ratio of the clustering spectra."),
    _higher("snr_3x2", "The signal-to-noise ratio of all spectra: shear, clustering, and the two crossed."),
    _higher("fom_3x2", "The figure of merit of (Ω_c, σ₈) from all spectra: 1/(6.17π √det) of their covariance."),
    _higher("detf_3x2", "The figure of merit of dark energy's (w₀, wₐ) from all spectra."),
)
S8_ERROR = Metric(
    "tomo.s8_error",
    "The error of S₈ from shear, with noise and miscalibration together, if the realisations' scatter is the prior on "
    "each bin's shift. It is least when the claimed uncertainty is as large as the error.",
    "phatz",
)
OF_NZ = (
    Metric(
        "tomo.mean_error",
        "The largest |Δ|/(1 + true mean) of any bin, where Δ is its estimated mean redshift minus its true one.",
        "LSST and Euclid requirements",
        requirement=(0, MEAN_REQUIREMENT),
    ),
    Metric("tomo.rms_mean", "The root mean square of Δ over the bins.", _NZ),
    Metric("tomo.rms_width", "The root mean square, over the bins, of the error of the standard deviation.", _NZ),
    Metric(
        "tomo.kl",
        "The Kullback–Leibler divergence KL(true ‖ estimate) in bits, on cells of 0.02, averaged by the bins' weights.",
        _NZ,
    ),
)
METRICS = {metric.name: metric for metric in (*OF_BINS, *OF_FORECAST, *OF_NZ, S8_ERROR)}


@dataclass(frozen=True)
class Census:
    """Sums of the truth's weights over the objects in each bin. The first axis is the jackknife's blocks."""

    #: (blocks,): of all objects of the test set, whether or not they are in the subsample.
    everyone: Floats
    #: (blocks, bins, cells), by true redshift.
    cells: Floats
    #: (blocks, bins, 3): of 1, z and z².
    moments: Floats
    #: (blocks, 1 + bins, true bins), the unassigned first. Without edges there is one true bin.
    confusion: Floats

    @classmethod
    def of(cls, assigned: Ints, bins: int, z: Floats, weight: Floats, members: Bools, binning: Binning) -> "Census":
        """Of the `members` among the objects of a truth, which are in the bins `assigned`."""
        block = np.arange(len(z)) % BLOCKS
        everyone = np.bincount(block, weight, BLOCKS)
        # Whole units of redshift, so that the tables of the forecast serve many truths.
        edges = cell_edges(np.floor(z.max() + 2 * CELL) + 1)
        weight = weight * members
        group = np.where(assigned >= 0, block * bins + assigned, -1)
        cells = histograms(group, BLOCKS * bins, z, weight, edges)
        sums = [np.bincount(group + 1, weight * z**power, 1 + BLOCKS * bins)[1:] for power in range(3)]
        moments = np.stack(sums, axis=1)
        true_edges = np.array(binning.edges or (0, np.inf))
        confusion = histograms(block * (1 + bins) + assigned + 1, BLOCKS * (1 + bins), z, weight, true_edges)
        return cls(
            everyone,
            cells.reshape(BLOCKS, bins, -1),
            moments.reshape(BLOCKS, bins, 3),
            confusion.reshape(BLOCKS, 1 + bins, -1),
        )

    def of_blocks(self, kept: Bools) -> "Census":
        """Those blocks as one, without the first axis."""
        return Census(*(sums[kept].sum(axis=0) for sums in (self.everyone, self.cells, self.moments, self.confusion)))

    @property
    def weights(self) -> Floats:
        return self.moments[..., 0]

    @property
    def means(self) -> Floats:
        """NaN for an empty bin."""
        with np.errstate(invalid="ignore"):
            return self.moments[..., 1] / self.weights

    @property
    def widths(self) -> Floats:
        with np.errstate(invalid="ignore"):
            return np.sqrt((self.moments[..., 2] / self.weights - self.means**2).clip(0))


def measure(census: Census, distributions: Distributions | None, binning: Binning, forecast: bool) -> dict[str, float]:
    """Every metric that applies to a census of one block. A bin with no objects takes no part.

    `distributions` are the entry's n(z), if it has any. Without `forecast`, the metrics that need pyccl are left out.
    """
    filled = census.weights > 0
    if not filled.any():
        return {}
    values = {"assigned": census.weights.sum() / census.confusion.sum()}
    if binning.edges:
        values.update(_agreement(census.confusion))
    if forecast:
        expected = Forecast(census.cells[filled] / census.everyone, binning)
        values.update({f"snr_{probe}": expected.signal_to_noise(probe) for probe in ("ww", "gg", "3x2")})
        values["fom_3x2"] = expected.figure_of_merit("Omega_c", "sigma8")
        values["detf_3x2"] = expected.figure_of_merit("w0", "wa")
    if distributions:
        errors = (distributions.means - census.means)[filled]
        values["mean_error"] = np.abs(errors / (1 + census.means[filled])).max()
        values["rms_mean"] = np.sqrt(np.mean(errors**2))
        values["rms_width"] = np.sqrt(np.mean((distributions.widths - census.widths)[filled] ** 2))
        estimated = distributions.probabilities(CELL * np.arange(census.cells.shape[1] + 1))
        values["kl"] = np.average(_divergences(census.cells[filled], estimated[filled]), weights=census.weights[filled])
        if forecast:
            values["s8_error"] = expected.s8_error(errors, distributions.uncertainties[filled])
    return {f"tomo.{name}": float(value) for name, value in values.items()}


def correctly_binned(assigned: Ints, z: Floats, binning: Binning) -> Bools:
    assert binning.edges
    return assigned == bin_of(z, binning.edges)


def _agreement(confusion: Floats) -> dict[str, float]:
    true_bins = confusion.shape[1]
    shares = np.zeros((true_bins, true_bins))
    shares[: len(confusion) - 1] = confusion[1:] / confusion.sum()
    true_shares = confusion.sum(axis=0) / confusion.sum()
    accuracy = np.trace(shares)
    by_chance = shares.sum(axis=1) @ true_shares
    present = true_shares > 0
    return {
        "accuracy": accuracy,
        "balanced_accuracy": np.mean(shares.diagonal()[present] / true_shares[present]),
        "kappa": (accuracy - by_chance) / (1 - by_chance) if by_chance < 1 else np.nan,
    }


def _divergences(cells: Floats, estimated: Floats) -> Floats:
    true = cells / cells.sum(axis=1, keepdims=True)
    ratio = np.where(true > 0, true / np.maximum(estimated, LEAST_PROBABILITY), 1)
    return (true * np.log2(ratio)).sum(axis=1)
