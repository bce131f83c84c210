"""The binned numbers behind an entry's figures. Each obeys the same disclosure as the scores."""

from dataclasses import replace
from typing import Any

import numpy as np

from phatz.arrays import Bools, Floats
from phatz.scoring.disclosure import Disclosure, pooled
from phatz.scoring.evaluation import ALL, Evaluation, with_point
from phatz.scoring.metrics import METRICS, compute
from phatz.scoring.sample import Sample
from phatz.scoring.statistics import Distribution, mean

#: The columns of Tanaka et al.'s tables, and the CRPS.
BINNED = ("hsc.bias", "hsc.sigma_conv", "hsc.outliers_conv", "hsc.sigma", "hsc.outliers", "hsc.loss", "pdf.crps")
MAGNITUDE_BIN = 0.25
REDSHIFT_BIN = 0.1
FEWEST_IN_A_BIN = 10
CELLS = 80
#: The cells of δ are even within this of zero, and logarithmic from there to ±1, so that one axis suits every entry.
ERROR_KNEE = 0.02
#: |δ| beyond this is an outlier.
OUTLIER = 0.15
#: The cells of a private report follow the estimates this far, however low the true redshifts are.
HIGHEST_ESTIMATE = 4.0
ESTIMATORS = ("mean", "mode", "median", "best")
#: The halves of the sample whose N(z) is shown.
BRIGHT = "bright"
FAINT = "faint"


def brightness_halves(magnitude: Floats) -> dict[str, Bools]:
    known = np.isfinite(magnitude)
    middle = round(float(np.median(magnitude[known])), 1) if known.any() else np.nan
    return {BRIGHT: magnitude < middle, FAINT: magnitude >= middle}


def breakdowns(evaluation: Evaluation, magnitude: Floats | None, disclosure: Disclosure) -> dict[str, Any]:
    sample = evaluation.sample()
    if np.isfinite(sample.p).sum() < disclosure.fewest:
        return {}
    per_bin = replace(disclosure, fewest=max(disclosure.fewest, FEWEST_IN_A_BIN))
    # In a small sample, nearly every bin of the usual width would be withheld.
    wider = 4 if len(sample) < 40 * disclosure.fewest else 1
    axes = {"estimate": (sample.p, wider * REDSHIFT_BIN), "redshift": (sample.z, wider * REDSHIFT_BIN)}
    if magnitude is not None:
        axes["magnitude"] = (magnitude[evaluation.rows()], wider * MAGNITUDE_BIN)
    found: dict[str, Any] = {"bins": {name: _binned(sample, *axis, per_bin, name) for name, axis in axes.items()}}
    # These depend on the truth alone, and so give every entry the same axes.
    found["spans"] = {name: _span(*axis, per_bin.fewest) for name, axis in axes.items() if name != "estimate"}
    found["density"] = _densities(sample, float(evaluation.edges[-1]), disclosure)
    if sample.pdf and evaluation.has_pdf.sum() >= disclosure.fewest:
        names = [name for name in BINNED if METRICS[name].needs == "points"]
        found["estimators"] = {kind: compute(with_point(sample, kind), disclosure, names) for kind in ESTIMATORS}
        found["cuts"] = {
            "risk": _cut(sample, sample.pdf["risk_best"], per_bin),
            "confidence": _cut(sample, -sample.pdf["conf_best"], per_bin),
        }
        found["pit"] = _histogram(sample.pdf["pit"], sample.weight, np.linspace(0, 1, 21), disclosure, "pit")
        log_crps = np.log10(sample.pdf["crps"].clip(1.01e-4, 9.9))
        found["log_crps"] = _histogram(log_crps, sample.weight, np.linspace(-4, 1, 41), disclosure, "crps")
        parts = [
            name
            for name in (ALL, BRIGHT, FAINT)
            if name in evaluation.subsamples and evaluation.rows(name).sum() >= disclosure.fewest
        ]
        found["nz"] = {name: _nz(evaluation, name, evaluation.edges, disclosure, name) for name in parts}
        found["nz_beyond"] = {name: _nz_beyond(evaluation, name, disclosure) for name in parts}
        found["nz_top"] = {name: _nz_top(evaluation.sample(name), evaluation.edges) for name in parts}
    return found


def _span(values: Floats, width: float, fewest: int) -> list[float] | None:
    """From the first to the last bin that holds enough objects."""
    bins, counts = np.unique(np.floor(values[np.isfinite(values)] / width + 1e-6), return_counts=True)
    full = bins[counts >= fewest]
    return [round(full[0] * width, 6), round((full[-1] + 1) * width, 6)] if len(full) else None


def _binned(sample: Sample, values: Floats, width: float, disclosure: Disclosure, axis: str) -> list[dict[str, Any]]:
    """The scores in bins of `values`, which has one for each object."""
    index = np.floor(values / width + 1e-6)
    order = np.argsort(index, kind="stable")[: np.isfinite(index).sum()]
    lows, starts = np.unique(index[order], return_index=True)
    floors = disclosure.floors(lows.shape, "bins", axis)
    light = replace(sample, pdf={name: values for name, values in sample.pdf.items() if name == "crps"})
    bins = []
    for low, rows, floor in zip(lows, np.split(order, starts[1:]), floors, strict=False):
        # An entrant who predicts a few objects alone would see which bin they are in.
        counted = np.isfinite(sample.p[rows]).sum() if disclosure.rounded else len(rows)
        if counted >= floor:
            scores = compute(light.select(rows), disclosure, BINNED)
            bins.append({"low": round(low * width, 6), "high": round((low + 1) * width, 6), "scores": scores})
    return bins


