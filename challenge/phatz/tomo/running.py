"""Trains a tomographic code, and streams a survey through it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.catalogues.photometry import Photometry, sample
from phatz.chunks import map_chunks, spans
from phatz.errors import Refusal
from phatz.estimation.contract import FEWEST_TRAINING, Training
from phatz.progress import progress
from phatz.public import Public, Track
from phatz.running import runner
from phatz.running.codes import Code, Trained
from phatz.running.familiarity import without_positions
from phatz.running.jobs import train_with_bar
from phatz.tomo.binning import UNASSIGNED, Binning
from phatz.tomo.contract import WEIGHT, Binned, BinTraining, lensing_weights
from phatz.tomo.entries import Distributions
from phatz.tomo.finding import for_task
from phatz.tomo.writing import Assigned, check_output, write_entry

if TYPE_CHECKING:
    import pandas as pd

#: No call of a code's `estimate` gets more objects.
CHUNK = 10_000
#: The most objects in the sample that a code may ask for.
SAMPLE = 150_000
Objects = Callable[[], Iterator[Photometry]]


def run_track(code: Code, public: Public, track: Track, out: Path, seed: int = 0, scheduler: str | None = None) -> None:
    """Train on a track, and write its entry."""
    data = runner.training_data(public, track, seed)
    objects = partial(public.chunks, "test", track, CHUNK)
    run(for_task(code, track.task), data, Binning.of(track), objects, out, track.task, track.test_size, scheduler)


@dataclass(frozen=True)
class Outcome:
    #: For each bin: its objects, and their share of the survey's weight.
    counts: Ints
    shares: Floats
    distributions: Distributions | None

    def table(self, edges: Sequence[float]) -> "pd.DataFrame":
        """A row for each bin. An empty one has no mean."""
        import pandas as pd

        assert self.distributions is not None
        found = self.distributions
        estimates = {"mean": found.means, "uncertainty": found.uncertainties, "width": found.widths}
        return pd.DataFrame(
            {
                "bin": range(len(found)),
                "z_low": edges[:-1],
                "z_high": edges[1:],
                "objects": self.counts,
                "share": self.shares,
                **{name: np.where(self.counts > 0, values, np.nan) for name, values in estimates.items()},
            }
        )


def run(
    code: Code,
    training: Training,
    binning: Binning,
    objects: Objects,
    out: Path,
    task: str = "nz",
    total: int | None = None,
    scheduler: str | None = None,
) -> Outcome:
    """Train a code for the bins that `binning` asks for, and write its entry for a `task` to `out`.

    Each call of `objects` streams the survey anew. `total` is its size, if known, for the progress bar.
    """
    check_output(out, task == "nz")
    if len(training) < FEWEST_TRAINING and "training" in code.needs:
        raise Refusal(f"The code {code.name} needs {FEWEST_TRAINING} objects to train on, and has {len(training)}.")
    given = {field.name: getattr(training, field.name) for field in fields(Training)}
    data = BinTraining(**{**given, "unlabelled": _Sample(objects)}, binning=binning)
    stream = _Stream(train_with_bar(code, data), binning.bins)
    finish = cache(stream.distributions) if task == "nz" else None
    write_entry(out, stream.assigned(objects(), total, scheduler), finish, {"code": code.name})
    return Outcome(stream.counts[1:], stream.weights[1:] / stream.weights.sum(), finish() if finish else None)


class _Sample:
    """`BinTraining.unlabelled`. It takes a pass over the survey, so it is drawn only if a code asks for it."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._drawn: Photometry | None = None

    def __call__(self) -> Photometry:
        if self._drawn is None:
            some = without_positions(sample(self._objects(), SAMPLE))
            some = some[some.has_data]
            below = np.cumsum(lensing_weights(some))
            if not below.any():
                raise Refusal("No object of the survey has both photometry and a weight above 0.")
            # Even steps through the cumulative weight repeat each object in proportion to its own.
            rows = np.searchsorted(below, (np.arange(len(some)) + 0.5) * below[-1] / len(some))
            unweighted = {name: values for name, values in some.columns.items() if name != WEIGHT}
            self._drawn = replace(some, columns=unweighted)[rows]
        # A copy, which a code may change.
        return self._drawn[np.arange(len(self._drawn))]

    def __reduce__(self) -> tuple[type, tuple[()]]:
        # A state may hold its training data, and workers have no use for the survey's reader.
        return tuple, ()


class _Stream:
    """The bins of a survey's chunks in turn, and the sums over them."""

    def __init__(self, trained: Trained, bins: int) -> None:
        self._trained = trained
        self._bins = bins
        self._tally: Floats | float = 0.0
        #: Of the unassigned, and then of each bin.
        self.counts = np.zeros(bins + 1, int)
        self.weights = np.zeros(bins + 1)

    def assigned(self, chunks: Iterable[Photometry], total: int | None, scheduler: str | None) -> Iterator[Assigned]:
        limited = (chunk[rows] for chunk in chunks for rows in spans(len(chunk), CHUNK))
        with progress(self._trained.code.name, total) as advance:
            for ids, weight, binned in map_chunks(partial(_binned, self._trained, self._bins), limited, scheduler):
                self.counts += np.bincount(binned.bin + 1, minlength=self._bins + 1)
                self.weights += np.bincount(binned.bin + 1, weight, self._bins + 1)
                if binned.tally is not None:
                    self._tally = self._tally + binned.tally
                advance(len(ids))
                yield ids, binned.bin
        if not self.weights[1:].any():
            raise Refusal(
                f"The code {self._trained.code.name} put no object in a bin. Check that the training set is large "
                "enough, and that it has the survey's units and range of magnitudes."
            )

    def distributions(self) -> Distributions:
        code = self._trained.code
        with code.blamed():
            found = code.module().distributions(self._trained.state, self._tally)
        if not isinstance(found, Distributions) or len(found) != self._bins or not found.nz.usable.all():
            raise Refusal(f"The code {code.name} must return Distributions with an n(z) for each of {self._bins} bins.")
        return found


def _binned(trained: Trained, bins: int, photometry: Photometry) -> tuple[Ints, Floats, Binned]:
    """The ids, weights and bins of a chunk. Objects with no data never reach the code."""
    code = trained.code
    seen = photometry.has_data
    assigned = np.full(len(photometry), UNASSIGNED)
    weight = lensing_weights(photometry)
    if not seen.any():
        return photometry.ids, weight, Binned(assigned)
    estimate = code.function("estimate")
    with code.blamed():
        binned = estimate(trained.state, without_positions(photometry[seen]))
    numbers = np.arange(UNASSIGNED, bins)
    if (
        not isinstance(binned, Binned)
        or np.shape(binned.bin) != (seen.sum(),)
        or not np.isin(binned.bin, numbers).all()
    ):
        raise Refusal(f"The code {code.name} must return Binned(bin=...), with −1 to {bins - 1} for each object given.")
    assigned[seen] = binned.bin
    return photometry.ids, weight, replace(binned, bin=assigned)
