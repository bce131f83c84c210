"""Figures of the standings, which every task has."""

from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np

from phatz.figures.comparison import NAMED, Comparison
from phatz.figures.drawing import COLOURS, GREY, Chart, series, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _tracks(ax: "Axes", data: Comparison) -> None:
    for index, entry in enumerate(data.leaders):
        values = [card.scores["all"][data.metric.name].value for card in entry.on_tracks.values()]
        ax.plot(list(entry.on_tracks), values, label=short(entry.label), **series(index))
    ax.set_xticks(range(len(data.tracks)), data.tracks, size=8)
    ax.set(xlabel="track", ylabel=data.metric.name, xlim=(-0.4, len(data.tracks) - 0.6))
    ax.legend()


def _progress(ax: "Axes", data: Comparison) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    times = [datetime.fromisoformat(received) for received, _ in data.history]
    values = [value for _, value in data.history]
    better = np.fmax if data.metric.ideal == np.inf else np.fmin
    ax.plot(times, values, "o", color=GREY, ms=3, label="entries")  # type: ignore[arg-type]
    ax.step(times, better.accumulate(values), where="post", color=COLOURS[0], label="best so far")  # type: ignore[arg-type]
    ax.xaxis.set_major_locator(AutoDateLocator(minticks=2, maxticks=5))
    ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    ax.set(xlabel="received (UTC)", ylabel=f"{data.metric.name}, feedback split")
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


STANDING_CHARTS = (
    Chart(
        "tracks",
        "Across tracks",
        "The leading entries, by the metric that ranks them.",
        _tracks,
        lambda data: data.leaders and len(data.tracks) > 1,
    ),
    Chart("progress", "Progress over time", "Every accepted entry of a team.", _progress, lambda data: data.history),
    Chart(
        "ranks",
        "Feedback rank against final rank",
        "Below the line: placed lower in the end than the feedback suggested.",
        _ranks,
        lambda data: data.ranks,
    ),
)
