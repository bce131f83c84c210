"""Several results on one grid, with their rows matched by id, without holding their PDFs in memory."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from phatz.arrays import Floats, Ids, Ints
from phatz.chunks import spans
from phatz.errors import Refusal
from phatz.estimation.densities import gaussians
from phatz.results.read import Predictions, Result
from phatz.results.truth import Truth
from phatz.tables.ids import IdIndex

MOST_NODES = 1501
#: Values of held-out PDFs to learn from, over all codes.
LEARNING_VALUES = 20_000_000
FEWEST = 50
ROWS = 2000


@dataclass(frozen=True)
class Source:
    """A result, as PDFs on a grid. One with only point estimates gets a Gaussian of σ = `width` × (1 + z)."""

    result: Result
    grid: Floats
    width: float = np.nan

    def chunks(self, bar: bool = True) -> Iterator[tuple[Ids, Floats]]:
        return self.result.map(self._gridded, bar=bar)

    def _gridded(self, predictions: Predictions, _: None) -> tuple[Ids, Floats]:
        if predictions.pdfs is not None:
            return predictions.ids, predictions.pdfs.on_grid(self.grid).astype(np.float32)
        z = np.nan_to_num(predictions.z)
        pdf = np.concatenate(
            [gaussians(z[rows], self.width * (1 + z[rows]), self.grid) for rows in spans(len(z), ROWS)]
        )
        return predictions.ids, (pdf * np.isfinite(predictions.z)[:, None]).astype(np.float32)


def common_grid(results: Sequence[Result], truth: Truth) -> Floats:
    """Even, as fine as the finest of theirs, and wide enough for all."""
    low, high, step = np.inf, -np.inf, np.inf
    for result in results:
        pdfs = next(result.chunks()).load().pdfs
        if pdfs is not None and pdfs.shared:
            low, high, step = min(low, pdfs.x[0, 0]), max(high, pdfs.x[0, -1]), min(step, np.median(np.diff(pdfs.x[0])))
        else:
            low, high, step = min(low, 0), max(high, np.ceil(1.25 * truth.z.max() + 0.5)), min(step, 0.005)
    return np.linspace(low, high, int(np.clip(round((high - low) / step) + 1, 3, MOST_NODES))).round(9)


def point_width(result: Result, truth: Truth) -> float:
    """The robust scatter of a result that has no PDFs."""
    if result.has_pdfs:
        return np.nan
    errors = []
    for ids, z in result.map(lambda predictions, _: (predictions.ids, predictions.z)):
        rows = truth.index.locate(ids)
        errors.append(((z - truth.z[rows]) / (1 + truth.z[rows]))[(rows >= 0) & np.isfinite(z)])
    known = np.concatenate(errors)
    return 1.48 * float(np.median(np.abs(known))) if len(known) else 1.0


def held_out(sources: Sequence[Source], truth: Truth) -> tuple[list[Floats], Truth]:
    """Each source's PDFs of a random sample of the objects that all of them and the truth have."""
    shared = truth.weight > 0
    for source in sources:
        rows = truth.index.locate(source.result.ids())
        shared &= np.isin(np.arange(len(truth)), rows)
    if shared.sum() < FEWEST:
        raise Refusal(
            f"{truth.source} and the --learn files have {shared.sum()} objects in common, and {FEWEST} are needed. "
            "Give held-out predictions, such as those of `phatz run --folds`, with their truth."
        )
    truth = truth.select(np.flatnonzero(shared)[: max(LEARNING_VALUES // (len(sources) * len(sources[0].grid)), 2000)])
    pdfs = [np.zeros((len(truth), len(source.grid))) for source in sources]
    for source, values in zip(sources, pdfs, strict=True):
        for ids, pdf in source.chunks():
            rows = truth.index.locate(ids)
            values[rows[rows >= 0]] = pdf[rows >= 0]
    return pdfs, truth


def aligned(sources: Sequence[Source], scratch: Path) -> Iterator[tuple[Ids, list[Floats]]]:
    """Every object of any source, with zeros from those that lack it.

    Sources whose rows are in the first one's order are read beside it. The rest wait in scratch files.
    """
    first, *rest = sources
    order = first.result.ids() if rest else np.empty(0)
    with ExitStack() as stack:
        others = [
            _InStep(source)
            if np.array_equal(source.result.ids(), order)
            else _Spool(source, stack.enter_context(tempfile.TemporaryFile(dir=scratch)))
            for source in rest
        ]
        for ids, pdf in first.chunks():
            for rows in spans(len(ids), ROWS):
                yield ids[rows], [pdf[rows], *(other.take(ids[rows]) for other in others)]
        for source in others:
            left = source.left()
            for ids in (left[rows] for rows in spans(len(left), ROWS)):
                yield ids, [np.zeros((len(ids), len(first.grid)), np.float32), *(other.take(ids) for other in others)]


class _InStep:
    def __init__(self, source: Source) -> None:
        self._chunks, self._ahead = source.chunks(bar=False), np.zeros((0, len(source.grid)), np.float32)

    def take(self, ids: Ids) -> Floats:
        """The next rows; and once those run out, zeros for the objects that only other sources have."""
        while len(self._ahead) < len(ids):
            _, pdf = next(self._chunks, (ids, np.zeros((len(ids), self._ahead.shape[1]), np.float32)))
            self._ahead = np.concatenate([self._ahead, pdf])
        taken, self._ahead = np.split(self._ahead, [len(ids)])
        return taken

    def left(self) -> Ids:
        # A result with no usable row is refused only when it is read past its end.
        next(self._chunks, None)
        return np.empty(0, int)


class _Spool:
    def __init__(self, source: Source, file: IO[bytes]) -> None:
        self._file, self._nodes = file, len(source.grid)
        parts = []
        for ids, pdf in source.chunks():
            file.write(pdf.data)
            parts.append(ids)
        file.flush()
        self._ids = np.concatenate(parts)
        self._index = IdIndex(self._ids)
        self._taken = np.zeros(len(self._ids), bool)

    def take(self, ids: Ids) -> Floats:
        rows: Ints = self._index.locate(ids)
        self._taken[rows[rows >= 0]] = True
        # Mapped afresh each time, so that pages already read stop counting as this process's memory.
        stored = np.memmap(self._file, np.float32, "r", shape=(len(self._ids), self._nodes))
        return np.where((rows >= 0)[:, None], stored[rows], 0)

    def left(self) -> Ids:
        """The objects not yet taken."""
        return self._ids[~self._taken]
