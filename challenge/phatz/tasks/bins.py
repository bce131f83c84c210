"""The task of sorting objects into tomographic bins, as in LSST DESC's tomo_challenge."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from phatz.arrays import Ids, Ints
from phatz.errors import Refusal
from phatz.figures.drawing import AnyChart
from phatz.files import refuse_overwriting
from phatz.public import Public, Track
from phatz.results.options import ReadOptions
from phatz.scoring.evaluation import ALL
from phatz.scoring.scorecard import Scorecard
from phatz.scoring.statistics import Score
from phatz.tasks.contract import AnswerKey, Contest, Finding, Task, Validation
from phatz.tasks.coverage import rows_in_test
from phatz.tomo import writing
from phatz.tomo.binning import UNASSIGNED, Binning
from phatz.tomo.charts import COMPARED_MERITS, TRUE_NZ
from phatz.tomo.cosmology import require_pyccl
from phatz.tomo.entries import Entry
from phatz.tomo.metrics import METRICS, OF_BINS, OF_FORECAST
from phatz.tomo.reading import read_entry
from phatz.tomo.scoring import score_entry

_ENTRY_FORMAT = """\
A table with `id` and `tomo_bin_index` (or `bin`), in any row order, as CSV, text, FITS, HDF5 or Parquet. Bins are
numbered from 0. An object with −1, or with no row, is in no bin, and is lost to the forecast."""

_CONVENTIONS = (
    "A bin's true n(z) is that of the objects which the entry put in it, with the truth's weights. Accuracies are "
    "against the bin of the true redshift among the inner edges, and are given only where there are edges. Intervals "
    "are from a jackknife of 32 blocks of the test set.",
    "The forecast is that of LSST DESC's tomo_challenge: flat w₀wₐCDM with seven free parameters, halofit, Limber's "
    "approximation, multipoles from 100 to 2000, a shape noise of 0.26, a galaxy bias of 1/D(z), and a Gaussian "
    "covariance. Unless the track says otherwise, the survey covers a quarter of the sky with 20 galaxies per arcmin².",
)
USUALLY_ASSIGNED = 0.75


class Bins(Task):
    goal = "Sort the test objects into tomographic bins that tell the most about dark energy."
    entry_format = _ENTRY_FORMAT
    metrics = {metric.name: metric for metric in (*OF_BINS, *OF_FORECAST)}  # noqa: RUF012
    conventions: Sequence[str] = _CONVENTIONS
    entry_charts: Sequence[AnyChart] = (TRUE_NZ,)
    comparison_charts: Sequence[AnyChart] = (COMPARED_MERITS,)
    has_bins = True
    contest = Contest(
        "bins",
        "Tomographic bins",
        METRICS["tomo.detf_3x2"],
        list(metrics.values()),
        note="A missing object is one that is in no bin, and so is lost to the forecast.",
    )

    def contests(self, rank: str) -> Sequence[Contest]:
        return (self.contest,)

    def read(self, source: Any, options: ReadOptions, track: Track, label: str | None) -> Entry:
        return replace(read_entry(source, Binning.of(track), options, track.limits, label), distributions=None)

    def validate(self, entry: Entry, public: Public, track: Track) -> Validation:
        in_test = rows_in_test(entry.ids, entry.label, public, track)
        assigned = entry.bin[in_test & (entry.bin != UNASSIGNED)]
        if not len(assigned):
            raise Refusal(f"{entry.label} puts no test object in a bin. Run the code on {track.file('test')}.")
        missing = track.test_size - len(assigned)
        ignored = int((~in_test).sum())
        notes = [f"they are in {len(np.unique(assigned))} bins", *entry.notes]
        if ignored:
            notes.append(f"{ignored:,} training rows are ignored")
        absent = track.test_size - int(in_test.sum())
        return Validation(track.name, track.test_size, missing, absent, ignored, None, entry.description, notes)

    def score(self, entry: Entry, key: AnswerKey, figures: bool) -> Scorecard:
        ranking = self.contest.metric.name
        require_pyccl(f"Ranking by {ranking}")
        card = score_entry(entry, key.truth, Binning.of(key.track), key.disclosure, key.subsamples, figures)
        names = [name for name in self.metrics if name == ranking or name in card.scores[ALL]]
        scores = {part: {name: some.get(name, Score()) for name in names} for part, some in card.scores.items()}
        # Counted on the whole test set, since a count on one split tells who is in it.
        share = float(np.mean(entry.bins_of(key.test_ids) == UNASSIGNED))
        shares = {ALL: {self.contest.name: Score(share, count=len(key.test_ids))}}
        missing = ceil(share * card.objects) if key.disclosure.rounded else card.missing
        return replace(card, scores=scores, missing=missing, missing_shares=shares)

    def write_example(self, stem: Path, public: Public, track: Track) -> None:
        writing.write_entry(stem.with_name(f"{stem.name}.parquet"), [dealt_out(public, track)])

    def rewrite(self, entry: Entry, out: Path) -> None:
        refuse_overwriting(out, entry.paths)
        writing.rewrite(entry, out)

    def diagnose(self, card: Scorecard) -> list[Finding]:
        assigned = card.scores[ALL].get("tomo.assigned", Score())
        if not assigned.high < USUALLY_ASSIGNED:
            return []
        share = METRICS["tomo.assigned"].show(1 - assigned.value)
        return [Finding("Leaves many out", f"{share} of the objects are in no bin, which adds to the noise.")]

    def describe(self, card: Scorecard) -> list[str]:
        return [f"{card.objects:,} objects, of which {card.missing:,} are in no bin."]


def dealt_out(public: Public, track: Track) -> tuple[Ids, Ints]:
    """The test objects, dealt into the bins in turn."""
    ids = public.ids("test", track)
    return ids, np.arange(len(ids)) % Binning.of(track).bins


TASK = Bins()
