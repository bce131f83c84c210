"""`score`, for entries of tomographic bins."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from phatz.errors import Refusal
from phatz.files import user_path
from phatz.results.options import ReadOptions
from phatz.results.truth import CHALLENGE_IDS, Truth
from phatz.scoring.disclosure import Disclosure
from phatz.scoring.scorecard import Scorecard
from phatz.tables.where import Expression
from phatz.tomo.binning import UNASSIGNED, Binning
from phatz.tomo.cosmology import NEEDS_PYCCL, has_pyccl, require_pyccl
from phatz.tomo.reading import read_entry
from phatz.tomo.recognition import holds_bins
from phatz.tomo.scoring import score_entry

log = logging.getLogger("phatz")


def evaluate_bins(
    named: Sequence[tuple[str | None, Any]],
    beside: Sequence[Any],
    truth: Truth,
    options: ReadOptions,
    edges: str | Sequence[float] | None,
    where: str | None,
    report: str | Path | None,
) -> list[Scorecard]:
    """`named` has each result's label and source, and `beside` the files given as its n(z) and its realisations."""
    binning = Binning.between(edges)
    if report:
        require_pyccl("--report ranks by the forecast, which")
    elif not has_pyccl():
        log.info(f"The signal-to-noise ratios, figures of merit and tomo.s8_error are left out: each {NEEDS_PYCCL}.")
    log.info(f"{truth.source}: {truth.description}")
    if where:
        truth = _cut(truth, where)
    entries = [read_entry(sources, binning, options, label=label) for label, sources in _grouped(named, beside)]
    for entry in entries:
        log.info(f"{entry.label}: {'; '.join([entry.description, *entry.notes])}")
        if (entry.bins_of(truth.ids) == UNASSIGNED).all():
            raise Refusal(
                f"{entry.label} puts no object of {truth.source} in a bin. Give the truth of the same objects, or name "
                f"the ids with --id. {CHALLENGE_IDS}"
            )
        if entry.bins > binning.bins:
            raise Refusal(f"{entry.label} has {entry.bins} bins, and --edges gives {binning.bins}. Correct the edges.")
    cards = [score_entry(entry, truth, binning, Disclosure(), figures=True) for entry in entries]
    if report:
        from phatz.reporting.evaluation import write_evaluation

        task = "nz" if all(entry.distributions for entry in entries) else "bins"
        write_evaluation(user_path(report), cards, truth, where, None, task)
    return cards


def _cut(truth: Truth, where: str) -> Truth:
    cut = Expression(where)
    if lacking := set(cut.names) - truth.columns.keys():
        raise Refusal(f"{truth.source} has no column {min(lacking)!r}. For bins, --where takes one of: {truth.names}.")
    kept = truth.select(cut.mask(truth.columns))
    if not kept.weight.any():
        raise Refusal(f"--where {where} keeps no object. Loosen it.")
    return kept


def _grouped(named: Sequence[tuple[str | None, Any]], beside: Sequence[Any]) -> list[tuple[str | None, list[Any]]]:
    """Each entry's label and sources. Where only one of the results has bins, the others are the rest of it."""
    with_bins = [label for label, source in named if holds_bins(source)]
    if len(named) == 1 or len(with_bins) == 1:
        return [(next(iter(with_bins), named[0][0]), [*(source for _, source in named), *beside])]
    if beside or 0 < len(with_bins) < len(named):
        raise Refusal("To score several entries of bins, give each as one file, one folder or one archive.")
    return [(label, [source]) for label, source in named]
