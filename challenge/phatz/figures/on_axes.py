"""A plot on matplotlib's axes, for whoever wants to change it."""

from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from phatz.arrays import Floats
from phatz.figures.labels import shortened
from phatz.figures.plot import GREY, SHADES, Axis, Cells, Plot, Series
from phatz.figures.scales import Scale, number

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_on(ax: "Axes", plot: Plot) -> None:
    # These axes have no mark for what is over the top, and so they grow.
    plot = replace(plot, y=replace(plot.y, fixed=False))
    for series in plot.series:
        if series.chosen:
            _series(ax, series)
    x_edges = _axis(ax, plot, "x")
    y_edges = _axis(ax, plot, "y")
    if plot.cells:
        _cells(ax, plot.cells, x_edges, y_edges)
    if any(series.label for series in plot.series):
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, fontsize="small", frameon=False)


def _axis(ax: "Axes", plot: Plot, side: Literal["x", "y"]) -> Floats:
    """Set the axis up. Returns the edges of the cells along it, with a strip in place of an infinite one."""
    axis: Axis = getattr(plot, side)
    low, high = plot.limits(side)
    ticks = dict(axis.ticks or Scale(low, high, 0, 100, axis.knee).ticks(gap=11))
    edges = np.array(getattr(plot.cells, f"{side}_edges") if plot.cells else ())
    for end, inner, sign in ((0, 1, "<"), (-1, -2, ">")) if plot.cells else ():
        if np.isinf(edges[end]):
            edges[end] = edges[inner] + np.sign(edges[end]) * (high - low) / (4 if axis.knee else 16)
            if plot.cells and np.take(plot.cells.counts, end, axis=int(side == "x")).any():
                ticks = {at: label for at, label in ticks.items() if not np.isclose(at, edges[inner])}
                ticks[edges[[end, inner]].mean()] = f"{sign} {number(round(edges[inner], 3))}"
                (ax.axvline if side == "x" else ax.axhline)(edges[inner], color=GREY, lw=0.6, ls=":")
    if axis.knee:
        getattr(ax, f"set_{side}scale")("asinh", linear_width=axis.knee)
    getattr(ax, f"set_{side}ticks")(list(ticks), list(ticks.values()))
    getattr(ax, f"set_{side}ticks")([], minor=True)
    limits = np.array([edges.min(initial=low), edges.max(initial=high)])
    if any(series.marker for series in plot.series):
        transform = getattr(ax, f"{side}axis").get_transform()
        ends = transform.transform(limits)
        limits = transform.inverted().transform(ends + 0.04 * (ends - ends[::-1]))
    ax.set(**{f"{side}label": axis.label, f"{side}lim": tuple(limits)})
    return edges


def _series(ax: "Axes", series: Series) -> None:
    x = np.asarray(series.x, float)
    y = np.asarray(series.y, float)
    # matplotlib hides a label that starts with an underscore.
    label = f" {shortened(series.label, 40)}" if series.label else None
    if series.fill:
        ax.fill_between(x, y, color=series.colour, alpha=0.3, lw=0, label=label)
        label = None
    style = {"ls": series.line, "lw": 0.6 if series.guide else 1.2, "marker": series.marker, "ms": 3}
    ax.plot(x, y, color=series.colour, label=label, **style)  # type: ignore[arg-type]
    if series.low is not None and series.high is not None:
        ax.vlines(x, series.low, series.high, series.colour, alpha=0.45, lw=0.7)


def _cells(ax: "Axes", cells: Cells, x_edges: Floats, y_edges: Floats) -> None:
    from matplotlib.colors import LinearSegmentedColormap, LogNorm

    shades = LinearSegmentedColormap.from_list("cells", SHADES[1:]).with_extremes(under=SHADES[0])
    counts = np.ma.masked_equal(cells.counts, 0)
    mesh = ax.pcolormesh(x_edges, y_edges, counts, cmap=shades, norm=LogNorm(1, cells.most), zorder=0)
    ax.figure.colorbar(mesh, ax=ax, label="objects per cell", extend="max")
