"""Results and their truth, opened together so that both sides of the join use the same ids."""

from collections.abc import Sequence
from typing import Any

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
    results = [
        Result(source, options, label=label, pdfs_only=pdfs_only, sole=len(named) == 1, truth=truth.first)
        for label, source in named
    ]
    names = {result.id_name.lower() for result in results if result.id_name}
    return results, truth.read(wanted, partner=names.pop() if len(names) == 1 else None)
