"""What all figures share: the style, and how one is declared and saved."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Okabe & Ito's colours, which the colour-blind can tell apart; each series also gets its own marker.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vPX"
GREY = "#767676"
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
class Chart:
    name: str
    title: str
    caption: str
    draw: Callable[["Axes", Any], None]
    applies: Callable[[Any], Any] = lambda _: True
    wide: bool = False

    def render(self, data: Any, forms: tuple[str, ...] = ("svg",)) -> dict[str, bytes]:
        """The file's bytes in each format; the same for the same data."""
        import matplotlib
        from matplotlib.figure import Figure

        files = {}
        with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure((9, 3.6) if self.wide else (4.4, 3.5))
            self.draw(figure.add_axes((0.075, 0.14, 0.9, 0.82) if self.wide else (0.165, 0.14, 0.8, 0.82)), data)
            for form in forms:
                buffer = io.BytesIO()
                figure.savefig(
                    buffer, format=form, metadata={"Date" if form == "svg" else "CreationDate": None}, dpi=150
                )
                files[form] = buffer.getvalue()
        return files


def series(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def short(label: str, most: int = 28) -> str:
    """For a legend. The end of a path says more than its start, and matplotlib hides a label that starts with _."""
    label = label if len(label) <= most else "…" + label[1 - most :]
    return f" {label}" if label.startswith("_") else label
