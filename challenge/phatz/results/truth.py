"""A truth table, and the join of other rows to it by id."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from phatz.arrays import Array, Bools, Floats, Ids, Ints
from phatz.errors import Refusal
from phatz.randomness import hash_ids
from phatz.tables.ids import IdIndex, canonical_ids, refuse_repeats, require_ids
from phatz.tables.numbers import weights
from phatz.tables.read import is_path, open_tables
from phatz.tables.redshifts import find_truth, redshifts, true_redshifts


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

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def index(self) -> IdIndex:
        return IdIndex(self.ids)

    def select(self, rows: Bools | Ints) -> "Truth":
        columns = {name: values[rows] for name, values in self.columns.items()}
        return replace(self, ids=self.ids[rows], z=self.z[rows], weight=self.weight[rows], columns=columns)


def read_truth(source: Any, redshift: str | None = None, wanted: Sequence[str] = (), as_stored: bool = False) -> Truth:
    """Of the `wanted` columns, those that the table has are kept. `as_stored` keeps piles of placeholders."""
    label = str(source) if is_path(source) else "the truth"
    parts: list[dict[str, Array]] = []
    for table in open_tables(source, label):
        id_column, z_column, weight = require_ids(table), find_truth(table, redshift), table.find("weight", "weights")
        others = {name: column for name in wanted if (column := table.find(name))}
        if "redshift" in wanted:
            others["redshift"] = z_column
        ids, z, *rest = table.read([id_column, z_column, *others.values(), *([weight] if weight else [])])
        z = redshifts(z, z_column.name, table.source)
        part = {" ids": canonical_ids(ids, table.source), " z": z, **dict(zip(others, rest, strict=False))}
        if weight:
            part[" weight"] = weights(rest[-1], z, weight.name, table.source)
        if parts and part.keys() != parts[0].keys():
            raise Refusal(f"{table.source} has other columns than the rest of {label}. Give them all the same.")
        parts.append(part)
        description = f"ids: {id_column.name}; redshift: {z_column.name}; weights: {weight.name if weight else 'none'}"
    columns = {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
    ids, z = columns.pop(" ids"), columns.pop(" z")
    refuse_repeats(ids, label)
    if not as_stored:
        z, notes = true_redshifts(z, z_column.name, label)
        description = "; ".join([description, *notes])
    known = np.flatnonzero(np.isfinite(z))
    truth = Truth(label, ids, z, columns.pop(" weight", np.ones(len(z))), columns, description, table.names())
    if not truth.weight[known].any():
        raise Refusal(f"{label} has no object to score ({description}). Check the file, or give --redshift.")
    return truth.select(known[np.argsort(hash_ids(ids[known]))])
