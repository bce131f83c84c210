"""Figures of several entries of redshifts at once."""

from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from phatz.figures.comparison import NAMED, Comparison
from phatz.figures.drawing import GREY, Chart, series, short
from phatz.figures.entry_charts import AXES, plot_bins
from phatz.scoring.scorecard import Scorecard

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _scatter_outliers(ax: "Axes", data: Comparison) -> None:
    def place(card: Scorecard) -> tuple[float, float]:
        scores = card.scores["all"]
        return scores["phat1.scatter"].value, 100 * scores["phat1.outliers"].value

    others = [place(entry.card) for entry in data.contenders[NAMED:] if not entry.is_control]
    if others:
        ax.plot(*zip(*others, strict=True), ".", color=GREY, label="others")
    for index, entry in enumerate(data.plotted):
        ax.plot(*place(entry.card), ls="", ms=6, label=short(entry.label), **series(index))
        path = [place(card) for card in entry.on_tracks.values()]
        for start, end in pairwise(path):
            ax.annotate("", end, start, arrowprops={"arrowstyle": "->", "color": series(index)["color"], "lw": 0.7})
        ax.update_datalim(np.nan_to_num(path or [place(entry.card)]))
    ax.autoscale_view()
    ax.set(xlabel="phat1.scatter", ylabel="phat1.outliers (%)")
    top = max(ax.get_ylim()[1], 0.1)
    ax.set_ylim(max(ax.get_ylim()[0], -0.03 * top), top)
    ax.locator_params(axis="x", nbins=5)
    ax.legend()


def _loss_by(axis: str, ax: "Axes", data: Comparison) -> None:
    for index, entry in enumerate(data.plotted):
        plot_bins(ax, entry.card.breakdowns.get("bins", {}).get(axis, []), "hsc.loss", short(entry.label), index)
    ax.set(xlabel=AXES[axis], ylabel="hsc.loss", ylim=(0, None))
    ax.legend()


def _has_bins(axis: str, data: Comparison) -> bool:
    return any(entry.card.breakdowns.get("bins", {}).get(axis) for entry in data.leaders)


REDSHIFT_COMPARISONS = (
    Chart(
        "scatter-outliers",
        "Scatter against outlier rate",
        "Lower left is better. Arrows follow an entry from track to track.",
        _scatter_outliers,
        lambda data: data.leaders,
    ),
    *(
        Chart(
            f"loss-by-{axis}",
            f"Loss by {label}",
            "Of the leading entries, with 95% intervals.",
            partial(_loss_by, axis),
            partial(_has_bins, axis),
        )
        for axis, label in AXES.items()
    ),
)
