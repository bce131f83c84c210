"""Arguments as a notebook has them: bare arrays, Series, lists or dicts of results, and one name for a list."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from phatz.errors import Refusal
from phatz.tables.ids import is_id_name
from phatz.tables.memory import is_bare
from phatz.tables.read import is_path


def named_results(results: Any) -> list[tuple[str | None, Any]]:
    if isinstance(results, Mapping) and not any(is_id_name(str(key)) or key in ("z_phot", "pdf") for key in results):
        named: list[tuple[str | None, Any]] = [(str(name), source) for name, source in results.items()]
    elif isinstance(results, Sequence) and not is_path(results) and not is_bare(results):
        named = [(None if is_path(source) else f"result {index}", source) for index, source in enumerate(results, 1)]
    else:
        named = [(None, results)]
    if not named:
        raise Refusal("There is nothing to score. Give at least one result.")
    return named


def with_ids(named: list[tuple[str | None, Any]], truth: Any) -> tuple[list[tuple[str | None, Any]], Any]:
    """Bare arrays as tables. Series are joined on their indices, if the truth is one too."""
    bare = is_bare(truth)
    indexed = hasattr(truth, "iloc")
    tables = []
    for name, source in named:
        if is_bare(source):
            values = source
            source_index = source.index if hasattr(source, "iloc") else None
            source = {"z_phot" if np.ndim(values) == 1 or np.shape(values)[1] == 1 else "pdf": values}
            if bare and indexed and source_index is not None:
                source["id"] = source_index
            elif bare and len(values) != len(truth):
                raise Refusal(
                    f"There are {len(values):,} estimates and {len(truth):,} true redshifts. Give tables with ids."
                )
            elif bare:
                source["id"] = truth.index if indexed else np.arange(len(values))
        elif bare and not indexed:
            raise Refusal("The truth has no ids to join the result on. Give it as a table with `id` and `redshift`.")
        tables.append((name, source))
    return tables, {"id": truth.index if indexed else np.arange(len(truth)), "redshift": truth} if bare else truth


def several(given: Any) -> list[Any]:
    """One name or path is a list of one, not of its letters."""
    return [given] if is_path(given) else list(given)


def column_list(given: Sequence[str]) -> list[str]:
    """The names in one text or in several, each of which may hold more than one, with commas between."""
    return [name.strip() for names in several(given) for name in names.split(",")]
