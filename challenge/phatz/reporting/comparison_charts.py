"""Figures of several entries at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from phatz.hosting.standings import Board, Entry
from phatz.hosting.yardsticks import CONTROL
from phatz.reporting.drawing import COLOURS, GREY, Chart, series, short
from phatz.reporting.entry_charts import AXES, plot_bins

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NAMED = 6


@dataclass(frozen=True)
class Comparison:
    """One track's board of point estimates, and what it is compared with."""

    board: Board
    #: That of every track, this one included.
    tracks: Sequence[Board] = ()
    #: Each accepted team entry on the feedback split, oldest first.
    history: Sequence[Entry] = ()
    #: After closing: each finalist's feedback rank and final rank.
    ranks: Sequence[tuple[str, int, int]] = field(default_factory=list)

    @property
    def leaders(self) -> list[Entry]:
        return self.board.ranked[:NAMED]

    @property
    def plotted(self) -> list[Entry]:
        """The control is so far behind that it would flatten the rest."""
        return [entry for entry in self.leaders if entry.name != CONTROL] or self.leaders

    def across_tracks(self, entry: Entry) -> list[tuple[int, Entry]]:
        return [
            (at, other) for at, board in enumerate(self.tracks) for other in board.entries if other.label == entry.label
        ]


def _scatter_outliers(ax: "Axes", data: Comparison) -> None:
    def place(entry: Entry) -> tuple[float, float]:
        scores = entry.card.scores["all"]
        return scores["phat1.scatter"].value, 100 * scores["phat1.outliers"].value

    others = [entry for entry in data.board.ranked[NAMED:] if entry.name != CONTROL]
    if others:
        ax.plot(*zip(*map(place, others), strict=True), ".", color=GREY, label="others")
    for index, entry in enumerate(data.plotted):
        ax.plot(*place(entry), ls="", ms=6, label=short(entry.label), **series(index))
        path = [place(other) for _, other in data.across_tracks(entry)]
        for start, end in pairwise(path):
            ax.annotate("", end, start, arrowprops={"arrowstyle": "->", "color": series(index)["color"], "lw": 0.7})
        ax.update_datalim(np.nan_to_num(path or [place(entry)]))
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


def _tracks(ax: "Axes", data: Comparison) -> None:
    for index, entry in enumerate(data.leaders):
        found = data.across_tracks(entry)
        ax.plot(
            [at for at, _ in found],
            [data.board.score(other).value for _, other in found],
            label=short(entry.label),
            **series(index),
        )
    ax.set_xticks(range(len(data.tracks)), [board.track for board in data.tracks], size=8)
    ax.set(xlabel="track", ylabel=data.board.metric, xlim=(-0.4, len(data.tracks) - 0.6))
    ax.legend()


def _progress(ax: "Axes", data: Comparison) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    times = [datetime.fromisoformat(entry.submission.received) for entry in data.history if entry.submission]
    values = [entry.card.scores["all"][data.board.metric].value for entry in data.history]
    ax.plot(times, values, "o", color=GREY, ms=3, label="entries")  # type: ignore[arg-type]
    ax.step(times, np.fmin.accumulate(values), where="post", color=COLOURS[0], label="best so far")  # type: ignore[arg-type]
    ax.xaxis.set_major_locator(AutoDateLocator(minticks=2, maxticks=5))
    ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    ax.set(xlabel="received (UTC)", ylabel=f"{data.board.metric}, feedback split")
    ax.legend()


def _ranks(ax: "Axes", data: Comparison) -> None:
    from matplotlib.ticker import MaxNLocator

    limits = (len(data.ranks) + 0.7, 0.3)
    ax.plot(limits, limits, color=GREY, lw=0.6)
    for index, (label, before, after) in enumerate(data.ranks):
        style = {"label": short(label), "ms": 6, **series(index)} if index < NAMED else {"color": GREY, "marker": "."}
        ax.plot(before, after, ls="", **style)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="rank on the feedback split", ylabel="final rank", xlim=limits[::-1], ylim=limits)
    ax.legend()


COMPARISON_CHARTS = (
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
    Chart("tracks", "Across tracks", "Lower is better.", _tracks, lambda data: data.leaders and len(data.tracks) > 1),
    Chart("progress", "Progress over time", "Every accepted entry of a team.", _progress, lambda data: data.history),
    Chart(
        "ranks",
        "Feedback rank against final rank",
        "Below the line: placed lower in the end than the feedback suggested.",
        _ranks,
        lambda data: data.ranks,
    ),
)
