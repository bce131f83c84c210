"""The task of estimating each object's redshift, with a PDF if the entrant has one."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from phatz.arrays import Bools, Floats
from phatz.errors import Refusal
from phatz.figures.comparison_charts import REDSHIFT_COMPARISONS
from phatz.figures.entry_charts import ENTRY_CHARTS
from phatz.files import refuse_overwriting
from phatz.public import DEFAULT_RANK, Public, Track
from phatz.results.options import ReadOptions
from phatz.results.read import Predictions, Result
from phatz.results.write import ResultRows, write_result
from phatz.scoring.breakdowns import brightness_halves
from phatz.scoring.evaluation import ALL, Coverage, evaluate
from phatz.scoring.metrics import METRICS, PDF_RANKING
from phatz.scoring.scorecard import Scorecard, scorecard_of
from phatz.scoring.statistics import Score
from phatz.tables.ids import IdIndex
from phatz.tables.write import output_format
from phatz.tasks.contract import AnswerKey, Contest, Finding, ScoreTable, Task, Validation
from phatz.tasks.coverage import rows_in_test
from phatz.tasks.redshift_diagnosis import findings

_ENTRY_FORMAT = """\
A table with `id` and `z_phot`, in any row order, as CSV, text, FITS, HDF5 or Parquet. For the PDF board, add a `pdf`
vector column with its grid, or columns named by redshift (`P0.00`, `P0.01`, ...), or send a qp ensemble. The output
files of LePhare, EAZY, eazy-py, BPZ and RAIL are read as they are. If `validate` needs an option such as `--grid`, add
`--out entry.parquet` and send that file, which needs none.

