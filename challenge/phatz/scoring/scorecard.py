"""Everything that is known of one result against one truth."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from math import isfinite, isnan
from typing import Any

import numpy as np

from phatz.arrays import Bools, Floats
from phatz.results.read import Result
from phatz.results.truth import Truth
from phatz.scoring.breakdowns import breakdowns, brightness_halves
from phatz.scoring.disclosure import Disclosure
from phatz.scoring.evaluation import ALL, Evaluation, evaluate
from phatz.scoring.metrics import METRICS, compute
from phatz.scoring.ranking import Resamples
from phatz.scoring.statistics import Score, rate


@dataclass(frozen=True)
class Scorecard:
    name: str
    #: The truth's objects, and those of them that the result has no prediction for.
    objects: int
    missing: int
    #: By subsample, then by metric.
    scores: dict[str, dict[str, Score]] = field(repr=False)
    #: By subsample, then by contest: the share of objects that the result gives nothing for.
    missing_shares: dict[str, dict[str, Score]] = field(default_factory=dict, repr=False)
    #: The numbers behind the figures, as JSON can hold them.
    breakdowns: dict[str, Any] = field(default_factory=dict, repr=False)
    #: For a ranking metric that is a mean: its term for every object of the truth. It gives the truth away.
    terms: dict[str, Floats] = field(default_factory=dict, repr=False)
    #: For any other: by subsample, then by metric, its pseudo-values from `ranking.jackknife`.
    pseudo_values: dict[str, dict[str, list[float]]] = field(default_factory=dict, repr=False)
    #: Of a result of redshifts: what its point estimate is, and the objects with no PDF if it has PDFs.
    point: str | None = None
    missing_pdfs: int | None = None
    #: Rows of the result that the truth has, and that it lacks.
    found: int = 0
    ignored: int = 0
    #: By subsample: its own `missing`, and `missing_pdfs` if there are PDFs. A count that is withheld is left out.
    subsample_missing: dict[str, dict[str, int]] = field(default_factory=dict, repr=False)
    #: Whether its figures' cells are pooled where they hold few objects. With rounded scores they always are.
    pooled: bool = field(default=False, repr=False)
    #: What its figures call the magnitude, where that is known.
    magnitude_name: str = field(default="", repr=False)

    @property
    def has_pdfs(self) -> bool:
        return self.missing_pdfs is not None

    def resamples(self, metric: str, subsample: str, weight: Floats) -> Resamples:
        """What `rank` pairs entries on. `weight` has a value for each object, which is zero outside the subsample."""
        if metric in self.terms:
            return Resamples(self.terms[metric], weight)
        if np.isnan(self.scores[subsample][metric].value):
            return Resamples(np.zeros(0), np.zeros(0))
        values = np.array(self.pseudo_values[subsample][metric])
        return Resamples(values, np.ones(len(values)))

    def summary(self, subsample: str = ALL) -> dict[str, Any]:
        """As `score --json` prints it. The counts are of all objects, whatever the subsample."""
        scores = self.scores[subsample]
        summary: dict[str, Any] = {"file": self.name, "objects": self.objects, "missing": self.missing}
        if self.has_pdfs:
            summary["missing_pdfs"] = self.missing_pdfs
        if self.point is not None:
            summary["point"] = self.point
        summary["metrics"] = {name: None if isnan(score.value) else score.value for name, score in scores.items()}
        summary["intervals"] = {name: [s.low, s.high] for name, s in scores.items() if isfinite(s.high - s.low)}
        return summary

    def to_json(self) -> str:
        """Without the terms."""
        return json.dumps({f.name: getattr(self, f.name) for f in fields(self) if f.name != "terms"}, default=asdict)

    @classmethod
    def from_json(cls, text: str, terms: dict[str, Floats]) -> "Scorecard":
        keys = {f.name for f in fields(Score)}
        stored = json.loads(text, object_hook=lambda item: Score(**item) if item.keys() == keys else item)
        return cls(**stored, terms=terms)


def scorecard(
    result: Result,
    truth: Truth,
    disclosure: Disclosure,
    subsamples: Mapping[str, Bools] | None = None,
    magnitude: Floats | None = None,
    flat: tuple[float, float] | None = None,
    figures: bool = False,
    scheduler: str | None = None,
) -> Scorecard:
    """Score a result of redshifts. `figures` adds the breakdowns; the other arguments are those of `evaluate`."""
    halves = brightness_halves(magnitude) if figures and magnitude is not None else {}
    evaluation = evaluate(result, truth, subsamples, flat, figures, scheduler, halves)
    return scorecard_of(evaluation, result, disclosure, list(subsamples or ()), magnitude, figures)


def scorecard_of(
    evaluation: Evaluation,
    result: Result,
    disclosure: Disclosure,
    subsamples: list[str],
    magnitude: Floats | None,
    figures: bool,
) -> Scorecard:
    """The same, of a result that has been evaluated."""
    objects = evaluation.objects
    lacking = {"points": np.isnan(objects.p), "pdfs": ~evaluation.has_pdf}
    scores = {}
    shares = {}
    for name in (ALL, *subsamples):
        sample = evaluation.sample(name)
        scores[name] = compute(sample, disclosure)
        shares[name] = {
            contest: disclosure.apply(rate(absent[evaluation.rows(name)], sample.weight)) if len(sample) else Score()
            for contest, absent in lacking.items()
        }
    counted = {"missing": lacking["points"]}
    if result.has_pdfs:
        counted["missing_pdfs"] = lacking["pdfs"]
    subsample_missing = {
        name: {key: int(absent[evaluation.rows(name)].sum()) for key, absent in counted.items()} for name in subsamples
    }
    terms = {
        name: metric.terms(objects).astype(np.float32)
        for name, metric in METRICS.items()
        if metric.terms and metric.applies(objects)
    }
    return Scorecard(
        name=result.label,
        objects=len(objects),
        missing=int(lacking["points"].sum()),
        scores=scores,
        missing_shares=shares,
        breakdowns=breakdowns(evaluation, magnitude, disclosure) if figures else {},
        terms=terms,
        point=result.point,
        missing_pdfs=int(lacking["pdfs"].sum()) if result.has_pdfs else None,
        found=evaluation.found,
        ignored=evaluation.ignored,
        subsample_missing=subsample_missing,
        pooled=disclosure.fewest > 1,
    )
