"""Everything that is known of one result against one truth."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

import numpy as np

from phatz.arrays import Bools, Floats
from phatz.results.read import Result
from phatz.results.truth import Truth
from phatz.scoring.breakdowns import breakdowns, brightness_halves
from phatz.scoring.evaluation import ALL, evaluate
from phatz.scoring.metrics import METRICS, Disclosure, compute
from phatz.scoring.statistics import Score, rate


@dataclass(frozen=True)
class Scorecard:
    name: str
    point: str
    #: The truth's objects; those of them that the result has a row for, no prediction for, and no PDF for.
    objects: int
    found: int
    missing: int
    missing_pdfs: int | None
    #: Rows of the result that the truth lacks.
    ignored: int
    #: By subsample, then by metric.
    scores: dict[str, dict[str, Score]] = field(repr=False)
    #: By subsample: the shares with no prediction (`points`) and with no PDF (`pdfs`).
    missing_shares: dict[str, dict[str, Score]] = field(repr=False)
    breakdowns: dict[str, Any] = field(repr=False)
    #: For each metric that may rank, its term for every object of the truth. It gives the truth away.
    terms: dict[str, Floats] = field(repr=False)

    @property
    def has_pdfs(self) -> bool:
        return self.missing_pdfs is not None

    def summary(self, subsample: str = ALL) -> dict[str, Any]:
        """As `score --json` prints it."""
        scores = self.scores[subsample]
        return {
            "file": self.name,
            "objects": self.objects,
            "missing": self.missing,
            **({"missing_pdfs": self.missing_pdfs} if self.has_pdfs else {}),
            "point": self.point,
            "metrics": {name: None if np.isnan(score.value) else score.value for name, score in scores.items()},
            "intervals": {name: [s.low, s.high] for name, s in scores.items() if np.isfinite(s.high - s.low)},
        }

    def to_json(self) -> str:
        """Without the terms."""
        return json.dumps({f.name: getattr(self, f.name) for f in fields(self) if f.name != "terms"}, default=asdict)

    @classmethod
    def from_json(cls, text: str, terms: dict[str, Floats]) -> "Scorecard":
        keys = {f.name for f in fields(Score)}
        return cls(
            **json.loads(text, object_hook=lambda item: Score(**item) if item.keys() == keys else item), terms=terms
        )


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
    """`figures` adds the breakdowns."""
    subsamples = dict(subsamples or {})
    halves = brightness_halves(magnitude) if figures and magnitude is not None else {}
    evaluation = evaluate(result, truth, subsamples, flat, figures, scheduler, halves)
    objects = evaluation.objects
    samples = {name: evaluation.sample(name) for name in (ALL, *subsamples)}
    scores = {name: compute(sample, disclosure) for name, sample in samples.items()}
    lacking = {"points": np.isnan(objects.p), "pdfs": ~evaluation.has_pdf}
    shares = {
        name: {
            kind: disclosure.apply(rate(absent[evaluation.rows(name)], sample.weight)) if len(sample) else Score()
            for kind, absent in lacking.items()
        }
        for name, sample in samples.items()
    }
    return Scorecard(
        name=result.label,
        point=result.point,
        objects=len(truth),
        found=evaluation.found,
        missing=int(np.isnan(objects.p).sum()),
        missing_pdfs=int((~evaluation.has_pdf).sum()) if result.has_pdfs else None,
        ignored=evaluation.ignored,
        scores=scores,
        missing_shares=shares,
        breakdowns=breakdowns(evaluation, magnitude, disclosure) if figures else {},
        terms={n: m.terms(objects).astype(np.float32) for n, m in METRICS.items() if m.terms and m.applies(objects)},
    )
