"""Whether a result would be accepted as an entry. It needs `public/` alone."""

from dataclasses import dataclass

import numpy as np

from phatz.arrays import Bools, Ids
from phatz.errors import Refusal, listing
from phatz.public import Public, Track
from phatz.results.read import Predictions, Result
from phatz.tables.ids import IdIndex


@dataclass(frozen=True)
class Validation:
    track: str
    #: The track's test objects; those with no prediction; and those with no PDF, if the entry has PDFs.
    objects: int
    missing: int
    missing_pdfs: int | None
    #: Test objects that have no row at all.
    absent: int
    #: Rows of training objects.
    ignored: int
    columns: str

    def __str__(self) -> str:
        notes = [f"{self.objects - self.missing:,} of the {self.objects:,} test objects have a prediction"]
        notes += [f"the other {self.missing:,} count as outliers"] * bool(self.missing)
        notes += [f"{self.missing_pdfs or 0:,} have no PDF, and count as flat"] * bool(self.missing_pdfs)
        notes += [f"{self.ignored:,} training rows are ignored"] * bool(self.ignored)
        return f"Valid for track {self.track}: {'; '.join(notes)}."


def validate_entry(result: Result, public: Public, track: Track) -> Validation:
    test_ids = public.ids("test", track)
    test = IdIndex(test_ids)
    found = with_point = with_pdf = 0
    others = []
    for ids, has_point, has_pdf in result.map(_coverage):
        known = test.locate(ids) >= 0
        found, with_point, with_pdf = (
            found + known.sum(),
            with_point + has_point[known].sum(),
            with_pdf + has_pdf[known].sum(),
        )
        others.append(ids[~known])
    extra = np.concatenate(others)
    strange = extra[IdIndex(public.ids("train", track)).locate(extra) < 0] if len(extra) else extra
    if len(strange):
        hint = "Is it for another track (--track) or challenge?" if not found else "Remove those rows."
        raise Refusal(
            f"{result.label} has {len(strange):,} ids that are not in track {track.name}, "
            f"such as {listing(strange, 3)}. {hint}"
        )
    if not with_point:
        raise Refusal(f"{result.label} has no prediction for any test object. Run the code on {track.file('test')}.")
    count = len(test_ids)
    missing_pdfs = count - int(with_pdf) if result.has_pdfs else None
    return Validation(
        track.name, count, count - int(with_point), missing_pdfs, count - int(found), len(extra), result.describe()
    )


def _coverage(predictions: Predictions, _: None) -> tuple[Ids, Bools, Bools]:
    ids, pdfs = predictions.ids, predictions.pdfs
    return ids, np.isfinite(predictions.z), np.zeros(len(ids), bool) if pdfs is None else pdfs.usable
