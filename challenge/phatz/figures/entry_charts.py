"""The figures of one entry, drawn from its scorecard's breakdowns."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from phatz.figures.drawing import COLOURS, GREY, Chart, series
from phatz.scoring.metrics import METRICS
from phatz.scoring.scorecard import Scorecard

if TYPE_CHECKING:
    from matplotlib.axes import Axes

AXES = {"magnitude": "magnitude", "estimate": "estimated redshift", "redshift": "true redshift"}
_ERROR = "δ = (estimate − z)/(1 + z)"


def _image(ax: "Axes", counts: list[list[float]], extent: tuple[float, float, float, float]) -> None:
    from matplotlib import colormaps
    from matplotlib.colors import ListedColormap, LogNorm

    table = np.ma.masked_equal(counts, 0)
    most = max(int(np.max(counts)), 4)
    # Pooled cells hold less than one object each, and are the palest.
    least = max(float(table.min()), 1 / 16) if table.count() and table.min() < 1 else 1
    shades = ListedColormap(colormaps["Blues"](np.linspace(0.3 if least == 1 else 0.04, 1, 64)))
    image = ax.imshow(
        table, shades, LogNorm(least, most), origin="lower", extent=extent, aspect="auto", interpolation="none"
    )
    bar = ax.figure.colorbar(image, ax.inset_axes((0.66, 0.1, 0.3, 0.025)), orientation="horizontal")
    bar.set_ticks([1, most], labels=["1", f"{most:,}"], size=7)
    bar.minorticks_off()
    bar.ax.set_title("objects per cell", size=7, pad=3)
    ax.set(xlim=extent[:2], ylim=extent[2:], xlabel=AXES["redshift"])


def _estimate(ax: "Axes", card: Scorecard) -> None:
    density = card.breakdowns["density"]
    z = np.array(density["range"])
    for sign in (-1, 0, 1):
        ax.plot(z, z + sign * 0.15 * (1 + z), color=GREY, lw=0.6, ls="--" if sign else "-")
    _image(ax, density["estimate"], (z[0], z[1], z[0], z[1]))
    ax.set_ylabel(AXES["estimate"])


def _residual(ax: "Axes", card: Scorecard) -> None:
    density = card.breakdowns["density"]
    ax.axhline(0, color=GREY, lw=0.6)
    _image(ax, density["residual"], (density["range"][0], density["range"][1], -density["reach"], density["reach"]))
    ax.set_ylabel(_ERROR)


def plot_bins(ax: "Axes", bins: list[dict[str, Any]], metric: str, label: str, index: int) -> None:
    """A line through the bins, broken where one is withheld, with 95% intervals."""
    from matplotlib.collections import LineCollection

    rows: list[tuple[float, ...]] = []
    for before, item in zip([None, *bins], bins, strict=False):
        score = item["scores"][metric]
        rows += [(np.nan,) * 4] * bool(before and before["high"] != item["low"])
        rows.append(((item["low"] + item["high"]) / 2, score.value, score.low, score.high))
    x, value, low, high = np.array(rows).reshape(-1, 4).T
    # Each series' bars stand a little to one side, so that they do not hide each other.
    x = x + 0.04 * (index - 2) * (bins[0]["high"] - bins[0]["low"] if bins else 0)
    # The values set the axis, or one thin bin's interval would flatten them all.
    bars = [[(at, bottom), (at, top)] for at, bottom, top in zip(x, low, high, strict=True)]
    ax.add_collection(LineCollection(bars, colors=series(index)["color"], alpha=0.5, lw=0.7), autolim=False)
    ax.set_ymargin(0.2)
    ax.locator_params(axis="x", nbins=7)
    ax.plot(x, value, label=label, ms=2.5, **series(index))


def _by(axis: str, ax: "Axes", card: Scorecard) -> None:
    ax.axhline(0, color=GREY, lw=0.6)
    for index, metric in enumerate(("hsc.loss", "hsc.outliers_conv", "hsc.sigma_conv", "hsc.bias")):
        plot_bins(ax, card.breakdowns["bins"][axis], metric, metric, index)
    ax.set(xlabel=AXES[axis], ylabel="value in the bin")
    ax.legend()


def _estimators(ax: "Axes", card: Scorecard) -> None:
    for index, scores in enumerate(card.breakdowns["estimators"].values()):
        score = scores["hsc.loss"]
        ax.plot([index, index], [score.low, score.high], color=COLOURS[0])
        ax.plot(index, score.value, **series(0))
    ax.set_xticks(range(4), list(card.breakdowns["estimators"]))
    ax.set(xlim=(-0.5, 3.5), xlabel="point estimate taken from the PDF", ylabel="hsc.loss")


def _cuts(ax: "Axes", card: Scorecard) -> None:
    for index, (name, cut) in enumerate(card.breakdowns["cuts"].items()):
        ax.plot(100 * np.array(cut["shares"]), cut["loss"], label=f"cut by {name}", **series(index))
    ax.set(xlabel="objects cut (%)", ylabel="hsc.loss of the rest", ylim=(0, None))
    ax.legend()


def _nz(subsample: str, ax: "Axes", card: Scorecard) -> None:
    shares = dict(card.breakdowns["nz"][subsample])
    edges = np.array(shares.pop("edges"))
    ax.stairs(shares.pop("truth") / np.diff(edges), edges, fill=True, color="#d5d5d5", label="truth")
    for (name, values), colour, style in zip(shares.items(), COLOURS, ("-", "--", ":"), strict=False):
        ax.plot((edges[1:] + edges[:-1]) / 2, values / np.diff(edges), style, color=colour, label=name)
    ax.set(xlabel="redshift", ylabel="N(z), normalised", xlim=(edges[0], edges[-1]))
    ax.legend()


def _histogram(name: str, label: str, ax: "Axes", card: Scorecard) -> None:
    edges, shares = (np.array(card.breakdowns[name][key]) for key in ("edges", "shares"))
    ax.stairs(shares / np.diff(edges), edges, fill=True, color=COLOURS[0], alpha=0.75)
    if name == "pit":
        ax.axhline(1, color="black", ls="--", lw=0.8)
    ax.set(xlabel=label, ylabel="density", xlim=(edges[0], edges[-1]))


def _qq(ax: "Axes", card: Scorecard) -> None:
    pit = card.breakdowns["pit"]
    below = np.r_[0, np.cumsum(pit["shares"])]
    ax.plot([0, 1], [0, 1], color="black", ls="--", lw=0.8)
    ax.plot(below / (below[-1] or 1), pit["edges"], **series(0), ms=2.5)
    ax.set(xlabel="uniform quantile", ylabel="quantile of PIT", xlim=(0, 1), ylim=(0, 1))


def _has(*keys: str) -> Any:
    def has(card: Scorecard) -> bool:
        found = card.breakdowns
        for key in keys:
            found = found.get(key) or {}
        return bool(found)

    return has


_BINS = "Bars are 95% intervals. Bins with too few objects are left out."
ENTRY_CHARTS = {
    chart.name: chart
    for chart in (
        Chart(
            "estimate",
            "Estimated against true redshift",
            "Dashed lines are the outlier limit, |δ| = 0.15.",
            _estimate,
            _has("density"),
        ),
        Chart(
            "residual",
            "Error against true redshift",
            "Errors beyond the axis are in its outermost rows.",
            _residual,
            _has("density"),
        ),
        *(
            Chart(f"by-{axis}", f"By {label}", _BINS, partial(_by, axis), _has("bins", axis))
            for axis, label in AXES.items()
        ),
        Chart(
            "estimators", "The four point estimators", METRICS["hsc.loss"].definition, _estimators, _has("estimators")
        ),
        Chart(
            "cuts",
            "Cutting the least certain objects",
            "By photoz_risk_best and by photoz_conf_best.",
            _cuts,
            _has("cuts"),
        ),
        Chart(
            "pit",
            "PIT",
            "Flat if calibrated; a U if too narrow; a hump if too wide.",
            partial(_histogram, "pit", "PIT"),
            _has("pit"),
        ),
        Chart("qq", "PIT Q–Q plot", "On the diagonal if calibrated.", _qq, _has("pit")),
        Chart(
            "crps", "CRPS", "Further left is better.", partial(_histogram, "log_crps", "log₁₀ CRPS"), _has("log_crps")
        ),
        Chart("nz", "N(z)", "Of all objects.", partial(_nz, "all"), _has("nz", "all")),
        *(
            Chart(
                f"nz-{half}",
                f"N(z), {half} objects",
                f"The {half}er half of the objects.",
                partial(_nz, half),
                _has("nz", half),
            )
            for half in ("bright", "faint")
        ),
    )
}
