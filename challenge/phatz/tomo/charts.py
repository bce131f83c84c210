"""Figures of bins and their n(z): of one entry, and of several."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from phatz.arrays import Floats
from phatz.figures.comparison import Comparison
from phatz.figures.drawing import QuickChart
from phatz.figures.plot import COLOURS, GREY, Axis, Plot, Series
from phatz.scoring.evaluation import ALL
from phatz.scoring.scorecard import Scorecard
from phatz.tomo.binning import CELL
from phatz.tomo.metrics import MEAN_REQUIREMENT

#: A figure of n(z) ends at the redshift that this share of the objects lie below.
SHOWN_SHARE = 0.998
NZ_LABEL = "Share of all objects per unit redshift"


def colour_of(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def cells_shown(densities: Floats) -> int:
    """Of (bins, cells): up to a multiple of 0.5 in redshift, so that like entries share their axes."""
    below = np.cumsum(densities.sum(axis=0))
    highest = CELL * (1 + np.searchsorted(below, SHOWN_SHARE * below[-1]))
    return min(round(np.ceil(2 * highest) / 2 / CELL), len(below))


def _numbers(card: Scorecard) -> Mapping[str, Any]:
    return card.breakdowns.get("tomography", {})


def _distributions(card: Scorecard) -> Plot:
    numbers = _numbers(card)
    true = np.array(numbers["true_nz"])
    cells = cells_shown(true)
    edges = CELL * np.arange(cells + 1)
    estimated = numbers.get("nz")
    series = []
    for index in np.flatnonzero(true.any(axis=1)).tolist():
        colour = colour_of(index)
        series.append(Series.steps(edges, true[index, :cells], f"bin {index}", colour=colour, fill=True))
        if estimated:
            series.append(Series(edges[1:] - CELL / 2, estimated[index][:cells], colour=colour, line="--"))
    for edge in (numbers["edges"] or ())[1:-1]:
        series.append(Series([edge, edge], [0, true.max()], colour=GREY, line=":", guide=True))
    return Plot(Axis("Redshift", (0, edges[-1])), Axis(NZ_LABEL, (0, 1.05 * true.max())), series)


def _errors(card: Scorecard, **style: Any) -> Series:
    numbers = _numbers(card)
    true = np.array(numbers["true_means"], float)
    error = (numbers["means"] - true) / (1 + true)
    claimed = numbers["uncertainties"] / (1 + true)
    return Series(true, error, marker="o", low=error - claimed, high=error + claimed, **style)


def _against_requirement(series: list[Series]) -> Plot:
    highest = np.ceil(2.1 * np.nanmax([np.nanmax(each.x) for each in series])) / 2
    levels: dict[float, Any] = {0: "-", MEAN_REQUIREMENT: "--", -MEAN_REQUIREMENT: "--"}
    guides = [Series([0, highest], [y, y], colour=GREY, line=line, guide=True) for y, line in levels.items()]
    y = Axis("Error of the mean, over 1 + z", (-2 * MEAN_REQUIREMENT, 2 * MEAN_REQUIREMENT))
    return Plot(Axis("True mean redshift of the bin", (0, highest)), y, [*guides, *series])


def _has_errors(card: Scorecard) -> bool:
    return any(mean is not None for mean in _numbers(card).get("true_means", ()))


def _compared_errors(data: Comparison) -> Plot:
    entries = ((entry, style) for entry, style in data.styled() if _has_errors(entry.card))
    return _against_requirement([_errors(entry.card, label=entry.legend, **style) for entry, style in entries])


def _has_merits(card: Scorecard) -> bool:
    return "tomo.snr_3x2" in card.scores[ALL] and np.isfinite(card.scores[ALL]["tomo.snr_3x2"].value)


def _compared_merits(data: Comparison) -> Plot:
    series = []
    for entry, style in data.styled():
        if _has_merits(entry.card):
            ratio = entry.card.scores[ALL]["tomo.snr_3x2"].value
            merit = entry.card.scores[ALL]["tomo.detf_3x2"]
            dot = {**style, "line": "", "marker": "o", "tag": entry.tag, "low": [merit.low], "high": [merit.high]}
            series.append(Series([ratio], [merit.value], entry.legend, **dot))
    return Plot(Axis("tomo.snr_3x2"), Axis("tomo.detf_3x2"), series)


TRUE_NZ = QuickChart(
    "nz",
    "The n(z) of each bin",
    "Filled histograms are the true redshifts of the objects that the entry put in each bin. Dashed lines are its own "
    "n(z), and dotted lines the bins' edges, where there are any.",
    _distributions,
    lambda card: np.any(_numbers(card).get("true_nz")),
    wide=True,
    pools=True,
)
MEAN_ERRORS = QuickChart(
    "mean-errors",
    "The error of each bin's mean",
    f"Bars are the uncertainties that the entry claims. Dashed lines are the requirement of {MEAN_REQUIREMENT}.",
    lambda card: _against_requirement([_errors(card, line="")]),
    _has_errors,
)
COMPARED_ERRORS = QuickChart(
    "mean-errors",
    "The error of each bin's mean",
    f"Of the leading entries, with the uncertainties they claim. Dashed is the requirement of {MEAN_REQUIREMENT}.",
    _compared_errors,
    lambda data: any(_has_errors(entry.card) for entry in data.plotted),
)
COMPARED_MERITS = QuickChart(
    "merits",
    "Dark energy's figure of merit against signal-to-noise ratio",
    "Of the leading entries, with 95% intervals. Upper right is better.",
    _compared_merits,
    lambda data: any(_has_merits(entry.card) for entry in data.plotted),
)