def _densities(sample: Sample, top: float, disclosure: Disclosure) -> dict[str, Any]:
    """Objects per cell of p against z, and of δ against z, where z goes up to `top`.

    Each table has a row before its edges and one after them, and a last column, for what lies beyond.
    """
    present = np.isfinite(sample.p)
    cells = CELLS if len(sample) >= 2000 else CELLS // (4 if len(sample) < 40 * disclosure.fewest else 2)
    z_edges = np.linspace(0, top, cells + 1)
    # Whatever is above these cells is an outlier.
    reach = top + OUTLIER * (1 + top)
    if disclosure.fewest <= 1:
        reach = max(reach, min(float(sample.p[present].max()) + 1e-6, HIGHEST_ESTIMATE))
    height = max(z_edges[1], reach / (2 * cells))
    estimate_edges = height * np.arange(np.ceil(reach / height) + 1)
    residual_edges = ERROR_KNEE * np.sinh(np.arcsinh(1 / ERROR_KNEE) * np.linspace(-1, 1, 3 * cells // 4 + 1))

    def counts(y: Floats, y_edges: Floats, purpose: str) -> list[list[float]]:
        rows = np.searchsorted(y_edges, y[present], "right")
        columns = np.searchsorted(z_edges[1:], sample.z[present])
        shape = (len(y_edges) + 1, len(z_edges))
        table = np.bincount(np.ravel_multi_index((rows, columns), shape), minlength=np.prod(shape)).reshape(shape)
        # An entrant chooses p, and could give one object a cell of its own to read off its true redshift.
        shown = np.zeros(shape)
        # What is beyond the edges is pooled apart, so that no object is moved across one.
        parts: list[Any] = [np.s_[1:-1, :-1], np.s_[1:-1, -1], np.s_[0], np.s_[-1]]
        for number, part in enumerate(parts):
            shown[part] = pooled(table[part], table[part], disclosure, f"{purpose} {number}")
        if disclosure.rounded:
            shown = np.where(shown > 0, 2 ** np.round(np.log2(shown.clip(1e-9))), 0)
        return shown.round(4).tolist()

    return {
        "z_edges": z_edges.tolist(),
        "estimate_edges": estimate_edges.tolist(),
        "residual_edges": residual_edges.tolist(),
        "estimate": counts(sample.p, estimate_edges, "estimate"),
        "residual": counts(sample.delta, residual_edges, "residual"),
    }


def _cut(sample: Sample, badness: Floats, disclosure: Disclosure) -> dict[str, Any]:
    """The loss of those that remain as the worst are cut (Tanaka et al., Fig. 10)."""
    badness = np.nan_to_num(badness, nan=2.0)
    shares = np.arange(0, 0.91, 0.05)
    terms = METRICS["hsc.loss"].terms
    assert terms is not None
    losses = terms(sample)
    limits = Distribution.of(badness, sample.weight).quantiles(1 - shares)
    remaining = (badness <= limit for limit in limits)
    scores = [disclosure.apply_to_failures(mean(losses[rows], sample.weight[rows])) for rows in remaining]
    return {"shares": shares.tolist(), "loss": [score.value for score in scores]}


def _histogram(values: Floats, weight: Floats, edges: Floats, disclosure: Disclosure, purpose: str) -> dict[str, Any]:
    known = np.isfinite(values)
    objects = np.histogram(values[known], edges)[0]
    amounts = np.histogram(values[known], edges, weights=weight[known] / weight.mean())[0]
    return {"edges": edges.tolist(), "shares": (pooled(objects, amounts, disclosure, purpose) / len(values)).tolist()}


def _nz(evaluation: Evaluation, name: str, edges: Floats, disclosure: Disclosure, purpose: str) -> dict[str, Any]:
    """The share of a subsample in each cell: in truth, and by each way of taking N(z) from the PDFs."""
    sample = evaluation.sample(name)
    assert sample.stacks is not None
    stacked = np.diff(np.where(np.isinf(edges), 1, np.interp(edges, sample.stacks.points, sample.stacks.cdf)))
    # No object holds more than the largest weight, so a cell rests on at least this many.
    objects = stacked * sample.weight.sum() / sample.weight.max()
    shown = pooled(objects, stacked * len(sample), disclosure, f"{purpose} stacked") / len(sample)
    found = {"edges": edges.tolist(), "stacked PDFs": shown.tolist()}
    # Shifted a little, so that redshifts on a grid do not fall on the edges.
    draws = {"truth": sample.z + 1e-9, "photoz_mc": sample.pdf["mc"], "photoz_best": sample.pdf["best"]}
    for key, values in draws.items():
        found[key] = _histogram(values, sample.weight, edges, disclosure, f"{purpose} {key}")["shares"]
    return found


def _nz_beyond(evaluation: Evaluation, name: str, disclosure: Disclosure) -> dict[str, float]:
    """The share of each N(z) that is beyond the last edge."""
    cell = _nz(evaluation, name, np.array([evaluation.edges[-1], np.inf]), disclosure, f"{name} beyond")
    return {key: shares[0] for key, shares in cell.items() if key != "edges"}


def _nz_top(sample: Sample, edges: Floats) -> float:
    """A round height for the axis of N(z): nearly twice the truth's, which is smoothed over six cells."""
    shares = np.histogram(sample.z, edges[::6], weights=sample.weight)[0] / sample.weight.sum()
    return float(f"{1.8 * shares.max() / (edges[6] - edges[0]):.1g}") or 1.0
