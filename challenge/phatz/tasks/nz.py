"""The task of giving tomographic bins with each one's n(z) and its uncertainty, as in LSST DESC's nz_data_challenge."""

from pathlib import Path
from typing import Any

import numpy as np

from phatz.arrays import Floats
from phatz.errors import Refusal
from phatz.public import Public, Track
from phatz.results.options import ReadOptions
from phatz.scoring.scorecard import Scorecard
from phatz.tasks.bins import Bins, dealt_out
from phatz.tasks.contract import Contest, Finding
from phatz.tomo.binning import Binning, cell_edges
from phatz.tomo.charts import COMPARED_ERRORS, MEAN_ERRORS, TRUE_NZ
from phatz.tomo.entries import Distributions, Entry
from phatz.tomo.forecast import LEAST_UNCERTAINTY
from phatz.tomo.metrics import MEAN_REQUIREMENT, METRICS, OF_BINS, OF_FORECAST, OF_NZ, S8_ERROR
from phatz.tomo.reading import read_entry
from phatz.tomo.writing import write_entry

_ENTRY_FORMAT = """\
Three parts, as loose files, a folder, or a zip or tar archive. They may have any names.

1. A table with `id` and `tomo_bin_index` (or `bin`). Bins are numbered from 0; −1, or no row, is in no bin.
2. Each bin's n(z), in order: a qp ensemble, or a table with a column `z` and a column for each bin.
3. Realisations of the n(z), at least two for each bin: a qp ensemble with `bin_idx` in its ancillary table. The scatter
   of their means is the uncertainty that you claim. Without them you claim none, which is costly unless you are right.

These are the three files of LSST DESC's n(z) challenge. `phatz run` writes all three parts as one HDF5 file."""

_CONVENTION = (
    "For tomo.s8_error, K is the shear Fisher matrix of the seven parameters and a shift of each bin, with wide priors "
    "on the parameters. s is the standard deviation of the means of a bin's realisations, at least 10⁻⁵, and P is "
    "diagonal with 1/s² for the shifts. With g the gradient of S₈ and u = (K + P)⁻¹g, the square of the error is "
    "uᵀKu + Σ (u Δ/s²)² over the bins. Errors of opposite sign do not cancel, and dropping objects adds noise."
)


class Nz(Bins):
    goal = "Sort the test objects into tomographic bins, and give each bin's n(z) with its uncertainty."
    entry_format = _ENTRY_FORMAT
    metrics = METRICS
    conventions = (*Bins.conventions, _CONVENTION)
    entry_charts = (TRUE_NZ, MEAN_ERRORS)
    comparison_charts = (COMPARED_ERRORS,)
    # An n(z) has few free numbers, and both splits have the same, so any score would hand over the answer.
    allows_feedback = False
    contest = Contest(
        "nz", "n(z) of the bins", S8_ERROR, [S8_ERROR, *OF_NZ, *OF_BINS, *OF_FORECAST], note=Bins.contest.note
    )

    def read(self, source: Any, options: ReadOptions, track: Track, label: str | None) -> Entry:
        binning = Binning.of(track)
        entry = read_entry(source, binning, options, track.limits, label)
        if entry.distributions is None:
            raise Refusal(
                f"{entry.label} has bins, but no n(z). Send the bins, the n(z) and its realisations together, "
                "in a folder or an archive."
            )
        if entry.bins > binning.bins:
            raise Refusal(f"{entry.label} has {entry.bins} n(z), and track {track.name} allows {binning.bins} bins.")
        return entry

    def diagnose(self, card: Scorecard) -> list[Finding]:
        numbers = card.breakdowns.get("tomography", {})
        if "true_means" not in numbers:
            return super().diagnose(card)
        true = np.array(numbers["true_means"], float)
        errors = numbers["means"] - true
        noise = np.array(numbers["true_noise"], float)
        claimed = np.array(numbers["uncertainties"])
        found = [_bias(errors / (1 + true), noise / (1 + true)), _confidence(errors, claimed, noise)]
        return [*found, *super().diagnose(card)]

    def write_example(self, stem: Path, public: Public, track: Track) -> None:
        """Every bin has the same broad n(z), and two realisations that lie to either side of it."""
        edges = cell_edges(public.manifest.redshift_range[1])
        z = (edges[1:] + edges[:-1]) / 2
        shapes = np.array([z**2 * np.exp(-z / scale) for scale in (0.25, 0.2, 0.3)])
        each = np.tile(shapes, (Binning.of(track).bins, 1, 1))
        distributions = Distributions.on_grid(edges, each[:, 0], each[:, 1:])
        write_entry(stem.with_name(f"{stem.name}.hdf5"), [dealt_out(public, track)], lambda: distributions)


TASK = Nz()


def _bias(errors: Floats, noise: Floats) -> Finding:
    """Both are over 1 + z, and NaN for an empty bin. `noise` is that of the true means, from sampling."""
    worst = np.nanargmax(np.abs(errors))
    evidence = f"mean of bin {worst} is {abs(errors[worst]):.4f} (1 + z) too {'high' if errors[worst] > 0 else 'low'}"
    if abs(errors[worst]) <= MEAN_REQUIREMENT:
        return Finding("Meets the requirement", f"At worst, the {evidence}.", is_fault=False)
    if (np.abs(errors) > np.maximum(MEAN_REQUIREMENT, 3 * noise)).any():
        return Finding("Biased", f"The {evidence}, where {MEAN_REQUIREMENT} is required.")
    return Finding("No clear bias", f"The {evidence}, but the truth has too few objects to be sure.", is_fault=False)


def _confidence(errors: Floats, claimed: Floats, noise: Floats) -> Finding:
    if not claimed.any():
        return Finding("No uncertainty", "It claims none, so every error counts in full.")
    ratio = np.sqrt(np.nanmean((errors / np.hypot(np.maximum(claimed, LEAST_UNCERTAINTY), noise)) ** 2))
    evidence = (
        f"The errors of the means are {float(f'{ratio:.2g}'):g} times what its claims and the truth's own noise allow."
    )
    if ratio > 2:
        return Finding("Overconfident", evidence)
    return Finding("Underconfident", evidence) if ratio < 1 / 3 else Finding("Fair uncertainties", evidence, False)
