"""Figures of several entries of redshifts at once."""

from functools import partial

import numpy as np

from phatz.figures.comparison import Comparison
from phatz.figures.drawing import QuickChart
from phatz.figures.entry_charts import AXES, LOGARITHMIC, SCORE_KNEE, binned_axis, binned_series
from phatz.figures.plot import PALE, Axis, Plot, Series
from phatz.scoring.scorecard import Scorecard


def _scatter_outliers(data: Comparison) -> Plot:
    def places(cards: list[Scorecard]) -> tuple[list[float], list[float]]:
        scores = [card.scores["all"] for card in cards]
        return [item["phat1.scatter"].value for item in scores], [100 * item["phat1.outliers"].value for item in scores]

    everyone = places([contender.card for contender in data.contenders])
    series = [Series(*everyone, colour=PALE, line="", marker="o")]
    for contender, style in data.styled():
        if len(contender.on_tracks) > 1:
            series.append(Series(*places(list(contender.on_tracks.values())), arrows=True, **style))
        style["line"] = ""
        series.append(Series(*places([contender.card]), contender.legend, marker="o", tag=contender.tag, **style))
    return Plot(Axis("phat1.scatter", knee=SCORE_KNEE), Axis("phat1.outliers (%)", (0, 1), knee=0.5), series)


def _loss_by(axis: str, data: Comparison) -> Plot:
    series = [binned_series(item.card, axis, "hsc.loss", item.legend, **style) for item, style in data.styled()]
    return Plot(binned_axis(data.contenders[0].card, axis), Axis("hsc.loss", knee=SCORE_KNEE), series)


def _has_scatter(data: Comparison) -> bool:
    return any(np.isfinite(entry.card.scores["all"]["phat1.scatter"].value) for entry in data.contenders)


def _has_bins(axis: str, data: Comparison) -> bool:
    return any(entry.card.breakdowns.get("bins", {}).get(axis) for entry in data.contenders)


REDSHIFT_COMPARISONS = (
    QuickChart(
        "scatter-outliers",
        "Scatter against outlier rate",
        "Lower left is better. Pale dots are the other entries, and any arrows follow an entry from track to track.",
        _scatter_outliers,
        _has_scatter,
    ),
    *(
        QuickChart(
            f"loss-by-{axis}",
            f"Loss by {label}",
            f"Bars are 95% intervals. {LOGARITHMIC}",
            partial(_loss_by, axis),
            partial(_has_bins, axis),
        )
        for axis, label in AXES.items()
    ),
)
