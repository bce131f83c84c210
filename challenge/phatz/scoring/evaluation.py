"""One streamed pass over a result: a few numbers per object, and stacks per subsample."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from phatz.arrays import Bools, Floats, Ids, Ints
from phatz.results.read import Predictions, Result
from phatz.results.truth import Truth
from phatz.scoring.sample import ERROR_EDGES, STACK_BLOCKS, Sample, Stacks
from phatz.scoring.statistics import Distribution

ALL = "all"
#: The summaries that the figures need.
DETAILS = ("mode", "median", "best", "mc", "risk_best", "conf_best")
#: The mean CDF is kept at this many quantiles of the true redshifts, which holds nz.ks within one over it.
CDF_POINTS = 1000
NZ_BINS = 60
_FLAT_ROWS = 100_000


@dataclass(frozen=True)
class Evaluation:
    #: Every object of the truth, in its order.
    objects: Sample
    has_pdf: Bools
    subsamples: Mapping[str, Bools]
    stacks: Mapping[str, Stacks]
    #: Rows of the result that the truth has, and that it lacks.
    found: int
    ignored: int
    #: Bin edges for N(z); the stacks' points include them.
    edges: Floats

    def rows(self, name: str = ALL) -> Bools:
        return self.subsamples[name] & (self.objects.weight > 0)

    def sample(self, name: str = ALL) -> Sample:
        return self.objects.select(self.rows(name), self.stacks.get(name))


@dataclass(frozen=True)
class Coverage:
    """Rows of a result, and which of them have a point estimate and a PDF."""

    ids: Ids
    has_point: Bools
    has_pdf: Bools

    @classmethod
    def of(cls, predictions: Predictions) -> "Coverage":
        has_pdf = np.zeros(len(predictions.ids), bool) if predictions.pdfs is None else predictions.pdfs.usable
        return cls(predictions.ids, np.isfinite(predictions.z), has_pdf)

    @classmethod
    def joined(cls, chunks: Sequence["Coverage"]) -> "Coverage":
        return cls(
            np.concatenate([chunk.ids for chunk in chunks]),
            np.concatenate([chunk.has_point for chunk in chunks]),
            np.concatenate([chunk.has_pdf for chunk in chunks]),
        )


@dataclass(frozen=True)
class _Measured:
    """What one chunk adds to an evaluation."""

    #: Each row's place in the truth, or −1.
    rows: Ints
    coverage: Coverage
    #: Statistics of each row.
    values: dict[str, Floats]
    #: Weighted sums of the CDFs, and of the PDFs of the scaled error.
    cdfs: Floats | float = 0.0
    errors: Floats | float = 0.0


class _Totals:
    """The chunks so far."""

    def __init__(self, objects: int) -> None:
        self._objects = objects
        self.columns: dict[str, Floats] = {}
        self.cdfs: Floats | float = 0.0
        self.errors: Floats | float = 0.0

    def add(self, chunk: _Measured) -> None:
        known = chunk.rows >= 0
        for name, values in chunk.values.items():
            if name not in self.columns:
                self.columns[name] = np.full(self._objects, np.nan)
            self.columns[name][chunk.rows[known]] = values[known]
        self.cdfs += chunk.cdfs
        self.errors += chunk.errors

    def forget(self) -> None:
        for values in self.columns.values():
            values.fill(np.nan)
        self.cdfs = self.errors = 0.0


@dataclass(frozen=True)
class _Known:
    """The truth of a chunk's rows."""

    rows: Ints
    z: Floats
    weight: Floats
    pattern: Ints


