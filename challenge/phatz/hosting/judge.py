"""Scores entries on one split of one track. A challenge and `phatz verify` both go through it."""

from pathlib import Path

import numpy as np

from phatz.arrays import Floats
from phatz.hosting.uploads import Upload
from phatz.public import Manifest, Track
from phatz.results.truth import read_truth
from phatz.scoring.evaluation import ALL
from phatz.scoring.metrics import Disclosure
from phatz.scoring.scorecard import Scorecard, scorecard
from phatz.tables.where import Expression

FEWEST = 30


class Judge:
    def __init__(self, manifest: Manifest, track: Track, split: str, folder: Path) -> None:
        """`folder` holds the truth. The other split's rows are dropped here, before anything is computed."""
        cuts = {name: Expression(text) for name, text in manifest.subsamples.items()}
        magnitude = f"mag_{manifest.reference_band}"
        wanted = ["split", magnitude, *(name for cut in cuts.values() for name in cut.names)]
        everyone = read_truth(folder / track.file("truth"), "redshift", wanted)
        self._truth = everyone.select(everyone.columns["split"] == split)
        self.subsamples = {name: cut.mask(self._truth.columns) for name, cut in cuts.items()}
        self._magnitude = self._truth.columns[magnitude]
        self._flat = (manifest.redshift_range[0], manifest.redshift_range[1])
        self.track, self.rank = track, manifest.rules.rank
        self.disclosure = Disclosure(FEWEST, rounded=split == "feedback")

    def weights(self, subsample: str) -> Floats:
        """Zero outside the subsample."""
        return self._truth.weight if subsample == ALL else np.where(self.subsamples[subsample], self._truth.weight, 0)

    def card(self, upload: Upload, folder: Path, label: str, figures: bool = True) -> Scorecard:
        result = upload.result(folder, label, self.track.limits)
        return scorecard(result, self._truth, self.disclosure, self.subsamples, self._magnitude, self._flat, figures)
