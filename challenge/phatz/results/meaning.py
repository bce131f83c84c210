"""What the columns of one file of a result are. It is decided here, once."""

from collections.abc import Sequence
from dataclasses import dataclass

from phatz.errors import Refusal, check_format
from phatz.results.options import NONE, STATISTICS, ReadOptions
from phatz.results.pdf_columns import PdfColumns, find_pdfs, gaussians, is_eazy_data
from phatz.results.pdf_names import all_series, named_as_pdfs, vectors
from phatz.results.write import FORMAT_KEY, FORMAT_VERSION, IN_TRAINING, NOVELTY, PROVENANCE_KEY
from phatz.tables.ids import choose_ids, preferred_ids
from phatz.tables.names import alternatives
from phatz.tables.numbers import as_text
from phatz.tables.reading import Reading
from phatz.tables.redshifts import estimate_candidates, find_estimate, is_main_estimate
from phatz.tables.table import Column, Table


@dataclass(frozen=True)
class Purpose:
    """What a command needs of a result, and what else it knows."""

    #: PDFs are required, and the file's own point estimates are not looked for.
    pdfs_only: bool = False
    #: A file with no ids is read in its order, since it is joined to nothing.
    positional: bool = False
    #: The options were given for this result alone, so `grid` and `error` overrule what the file says.
    sole: bool = False
    #: The truth that it will be joined to, which `id` and `table` may be meant for.
    truth: Table | None = None


@dataclass(frozen=True)
class Meaning:
    table: Table
    #: None if they come from `ReadOptions.ids`, or are not needed.
    ids: Column | None
    #: A column, or one of `STATISTICS`.
    point: Column | str
    pdfs: PdfColumns | None
    #: Whether the point estimate is only the likeliest column: neither the user's choice nor a code's main one.
    guessed: bool
    notes: Sequence[str]

    @property
    def point_name(self) -> str:
        return self.point if isinstance(self.point, str) else self.point.name

    def reading(self) -> Reading:
        table = self.table
        roles = {
            table.find(FORMAT_KEY): "format version",
            table.find(IN_TRAINING): "marks the training objects",
            table.find(NOVELTY): "distance from the training set",
        }
        if self.pdfs:
            roles.update(dict.fromkeys(self.pdfs.columns, "PDFs"))
            roles.update(dict.fromkeys(self.pdfs.sides, "grid or form of the PDFs"))
        if isinstance(self.point, Column):
            roles[self.point] = "point estimate"
        roles[self.ids] = "ids"
        return Reading(table, {column: role for column, role in roles.items() if column}, self.notes)

    def made_by(self) -> str | None:
        """The provenance that phatz stored, as JSON."""
        stored = self.table.header(self.table.columns[0]).get(PROVENANCE_KEY)
        return None if stored is None else as_text(stored)


def may_be_a_result(table: Table, options: ReadOptions) -> bool:
    """Whether one of a file's several tables has anything to score."""
    named = [*alternatives(options.point), *alternatives(options.pdf)]
    if named and set(named).isdisjoint((*STATISTICS, NONE)):
        return table.find(*named) is not None
    has_pdfs = table.find("pdf_name") or all_series(table) or any(named_as_pdfs(c.name) for c in vectors(table))
    return bool(has_pdfs or estimate_candidates(table))


def interpret(table: Table, options: ReadOptions, purpose: Purpose) -> Meaning:
    _check_version(table)
    if options.table and table.name is None and not (purpose.truth and purpose.truth.name is not None):
        raise Refusal(f"{table.source} has no table {options.table!r}. Leave out --table to see which it has.")
    notes: list[str] = []
    pdfs = _pdfs(table, options, purpose, notes)
    point = _point(table, options, pdfs is not None, purpose.pdfs_only)
    if options.error and not pdfs and isinstance(point, Column):
        pdfs = gaussians(point, table.require(options.error))
    elif options.error:
        notes.append("--error is not used, since the file has PDFs (give --pdf none to pass over them)")
    if options.grid is not None and not (pdfs and pdfs.on_given_grid):
        notes.append(f"--grid is not used, since the file has {'its own' if pdfs else 'no PDFs'}")
    if options.point and purpose.pdfs_only and not isinstance(point, Column) and options.point not in STATISTICS:
        notes.append("--point is not used, since only the PDFs are needed")
    ids = _ids(table, options, purpose)
    if ids and ids == point:
        raise Refusal(f"{table.source}: {ids.name!r} cannot be both the id and the redshift. Give each a column.")
    if ids and options.ids is not None:
        notes.append("--ids is not used, since the file has its own (give --id none to pass over them)")
    guessed = isinstance(point, Column) and not options.point and not is_main_estimate(point)
    return Meaning(table, ids, point, pdfs, guessed, notes)


def _check_version(table: Table) -> None:
    if column := table.find(FORMAT_KEY):
        check_format(table.first_rows([column], 1)[0][0], FORMAT_VERSION, table.source)
    check_format(as_text(table.header(table.columns[0]).get(FORMAT_KEY, FORMAT_VERSION)), FORMAT_VERSION, table.source)


def _pdfs(table: Table, options: ReadOptions, purpose: Purpose, notes: list[str]) -> PdfColumns | None:
    if options.error and purpose.sole and not options.pdf:
        return None
    # Whoever names a column of estimates, and says nothing of PDFs, is not held up by them.
    wanted = options.pdf or options.grid is not None or purpose.pdfs_only
    eazy_points = not options.point and table.find("zbest") and is_eazy_data(table)
    if wanted or not (eazy_points or _names_a_column(table, options)):
        return find_pdfs(table, options, overrule=purpose.sole or bool(options.pdf))
    try:
        pdfs = find_pdfs(table, options)
        if pdfs:
            pdfs.require_usable(table)
    except Refusal as refusal:
        notes.append(f"the PDFs are not read ({refusal})")
        return None
    return pdfs


def _names_a_column(table: Table, options: ReadOptions) -> bool:
    return any(name not in STATISTICS and table.find(name) for name in alternatives(options.point))


def _point(table: Table, options: ReadOptions, has_pdfs: bool, pdfs_only: bool) -> Column | str:
    if pdfs_only and has_pdfs:
        return "mean"
    if pdfs_only and not options.error:
        raise Refusal(
            f"{table.source} has no PDFs; its columns are: {table.names()}. Name them with --pdf; or to take each "
            "estimate as a Gaussian, name the column of widths with --error."
        )
    for name in alternatives(options.point):
        if has_pdfs and name in STATISTICS:
            return name
        if column := table.find(name):
            return column
    if options.point in STATISTICS:
        raise Refusal(f"{table.source} has no PDFs to take the {options.point} of. Give --point a column instead.")
    if options.point:
        return table.require(options.point)
    return find_estimate(table, required=not has_pdfs) or "best"


def _ids(table: Table, options: ReadOptions, purpose: Purpose) -> Column | None:
    names = alternatives(options.id)
    truth = purpose.truth
    if options.id and not table.find(*names) and not (truth and truth.find(*names)):
        if options.ids is not None or (options.id == NONE and purpose.positional):
            return None
        table.require(options.id)
    partner = truth and (truth.find(*names) or preferred_ids(truth))
    ids = choose_ids(table, options.id, partner.name if partner else None)
    if ids is None and options.ids is None and not purpose.positional:
        raise Refusal(
            f"{table.source} has no id column (its columns are: {table.names()}), and rows are never paired by "
            "position. Name the column with --id, or with --ids a table that has the ids in the same order."
        )
    return ids