def evaluate(
    result: Result,
    truth: Truth,
    subsamples: Mapping[str, Bools] | None = None,
    flat: tuple[float, float] | None = None,
    details: bool = False,
    scheduler: str | None = None,
    plotted: Mapping[str, Bools] | None = None,
    fewest: int = 0,
    watch: Callable[[Coverage], None] = lambda _: None,
) -> Evaluation:
    """Read the result once, and keep what the metrics need.

    `subsamples` are masks of the truth's objects; `plotted` are more of them, for figures only, which change no score.
    A missing PDF counts as flat over `flat`: by default, from 0 to the largest true redshift. `details` keeps the
    summaries that figures need. Point estimates or PDFs of fewer than `fewest` objects count as none at all.
    `watch` is told of every chunk's rows, whether the truth has them or not.
    """
    scored = {ALL: np.ones(len(truth), bool), **(subsamples or {})}
    masks = {**scored, **(plotted or {})}
    flat = flat or (0.0, max(float(truth.z.max()), 0.01))
    edges = np.linspace(flat[0], max(flat[0] + 0.1, np.ceil(10 * np.quantile(truth.z, 0.999)) / 10), NZ_BINS + 1)
    # Objects that are in the same subsamples are stacked together.
    signature = sum(mask.astype(np.int64) << bit for bit, mask in enumerate(masks.values()))
    patterns = np.unique(signature)
    points = _cdf_points(truth, scored, edges) if result.has_pdfs else edges

    def known(rows: Ints) -> _Known:
        weight = np.where(rows < 0, 0, truth.weight[rows])
        return _Known(rows, truth.z[rows], weight, np.searchsorted(patterns, np.asarray(signature)[rows]))

    totals = _Totals(len(truth))
    found = ignored = 0
    task = partial(_measure, points, len(patterns), details)
    for chunk in result.map(task, lambda ids: known(truth.index.locate(ids)), scheduler):
        totals.add(chunk)
        watch(chunk.coverage)
        found += int((chunk.rows >= 0).sum())
        ignored += int((chunk.rows < 0).sum())
    p = totals.columns.pop("p")
    if np.isfinite(p).sum() < fewest:
        p.fill(np.nan)

    has_pdf = np.zeros(len(truth), bool)
    stacks = {}
    if result.has_pdfs:
        if np.isfinite(totals.columns["pit"]).sum() < fewest:
            totals.forget()
        has_pdf = np.isfinite(totals.columns["pit"])
        lacking = np.flatnonzero(~has_pdf)
        for start in range(0, len(lacking), _FLAT_ROWS):
            rows = lacking[start : start + _FLAT_ROWS]
            chunk = _measure(points, len(patterns), False, _flat(truth.ids[rows], flat), known(rows))
            del chunk.values["p"]
            totals.add(chunk)
        cdfs = np.asarray(totals.cdfs)
        errors = np.asarray(totals.errors).reshape(len(patterns), STACK_BLOCKS, -1)
        for bit, (name, mask) in enumerate(masks.items()):
            member = (patterns >> bit) % 2 == 1
            total = truth.weight[mask].sum() or 1
            stacks[name] = Stacks(points, cdfs[member].sum(axis=0) / total, errors[member].sum(axis=0) / total)
    return Evaluation(Sample(truth.z, truth.weight, p, totals.columns), has_pdf, masks, stacks, found, ignored, edges)


def with_point(sample: Sample, name: str) -> Sample:
    """The same objects, with a summary of their PDFs as the point estimate."""
    absent = np.isnan(sample.pdf["best"])
    return replace(sample, p=np.where(absent, np.nan, sample.pdf[name]))


def _cdf_points(truth: Truth, masks: Mapping[str, Bools], edges: Floats) -> Floats:
    points = [edges]
    for mask in masks.values():
        true = Distribution.of(*(values[mask & (truth.weight > 0)] for values in (truth.z, truth.weight)))
        if len(true):
            steps = np.searchsorted(true.cumulative, np.linspace(0, 1, CDF_POINTS + 1) - 1e-9)
            points.append(true.values[steps])
    return np.unique(np.concatenate(points))


def _flat(ids: Ids, limits: tuple[float, float]) -> Predictions:
    from phatz.pdfs.forms import gridded

    return Predictions(ids, np.full(len(ids), np.nan), gridded(np.array(limits), np.ones((len(ids), 2))))


def _measure(points: Floats, patterns: int, details: bool, predictions: Predictions, known: _Known) -> _Measured:
    pdfs = predictions.pdfs
    z = known.z
    if pdfs is None:
        return _Measured(known.rows, Coverage.of(predictions), {"p": predictions.z})
    from phatz.pdfs.stacks import stack_cdfs, stack_errors
    from phatz.pdfs.summaries import summarise

    values = {"p": predictions.z, "pit": pdfs.pit(z), "crps": pdfs.crps(z), "cde_loss": pdfs.cde_loss(z)}
    values["mean"] = pdfs.mean()
    if details:
        summaries = summarise(pdfs, predictions.ids)
        values |= {name: summaries[f"photoz_{name}"] for name in DETAILS}
    group = known.pattern * STACK_BLOCKS + known.rows % STACK_BLOCKS
    cdfs = stack_cdfs(pdfs, points, known.weight, known.pattern, patterns)
    errors = stack_errors(pdfs, z, ERROR_EDGES, known.weight, group, patterns * STACK_BLOCKS)
    return _Measured(known.rows, Coverage.of(predictions), values, cdfs, errors)
