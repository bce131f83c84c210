"""From an entry and a truth to a scorecard: each metric with its interval, and the numbers behind the figures."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from phatz.arrays import Bools, Floats, Ints
from phatz.results.truth import Truth
from phatz.scoring.disclosure import Disclosure, pooled
from phatz.scoring.evaluation import ALL
from phatz.scoring.ranking import BLOCKS, jackknife
from phatz.scoring.scorecard import Scorecard
from phatz.scoring.statistics import Score
from phatz.tomo.binning import CELL, UNASSIGNED, Binning, cell_edges, histograms
from phatz.tomo.cosmology import has_pyccl
from phatz.tomo.entries import Distributions, Entry
from phatz.tomo.metrics import METRICS, Census, correctly_binned, measure

_OF_AGREEMENT = ("tomo.accuracy", "tomo.balanced_accuracy", "tomo.kappa")


def score_entry(
    entry: Entry,
    truth: Truth,
    binning: Binning,
    disclosure: Disclosure,
    subsamples: Mapping[str, Bools] | None = None,
    figures: bool = False,
) -> Scorecard:
    """Score an entry on the whole truth, and on each of the `subsamples`, which are masks of the truth's rows.

    An n(z) is of a whole bin, so a subsample gets only the metrics of bins. Without pyccl there is no forecast.
    `disclosure` says how much a score may tell, and with `figures` the card holds the numbers behind them.
    """
    assigned = entry.bins_of(truth.ids)
    scores = {}
    pseudo_values = {}
    for name, members in {ALL: np.ones(len(truth), bool), **(subsamples or {})}.items():
        distributions = entry.distributions if name == ALL else None
        shown = _shown(assigned, entry.bins, members, disclosure)
        # The matrices are small, and BLAS's threads would only wait for each other.
        with threadpool_limits(1, user_api="blas"):
            scored = _scores(shown, entry.bins, distributions, truth, members, binning, disclosure)
        scores[name], pseudo_values[name] = scored
    missing = int((assigned == UNASSIGNED).sum())
    card = Scorecard(entry.label, len(truth), missing, scores, pseudo_values=pseudo_values)
    return replace(card, breakdowns=_breakdowns(entry, assigned, truth, binning, disclosure)) if figures else card


def _shown(assigned: Ints, bins: int, members: Bools, disclosure: Disclosure) -> Ints:
    """While scores are rounded, a bin with a few objects counts as empty, since a score would tell of those few."""
    assigned = np.where(members, assigned, UNASSIGNED)
    if not disclosure.rounded:
        return assigned
    enough = np.bincount(assigned[assigned >= 0], minlength=bins) >= disclosure.floors((bins,), "bins")
    return np.where(enough[assigned], assigned, UNASSIGNED)


def _scores(
    assigned: Ints,
    bins: int,
    distributions: Distributions | None,
    truth: Truth,
    members: Bools,
    binning: Binning,
    disclosure: Disclosure,
) -> tuple[dict[str, Score], dict[str, list[float]]]:
    census = Census.of(assigned, bins, truth.z, truth.weight, members, binning)
    forecast = has_pyccl()

    @cache
    def measured(kept: tuple[bool, ...]) -> dict[str, float]:
        return measure(census.of_blocks(np.array(kept)), distributions, binning, forecast)

    scores = {}
    pseudo_values = {}
    for name in measured((True,) * BLOCKS):
        score, values = jackknife(lambda kept, name=name: measured(tuple(kept)).get(name, np.nan), BLOCKS)  # type: ignore[misc]
        rests_on = assigned >= 0
        if name in _OF_AGREEMENT and disclosure.rounded:
            rests_on = correctly_binned(assigned, truth.z, binning)
        scores[name] = disclosure.apply(_within_range(name, replace(score, count=int(rests_on.sum()))))
        pseudo_values[name] = values.tolist()
    return scores, pseudo_values


def _within_range(name: str, score: Score) -> Score:
    lowest = -1 if name == "tomo.kappa" else 0
    highest = 1 if name == "tomo.kappa" or METRICS[name].style == "percent" else np.inf
    return score.map(lambda value: float(np.clip(value, lowest, highest)))


def _breakdowns(entry: Entry, assigned: Ints, truth: Truth, binning: Binning, disclosure: Disclosure) -> dict[str, Any]:
    """`true_nz` and `nz` are (bins, cells) of the share of all objects per unit of redshift."""
    # The farthest object would set the range otherwise, and show its redshift.
    edges = cell_edges(np.ceil(np.quantile(truth.z, 0.99)) + 1)
    shown = np.where(truth.z < edges[-1], assigned, UNASSIGNED)
    amounts = histograms(shown, entry.bins, truth.z, truth.weight / truth.weight.mean(), edges)
    if disclosure.rounded:
        objects = histograms(shown, entry.bins, truth.z, np.ones(len(truth)), edges)
        amounts = np.array([pooled(objects[b], amounts[b], disclosure, f"bin {b}") for b in range(entry.bins)])
    numbers: dict[str, Any] = {"true_nz": _listed(amounts / (CELL * len(truth))), "edges": binning.edges}
    if entry.distributions and not disclosure.rounded:
        everyone = np.ones(len(truth), bool)
        census = Census.of(assigned, entry.bins, truth.z, truth.weight, everyone, binning)
        census = census.of_blocks(np.ones(BLOCKS, bool))
        shares = census.weights / census.everyone
        numbers["nz"] = _listed(entry.distributions.probabilities(edges) * shares[:, None] / CELL)
        numbers["true_means"] = _listed(census.means)
        inside = assigned >= 0
        squares = np.bincount(assigned[inside], truth.weight[inside] ** 2, entry.bins)
        with np.errstate(invalid="ignore"):
            numbers["true_noise"] = _listed(census.widths * np.sqrt(squares) / census.weights)
        numbers["means"] = _listed(entry.distributions.means)
        numbers["uncertainties"] = _listed(entry.distributions.uncertainties)
    return {"tomography": numbers}


def _listed(values: Floats) -> list[Any]:
    """As JSON can hold them."""
    return np.where(np.isnan(values), np.array(None), values.round(6)).tolist()
