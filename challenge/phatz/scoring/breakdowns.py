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
MAGNITUDE_BIN, REDSHIFT_BIN = 0.25, 0.1
FEWEST_IN_A_BIN = 10
CELLS = 80
ESTIMATORS = ("mean", "mode", "median", "best")
#: The halves of the sample whose N(z) is shown.
BRIGHT, FAINT = "bright", "faint"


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
    found["density"] = _densities(sample, evaluation.edges, disclosure)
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
        found["nz"] = {
            name: _nz(evaluation, name, disclosure)
            for name in (ALL, BRIGHT, FAINT)
            if name in evaluation.subsamples and evaluation.rows(name).sum() >= disclosure.fewest
        }
    return found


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


def _densities(sample: Sample, z_edges: Floats, disclosure: Disclosure) -> dict[str, Any]:
    """Objects per cell of p against z, and of δ against z, to the nearest power of two."""
    present = np.isfinite(sample.p)
    cells = CELLS if len(sample) >= 2000 else CELLS // (4 if len(sample) < 40 * disclosure.fewest else 2)
    edges = np.linspace(z_edges[0], z_edges[-1], cells + 1)
    spread = sample.errors.distances(0).quantiles([0.9])[0]
    reach = next((size for size in (0.02, 0.05, 0.1, 0.2, 0.5) if size > 2.5 * spread), 0.5)

    def counts(y: Floats, y_edges: Floats, purpose: str) -> list[list[float]]:
        table = np.histogram2d(y[present].clip(y_edges[0], y_edges[-1]), sample.z[present], [y_edges, edges])[0]
        # An entrant chooses p, and could give one object a cell of its own to read off its true redshift.
        table = pooled(table, table, disclosure, purpose)
        return np.where(table > 0, 2 ** np.round(np.log2(table.clip(1e-9))), 0).tolist()

    return {
        "range": [edges[0], edges[-1]],
        "reach": reach,
        "estimate": counts(sample.p, edges, "estimate"),
        "residual": counts(sample.delta, np.linspace(-reach, reach, cells // 2 + 2), "residual"),
    }


def _cut(sample: Sample, badness: Floats, disclosure: Disclosure) -> dict[str, Any]:
    """The loss of those that remain as the worst are cut (Tanaka et al., Fig. 10)."""
    badness = np.nan_to_num(badness, nan=2.0)
    shares = np.arange(0, 0.91, 0.05)
    terms = METRICS["hsc.loss"].terms
    assert terms is not None
    losses, limits = terms(sample), Distribution.of(badness, sample.weight).quantiles(1 - shares)
    remaining = (badness <= limit for limit in limits)
    scores = [disclosure.apply_to_failures(mean(losses[rows], sample.weight[rows])) for rows in remaining]
    return {"shares": shares.tolist(), "loss": [score.value for score in scores]}


def _histogram(values: Floats, weight: Floats, edges: Floats, disclosure: Disclosure, purpose: str) -> dict[str, Any]:
    known = np.isfinite(values)
    objects = np.histogram(values[known], edges)[0]
    amounts = np.histogram(values[known], edges, weights=weight[known] / weight.mean())[0]
    return {"edges": edges.tolist(), "shares": (pooled(objects, amounts, disclosure, purpose) / len(values)).tolist()}


def _nz(evaluation: Evaluation, name: str, disclosure: Disclosure) -> dict[str, Any]:
    sample = evaluation.sample(name)
    edges = evaluation.edges
    assert sample.stacks is not None
    stacked = np.diff(np.interp(edges, sample.stacks.points, sample.stacks.cdf))
    # No object holds more than the largest weight, so a cell rests on at least this many.
    objects = stacked * sample.weight.sum() / sample.weight.max()
    shown = pooled(objects, stacked * len(sample), disclosure, f"{name} stacked") / len(sample)
    found = {"edges": edges.tolist(), "stacked PDFs": shown.tolist()}
    # Shifted a little, so that redshifts on a grid do not fall on the edges.
    draws = {"truth": sample.z + 1e-9, "photoz_mc": sample.pdf["mc"], "photoz_best": sample.pdf["best"]}
    for key, values in draws.items():
        found[key] = _histogram(values, sample.weight, edges, disclosure, f"{name} {key}")["shares"]
    return found
