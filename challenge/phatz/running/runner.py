"""Trains a code on a challenge's public data, and applies it a chunk at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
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
from phatz.randomness import hash_ids, uniform_by_id
from phatz.results.grids import checked as checked_grid
from phatz.results.write import ResultRows
from phatz.running.codes import NEEDS, Code, Trained

CHUNK = 2000
UNLABELLED = 20_000


def training_data(
    public: Public, track: Track, seed: int, targets: Callable[[], Iterator[Photometry]] | None = None
) -> Training:
    manifest, objects = public.manifest, public.whole("train", track)
    weight = objects.columns.get("weight", np.ones(len(objects)))
    usable = np.flatnonzero(objects.has_data & np.isfinite(objects.columns["redshift"]) & (weight > 0))
    order = usable[np.argsort(hash_ids(objects.ids[usable]))]
    objects = objects[order]
    labels = {"redshift", "weight"}
    photometry = replace(objects, columns={name: v for name, v in objects.columns.items() if name not in labels})

    @cache
    def unlabelled() -> Photometry:
        some = sample(targets() if targets else public.chunks("test", track), UNLABELLED)
        return some[some.has_data]

    templates, stars, quasars = (public.seds(kind) for kind in ("templates", "stars", "quasars"))
    return Training(
        photometry,
        objects.columns["redshift"],
        weight[order],
        manifest.grid,
        reference_index(track.bands, manifest.reference_band),
        unlabelled,
        public.filters(track.bands),
        templates,
        stars,
        quasars,
        manifest.exact_templates,
        seed,
    )


def lacking(code: Code, public: Public, track: Track) -> str | None:
    """What the code needs and the track does not have."""
    manifest = public.manifest
    has = {
        "training": track.train_size >= FEWEST_TRAINING,
        "filters": manifest.filters.keys() >= set(track.bands) and bool(manifest.seds.get("templates")),
    }
    absent = [NEEDS[need] for need in sorted(code.needs) if not has[need]]
    return f"it needs {' and '.join(absent)}, which this challenge lacks" if absent else None


def train(code: Code, data: Training) -> Trained:
    module = code.module()
    # A sum's rounding depends on how many threads share it, and training would amplify the difference.
    with code.blamed(), threadpool_limits(1, user_api="blas"):
        return Trained(code, module.train(data))


def apply(
    trained: Trained, grid: Floats, chunks: Iterable[Photometry], scheduler: str | None = None
) -> Iterator[ResultRows]:
    return map_chunks(partial(estimate_chunk, trained, grid), chunks, scheduler)


def in_chunks(photometry: Photometry) -> Iterator[Photometry]:
    return (photometry[rows] for rows in spans(len(photometry), CHUNK))


def out_of_fold(
    code: Code, data: Training, everyone: Photometry, folds: int, scheduler: str | None
) -> Iterator[ResultRows]:
    """Each training object, as estimated by the code trained on the other folds."""

    def fold_of(objects: Photometry) -> Array:
        if "fold" in objects.columns and len(np.unique(everyone.columns["fold"])) == folds:
            return np.searchsorted(np.unique(everyone.columns["fold"]), objects.columns["fold"])
        return (uniform_by_id(objects.ids, 1, data.seed)[:, 0] * folds).astype(int)

    kept = {name: values for name, values in everyone.columns.items() if name in data.photometry.columns}
    for fold in range(folds):
        held = replace(everyone, columns=kept)[fold_of(everyone) == fold]
        if len(held):
            yield from apply(train(code, data[fold_of(data.photometry) != fold]), data.grid, in_chunks(held), scheduler)


def estimate_chunk(trained: Trained, grid: Floats, photometry: Photometry) -> ResultRows:
    """Objects with no data never reach the code, and get no prediction."""
    code, seen = trained.code, photometry.has_data
    if seen.all():
        given = photometry
    elif seen.any():
        given = photometry[seen]
    else:
        # The code must still say which columns it writes.
        given = replace(
            photometry[:1], flux=np.ones((1, len(photometry.bands))), error=np.ones((1, len(photometry.bands)))
        )
    with code.blamed():
        estimates = code.module().estimate(trained.state, given)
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
        if name in ("id", "z_phot", "pdf") or not name.isidentifier():
            raise Refusal(f"The code {code.name} returned a column called {name!r}. Give it another name.")
        columns[name] = spread(checked(name, values, kind=None))
    if pdfs is None:
        return ResultRows(photometry.ids, columns)
    return ResultRows(photometry.ids, columns, spread(pdfs.y.astype(np.float32), 0), grid)
