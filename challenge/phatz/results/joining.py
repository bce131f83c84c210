"""Results and their truth, opened together so that both sides of the join use the same ids."""

from collections.abc import Sequence
from typing import Any

from phatz.errors import Refusal
from phatz.results.options import ReadOptions
from phatz.results.read import Result
from phatz.results.truth import Truth, TruthFiles


def open_results(
    named: Sequence[tuple[str | None, Any]],
    options: ReadOptions,
    truth: TruthFiles,
    wanted: Sequence[str] = (),
    pdfs_only: bool = False,
) -> tuple[list[Result], Truth]:
    """`named` has each result's label, or None, and its source. `wanted` are more columns to keep of the truth."""
    # A table that holds its own truth needs no ids.
    own_truth = all(truth.is_same(source) for _, source in named)
    purpose = {"pdfs_only": pdfs_only, "sole": len(named) == 1, "truth": truth.first, "positional": own_truth}
    results = [Result(source, options, None, label, **purpose) for label, source in named]
    if results[0].is_positional:
        if results[0].reading.table.columns != truth.first.columns:
            raise Refusal(f"{truth.label} has its estimates and its truth in two tables. Give both a column of ids.")
        return results, truth.read(wanted, numbered=True)
    names = {result.id_name.lower() for result in results if result.id_name}
    return results, truth.read(wanted, partner=names.pop() if len(names) == 1 else None)
