"""A figure as a value: two axes, and what lies between them. It is drawn as SVG, as PDF, or by matplotlib."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from phatz.arrays import Floats

#: Okabe & Ito's colours, which the colour-blind can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#767676"
PALE = "#b8bec4"
#: Of `Cells`, from the emptiest to the fullest. The first is for less than one object, which only pooling gives.
SHADES = (
    *("#edf1f5", "#b4d3e9", "#9ac8e0", "#7ab6d9", "#5ba3d0", "#4191c6"),
    *("#2b7bba", "#1866ac", "#08509b", "#083c7d", "#062754"),
)
Line = Literal["-", "--", ":", "-.", ""]
_LINES: tuple[Line, ...] = ("-", "--", "-.", ":")


@dataclass(frozen=True)
class Axis:
    label: str
    #: The least that it spans. It grows to hold every value, unless it is `fixed`.
    limits: tuple[float, float] | None = None
    #: With a knee, it is linear within that distance of zero and logarithmic beyond.
    knee: float | None = None
    #: Labels by value, in place of round numbers.
    ticks: Mapping[float, str] | None = None
    #: A y axis that keeps its limits. A series that goes over the top is marked there, with its highest value.
    fixed: bool = False


@dataclass(frozen=True)
class Series:
    """Points, which a NaN parts into separate lines."""

    x: ArrayLike
    y: ArrayLike
    #: For the legend.
    label: str = ""
    colour: str = COLOURS[0]
    line: Line = "-"
    #: Any marker is drawn as a dot.
    marker: str = ""
    #: The ends of each point's interval in y. They widen a linear axis, and are cut off by a logarithmic one.
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    #: Whether the area down to zero is shaded, and whether each step of the line ends in an arrow.
    fill: bool = False
    arrows: bool = False
    #: Written beside the highest point.
    tag: str = ""
    #: A guide is thin, and does not widen the axes.
    guide: bool = False
    #: The number of the entry that it is of, if a page's reader may choose whether it is drawn; and whether it is.
    entry: int | None = None
    chosen: bool = True

    @classmethod
    def steps(cls, edges: ArrayLike, heights: ArrayLike, label: str = "", **style: Any) -> "Series":
        """A histogram, which has one more edge than it has heights."""
        return cls(np.repeat(edges, 2)[1:-1], np.repeat(heights, 2), label, **style)


@dataclass(frozen=True)
class Cells:
    """Objects per cell. An outer edge may be infinite: that row or column is drawn as a strip beyond the axis."""

    x_edges: Floats
    y_edges: Floats
    #: (rows of y, columns of x).
    counts: Floats
    #: The count that has the darkest shade.
    most: float

    def shades(self) -> Floats:
        """Each cell's place in `SHADES`, on a logarithmic scale; −1 where it is empty."""
        darkest = len(SHADES) - 1
        steps = np.floor(darkest * np.log(np.maximum(self.counts, 1)) / np.log(self.most) + 1e-9)
        return np.select([self.counts <= 0, self.counts < 1], [-1, 0], np.minimum(1 + steps, darkest))


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    series: Sequence[Series] = ()
    cells: Cells | None = None

    def limits(self, side: Literal["x", "y"]) -> tuple[float, float]:
        """Of that axis, once it holds all that is drawn."""
        axis: Axis = getattr(self, side)
        if axis.fixed and axis.limits:
            return axis.limits
        parts = [np.ravel(getattr(series, side)) for series in self.series if not series.guide]
        if side == "y" and not axis.knee:
            ends = (end for series in self.series for end in (series.low, series.high))
            parts += [np.ravel(end) for end in ends if end is not None]
        if self.cells:
            parts.append(getattr(self.cells, f"{side}_edges"))
        values = np.concatenate([*parts, axis.limits or ()]).astype(float)
        values = values[np.isfinite(values)]
        if not len(values):
            return 0.0, 1.0
        low = float(values.min())
        high = float(values.max())
        if low == high:
            room = abs(low) / 10 or 1
            return low - room, high + room
        return low, high


def nth_style(index: int) -> dict[str, Any]:
    """The colour and the line of the series in that place."""
    return {"colour": COLOURS[index % len(COLOURS)], "line": _LINES[index % len(_LINES)]}


def with_shared_axes(plots: Sequence[Plot]) -> list[Plot]:
    """The same plots, each of which spans all that any of them does."""

    def widest(side: Literal["x", "y"]) -> tuple[float, float]:
        lows, highs = zip(*(plot.limits(side) for plot in plots), strict=True)
        return min(lows), max(highs)

    return [
        replace(plot, x=replace(plot.x, limits=widest("x")), y=replace(plot.y, limits=widest("y"))) for plot in plots
    ]