An object that you leave out counts as an outlier, and a PDF that you leave out counts as flat."""

_CONVENTIONS = (
    "z is the true redshift, p the point estimate, and δ = (p − z)/(1 + z). PIT is an object's CDF at its true "
    "redshift, and F the empirical CDF of the PIT values. Every mean, rate and quantile uses the truth's weights. An "
    "object with no prediction is an outlier in every rate, and is left out of biases and scatters.",
    "Only a mean over all objects may rank, since a scatter improves when hard objects are left out. PIT statistics "
    "never rank: the training set's own N(z), given to every object, has a perfect PIT. Distances have no interval, "
    "which would never cover zero; beside them stands what chance alone stays under 95% of the time.",
)


class Redshifts(Task):
    goal = "Estimate the redshift of every test object."
    entry_format = _ENTRY_FORMAT
    metrics = METRICS
    conventions = _CONVENTIONS
    entry_charts = tuple(ENTRY_CHARTS.values())
    comparison_charts = REDSHIFT_COMPARISONS
    takes_estimates = True
    control_note = "The control gives every object the training set's N(z)."

    def contests(self, rank: str) -> Sequence[Contest]:
        of_points = [metric for metric in METRICS.values() if metric.needs == "points"]
        of_pdfs = [metric for metric in METRICS.values() if metric.needs != "points"]
        no_point = "Missing objects count as outliers, and are left out of biases and scatters."
        by_points, by_pdfs = (rank, PDF_RANKING) if METRICS[rank].needs == "points" else (DEFAULT_RANK, rank)
        return (
            Contest("points", "Point estimates", METRICS[by_points], of_points, note=no_point),
            Contest("pdfs", "PDFs", METRICS[by_pdfs], of_pdfs, "pdf_rank", "A missing PDF counts as flat."),
        )

    def read(self, source: Any, options: ReadOptions, track: Track, label: str | None) -> Result:
        return Result(source, options, track.limits, label)

    def validate(self, entry: Result, public: Public, track: Track) -> Validation:
        return _validation(entry, Coverage.joined(list(entry.map(_coverage))), public, track)

    def score(self, entry: Result, key: AnswerKey, figures: bool) -> Scorecard:
        return _scored(entry, key, figures)[0]

    def assess(self, entry: Result, public: Public, key: AnswerKey) -> tuple[Validation, Scorecard]:
        card, coverage = _scored(entry, key, figures=True)
        return _validation(entry, coverage, public, key.track), card

    def write_example(self, stem: Path, public: Public, track: Track) -> None:
        ids = public.ids("test", track)
        grid = public.manifest.grid
        guess = np.full(len(ids), grid[len(grid) // 8])
        write_result(stem.with_name(f"{stem.name}.csv"), [ResultRows(ids, {"z_phot": guess})])

    def rewrite(self, entry: Result, out: Path) -> None:
        if output_format(out) == "csv" and entry.has_pdfs:
            raise Refusal(f"{out} would lose the PDFs. Use .parquet, .hdf5 or .fits.")
        refuse_overwriting(out, entry.paths)
        write_result(out, entry.map(_as_rows))

    def describe(self, card: Scorecard) -> list[str]:
        coverage = f"{card.missing:,} have no prediction" if card.missing else "all have a prediction"
        if card.missing_pdfs:
            coverage += f", and {card.missing_pdfs:,} have no PDF"
        return [f"Of its {card.objects:,} objects, {coverage}.", f"The point estimate is {card.point}."]

    def diagnose(self, card: Scorecard) -> list[Finding]:
        return findings(card)

    def tables(self, card: Scorecard) -> list[ScoreTable]:
        rows = card.breakdowns.get("estimators")
        return [ScoreTable("The four point estimators", "Taken from the PDF", rows)] if rows else []

    def extra_rows(self, card: Scorecard) -> dict[str, list[dict[str, Any]]]:
        rows = []
        for axis, bins in card.breakdowns.get("bins", {}).items():
            for item in bins:
                scores = item["scores"]
                place = {"axis": axis, "low": item["low"], "high": item["high"], "objects": scores["hsc.loss"].count}
                rows.append(place | {name: score.value for name, score in scores.items()})
        return {"bins.csv": rows}


TASK = Redshifts()


def _coverage(predictions: Predictions, _: None) -> Coverage:
    return Coverage.of(predictions)


def _validation(entry: Result, coverage: Coverage, public: Public, track: Track) -> Validation:
    in_test = rows_in_test(coverage.ids, entry.label, public, track)
    if not coverage.has_point[in_test].any():
        raise Refusal(f"{entry.label} has no prediction for any test object. Run the code on {track.file('test')}.")
    missing = track.test_size - int(coverage.has_point[in_test].sum())
    missing_pdfs = track.test_size - int(coverage.has_pdf[in_test].sum()) if entry.has_pdfs else None
    ignored = int((~in_test).sum())
    notes = []
    if missing:
        notes.append(f"the other {missing:,} count as outliers")
    if missing_pdfs:
        notes.append(f"{missing_pdfs:,} have no PDF, and count as flat")
    if ignored:
        notes.append(f"{ignored:,} training rows are ignored")
    absent = track.test_size - int(in_test.sum())
    return Validation(track.name, track.test_size, missing, absent, ignored, missing_pdfs, entry.describe(), notes)


def _scored(entry: Result, key: AnswerKey, figures: bool) -> tuple[Scorecard, Coverage]:
    """The scorecard, and what the same pass over the entry saw of its rows."""
    disclosure = key.disclosure
    low, high = key.manifest.redshift_range
    chunks: list[Coverage] = []
    evaluation = evaluate(
        entry,
        key.truth,
        key.subsamples,
        flat=(low, high),
        details=figures,
        plotted=brightness_halves(key.magnitude) if figures else {},
        fewest=disclosure.fewest if disclosure.rounded else 0,
        watch=chunks.append,
    )
    card = scorecard_of(evaluation, entry, disclosure, list(key.subsamples), key.magnitude, figures)
    coverage = Coverage.joined(chunks)
    if disclosure.rounded:
        given = {"points": np.isfinite(evaluation.objects.p), "pdfs": evaluation.has_pdf}
        card = _with_public_counts(card, coverage, given, key)
    return card, coverage


def _with_public_counts(card: Scorecard, coverage: Coverage, given: dict[str, Bools], key: AnswerKey) -> Scorecard:
    """With the missing objects counted on the whole test set, since a count on one split tells who is in it.

    `given` is, for each contest, which objects of the split the entry has something for.
    """
    in_test = IdIndex(key.test_ids).locate(coverage.ids) >= 0
    covered = {"points": coverage.has_point[in_test].sum(), "pdfs": coverage.has_pdf[in_test].sum()}
    total = len(key.test_ids)
    lacking = {contest: total - int(count) for contest, count in covered.items()}
    shares = {ALL: {contest: Score(count / total, count=total) for contest, count in lacking.items()}}
    for name, members in key.subsamples.items():
        shares[name] = {}
        for contest, has in given.items():
            smaller_side = min(has[members].sum(), (~has[members]).sum())
            if lacking[contest] in (0, total):
                shares[name][contest] = shares[ALL][contest]
            elif smaller_side >= key.disclosure.floors((), "missing", name, contest):
                shares[name][contest] = card.missing_shares[name][contest]
            else:
                shares[name][contest] = Score()
    scaled = {contest: ceil(count * card.objects / total) for contest, count in lacking.items()}
    missing_pdfs = scaled["pdfs"] if card.has_pdfs else None
    return replace(
        card,
        missing=scaled["points"],
        missing_pdfs=missing_pdfs,
        missing_shares=shares,
        subsample_missing={name: _counts_from(shares[name], key.weights(name)) for name in key.subsamples},
        found=0,
        ignored=0,
    )


def _counts_from(shares: dict[str, Score], weight: Floats) -> dict[str, int]:
    """A subsample's missing objects, from the shares that may be shown."""
    keys = {"points": "missing", "pdfs": "missing_pdfs"}
    objects = int(np.count_nonzero(weight))
    return {keys[name]: round(share.value * objects) for name, share in shares.items() if np.isfinite(share.value)}


def _as_rows(predictions: Predictions, _: None) -> ResultRows:
    pdfs = predictions.pdfs
    columns = {"z_phot": predictions.z}
    if pdfs is None:
        return ResultRows(predictions.ids, columns)
    return ResultRows(predictions.ids, columns, pdfs.y.astype(np.float32), pdfs.x[0] if pdfs.shared else pdfs.x)
