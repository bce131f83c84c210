"""Trains a code, and applies it a chunk at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from phatz.arrays import Array, Floats
from phatz.catalogues.photometry import Photometry, reference_index, sample
from phatz.chunks import map_chunks, spans
from phatz.errors import Refusal
from phatz.estimation.contract import FEWEST_TRAINING, Estimates, Training
from phatz.pdfs.forms import gridded
from phatz.pdfs.summaries import point_estimate
from phatz.public import Public, Track
from phatz.randomness import hash_ids
from phatz.results.grids import checked as checked_grid
from phatz.results.write import IN_TRAINING, NOVELTY, ResultRows
from phatz.running.codes import NEEDS, Code, Trained
from phatz.running.familiarity import Familiarity, without_positions
from phatz.running.finding import AnyCode

#: No call of a code's `estimate` gets more objects.
CHUNK = 2000
UNLABELLED = 20_000


class Unlabelled:
    """`Training.unlabelled`. The sample takes a pass over the objects, so it is drawn only if a code asks for it."""

    def __init__(self, chunks: Callable[[], Iterator[Photometry]]) -> None:
        self._chunks = chunks
        self.drawn: Photometry | None = None

    def __call__(self) -> Photometry:
        if self.drawn is None:
            some = without_positions(sample(self._chunks(), UNLABELLED))
            self.drawn = some[some.has_data]
        return self.drawn[np.arange(len(self.drawn))]


def drawn_sample(data: Training) -> Photometry | None:
    """The unlabelled objects that a code has asked for, if it has."""
    return data.unlabelled.drawn if isinstance(data.unlabelled, Unlabelled) else None


def labelled(objects: Photometry) -> tuple[Photometry, Floats, Floats]:
    """The photometry, redshifts and weights of the objects that can be learned from, in the order of their hashes."""
    weight = objects.columns.get("weight", np.ones(len(objects)))
    usable = np.flatnonzero(objects.has_data & np.isfinite(objects.columns["redshift"]) & (weight > 0))
    order = usable[np.argsort(hash_ids(objects.ids[usable]), kind="stable")]
    objects = objects[order]
    others = {name: values for name, values in objects.columns.items() if name not in ("redshift", "weight")}
    return replace(objects, columns=others), objects.columns["redshift"], weight[order]


def training_data(
    public: Public, track: Track, seed: int, targets: Callable[[], Iterator[Photometry]] | None = None
) -> Training:
    """What a code is given on a track. `targets` gives the objects to be estimated: by default, the test set."""
    manifest = public.manifest
    return Training(
        *labelled(public.whole("train", track)),
        grid=manifest.grid,
        reference=reference_index(track.bands, manifest.reference_band),
        unlabelled=Unlabelled(targets or partial(public.chunks, "test", track)),
        filters=public.filters(track.bands),
        templates=public.seds("templates"),
        stars=public.seds("stars"),
        quasars=public.seds("quasars"),
        exact_templates=manifest.exact_templates,
        seed=seed,
    )


def lacking(code: AnyCode, public: Public, track: Track) -> str | None:
    """What the code needs and the track does not have."""
    manifest = public.manifest
    has = {
        "training": track.train_size >= FEWEST_TRAINING,
        "filters": manifest.filters.keys() >= set(track.bands) and bool(manifest.seds.get("templates")),
    }
    absent = [NEEDS[need] for need in sorted(code.needs) if not has[need]]
    return f"it needs {' and '.join(absent)}, which this challenge lacks" if absent else None


def as_given(data: Training) -> Training:
    """A copy, which a code may change without harm, and which has no positions."""
    data = data[np.arange(len(data))]
    return replace(data, photometry=without_positions(data.photometry))


def train(code: Code, data: Training) -> Trained:
    function = code.function("train")
    # A sum's rounding depends on how many threads share it, and training would amplify the difference.
    with code.blamed(), threadpool_limits(1, user_api="blas"):
        return Trained(code, function(as_given(data)))


def apply(
    trained: Trained,
    grid: Floats,
    chunks: Iterable[Photometry],
    scheduler: str | None = None,
    familiarity: Familiarity | None = None,
) -> Iterator[ResultRows]:
    """The estimates, in order. With `familiarity` they have its columns too."""
    return map_chunks(partial(_estimate_and_flag, trained, grid, familiarity), limited(chunks), scheduler)


def in_chunks(photometry: Photometry) -> Iterator[Photometry]:
    return (photometry[rows] for rows in spans(len(photometry), CHUNK))


def limited(chunks: Iterable[Photometry]) -> Iterator[Photometry]:
    """The same objects, no more than `CHUNK` at a time. A reader takes a size as a hint alone."""
    return (part for chunk in chunks for part in in_chunks(chunk))


def _estimate_and_flag(
    trained: Trained, grid: Floats, familiarity: Familiarity | None, photometry: Photometry
) -> ResultRows:
    # The code gets a copy, since it may write into its input.
    rows = estimate_chunk(trained, grid, photometry[np.arange(len(photometry))])
    return replace(rows, columns={**rows.columns, **familiarity.columns(photometry)}) if familiarity else rows


def estimate_chunk(trained: Trained, grid: Floats, photometry: Photometry) -> ResultRows:
    """Objects with no data never reach the code, and get no prediction."""
    code = trained.code
    seen = photometry.has_data
    photometry = without_positions(photometry)
    if seen.all():
        given = photometry
    elif seen.any():
        given = photometry[seen]
    else:
        # The code must still say which columns it writes.
        given = replace(
            photometry[:1], flux=np.ones((1, len(photometry.bands))), error=np.ones((1, len(photometry.bands)))
        )
    estimate = code.function("estimate")
    with code.blamed():
        estimates = estimate(trained.state, given)
    if not isinstance(estimates, Estimates) or (estimates.z is None and estimates.pdf is None):
        raise Refusal(f"The code {code.name} must return Estimates(z=..., pdf=...), with one or both.")

    def checked(name: str, values: Any, *cell: int, kind: type | None = float) -> Array:
        with code.blamed():
            array = np.asarray(values, kind)
        if array.shape != (len(given), *cell):
            raise Refusal(
                f"The code {code.name} returned {name} of shape {array.shape}; it must be {(len(given), *cell)}."
            )
        return array

    def spread(values: Array, blank: float = np.nan) -> Array:
        values = values.astype(float) if values.dtype.kind in "iub" else values
        if seen.all():
            return values
        full = np.full((len(seen), *values.shape[1:]), blank, values.dtype)
        full[seen] = values[: seen.sum()]
        return full

    if estimates.grid is not None:
        with code.blamed():
            grid = checked_grid(np.asarray(estimates.grid, float), len(estimates.grid), "Estimates.grid")
    pdfs = None if estimates.pdf is None else gridded(grid, checked("pdf", estimates.pdf, len(grid)))
    z = point_estimate(pdfs, "best") if estimates.z is None and pdfs else checked("z", estimates.z)
    columns = {"z_phot": spread(z)}
    for name, values in estimates.columns.items():
        if name in ("id", "z_phot", "pdf", IN_TRAINING, NOVELTY) or not name.isidentifier():
            raise Refusal(f"The code {code.name} returned a column called {name!r}. Give it another name.")
        columns[name] = spread(checked(name, values, kind=None))
    if pdfs is None:
        return ResultRows(photometry.ids, columns)
    return ResultRows(photometry.ids, columns, spread(pdfs.y.astype(np.float32), 0), grid)
