"""How a figure is declared and saved."""

import io
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from phatz.figures.labels import shortened
from phatz.figures.layout import lay_out
from phatz.figures.on_axes import draw_on
from phatz.figures.pdf import as_pdf
from phatz.figures.plot import COLOURS, GREY, Plot
from phatz.figures.svg import as_svg

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMS = ("svg", "pdf")
MARKERS = "osD^vPX"
STYLE = {
    "font.size": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Helvetica", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.edgecolor": "none",
    "legend.framealpha": 0.85,
    "legend.fontsize": 8,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    # Names from files are text, never TeX.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "phatz",
    "pdf.fonttype": 42,
}


@dataclass(frozen=True)
class QuickChart:
    """A figure that is declared as a `Plot`. It takes milliseconds, so a board can have many for each entry."""

    #: Safe in a file name.
    name: str
    title: str
    caption: str
    #: Both take what it is drawn from: a `Scorecard`, say.
    plot: Callable[[Any], Plot]
    applies: Callable[[Any], Any] = lambda _: True
    wide: bool = False
    #: Whether it has cells that are pooled where they hold few objects, which its page then says.
    pools: bool = False

    def draw(self, ax: "Axes", data: Any) -> None:
        draw_on(ax, self.plot(data))

    def render(self, data: Any, forms: Iterable[str] = ("svg",), heading: str = "") -> dict[str, bytes]:
        """The file's bytes in each format; the same for the same data. `heading` is written above the figure."""
        drawing = lay_out(self.plot(data), heading, self.wide)
        return {form: as_svg(drawing).encode() if form == "svg" else as_pdf(drawing) for form in forms}


@dataclass(frozen=True)
class Chart:
    """A figure that is drawn with matplotlib, which can draw anything and takes a tenth of a second for each file."""

    name: str
    title: str
    caption: str
    draw: Callable[["Axes", Any], None]
    applies: Callable[[Any], Any] = lambda _: True
    wide: bool = False
    #: Whether it has cells that are pooled where they hold few objects, which its page then says.
    pools: bool = False

    def render(self, data: Any, forms: Iterable[str] = ("svg",), heading: str = "") -> dict[str, bytes]:
        """As `QuickChart.render`."""
        import matplotlib
        from matplotlib.figure import Figure

        files = {}
        with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure((9, 3.6) if self.wide else (4.4, 3.5))
            figure.text(0.012, 0.965, shortened(heading, 70), size=7.5, color=GREY)
            self.draw(figure.add_axes((0.075, 0.14, 0.9, 0.79) if self.wide else (0.165, 0.14, 0.8, 0.79)), data)
            for form in forms:
                buffer = io.BytesIO()
                undated = {"Date" if form == "svg" else "CreationDate": None}
                figure.savefig(buffer, format=form, metadata=undated, dpi=150)
                files[form] = buffer.getvalue()
        return files


AnyChart = QuickChart | Chart


def chart_files(charts: Iterable[AnyChart], data: Any, heading: str) -> dict[str, bytes]:
    """Each chart in every format, by file name."""
    return {
        f"{chart.name}.{form}": content
        for chart in charts
        for form, content in chart.render(data, FORMS, heading).items()
    }


def series(index: int) -> dict[str, Any]:
    """matplotlib's colour and marker for the series in that place."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def short(label: str, most: int = 28) -> str:
    """For matplotlib's legend, which hides a label that starts with _."""
    label = shortened(label, most)
    return f" {label}" if label.startswith("_") else label
