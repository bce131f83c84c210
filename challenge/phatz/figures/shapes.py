"""A drawing: shapes and text at their places, in points from the top left corner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from phatz.arrays import Floats
from phatz.figures.plot import Line

INK = "#1b1f23"
DASHES: dict[Line, str] = {"-": "", "--": "4 2", "-.": "5 1.5 1 1.5", ":": "1 1.6", "": ""}


@dataclass(frozen=True)
class Strokes:
    #: (lines, points of each, 2).
    points: Floats
    width: float = 0.6
    #: Whether it takes its layer's dashes.
    dashed: bool = False
    opacity: float = 1.0


@dataclass(frozen=True)
class Polygons:
    #: (polygons, corners of each, 2).
    points: Floats
    opacity: float = 1.0


@dataclass(frozen=True)
class Boxes:
    #: (boxes, 4): left, top, width and height.
    boxes: Floats


@dataclass(frozen=True)
class Dots:
    #: (dots, 2).
    points: Floats
    diameter: float


@dataclass(frozen=True)
class Text:
    text: str
    #: On its baseline.
    x: float
    y: float
    anchor: Literal["start", "middle", "end"] = "start"
    size: float = 8
    #: Whether it reads from the bottom up.
    upright: bool = False
    #: By default it is in `INK`, and otherwise in its layer's colour.
    coloured: bool = False


Shape = Strokes | Polygons | Boxes | Dots | Text


@dataclass(frozen=True)
class Layer:
    shapes: Sequence[Shape]
    colour: str = INK
    line: Line = "-"
    #: What a page's script finds it by. A hidden layer is there for that script alone.
    data: Mapping[str, int] = field(default_factory=dict)
    hidden: bool = False


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    title: str
    layers: Sequence[Layer]


def filled(pattern: str, values: Floats) -> str:
    """The %-pattern once for each row of `values`, which is far quicker than a loop."""
    return (pattern * len(values)) % tuple(values.ravel().tolist())
