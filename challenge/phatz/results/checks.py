"""Guesses about a result, checked against its truth.

Only `score` may use these. An entry that was refused by the truth would be a free probe of it.
"""

import numpy as np

from phatz.arrays import Floats
from phatz.errors import Refusal, listing
from phatz.results.read import Result
from phatz.results.truth import Truth
from phatz.tables.ids import id_candidates
from phatz.tables.ranks import rank_correlation

#: Fewer objects say nothing of a correlation, and more add nothing.
_FEWEST = 20
_MOST = 50_000
_ROWS_AT_A_TIME = 10_000
#: An estimate this near its truth, over 1 + z, is a hit.
_HIT = 0.05


def check_guesses(result: Result, truth: Truth) -> None:
    """Refuse an estimate that is the truth itself, and a join that pairs rows at random, unless the user chose them."""
    check_join = not (result.options.id or result.is_positional or result.reading.table.source == truth.source)
    if not (result.guessed or check_join):
        return
    estimates, redshifts = _pairs(result, truth)
    if result.guessed and len(estimates) and _is_a_copy(estimates, redshifts):
        raise Refusal(
            f"{result.label}: {result.point!r} equals the true redshift, so it is not taken for an estimate. "
            f"Name the estimate with --point. The other columns are: {listing(result.reading.unused, 30) or 'none'}."
        )
    if check_join and _vary(estimates, redshifts, truth) and not _are_correlated(estimates, redshifts):
        ours = listing(column.name for column in id_candidates(result.reading.table.columns))
        raise Refusal(
            f"{result.label}: joined on {result.id_name or '--ids'} to {truth.id_name or 'the rows'} of "
            f"{truth.source}, the estimates have no correlation with the truth, so these ids seem to be of other "
            "objects: perhaps row numbers, or off by one. "
            f"Name the right columns with --id{f' (it has {ours})' if ours else ''}; "
            "or name these, to score the join as it is."
        )


def _pairs(result: Result, truth: Truth) -> tuple[Floats, Floats]:
    """Estimates and their truths, from as few of the first rows as settle the matter."""
    estimates = np.empty(0)
    redshifts = np.empty(0)
    for chunk in result.chunks(pdfs=result.point_is_of_pdf, most=_ROWS_AT_A_TIME):
        rows = truth.index.locate(chunk.ids)
        if (rows < 0).all():
            continue
        z = chunk.point
        if isinstance(z, str):
            assert chunk.pdfs is not None
            z = chunk.pdfs.load(chunk.block, chunk.source).mean()
        paired = (rows >= 0) & np.isfinite(z)
        estimates = np.r_[estimates, z[paired]]
        redshifts = np.r_[redshifts, truth.z[rows[paired]]]
        constant = len(estimates) >= 1000 and np.ptp(estimates) == 0
        if len(estimates) >= _MOST or constant or _are_correlated(estimates, redshifts):
            break
    return estimates, redshifts


def _is_a_copy(estimates: Floats, redshifts: Floats) -> bool:
    """Whether all are the truth to two decimals, or most are to three."""
    gaps = np.abs(estimates - redshifts)
    if gaps.max() < (5.1e-3 if len(gaps) >= 10 else 5.1e-4):
        return True
    # Where the truths lie on a grid, a good code that has the same grid meets most of them exactly.
    off_grid = np.abs(redshifts - redshifts.round(2)) > 1e-6
    return bool(off_grid.mean() > 0.5 and np.mean(gaps < 5.1e-4) > 0.5)


def _vary(estimates: Floats, redshifts: Floats, truth: Truth) -> bool:
    """Whether a right join would show: not for a code that gives all one answer, nor for a cluster's members."""
    if len(estimates) < _FEWEST or len(np.unique(estimates)) < 10:
        return False
    spread = _spread(truth.z)
    return spread > 0.02 and min(_spread(estimates), _spread(redshifts)) > 0.2 * spread


def _spread(z: Floats) -> float:
    return float(np.ptp(np.log1p(np.quantile(z, [0.1, 0.9]))))


def _are_correlated(estimates: Floats, redshifts: Floats) -> bool:
    """By Spearman's coefficient, which for a random pairing is 0 ± 1/√n; or by more hits than such a pairing has."""
    if len(estimates) < _FEWEST:
        return False
    if rank_correlation(estimates, redshifts) > min(3 / np.sqrt(len(estimates)), 0.45):
        return True
    # A poor code may be right for a few objects, and wild for the rest.
    low = redshifts - _HIT * (1 + redshifts)
    high = redshifts + _HIT * (1 + redshifts)
    hits = np.sum((estimates >= low) & (estimates < high))
    ordered = np.sort(estimates)
    by_chance = np.mean(np.searchsorted(ordered, high) - np.searchsorted(ordered, low))
    return bool(hits > by_chance + 1 + 3.5 * np.sqrt(by_chance))
