"""A result as a stream of ids, point estimates and PDFs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from phatz.arrays import Array, Floats, Ids
from phatz.chunks import map_chunks
from phatz.errors import Refusal, check_format
from phatz.files import user_path
from phatz.progress import progress
from phatz.results.options import STATISTICS, ReadOptions
from phatz.results.parts import Part, find_parts
from phatz.results.pdf_columns import PdfColumns, find_pdfs, gaussians
from phatz.results.write import FORMAT_KEY, FORMAT_VERSION
from phatz.tables.ids import canonical_ids, find_ids, refuse_repeats, require_ids
from phatz.tables.memory import is_bare
from phatz.tables.read import is_path, open_table
from phatz.tables.redshifts import find_estimate, redshifts
from phatz.tables.table import BLOCK_VALUES, Block, Column, Limits, Table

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
class _Meaning:
    """What the columns of one file are."""

    table: Table
    ids: Column | None
    point: Column | str
    pdfs: PdfColumns | None

    @property
    def point_name(self) -> str:
        return self.point if isinstance(self.point, str) else self.point.name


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
        pdfs_only: bool = False,
    ) -> None:
        """With `pdfs_only`, PDFs are required and the file's own point estimates are not looked for."""
        self._pdfs_only = pdfs_only
        self.label = label or _label(source)
        self.parts = find_parts(source, self.label)
        self.options, self.limits = options or ReadOptions(), limits or Limits()
        self._first = self._interpret(self.parts[0])
        self.point = self._first.point_name
        self.has_pdfs = self._first.pdfs is not None
        self.needs_ids = self._first.ids is None

    def describe(self) -> str:
        """Which columns are used."""
        first = self._first
        point = f"{self.point} of the PDF" if isinstance(first.point, str) else self.point
        pdfs = first.pdfs.description if first.pdfs else "none"
        point = "" if self._pdfs_only else f"point estimate: {point}; "
        return f"ids: {first.ids.name if first.ids else 'from --ids'}; {point}PDFs: {pdfs}"

    def has_column(self, name: str) -> bool:
        return self._first.table.find(name) is not None

    @property
    def paths(self) -> list[Path]:
        """Every file that is read."""
        sources = [*(source for part in self.parts for source in part.sources), self.options.ids]
        return [user_path(source) for source in sources if is_path(source)]

    def chunks(self, extra: Sequence[str] = (), pdfs: bool = True) -> Iterator[Chunk]:
        """With the `extra` columns as they are. What concerns the whole file is refused after the last chunk."""
        given = _given_ids(self.options.ids, self.limits) if self.needs_ids else np.empty(0)
        seen: list[Ids] = []
        rows = 0
        for meaning in chain([self._first], map(self._like_the_first, self.parts[1:])):
            table, form = meaning.table, meaning.pdfs if pdfs or not meaning.ids else None
            others = [table.require(name) for name in extra]
            scalars = [column for column in (meaning.ids, meaning.point, *others) if isinstance(column, Column)]
            size = BLOCK_VALUES // max(8, form.width if form else 0)
            for block in table.blocks([*scalars, *(form.columns if form else ())], size):
                self.limits.check_rows(self.label, rows := rows + block.rows)
                arrays = dict(zip(scalars, block.read(scalars), strict=True))
                ids = (
                    canonical_ids(arrays[meaning.ids], table.source) if meaning.ids else given[rows - block.rows : rows]
                )
                if len(ids) < block.rows:
                    continue
                refuse_repeats(ids, table.source)
                seen.append(ids)
                point = meaning.point
                z = point if isinstance(point, str) else redshifts(arrays[point], point.name, table.source)
                columns = {name: arrays[column] for name, column in zip(extra, others, strict=True)}
                yield Chunk(table.source, ids, z, columns, block, form)
        if self.needs_ids and rows != len(given):
            raise Refusal(
                f"{self.label} has {rows:,} rows, but --ids gives {len(given):,}. They must match row by row."
            )
        if not rows:
            raise Refusal(f"{self.label} has no rows. Write it again.")
        refuse_repeats(np.concatenate(seen), self.label)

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
                points, pdfs = points + with_point, pdfs + with_pdf
                advance(rows)
                yield output
        if self.has_pdfs and not pdfs:
            raise Refusal(
                f"{self.label} has no usable PDF: every row is zero, negative or has NaN. "
                "If they are log-probabilities, write their exponentials."
            )
        if not points:
            raise Refusal(
                f"{self.label} has no redshift between −1 and 99 in {self.point!r}. Name another with --point."
            )

    def _interpret(self, part: Part) -> _Meaning:
        table, options = part.open(self.limits), self.options
        version = table.find(FORMAT_KEY)
        if version and (block := next(table.blocks([version]), None)):
            check_format(block.read([version])[0][0], FORMAT_VERSION, table.source)
        stated = table.meta.get(FORMAT_KEY, FORMAT_VERSION)
        check_format(
            stated.decode(errors="replace") if isinstance(stated, bytes) else stated, FORMAT_VERSION, table.source
        )

        pdfs = find_pdfs(table, options)
        if options.point and not table.find(options.point):
            present = (name for name in options.point.split(",") if table.find(name) or (pdfs and name in STATISTICS))
            options = replace(options, point=next(present, options.point))
        point: Column | str
        if pdfs and (options.point in STATISTICS or self._pdfs_only):
            point = "mean" if self._pdfs_only else str(options.point)
        elif self._pdfs_only and not options.error:
            raise Refusal(
                f"{table.source} has no PDFs; its columns are: {table.names()}. "
                "To take each estimate as a Gaussian, name the column of widths with --error."
            )
        elif options.point in STATISTICS and not table.find(str(options.point)):
            raise Refusal(f"{table.source} has no PDFs to take the {options.point} of. Give --point a column instead.")
        else:
            point = table.require(options.point) if options.point else find_estimate(table, not pdfs) or "best"
        if options.error and not pdfs and isinstance(point, Column):
            pdfs = gaussians(point, table.require(options.error))
        ids = find_ids(table)
        if ids and ids == point:
            raise Refusal(f"{table.source}: {ids.name!r} cannot be both the id and the redshift. Give each a column.")
        if ids is None and options.ids is None:
            raise Refusal(
                f"{table.source} has no id column (its columns are: {table.names()}), and rows are never paired by "
                "position. Call one column 'id', or name with --ids a table that has the ids in the same order."
            )
        return _Meaning(table, ids, point, pdfs)

    def _like_the_first(self, part: Part) -> _Meaning:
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


def _given_ids(source: Any, limits: Limits) -> Ids:
    bare = is_bare(source) or isinstance(source, list | tuple | range)
    table = open_table({"id": source} if bare else source, None if is_path(source) else "--ids", limits)
    column = require_ids(table, table.columns[0].name if len(table.columns) == 1 else None)
    return canonical_ids(table.read([column])[0], table.source)
