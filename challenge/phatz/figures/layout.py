"""Lays a plot out as a drawing. The title, the legend and the colour bar have room of their own, outside the data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from phatz.arrays import Floats
from phatz.figures import font
from phatz.figures.labels import fitted
from phatz.figures.plot import GREY, SHADES, Axis, Cells, Plot, Series, nth_style
from phatz.figures.scales import Scale, number
from phatz.figures.shapes import Boxes, Dots, Drawing, Layer, Polygons, Shape, Strokes, Text

#: In points: a column of a journal's page and a little more, or twice that.
WIDTH = 316
WIDE = 648
#: So many entries can be drawn at once.
NAMED = 6
#: For a label in the legend of a figure that is not wide.
LEGEND_ROOM = WIDTH - 30
_LEFT = 50
_RIGHT = 12
_TOP = 20
_BOTTOM = 205
#: Under the x axis and its label.
_LEGEND = _BOTTOM + 42
_ROW = 11
#: The breadth of the strip for what lies beyond an axis, and the gap before it.
_STRIP = 6
_GAP = 4


@dataclass(frozen=True)
class _Frame:
    x: Scale
    y: Scale
    right: float

    def points(self, x: Floats, y: Floats) -> Floats:
        """(points, 2). One that is beyond an axis stops at the frame."""
        return np.stack([self.x.place(x).clip(_LEFT, self.right), self.y.place(y).clip(_TOP, _BOTTOM)], axis=-1)


def lay_out(plot: Plot, title: str, wide: bool = False) -> Drawing:
    width = WIDE if wide else WIDTH
    right = width - _RIGHT
    frame = _Frame(_scale(plot, "x", _LEFT, right), _scale(plot, "y", _BOTTOM, _TOP), right)
    layers = [Layer([Text(fitted(title, width - 8, 7.5), 4, 9, size=7.5, coloured=True)], GREY)]
    if plot.cells:
        layers += _cells(plot.cells, frame)
    layers += [_series(series, frame) for series in plot.series]
    layers.append(_axes(plot, frame))
    legend, rows = _legend(plot.series, width)
    layers += legend
    if plot.cells:
        layers += _colour_bar(plot.cells, _LEGEND + rows * _ROW)
        rows += 1
    return Drawing(width, _LEGEND + max(rows, 1) * _ROW - 6, title, layers)


def _scale(plot: Plot, side: Literal["x", "y"], start: float, end: float) -> Scale:
    """It stops short of each end of the frame that has a strip, or else where a dot would be cut by the frame."""
    axis: Axis = getattr(plot, side)
    low, high = plot.limits(side)
    if plot.cells:
        before, after = (_STRIP + _GAP) * np.isinf(getattr(plot.cells, f"{side}_edges")[[0, -1]])
    elif any(series.marker for series in plot.series):
        before = after = 6
    else:
        before = after = 0
    sign = np.sign(end - start)
    return Scale(low, high, start + sign * before, end - sign * after, axis.knee)


def _axes(plot: Plot, frame: _Frame) -> Layer:
    lines = [[(_LEFT, _TOP), (_LEFT, _BOTTOM)], [(_LEFT, _BOTTOM), (frame.right, _BOTTOM)]]
    texts = [
        Text(plot.x.label, (_LEFT + frame.right) / 2, _BOTTOM + 27, "middle", 9),
        Text(plot.y.label, 11, (_TOP + _BOTTOM) / 2, "middle", 9, upright=True),
    ]
    ticks = plot.x.ticks or frame.x.ticks(gap=34)
    room = (frame.right - _LEFT) / max(len(ticks), 1)
    for x, label in zip(frame.x.place(list(ticks)).tolist(), ticks.values(), strict=True):
        lines.append([(x, _BOTTOM), (x, _BOTTOM + 3)])
        label = fitted(label, max(room, 40), 8)
        half = 4 * font.width(label)
        texts.append(Text(label, min(x, frame.right + _RIGHT - half), _BOTTOM + 13, "middle"))
    ticks = plot.y.ticks or frame.y.ticks(gap=16 if plot.y.knee else 22)
    for y, label in zip(frame.y.place(list(ticks)).tolist(), ticks.values(), strict=True):
        lines.append([(_LEFT - 3, y), (_LEFT, y)])
        texts.append(Text(label, _LEFT - 5, y + 2.8, "end"))
    return Layer([Strokes(np.array(lines)), *texts])


def _series(series: Series, frame: _Frame) -> Layer:
    x = np.asarray(series.x, float)
    y = np.asarray(series.y, float)
    known = np.isfinite(x + y)
    points = frame.points(x, y)
    shapes: list[Shape] = []
    for run in np.split(np.arange(len(x)), np.flatnonzero(~known)):
        run = run[known[run]]
        if len(run) > 1:
            shapes += _line(series, points[run], frame)
    if series.low is not None and series.high is not None:
        bars = np.stack([frame.points(x, np.asarray(end, float)) for end in (series.low, series.high)], axis=1)
        bars = bars[known & np.isfinite(bars).all(axis=(1, 2))]
        if len(bars):
            shapes.append(Strokes(bars, 0.7, opacity=0.45))
    if known.any():
        shapes += _marks(series, points[known], y[known], frame)
    data = {} if series.entry is None else {"entry": series.entry}
    return Layer(shapes, series.colour, series.line, data, hidden=not series.chosen)


def _line(series: Series, points: Floats, frame: _Frame) -> Iterator[Shape]:
    if series.fill:
        base = float(frame.y.place(0).clip(_TOP, _BOTTOM))
        yield Polygons(np.array([[(points[0, 0], base), *points, (points[-1, 0], base)]]), 0.3)
    if series.line:
        yield Strokes(points[None], 0.6 if series.guide or series.arrows else 1.2, dashed=not series.arrows)
    if series.arrows:
        steps = np.diff(points, axis=0)
        along = steps / np.hypot(*steps.T).clip(1e-9)[:, None]
        across = along[:, ::-1] * (1, -1)
        tips = points[1:]
        yield Polygons(np.stack([tips, tips - 6 * along + 2 * across, tips - 6 * along - 2 * across], axis=1))


def _marks(series: Series, points: Floats, values: Floats, frame: _Frame) -> Iterator[Shape]:
    if series.marker:
        yield Dots(points, 5.5 if len(points) == 1 else 3.2)
    x, y = points[np.argmax(values)].tolist()
    # A text goes on the side that has room for it.
    anchor: Literal["start", "end"] = "start" if x < frame.right - 30 else "end"
    beside = x + (5 if anchor == "start" else -5)
    if values.max() > frame.y.high and not series.guide:
        yield Polygons(np.array([[(x, _TOP - 6), (x - 3, _TOP - 1), (x + 3, _TOP - 1)]]))
        yield Text(number(float(f"{values.max():.2g}")), beside, _TOP - 1, anchor, 7, coloured=True)
    elif series.tag and series.fill:
        yield Text(series.tag, float(points[:, 0].mean()), y - 4, "middle", 7.5)
    elif series.tag:
        # Entries that lie together have their tags at different heights.
        rise = (4, -2.5, -9)[(series.entry or 0) % 3]
        yield Text(series.tag, beside, y - rise, anchor, 7.5, coloured=True)


def _cells(cells: Cells, frame: _Frame) -> list[Layer]:
    lefts, rights = _sides(cells.x_edges, frame.x)
    bottoms, tops = _sides(cells.y_edges, frame.y)
    shades = cells.shades()
    # Neighbours in a row that have one shade make one box, unless a gap parts them.
    is_start = np.diff(shades, prepend=-2) != 0
    is_start[:, 1:] |= lefts[1:] != rights[:-1]
    rows, firsts = np.nonzero(is_start)
    lasts = np.nonzero(np.roll(is_start, -1, axis=1))[1]
    boxes = np.stack([lefts[firsts], tops[rows], rights[lasts] - lefts[firsts], (bottoms - tops)[rows]], axis=1)
    shade = shades[rows, firsts]
    layers = [Layer([Boxes(boxes[shade == place])], SHADES[int(place)]) for place in np.unique(shade[shade >= 0])]
    return [*layers, Layer(list(_strip_marks(cells, frame)), GREY, ":")]


def _sides(edges: Floats, scale: Scale) -> tuple[Floats, Floats]:
    """Where each cell starts and ends on the page."""
    places = scale.place(edges).round(1)
    starts = places[:-1].copy()
    ends = places[1:].copy()
    sign = np.sign(scale.end - scale.start)
    if np.isinf(edges[0]):
        ends[0] = scale.start - sign * _GAP
        starts[0] = ends[0] - sign * _STRIP
    if np.isinf(edges[-1]):
        starts[-1] = scale.end + sign * _GAP
        ends[-1] = starts[-1] + sign * _STRIP
    return starts, ends


def _strip_marks(cells: Cells, frame: _Frame) -> Iterator[Shape]:
    """A rule before each strip that holds anything, and what it holds."""

    def label(sign: str, edge: float) -> str:
        return f"{sign} {number(float(f'{edge:.3g}'))}"

    if np.isinf(cells.y_edges[-1]) and cells.counts[-1].any():
        y = frame.y.end - _GAP / 2
        yield Strokes(np.array([[(_LEFT, y), (frame.right, y)]]), dashed=True)
        yield Text(label(">", cells.y_edges[-2]), _LEFT - 5, _TOP + 4, "end", 7)
    if np.isinf(cells.y_edges[0]) and cells.counts[0].any():
        y = frame.y.start + _GAP / 2
        yield Strokes(np.array([[(_LEFT, y), (frame.right, y)]]), dashed=True)
        yield Text(label("<", cells.y_edges[1]), _LEFT - 5, _BOTTOM + 2, "end", 7)
    if np.isinf(cells.x_edges[-1]) and cells.counts[:, -1].any():
        x = frame.x.end + _GAP / 2
        yield Strokes(np.array([[(x, _TOP), (x, _BOTTOM)]]), dashed=True)
        yield Text(label(">", cells.x_edges[-2]), frame.right + 8, (_TOP + _BOTTOM) / 2, "middle", 7, upright=True)


def _colour_bar(cells: Cells, y: float) -> list[Layer]:
    has_pools = (cells.shades() == 0).any()
    start = 158 if has_pools else 100
    size = 9
    colours = [(start + size * place, shade) for place, shade in enumerate(SHADES[1:])]
    texts = [
        Text("objects per cell", 4, y),
        Text("1", start - 3, y, "end"),
        Text(f"≥ {number(cells.most)}", start + size * len(colours) + 3, y),
    ]
    if has_pools:
        colours.append((start - 36, SHADES[0]))
        texts.append(Text("under 1", start - 39, y, "end"))
    return [*(Layer([Boxes(np.array([[x, y - 6.5, size, 7]]))], shade) for x, shade in colours), Layer(texts)]


def _legend(all_series: Sequence[Series], width: float) -> tuple[list[Layer], int]:
    """Its layers, and how many rows they take. Each entry has a row, and there are rows for those not yet chosen."""
    labelled = [series for series in all_series if series.label]
    of_entries = [series for series in labelled if series.entry is not None]
    chosen = [series for series in of_entries if series.chosen]
    layers = []
    row = 0
    for row in range(min(len(of_entries), NAMED)):
        series = chosen[row] if row < len(chosen) else replace(of_entries[0], colour=nth_style(row)["colour"])
        layer = _legend_item(series, 4, row)
        layers.append(replace(layer, line=nth_style(row)["line"], data={"slot": row}, hidden=row >= len(chosen)))
    x = width if layers else 4.0
    for series in (series for series in labelled if series.entry is None):
        room = 26 + 8 * font.width(series.label)
        if x > 4 and x + room > width + 6:
            x = 4
            row += 1
        layers.append(_legend_item(series, x, row))
        x += room
    return layers, row + 1 if layers else 0


def _legend_item(series: Series, x: float, row: int) -> Layer:
    y = _LEGEND + row * _ROW
    ends = np.array([(x, y - 2.8), (x + 15, y - 2.8)])
    shapes: list[Shape] = [Text(fitted(series.label, LEGEND_ROOM, 8), x + 18, y)]
    if series.fill:
        shapes.append(Strokes(ends[None], 7, opacity=0.3))
    elif series.line:
        shapes.append(Strokes(ends[None], 1.2, dashed=True))
    if series.marker:
        shapes.append(Dots(ends.mean(axis=0)[None], 4))
    return Layer(shapes, series.colour, series.line)
