"""Figures of the standings, which every task has."""

from datetime import UTC, datetime

import numpy as np

from phatz.figures.comparison import Comparison
from phatz.figures.drawing import QuickChart
from phatz.figures.layout import NAMED
from phatz.figures.plot import COLOURS, GREY, PALE, Axis, Plot, Series
from phatz.scoring.evaluation import ALL

_MINUTE = 60
_HOUR = 60 * _MINUTE
_DAY = 24 * _HOUR
_TICK_STEPS = (_MINUTE, 5 * _MINUTE, 15 * _MINUTE, _HOUR, 3 * _HOUR, 6 * _HOUR, _DAY, 2 * _DAY, 7 * _DAY, 14 * _DAY)


def _score_axis(label: str, values: list[float]) -> Axis:
    """Logarithmic, if the scores differ tenfold."""
    lowest = min((value for value in values if np.isfinite(value)), default=0)
    return Axis(label, knee=lowest / 10 if 0 < 10 * lowest < np.nanmax([lowest, *values]) else None)


def _tracks(data: Comparison) -> Plot:
    series = []
    everything = []
    for contender, style in data.styled():
        values = [card.scores[ALL][data.metric.name].value for card in contender.on_tracks.values()]
        series.append(Series(list(contender.on_tracks), values, contender.legend, marker="o", **style))
        everything += values
    x = Axis("track", (-0.4, len(data.tracks) - 0.6), ticks=dict(enumerate(data.tracks)))
    return Plot(x, _score_axis(data.metric.name, everything), series)


def _time_axis(first: float, last: float) -> Axis:
    """Between two times, in seconds since 1970."""
    span = last - first
    step = next((step for step in _TICK_STEPS if span <= 4 * step), 14 * _DAY * np.ceil(span / (4 * 14 * _DAY)))
    ticks = np.arange(first // step, last // step + 2) * step
    times = [datetime.fromtimestamp(tick, UTC) for tick in ticks]
    labels = [f"{time:%H:%M}" if step < _DAY else f"{time.day} {time:%b}" for time in times]
    label = f"received (UTC), from {times[0].day} {times[0]:%b %Y}"
    return Axis(label, (ticks[0], ticks[-1]), ticks=dict(zip(ticks.tolist(), labels, strict=True)))


def _progress(data: Comparison) -> Plot:
    times = np.array([datetime.fromisoformat(attempt.received).timestamp() for attempt in data.history])
    values = np.array([attempt.value for attempt in data.history])
    teams = np.array([attempt.team for attempt in data.history])
    best = (np.fmax if data.metric.ideal == np.inf else np.fmin).accumulate(values)
    series = [Series.steps([*times, times[-1]], best, "best so far", colour=GREY)]
    best_first = np.argsort([data.metric.badness(value) for value in values], kind="stable")
    named = list(dict.fromkeys(teams[best_first].tolist()))[:NAMED]
    others = ~np.isin(teams, named)
    if others.any():
        series.append(Series(times[others], values[others], "other teams", PALE, line="", marker="o"))
    for team, colour in zip(named, COLOURS, strict=False):
        series.append(Series(times[teams == team], values[teams == team], team, colour, line="", marker="o"))
    y = _score_axis(f"{data.metric.name}, feedback split", values.tolist())
    return Plot(_time_axis(times[0], times[-1]), y, series)


def _spans_tracks(data: Comparison) -> bool:
    return any(len(contender.on_tracks) > 1 for contender in data.contenders)


STANDING_CHARTS = (
    QuickChart("tracks", "Across tracks", "Entries of one name, by the metric that ranks.", _tracks, _spans_tracks),
    QuickChart(
        "progress",
        "Progress over time",
        f"Every accepted entry of a team. Up to {NAMED} teams are named, the best first.",
        _progress,
        lambda data: data.history,
    ),
)
