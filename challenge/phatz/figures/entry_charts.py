"""The figures of one entry of redshifts, from its scorecard's breakdowns. Their axes do not depend on the entry."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from phatz.figures.drawing import QuickChart
from phatz.figures.plot import COLOURS, GREY, Axis, Cells, Plot, Series, nth_style
from phatz.figures.scales import round_up
from phatz.scoring.breakdowns import ERROR_KNEE, OUTLIER
from phatz.scoring.scorecard import Scorecard

AXES = {"magnitude": "magnitude", "estimate": "estimated redshift", "redshift": "true redshift"}
#: Scores of good and of hopeless entries differ a hundredfold, so their axes are logarithmic beyond this.
SCORE_KNEE = 0.002
LOGARITHMIC = "The vertical axis is logarithmic away from zero."
_ERROR = "δ = (estimate − z)/(1 + z)"
_ERROR_TICKS = {tick: f"{tick:g}".replace("-", "−") for tick in (-0.5, -0.15, -0.05, -0.01, 0.01, 0.05, 0.15, 0.5)}
_BINNED = ("hsc.loss", "hsc.outliers_conv", "hsc.sigma_conv", "hsc.bias")


def _guide(x: Any, y: Any, dashed: bool = False) -> Series:
    return Series(x, y, colour=GREY, line="--" if dashed else "-", guide=True)


def _cells(card: Scorecard, name: str) -> Cells:
    density = card.breakdowns["density"]
    counts = np.array(density[name], float)
    if "z_edges" in density:
        z_edges = np.r_[density["z_edges"], np.inf]
        inner = density[f"{name}_edges"]
    else:
        # As 0.1.0 froze it, with all that lies beyond the edges counted in the outermost rows.
        ends = density["range"] if name == "estimate" else (-density["reach"], density["reach"])
        z_edges = np.linspace(density["range"][0], density["range"][1], counts.shape[1] + 1)
        inner = np.linspace(ends[0], ends[1], len(counts) + 1)[1:-1]
    most = round_up(max(4 * card.objects / counts.shape[1] ** 1.3, 10))
    return Cells(z_edges, np.r_[-np.inf, inner, np.inf], counts, most)


def _true_redshift(card: Scorecard) -> Axis:
    """0.1.0 did not pool cells, but left out each range of estimates that held few objects."""
    is_partial = card.breakdowns["density"].get("withheld")
    return Axis(f"{AXES['redshift']} (rare estimates are withheld)" if is_partial else AXES["redshift"])


def _estimate(card: Scorecard) -> Plot:
    cells = _cells(card, "estimate")
    top = cells.x_edges[np.isfinite(cells.x_edges)][-1]
    floor = cells.y_edges[1]
    ceiling = cells.y_edges[-2]
    guides = []
    for delta in (-OUTLIER, 0, OUTLIER):
        # From where it enters the axes to where it leaves them.
        z = ((np.array([floor, ceiling]) - delta) / (1 + delta)).clip(cells.x_edges[0], top)
        guides.append(_guide(z, z + delta * (1 + z), dashed=bool(delta)))
    return Plot(_true_redshift(card), Axis(AXES["estimate"]), guides, cells)


def _residual(card: Scorecard) -> Plot:
    cells = _cells(card, "residual")
    z = cells.x_edges[np.isfinite(cells.x_edges)][[0, -1]]
    reach = cells.y_edges[-2]
    guides = [_guide(z, [delta] * 2, dashed=bool(delta)) for delta in (-OUTLIER, 0, OUTLIER) if abs(delta) < reach]
    ticks = {tick: label for tick, label in _ERROR_TICKS.items() if abs(tick) < reach}
    return Plot(_true_redshift(card), Axis(_ERROR, knee=ERROR_KNEE, ticks=ticks), guides, cells)


def binned_axis(card: Scorecard, axis: str) -> Axis:
    span = card.breakdowns.get("spans", {}).get("magnitude" if axis == "magnitude" else "redshift")
    label = card.magnitude_name if axis == "magnitude" and card.magnitude_name else AXES[axis]
    return Axis(label, span and tuple(span))


def binned_series(card: Scorecard, axis: str, metric: str, label: str, **style: Any) -> Series:
    """A line through the middles of the bins, broken where one is withheld, with 95% intervals."""
    rows: list[tuple[float, ...]] = []
    end = None
    for item in card.breakdowns.get("bins", {}).get(axis, []):
        if end not in (None, item["low"]):
            rows.append((np.nan,) * 4)
        score = item["scores"][metric]
        rows.append(((item["low"] + item["high"]) / 2, score.value, score.low, score.high))
        end = item["high"]
    x, value, low, high = np.array(rows).reshape(-1, 4).T
    return Series(x, value, label, marker="o", low=low, high=high, **style)


def _by(axis: str, card: Scorecard) -> Plot:
    series = [binned_series(card, axis, metric, metric, **nth_style(index)) for index, metric in enumerate(_BINNED)]
    zero = _guide([-99, 99], [0, 0])
    return Plot(binned_axis(card, axis), Axis("value in the bin", (-0.1, 1), knee=0.01), [zero, *series])


def _estimators(card: Scorecard) -> Plot:
    losses = {kind: scores["hsc.loss"] for kind, scores in card.breakdowns["estimators"].items()}
    ends = np.array([(score.value, score.low, score.high) for score in losses.values()])
    value, low, high = ends.T / (losses["best"].value or np.nan)
    return Plot(
        Axis("point estimate taken from the PDF", (-0.4, 3.4), ticks=dict(enumerate(losses))),
        Axis("hsc.loss, over that of best", (0.5, 2), knee=0.01),
        [_guide([-1, 4], [1, 1]), Series(range(len(losses)), value, line="", marker="o", low=low, high=high)],
    )


def _cuts(card: Scorecard) -> Plot:
    series = [
        Series(100 * np.array(cut["shares"]), cut["loss"], f"cut by {name}", **nth_style(index))
        for index, (name, cut) in enumerate(card.breakdowns["cuts"].items())
    ]
    return Plot(Axis("objects cut (%)", (0, 90)), Axis("hsc.loss of the rest", (0, 1), SCORE_KNEE), series)


def _nz(subsample: str, card: Scorecard) -> Plot:
    shares = dict(card.breakdowns["nz"][subsample])
    edges = np.array(shares.pop("edges"))
    beyond = card.breakdowns.get("nz_beyond", {}).get(subsample, {})
    top = card.breakdowns.get("nz_top", {}).get(subsample)

    def label(name: str) -> str:
        return f"{name} ({beyond[name]:.0%} beyond)" if beyond.get(name, 0) > 0.005 else name

    series = [
        Series.steps(edges, shares.pop("truth") / np.diff(edges), label("truth"), colour=GREY, line="", fill=True)
    ]
    middles = (edges[1:] + edges[:-1]) / 2
    for index, (name, values) in enumerate(shares.items()):
        series.append(Series(middles, values / np.diff(edges), label(name), **nth_style(index)))
    y = Axis("N(z), normalised", (0, top or 1), fixed=bool(top))
    return Plot(Axis("redshift", (edges[0], edges[-1])), y, series)


def _density(histogram: dict[str, list[float]]) -> Series:
    edges = histogram["edges"]
    return Series.steps(edges, histogram["shares"] / np.diff(edges), colour=COLOURS[0], fill=True)


def _pit(card: Scorecard) -> Plot:
    series = [_density(card.breakdowns["pit"]), _guide([0, 1], [1, 1], dashed=True)]
    return Plot(Axis("PIT", (0, 1)), Axis("density", (0, 3), fixed=True), series)


def _crps(card: Scorecard) -> Plot:
    x = Axis("log₁₀ CRPS", (-4, 1), ticks={-4: "≤ −4", -3: "−3", -2: "−2", -1: "−1", 0: "0", 1: "≥ 1"})
    return Plot(x, Axis("density", (0, 2), fixed=True), [_density(card.breakdowns["log_crps"])])


def _qq(card: Scorecard) -> Plot:
    pit = card.breakdowns["pit"]
    below = np.r_[0, np.cumsum(pit["shares"])]
    series = [_guide([0, 1], [0, 1], dashed=True), Series(below / (below[-1] or 1), pit["edges"])]
    return Plot(Axis("uniform quantile", (0, 1)), Axis("quantile of PIT", (0, 1)), series)


def _has(*keys: str) -> Callable[[Scorecard], bool]:
    def has(card: Scorecard) -> bool:
        found = card.breakdowns
        for key in keys:
            found = found.get(key) or {}
        return bool(found)

    return has


def _has_cells(name: str, card: Scorecard) -> bool:
    return any(map(any, card.breakdowns.get("density", {}).get(name, ())))


_LIMITS = "Dashed lines are the outlier limit, |δ| = 0.15. A strip beyond an axis holds all that lies further out."
_BINS = f"Bars are 95% intervals. Bins with too few objects are left out. {LOGARITHMIC}"
_CHARTS = (
    QuickChart(
        "estimate", "Estimated against true redshift", _LIMITS, _estimate, partial(_has_cells, "estimate"), pools=True
    ),
    QuickChart(
        "residual",
        "Error against true redshift",
        f"{_LIMITS} {LOGARITHMIC}",
        _residual,
        partial(_has_cells, "residual"),
        pools=True,
    ),
    *(
        QuickChart(f"by-{axis}", f"By {name}", _BINS, partial(_by, axis), _has("bins", axis))
        for axis, name in AXES.items()
    ),
    QuickChart(
        "pit", "PIT", "Flat if calibrated; a U if too narrow; a hump if too wide.", _pit, _has("pit"), pools=True
    ),
    QuickChart("qq", "PIT Q–Q plot", "On the diagonal if calibrated.", _qq, _has("pit")),
    QuickChart("crps", "CRPS", "Further left is better.", _crps, _has("log_crps"), pools=True),
    QuickChart(
        "estimators",
        "The four point estimators",
        "Lower is better. Bars are 95% intervals.",
        _estimators,
        _has("estimators"),
    ),
    QuickChart(
        "cuts",
        "Cutting the least certain objects",
        f"By photoz_risk_best and by photoz_conf_best. {LOGARITHMIC}",
        _cuts,
        _has("cuts"),
    ),
    QuickChart("nz", "N(z)", "Of all objects.", partial(_nz, "all"), _has("nz", "all"), pools=True),
    *(
        QuickChart(
            f"nz-{half}",
            f"N(z), {half} objects",
            f"The {half}er half.",
            partial(_nz, half),
            _has("nz", half),
            pools=True,
        )
        for half in ("bright", "faint")
    ),
)
ENTRY_CHARTS = {chart.name: chart for chart in _CHARTS}
