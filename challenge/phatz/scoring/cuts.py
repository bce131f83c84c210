"""Which of a truth's objects are scored, and with what weights: `--where`, `--common` and `--weight-to`."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from phatz.arrays import Array, Bools, Ids
from phatz.errors import Refusal
from phatz.results.options import NONE
from phatz.results.read import Predictions, Result
from phatz.results.truth import Truth
from phatz.results.write import IN_TRAINING
from phatz.scoring.scorecard import Scorecard
from phatz.tables.ids import IdIndex
from phatz.tables.where import Expression

log = logging.getLogger("phatz")


@dataclass(frozen=True)
class Selection:
    rows: Bools

    @classmethod
    def of(cls, cut: Expression | None, result: Result, truth: Truth, scheduler: str | None) -> "Selection":
        """A name is the truth's column, or else the result's, or else a summary of its PDFs or its point estimate.

        An object that the result lacks fails a cut on the result's columns.
        """
        if cut is None:
            return cls(np.ones(len(truth), bool))
        theirs = [name for name in cut.names if name not in truth.columns]
        if not theirs:
            return cls(cut.mask(truth.columns))
        stored = [name for name in theirs if result.has_column(name)]
        for name in theirs:
            if name not in stored and name != "z_phot" and not (name.startswith("photoz_") and result.has_pdfs):
                raise Refusal(
                    f"--where names {name!r}, which neither {truth.source} nor {result.label} has. "
                    f"The truth's columns are: {truth.names}."
                )
        rows = np.zeros(len(truth), bool)
        for ids, columns in result.map(_columns, lambda _: stored != theirs, scheduler, stored):
            places = truth.index.locate(ids)
            ours = {name: values[places] for name, values in truth.columns.items()}
            rows[places[(places >= 0) & cut.mask(columns | ours)]] = True
        return cls(rows)

    def apply(self, truth: Truth, label: str) -> Truth:
        if not truth.weight[self.rows].any():
            raise Refusal(f"No object of {label} is left after --where or --common. Loosen the cut.")
        return truth if self.rows.all() else truth.select(self.rows)

    def widen(self, card: Scorecard) -> Scorecard:
        """With terms for the whole truth, NaN where cut, so that differently cut results can still be paired."""
        if self.rows.all():
            return card
        terms = {name: np.full(len(self.rows), np.nan, np.float32) for name in card.terms}
        for name, values in card.terms.items():
            terms[name][self.rows] = values
        return replace(card, terms=terms)


def trained_on(result: Result, truth: Truth) -> Bools:
    """The objects that the result marks as part of its training set."""
    rows = np.zeros(len(truth), bool)
    if result.has_column(IN_TRAINING):
        ids, marks = result.column(IN_TRAINING)
        places = truth.index.locate(ids[marks > 0])
        rows[places[places >= 0]] = True
    return rows


def without_training(selection: Selection, result: Result, truth: Truth) -> Selection:
    trained = selection.rows & trained_on(result, truth)
    if not trained.any():
        return selection
    if not truth.weight[selection.rows & ~trained].any():
        raise Refusal(
            f"{result.label} was trained on every object that it would be scored on. Give the truth of other objects, "
            f"or score held-out estimates (`phatz run --folds`). To score these all the same: --where {IN_TRAINING}"
        )
    log.info(
        f"{result.label}: {trained.sum():,} objects are left out, since the code was trained on them ({IN_TRAINING})."
    )
    return Selection(selection.rows & ~trained)


def covered(result: Result, truth: Truth, scheduler: str | None) -> Bools:
    """The objects that the result has a prediction for."""
    rows = np.zeros(len(truth), bool)
    for ids, columns in result.map(_columns, lambda _: False, scheduler):
        places = truth.index.locate(ids)
        rows[places[(places >= 0) & np.isfinite(columns["z_phot"])]] = True
    return rows


def refuse_disjoint(results: Sequence[Result]) -> None:
    ids = [result.ids() for result in results]
    for (first, ours), (second, theirs) in combinations(zip(results, ids, strict=True), 2):
        if not np.array_equal(ours[:1], theirs[:1]) and (IdIndex(ours).locate(theirs) < 0).all():
            raise Refusal(
                f"{first.label} and {second.label} share no id, and separate arguments are separate codes. "
                "If they are parts of one result, give their folder, or a glob in quotes such as 'tract_*.fits'."
            )


def reweighted(truth: Truth, source: Any, redshift: str | None, target: Any) -> Truth:
    """With Lima weights towards the target catalogue, in the bands that both have."""
    from phatz.catalogues.bands import CatalogueOptions
    from phatz.catalogues.lima import TARGET_OBJECTS, lima_weights
    from phatz.catalogues.photometry import Photometry, reference_index, sample
    from phatz.catalogues.read import Catalogue

    # Fluxes with no unit need only be in the same one.
    ours = Catalogue(source, CatalogueOptions(id=truth.id_name or NONE, redshift=redshift, assume_unit=True))
    theirs = Catalogue(target, CatalogueOptions(assume_unit=True))
    spelling = {name.lower(): name for name in theirs.names}
    bands = [name for name in ours.names if name.lower() in spelling]
    if not bands:
        raise Refusal(
            f"{truth.source} ({', '.join(ours.names)}) and {theirs.table.source} ({', '.join(theirs.names)}) "
            "have no band in common. Give both the same magnitude columns."
        )
    log.info(f"Weighting to {theirs.table.source} in the bands {', '.join(bands)}.")
    objects = Photometry.joined(list(ours.chunks())).in_bands(bands)
    wanted = sample(theirs.chunks(), TARGET_OBJECTS).in_bands([spelling[name.lower()] for name in bands])
    rows = IdIndex(objects.ids).locate(truth.ids) if truth.id_name else truth.ids
    objects = objects[rows]
    return replace(truth, weight=lima_weights(objects, wanted, reference_index(bands), truth.weight))


def _columns(predictions: Predictions, summaries: bool) -> tuple[Ids, dict[str, Array]]:
    columns = {"z_phot": predictions.z}
    if summaries and predictions.pdfs is not None:
        from phatz.pdfs.summaries import summarise

        columns |= summarise(predictions.pdfs, predictions.ids)
    return predictions.ids, columns | predictions.columns
