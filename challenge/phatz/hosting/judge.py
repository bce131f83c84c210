"""Scores entries on one split of one track. A challenge and `phatz verify` both go through it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from phatz.hosting.uploads import Upload
from phatz.public import Manifest, Public, Track
from phatz.results.truth import read_truth
from phatz.scoring.disclosure import Disclosure
from phatz.scoring.evaluation import ALL
from phatz.scoring.scorecard import Scorecard
from phatz.scoring.statistics import Score
from phatz.tables.where import Expression
from phatz.tasks import find_task
from phatz.tasks.contract import AnswerKey, Validation

FEWEST = 30


def gives_feedback(manifest: Manifest) -> bool:
    """Whether any score may be shown while the challenge is open."""
    return all(find_task(track.task).allows_feedback for track in manifest.tracks)


class Judge:
    def __init__(self, manifest: Manifest, track: Track, split: str, folder: Path, secret: str = "") -> None:
        """`folder` holds the truth. The other split's rows are dropped here, before anything is computed.

        `split` is `feedback` or `final`. The challenge's `secret` keys the noise in figures of the feedback split.
        """
        cuts = {name: Expression(text) for name, text in manifest.subsamples.items()}
        magnitude = f"mag_{manifest.reference_band}"
        wanted = ["split", magnitude, *(name for cut in cuts.values() for name in cut.names)]
        everyone = read_truth(folder / track.file("truth"), "redshift", wanted, as_stored=True)
        truth = everyone.select(everyone.columns["split"] == split)
        subsamples = {name: cut.mask(truth.columns) for name, cut in cuts.items()}
        disclosure = Disclosure(FEWEST, rounded=split == "feedback", secret=secret)
        self.key = AnswerKey(manifest, track, truth, everyone.ids, subsamples, truth.columns[magnitude], disclosure)
        self.task = find_task(track.task)
        self.contests = self.task.contests(manifest.rules.rank)
        self._withholds = split == "feedback" and not gives_feedback(manifest)

    def card(self, upload: Upload, folder: Path, label: str, figures: bool = True) -> Scorecard:
        """Of an entry whose files are in `folder`. `label` is what the card and any refusal call it."""
        if self._withholds:
            return self._blank(label)
        return self._trimmed(self.task.score(self._read(upload, folder, label), self._key_for(upload), figures))

    def assess(self, upload: Upload, folder: Path, label: str, public: Public) -> tuple[Validation, Scorecard]:
        """The same for a new entry, which is validated in the same reading."""
        entry = self._read(upload, folder, label)
        if self._withholds:
            return self.task.validate(entry, public, self.key.track), self._blank(label)
        validation, card = self.task.assess(entry, public, self._key_for(upload))
        return validation, self._trimmed(card)

    def _read(self, upload: Upload, folder: Path, label: str) -> Any:
        return self.task.read(upload.parts_in(folder, label), upload.options_in(folder), self.key.track, label)

    def _key_for(self, upload: Upload) -> AnswerKey:
        disclosure = self.key.disclosure
        return replace(self.key, disclosure=replace(disclosure, secret=f"{disclosure.secret} {upload.digest}"))

    def _trimmed(self, card: Scorecard) -> Scorecard:
        """With the terms of the metrics that rank, and no others: each has a value for every object."""
        ranking = {contest.metric.name for contest in self.contests}
        return replace(card, terms={name: terms for name, terms in card.terms.items() if name in ranking})

    def _blank(self, label: str) -> Scorecard:
        scores = {name: {self.contests[0].metric.name: Score()} for name in (ALL, *self.key.subsamples)}
        return Scorecard(label, objects=0, missing=0, scores=scores)
