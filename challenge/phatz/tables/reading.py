"""What a file was taken to mean: a role for each column that is used, and a note for each rule that was applied."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from phatz.errors import listing
from phatz.tables.table import Column, Table

UNUSED = "unused"
#: More neighbouring columns of one role than this are shown as a range, such as the nodes of a PDF.
_LONGEST_RUN = 6


@dataclass(frozen=True)
class Reading:
    table: Table
    #: Such as "ids" or "point estimate". A column is unused if it has none, or one like "unused: a shape".
    roles: Mapping[Column, str]
    #: Phrases such as "40 rows with no redshift are left out".
    notes: Sequence[str] = ()

    @property
    def unused(self) -> list[str]:
        """The names of the columns that have no role, and of those in the file's other tables."""
        return [name for name, role in self.columns() if role.startswith(UNUSED)]

    def columns(self) -> list[tuple[str, str]]:
        """Every column's name and role, in the file's order."""
        chosen = [(column.name, self.roles.get(column, UNUSED)) for column in self.table.columns]
        return chosen + [(f"{column.group}/{column.name}", UNUSED) for column in self.table.set_aside]

    def remarks(self) -> list[str]:
        """The notes, and the first few unused columns: the end of the line that a command prints."""
        unused = self.unused
        return [*self.notes, f"{UNUSED}: {listing(unused, 8)}"] if unused else list(self.notes)

    def __str__(self) -> str:
        """A line for each column, and then the notes."""
        rows = []
        for role, run in groupby(self.columns(), key=lambda pair: pair[1]):
            names = [name for name, _ in run]
            if not role.startswith(UNUSED) and len(names) > _LONGEST_RUN:
                names = [f"{names[0]} to {names[-1]}"]
            rows += [(name, role) for name in names]
        width = max(len(name) for name, _ in rows)
        return "\n".join([*(f"{name:{width}}  {role}" for name, role in rows), *self.notes])
