"""A truth table, and the join of other rows to it by id."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from phatz.arrays import Array, Bools, Floats, Ids, Ints
from phatz.errors import Refusal
from phatz.files import user_path
from phatz.randomness import hash_ids
from phatz.results.options import NONE
from phatz.tables.ids import IdIndex, canonical_ids, choose_ids, refuse_repeats
from phatz.tables.numbers import weights
from phatz.tables.read import is_path, open_tables
from phatz.tables.reading import Reading
from phatz.tables.redshifts import find_truth, redshifts, true_redshifts, truth_candidates
from phatz.tables.table import Column, Table

#: The roles that every truth has. No column's name starts with a space, so they can stand among those.
_OWN = _IDS, _REDSHIFT, _WEIGHTS = " ids", " redshift", " weights"
CHALLENGE_IDS = (
    "A challenge gives its objects new ids, also when it is imported: score the output of `phatz run --folds` with "
    "--truth DIR/public/train.parquet, and an entry with `phatz submit`."
)


@dataclass(frozen=True)
class Truth:
    """Rows are in the order of their ids' hashes: the same for any file, and random, so that every k-th is a sample."""

    source: str
    ids: Ids
    z: Floats
    weight: Floats
    columns: dict[str, Array] = field(default_factory=dict)
    #: Which columns were used, and how many rows had no redshift.
    description: str = ""
    #: All the table's columns, for messages.
    names: str = ""
    #: None if the ids are the rows' numbers from 0.
    id_name: str | None = "id"
    #: What each column of the first file was taken for.
    reading: Reading | None = None

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def index(self) -> IdIndex:
        return IdIndex(self.ids)

    def select(self, rows: Bools | Ints) -> "Truth":
        columns = {name: values[rows] for name, values in self.columns.items()}
        return replace(self, ids=self.ids[rows], z=self.z[rows], weight=self.weight[rows], columns=columns)


class TruthFiles:
    """A truth of which only the first header has been read, so that a result can choose its ids to match."""

    def __init__(
        self,
        source: Any,
        redshift: str | None = None,
        id: str | None = None,
        weight: str | None = None,
        table: str | None = None,
    ) -> None:
        """`source` is a file, a folder, a glob or a table in memory. The rest are the options of `score`.

        A truth that lacks `id` or `table` is read without them, since they may be meant for a result.
        """
        self.label = str(source) if is_path(source) else "the truth"
        self._source = source
        self._redshift = redshift
        self._id = id
        self._weight = weight
        self._rest = open_tables(source, self.label, table, self._has_redshifts, strict=False)
        self.first = next(self._rest)

    def is_same(self, source: Any) -> bool:
        """Whether a result's source is this very file or table."""
        if is_path(source) and is_path(self._source):
            return user_path(source).resolve() == user_path(self._source).resolve()
        return source is self._source

    def read(
        self, wanted: Sequence[str] = (), partner: str | None = None, as_stored: bool = False, numbered: bool = False
    ) -> Truth:
        """Of the `wanted` columns, those that the table has are kept. It can be called once.

        `partner` is the name of the result's ids. `as_stored` keeps redshifts that seem to be placeholders. If
        `numbered`, the ids are the rows' numbers from 0.
        """
        roles = self._roles(self.first, wanted, partner, numbered)
        parts = [_read_part(self.first, roles)]
        for table in self._rest:
            parts.append(_read_part(table, self._roles(table, wanted, partner, numbered)))
            if parts[-1].keys() != parts[0].keys():
                raise Refusal(
                    f"{table.source} has other columns than the rest of {self.label}. Give them all the same."
                )
        columns = {name: np.concatenate([part.pop(name) for part in parts]) for name in roles}
        z = columns.pop(_REDSHIFT)
        ids = np.arange(len(z)) if numbered else columns.pop(_IDS)
        refuse_repeats(ids, self.label)
        notes: list[str] = []
        if not as_stored:
            z, notes = true_redshifts(z, roles[_REDSHIFT].name, self.label)
        weight = columns.pop(_WEIGHTS, np.ones(len(z)))

        said = [f"{role.strip()}: {roles[role].name if role in roles else NONE}" for role in _OWN]
        used = {
            column: role.strip() if role in _OWN else "for cuts or figures" for role, column in reversed(roles.items())
        }
        reading = Reading(self.first, used, notes)
        description = "; ".join([*said, *reading.remarks()])
        known = np.flatnonzero(np.isfinite(z))
        if not weight[known].any():
            raise Refusal(f"{self.label} has no object to score ({description}). Check the file, or give --redshift.")
        id_name = None if numbered else roles[_IDS].name
        truth = Truth(self.label, ids, z, weight, columns, description, self.first.names(), id_name, reading)
        return truth.select(known[np.argsort(hash_ids(ids[known]))])

    def _has_redshifts(self, table: Table) -> bool:
        return bool(table.find(self._redshift) if self._redshift else truth_candidates(table))

    def _roles(self, table: Table, wanted: Sequence[str], partner: str | None, numbered: bool) -> dict[str, Column]:
        ids = None if numbered else choose_ids(table, self._id, partner)
        if ids is None and not numbered:
            raise Refusal(
                f"{table.source} has no id column (its columns are: {table.names()}), and rows are never paired by "
                f"position. Name the column with --id, or add one. {CHALLENGE_IDS}"
            )
        roles = {_IDS: ids} if ids else {}
        roles[_REDSHIFT] = find_truth(table, self._redshift)
        if self._weight is None:
            weight = table.find("weight", "weights")
        else:
            weight = None if self._weight.lower() == NONE else table.require(self._weight)
        if weight:
            roles[_WEIGHTS] = weight
        roles.update((name, column) for name in wanted if (column := table.find(name)))
        if "redshift" in wanted:
            roles["redshift"] = roles[_REDSHIFT]
        return roles


def _read_part(table: Table, roles: dict[str, Column]) -> dict[str, Array]:
    part = dict(zip(roles, table.read(list(roles.values())), strict=True))
    if _IDS in part:
        part[_IDS] = canonical_ids(part[_IDS], table.source)
    part[_REDSHIFT] = redshifts(part[_REDSHIFT], roles[_REDSHIFT].name, table.source)
    if _WEIGHTS in part:
        part[_WEIGHTS] = weights(part[_WEIGHTS], part[_REDSHIFT], roles[_WEIGHTS].name, table.source)
    return part


def read_truth(
    source: Any, redshift: str | None = None, wanted: Sequence[str] = (), as_stored: bool = False, **options: str | None
) -> Truth:
    """In one step. See `TruthFiles`, which takes the `options`, and its `read`."""
    return TruthFiles(source, redshift, **options).read(wanted, as_stored=as_stored)
