"""What a task says about its kind of entry, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from phatz.arrays import Bools, Floats, Ids
from phatz.errors import Refusal
from phatz.figures.drawing import AnyChart
from phatz.public import Manifest, Public, Track
from phatz.results.options import ReadOptions
from phatz.results.truth import Truth
from phatz.scoring.declaration import Metric
from phatz.scoring.disclosure import Disclosure
from phatz.scoring.evaluation import ALL
from phatz.scoring.scorecard import Scorecard
from phatz.scoring.statistics import Score


@dataclass(frozen=True)
class Contest:
    """One way in which a track's entries are ranked. It has a board for each subsample."""

    #: Safe in a file name.
    name: str
    title: str
    #: The metric that ranks, in which either lower or higher is better.
    metric: Metric
    #: All that its boards show.
    metrics: Sequence[Metric]
    #: What its rank is called in the standings. A task's first contest keeps the default.
    rank_key: str = "rank"
    #: Says under its boards what becomes of objects that an entry leaves out.
    note: str = ""


@dataclass(frozen=True)
class AnswerKey:
    """The truth of one split of one track, and how much of it a scorecard may show."""

    manifest: Manifest
    track: Track
    #: Of this split alone.
    truth: Truth
    #: The ids of both splits, which participants know too.
    test_ids: Ids
    #: By name: which of the truth's objects are in it.
    subsamples: Mapping[str, Bools]
    #: Of the truth's objects, in the reference band.
    magnitude: Floats
    disclosure: Disclosure

    def weights(self, subsample: str) -> Floats:
        """The truth's weights, and zero outside the subsample."""
        if subsample == ALL:
            return self.truth.weight
        return np.where(self.subsamples[subsample], self.truth.weight, 0)


@dataclass(frozen=True)
class Validation:
    """What an acceptable entry covers. It is known without the truth."""

    track: str
    #: The track's test objects; those with no prediction; and those with no row at all.
    objects: int
    missing: int = 0
    absent: int = 0
    #: Rows of training objects.
    ignored: int = 0
    #: Those with no PDF, if the entry has PDFs.
    missing_pdfs: int | None = None
    #: How the file was read.
    columns: str = ""
    #: What else its sender should know, as clauses.
    notes: Sequence[str] = field(default_factory=list)

    def __str__(self) -> str:
        covered = f"{self.objects - self.missing:,} of the {self.objects:,} test objects have a prediction"
        return f"Valid for track {self.track}: {'; '.join([covered, *self.notes])}."


@dataclass(frozen=True)
class Finding:
    """One line of an entry's diagnosis."""

    #: A word or two, such as "Biased"; and a sentence that gives the evidence.
    label: str
    sentence: str
    #: Whether it is something to mend.
    is_fault: bool = True


@dataclass(frozen=True)
class ScoreTable:
    """A table of a task's own, for an entry's page."""

    title: str
    #: Of the first column, which names the rows.
    heading: str
    #: By the row's name, then by metric.
    rows: Mapping[str, Mapping[str, Score]]


class Task(ABC):
    """What a track asks for. Building, hosting, reporting and serving know entries only through this."""

    #: What participants are asked to do, as a sentence.
    goal: str
    #: What an entry's file holds, in Markdown.
    entry_format: str
    #: By name.
    metrics: Mapping[str, Metric]
    #: Paragraphs that explain the symbols and conventions of the metrics.
    conventions: Sequence[str] = ()
    #: Figures of one entry, drawn from its `Scorecard`; and of several, drawn from a `Comparison`.
    entry_charts: Sequence[AnyChart] = ()
    comparison_charts: Sequence[AnyChart] = ()
    #: If any score would give the answer away, no track of the challenge shows scores until it closes.
    allows_feedback: bool = True
    #: Whether what a code estimates is an entry. Its boards then have reference codes and yardsticks.
    takes_estimates: bool = False
    #: Whether its tracks say how many tomographic bins there may be.
    has_bins: bool = False
    #: What its control does, as a sentence for the boards that have one.
    control_note: str = ""

    @abstractmethod
    def contests(self, rank: str) -> Sequence[Contest]:
        """The first is the main one. `rank` is the spec's choice of a metric that ranks."""

    @abstractmethod
    def read(self, source: Any, options: ReadOptions, track: Track, label: str | None) -> Any:
        """The entry, in whatever form the methods below take it, or a `Refusal`.

        `source` is whatever `results.parts.find_parts` takes, and `label` is what messages call it.
        """

    @abstractmethod
    def validate(self, entry: Any, public: Public, track: Track) -> Validation:
        """Raise `Refusal` unless the entry would be accepted. This never sees the truth."""

    @abstractmethod
    def score(self, entry: Any, key: AnswerKey, figures: bool) -> Scorecard:
        """Scores of all objects and of each subsample, under `key.disclosure`. `figures` adds the breakdowns."""

    @abstractmethod
    def write_example(self, stem: Path, public: Public, track: Track) -> None:
        """Write a valid entry from the public data alone, at `stem` with a suffix of the task's choice."""

    def assess(self, entry: Any, public: Public, key: AnswerKey) -> tuple[Validation, Scorecard]:
        """Validate and score. A task whose entries are streamed does both in one pass."""
        return self.validate(entry, public, key.track), self.score(entry, key, figures=True)

    def rewrite(self, entry: Any, out: Path) -> None:
        """Write the entry as one file that needs no options."""
        raise Refusal("An entry of this track cannot be rewritten. Leave out --out, and send the file as it is.")

    def describe(self, card: Scorecard) -> list[str]:
        """Sentences for the entry's page."""
        return [f"{card.objects:,} objects, of which {card.missing:,} have no prediction."]

    def diagnose(self, card: Scorecard) -> list[Finding]:
        """What is plainly wrong or right with an entry. The card holds only what may be shown, so this may be too."""
        return []

    def tables(self, card: Scorecard) -> list[ScoreTable]:
        return []

    def extra_rows(self, card: Scorecard) -> dict[str, list[dict[str, Any]]]:
        """An entry's rows of further CSV files in a score report, by file name."""
        return {}
