"""Files that hold several tables, each with rows of its own: which they are, and which one is meant."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np

from phatz.errors import Refusal, listing
from phatz.tables.ids import id_candidates, is_id_name
from phatz.tables.names import alternatives
from phatz.tables.table import Column, Table

Suits = Callable[[Table], bool]
#: Columns by their FITS extension or HDF5 group.
Groups = dict[str, list[Column]]


def choose_table(file: Table, name: str | None, suits: Suits | None, strict: bool) -> Table:
    """The table called `name`; or else the only one, or the only one that `suits`.

    Groups that have no ids, and repeat no name, are taken to be more columns of the same rows. Unless `strict`, a
    `name` that the file lacks is passed over, since it may be meant for another file.
    """
    groups: Groups = defaultdict(list)
    for column in file.columns:
        groups[column.group].append(column)
    named = next((group for wanted in alternatives(name) for group in groups if _is_called(group, wanted)), None)
    if name and named is None and strict:
        raise Refusal(f"{file.source} has no table {name!r}. Its tables are: {_names(groups)}.")
    if named is not None:
        return replace(_view(file, groups, named, [*_rivals(groups), named]), name=named)
    if len(groups) == 1:
        return file
    groups = _merged(file, groups)
    rivals = _rivals(groups)
    if not rivals:
        return replace(file, columns=[column for columns in groups.values() for column in columns])
    tables = [_view(file, groups, group, rivals) for group in rivals]
    suitable = list(filter(suits, tables)) if suits else _longest(tables, groups)
    if len(suitable) != 1:
        choices = _names({group: groups[group] for group in rivals})
        raise Refusal(f"{file.source} holds several tables: {choices}. Choose one with --table.")
    return suitable[0]


def _is_called(group: str, name: str) -> bool:
    """An extension goes by its number or its name."""
    return name.strip("/ ").lower() in (group.lower(), *group.lower().split(" ", 1))


def _names(groups: Groups) -> str:
    return listing(f"{group or '/'} ({listing((c.name for c in columns), 3)})" for group, columns in groups.items())


def _rows(columns: list[Column]) -> int:
    return max(column.rows or 0 for column in id_candidates(columns) or columns)


def _sharing_names(groups: Groups) -> list[str]:
    """The groups that have a column, other than ids, of the same name as one in another group."""
    names = {group: {c.name.lower() for c in columns if not is_id_name(c.name)} for group, columns in groups.items()}
    counts = Counter(name for some in names.values() for name in some)
    return [group for group, some in names.items() if any(counts[name] > 1 for name in some)]


def _rivals(groups: Groups) -> list[str]:
    """The groups that cannot all be read as one table."""
    with_ids = [group for group, columns in groups.items() if id_candidates(columns)]
    return with_ids if len(with_ids) > 1 else _sharing_names(groups)


def _merged(file: Table, groups: Groups) -> Groups:
    """Groups that list the same ids in the same order, and repeat no other name, as one."""
    merged = dict(groups)
    ids = {group: found[0] for group, columns in groups.items() if (found := id_candidates(columns))}
    apart = _sharing_names(groups)
    for first, second in combinations([group for group in ids if group not in apart][:20], 2):
        comparable = first in merged and second in merged and ids[first].rows == ids[second].rows
        if comparable and np.array_equal(file.read([ids[first]])[0], file.read([ids[second]])[0]):
            present = {column.name.lower() for column in merged[first]}
            merged[first] = merged[first] + [c for c in merged.pop(second) if c.name.lower() not in present]
    return merged


def _view(file: Table, groups: Groups, chosen: str, rivals: list[str]) -> Table:
    """One group, with any grid beside it, and with the other groups' columns that can only be of its rows."""
    columns = list(groups[chosen])
    contested = {_rows(groups[rival]) for rival in rivals if rival != chosen}
    taken = {column.name.lower() for column in columns}
    needs_ids = not id_candidates(columns)
    for group, others in groups.items():
        if group in rivals:
            continue
        ids = id_candidates(others) if needs_ids else []
        columns += [c for c in others if c.name.lower() not in taken and (c.rows not in contested or c in ids)]
    kept = set(columns)
    return replace(file, columns=columns, set_aside=[column for column in file.columns if column not in kept])


def _longest(tables: list[Table], groups: Groups) -> list[Table]:
    """A catalogue may come with a short table of another kind, such as a list of its filters."""
    if _sharing_names(groups):
        return tables
    most = max(_rows(list(table.columns)) for table in tables)
    return [table for table in tables if _rows(list(table.columns)) == most]
