"""A result as a stream of ids, point estimates and PDFs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from phatz.arrays import Array, Floats, Ids
from phatz.chunks import map_chunks
from phatz.errors import Refusal
from phatz.files import user_path
from phatz.progress import progress
from phatz.results.meaning import Meaning, Purpose, interpret, may_be_a_result
from phatz.results.options import ReadOptions
from phatz.results.parts import Part, find_parts
from phatz.results.pdf_columns import PdfColumns, no_usable_pdf
from phatz.tables.ids import canonical_ids, refuse_repeats, require_ids
from phatz.tables.memory import is_bare
from phatz.tables.names import alternatives
from phatz.tables.numbers import numbers
from phatz.tables.read import is_path, open_table
from phatz.tables.redshifts import redshifts
from phatz.tables.table import BLOCK_VALUES, Block, Column, Limits

if TYPE_CHECKING:
    from phatz.pdfs.forms import Pdfs

Output = TypeVar("Output")


@dataclass(frozen=True)
class Predictions:
    ids: Ids
    #: NaN where there is no prediction.
    z: Floats
    pdfs: "Pdfs | None" = None
    columns: dict[str, Array] = field(default_factory=dict)


@dataclass(frozen=True)
class Chunk:
    """Rows whose PDFs are still on disk, so that a worker can be the one to read them."""

    source: str
    ids: Ids
    point: Floats | str
    columns: dict[str, Array]
    block: Block
    pdfs: PdfColumns | None

    def load(self) -> Predictions:
        pdfs = self.pdfs.load(self.block, self.source) if self.pdfs else None
        if not isinstance(self.point, str):
            return Predictions(self.ids, self.point, pdfs, self.columns)
        from phatz.pdfs.summaries import point_estimate

        assert pdfs is not None
        return Predictions(self.ids, point_estimate(pdfs, self.point), pdfs, self.columns)


class Result:
    """One code's output: a file, a folder or glob of files, a list of those, or a table in memory."""

    def __init__(
        self,
        source: Any,
        options: ReadOptions | None = None,
        limits: Limits | None = None,
        label: str | None = None,
        **purpose: Any,
    ) -> None:
        """`purpose` takes the fields of `Purpose`, such as `pdfs_only=True`."""
        self._purpose = Purpose(**purpose)
        self.label = label or _label(source)
        self.parts = find_parts(source, self.label)
        self.options = options or ReadOptions()
        self.limits = limits or Limits()
        first = self._first = self._interpret(self.parts[0])
        #: What each column of the first file is taken for.
        self.reading = first.reading()
        self.made_by = first.made_by()
        self.point = first.point_name
        self.point_is_of_pdf = isinstance(first.point, str)
        self.guessed = first.guessed
        self.has_pdfs = first.pdfs is not None
        self.id_name = first.ids.name if first.ids else None
        self.needs_ids = first.ids is None
        #: Whether the ids are only the rows' numbers, from 0.
        self.is_positional = self.needs_ids and self.options.ids is None

    def describe(self) -> str:
        """Which columns are used, and which are not, in one line."""
        said = [f"ids: {self.id_name or ('none' if self.is_positional else 'from --ids')}"]
        if not self._purpose.pdfs_only:
            said.append(f"point estimate: {self.point}{' of the PDF' if self.point_is_of_pdf else ''}")
        said.append(f"PDFs: {self._first.pdfs.description if self._first.pdfs else 'none'}")
        return "; ".join([*said, *self.reading.remarks()])

    def has_column(self, name: str) -> bool:
        return self._first.table.find(name) is not None

    @property
    def paths(self) -> list[Path]:
        """Every file that is read."""
        sources = [*(source for part in self.parts for source in part.sources), self.options.ids]
        return [user_path(source) for source in sources if is_path(source)]

    def chunks(self, extra: Sequence[str] = (), pdfs: bool = True, most: int = BLOCK_VALUES) -> Iterator[Chunk]:
        """Of about `most` rows at most, with the `extra` columns as they are.

        What concerns the whole file is refused after the last chunk.
        """
        given = _given_ids(self.options, self.limits) if self.needs_ids and not self.is_positional else None
        seen: list[Ids] = []
        rows = 0
        for meaning in chain([self._first], map(self._like_the_first, self.parts[1:])):
            table = meaning.table
            form = meaning.pdfs if pdfs or not meaning.ids else None
            others = [table.require(name) for name in extra]
            scalars = [column for column in (meaning.ids, meaning.point, *others) if isinstance(column, Column)]
            size = min(most, BLOCK_VALUES // max(8, form.width if form else 0))
            for block in table.blocks([*scalars, *(form.columns if form else ())], size):
                start = rows
                rows += block.rows
                self.limits.check_rows(self.label, rows)
                arrays = dict(zip(scalars, block.read(scalars), strict=True))
                if meaning.ids:
                    ids = canonical_ids(arrays[meaning.ids], table.source)
                else:
                    ids = np.arange(start, rows) if given is None else given[start:rows]
                if len(ids) < block.rows:
                    continue
                refuse_repeats(ids, table.source)
                seen.append(ids)
                point = meaning.point
                z = point if isinstance(point, str) else redshifts(arrays[point], point.name, table.source)
                columns = {name: arrays[column] for name, column in zip(extra, others, strict=True)}
                yield Chunk(table.source, ids, z, columns, block, form)
        if given is not None and rows != len(given):
            raise Refusal(
                f"{self.label} has {rows:,} rows, but --ids gives {len(given):,}. They must match row by row."
            )
        if not rows:
            raise Refusal(f"{self.label} has no rows. Write it again.")
        refuse_repeats(np.concatenate(seen), self.label)

    def column(self, name: str) -> tuple[Ids, Floats]:
        """The ids, and one whole column as numbers."""
        chunks = self.chunks([name], pdfs=False)
        pairs = [(chunk.ids, numbers(chunk.columns[name], name, chunk.source)) for chunk in chunks]
        ids, values = map(np.concatenate, zip(*pairs, strict=True))
        return ids, values

    def ids(self) -> Ids:
        """In the order of the rows."""
        return np.concatenate([chunk.ids for chunk in self.chunks(pdfs=False)])

    def map(
        self,
        task: Callable[[Predictions, Any], Output],
        context: Callable[[Ids], Any] = lambda _: None,
        scheduler: str | None = None,
        extra: Sequence[str] = (),
        bar: bool = True,
    ) -> Iterator[Output]:
        """`task` on each chunk, in parallel. `context` runs here, and gives a task what it must know of its ids."""
        points = pdfs = 0
        jobs = ((chunk, context(chunk.ids)) for chunk in self.chunks(extra))
        first = self._first.pdfs.columns[0] if self._first.pdfs else self._first.ids
        with progress(self.label, first.rows if first and len(self.parts) == 1 else None, bar) as advance:
            for output, rows, with_point, with_pdf in map_chunks(partial(_apply, task), jobs, scheduler):
                points += with_point
                pdfs += with_pdf
                advance(rows)
                yield output
        if self.has_pdfs and not pdfs:
            raise no_usable_pdf(self.label)
        if not points:
            raise Refusal(
                f"{self.label} has no redshift between −1 and 99 in {self.point!r}. Name another with --point."
            )

    def _interpret(self, part: Part) -> Meaning:
        table = part.open(self.limits, self.options.table, partial(may_be_a_result, options=self.options))
        return interpret(table, self.options, self._purpose)

    def _like_the_first(self, part: Part) -> Meaning:
        meaning = self._interpret(part)
        kind = (meaning.point_name.lower(), meaning.pdfs is not None, meaning.ids is None)
        if kind != (self.point.lower(), self.has_pdfs, self.needs_ids):
            raise Refusal(
                f"{part.label} has other columns than {self.parts[0].label}, so they are not one result. "
                "Give different codes as separate arguments."
            )
        return meaning


def _label(source: Any) -> str:
    first, *rest = source if isinstance(source, list) and source else [source]
    return (f"{first} and {len(rest):,} more" if rest else str(first)) if is_path(first) else "the result"


def _apply(task: Callable[[Predictions, Any], Output], job: tuple[Chunk, Any]) -> tuple[Output, int, int, int]:
    predictions = job[0].load()
    with_pdf = 0 if predictions.pdfs is None else int(predictions.pdfs.usable.sum())
    return task(predictions, job[1]), len(predictions.ids), int(np.isfinite(predictions.z).sum()), with_pdf


def _given_ids(options: ReadOptions, limits: Limits) -> Ids:
    source = options.ids
    bare = is_bare(source) or isinstance(source, list | tuple | range)
    table = open_table({"id": source} if bare else source, None if is_path(source) else "--ids", limits)
    named = table.columns[0] if len(table.columns) == 1 else table.find(*alternatives(options.id))
    column = require_ids(table, named.name if named else None)
    return canonical_ids(table.read([column])[0], table.source)
