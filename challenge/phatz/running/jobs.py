"""Whole jobs: a code on a stream of objects, out of fold, or on a challenge's track."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from phatz.arrays import Array
from phatz.catalogues.photometry import Photometry
from phatz.content import source_digest
from phatz.estimation.contract import Training
from phatz.progress import progress
from phatz.public import Public, Track
from phatz.randomness import uniform_by_id
from phatz.results.write import Provenance, ResultRows, write_result
from phatz.running import digests, runner
from phatz.running.codes import Code, Trained
from phatz.running.familiarity import Familiarity, without_positions
from phatz.running.finding import AnyCode
from phatz.running.programs import Program
from phatz.running.resume import Checkpoint, checkpoint
from phatz.tables.ids import IdIndex


def run_track(
    code: AnyCode, public: Public, track: Track, out: Path, seed: int = 0, scheduler: str | None = None
) -> None:
    """Train on a track, and write the estimates of its test set."""
    data = runner.training_data(public, track, seed)
    chunks = public.chunks("test", track, runner.CHUNK)
    write_estimates(out, code, data, chunks, total=track.test_size, disjoint=True, scheduler=scheduler)


def write_estimates(
    out: Path,
    code: AnyCode | Trained,
    data: Training,
    chunks: Iterable[Photometry],
    *,
    total: int | None = None,
    disjoint: bool = False,
    scheduler: str | None = None,
) -> None:
    """Write what `estimates` gives, going on from an interrupted run if nothing has changed since."""
    with checkpoint(out) as kept:
        rows = estimates(code, data, chunks, disjoint=disjoint, scheduler=scheduler, kept=kept)
        write_rows(out, rows, code.code if isinstance(code, Trained) else code, data, total)


def write_rows(out: Path, rows: Iterator[ResultRows], code: AnyCode, data: Training, total: int | None) -> None:
    """Write a result that says what made it, under a progress bar of `total` objects."""

    def counted() -> Iterator[ResultRows]:
        with progress(code.name, total) as advance:
            for chunk in rows:
                advance(len(chunk.ids))
                yield chunk

    training = digests.of_training_set(data) if len(data) else None
    write_result(out, counted(), Provenance(code.name, code.settings, data.seed, training))


def estimates(
    code: AnyCode | Trained,
    data: Training,
    chunks: Iterable[Photometry],
    *,
    disjoint: bool = False,
    scheduler: str | None = None,
    kept: Checkpoint | None = None,
) -> Iterator[ResultRows]:
    """The estimates of a code, which is first trained on `data` unless it has been.

    With a training set, they have `in_training` and `novelty`. `disjoint` says that no object is a training object.
    """
    familiarity = Familiarity(data.photometry, data.reference, disjoint) if len(data) else None
    if isinstance(code, Program):
        return _of_program(code, data, chunks, familiarity)
    trained = train_with_bar(code, data) if isinstance(code, Code) else code
    if kept is None:
        return runner.apply(trained, data.grid, chunks, scheduler, familiarity)
    return _resumed(trained, data, runner.limited(chunks), familiarity, scheduler, kept)


def train_with_bar(code: Code, data: Training) -> Trained:
    with progress(f"Training {code.name}", None):
        return runner.train(code, data)


def out_of_fold(
    code: AnyCode, data: Training, everyone: Photometry, folds: int, scheduler: str | None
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
            rest = data[fold_of(data.photometry) != fold]
            yield from estimates(code, rest, [held], disjoint=True, scheduler=scheduler)


def _resumed(
    trained: Trained,
    data: Training,
    chunks: Iterator[Photometry],
    familiarity: Familiarity | None,
    scheduler: str | None,
    kept: Checkpoint,
) -> Iterator[ResultRows]:
    """The first chunk is always estimated afresh, and its result is part of the key.

    That catches what no list of inputs can: a file that the code reads, a library's upgrade, an unseeded draw.
    """
    (first,) = runner.apply(trained, data.grid, [next(chunks)], None, familiarity)
    key = digests.of(
        source_digest(),
        trained.code.digest,
        repr(trained.code.settings),
        digests.of_training(data),
        digests.of_photometry(runner.drawn_sample(data)),
        digests.of_rows(first),
    )
    yield first
    compute = partial(runner.apply, trained, data.grid, scheduler=scheduler, familiarity=familiarity)
    yield from kept.run(key[:32], compute, chunks)


def _of_program(
    program: Program, data: Training, chunks: Iterable[Photometry], familiarity: Familiarity | None
) -> Iterator[ResultRows]:
    """A program answers in its own order, so the flags are noted as it is given the objects, and joined by id."""
    noted: list[dict[str, Array]] = []

    def given() -> Iterator[Photometry]:
        for chunk in chunks:
            noted.append({"id": chunk.ids, **(familiarity.columns(chunk) if familiarity else {})})
            yield without_positions(chunk)

    index = None
    for rows in program.estimate(runner.as_given(data), given()):
        if index is None:
            flags = {name: np.concatenate([part[name] for part in noted]) for name in noted[0]}
            index = IdIndex(flags.pop("id"))
        places = index.locate(rows.ids)
        yield replace(rows, columns={**rows.columns, **{name: values[places] for name, values in flags.items()}})
