"""The report of `phatz score`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from phatz.hosting.standings import Entry, boards, standings
from phatz.reporting.comparison_charts import Comparison
from phatz.reporting.downloads import as_csv, as_json, as_latex, binned_rows, flat, paired_rows
from phatz.reporting.folder import publish
from phatz.reporting.pages import Publication, all_pages
from phatz.results.truth import Truth
from phatz.scoring.metrics import Disclosure
from phatz.scoring.scorecard import Scorecard


def write_evaluation(
    folder: Path, cards: Sequence[Scorecard], truth: Truth, where: str | None, magnitude: str | None
) -> None:
    # The folders that all the files are in say nothing on a page.
    shared = os.path.commonprefix([card.name for card in cards]).rfind("/") + 1  # noqa: RUF071
    entries = [Entry(n, replace(card, name=card.name[shared:] or card.name)) for n, card in enumerate(cards, 1)]
    found = list(boards(entries, "main", ["all"], "hsc.loss", lambda _: truth.weight, Disclosure()))
    records = standings(found, "")
    downloads = {
        "scores.csv": as_csv([flat(record) for record in records]),
        "scores.json": as_json(records),
        "scores.tex": as_latex(found[0]),
        "bins.csv": as_csv(binned_rows(entries)),
    }
    if len(entries) > 1:
        downloads["pairs.csv"] = as_csv(paired_rows(found))
    facts = [f"Against {Path(truth.source).name}: {len(truth):,} objects ({truth.description})."]
    facts += [f"Cut: {where}. Pairs are compared on the objects that every result keeps."] * bool(where)
    facts += [f"Magnitudes are {magnitude}."] * bool(magnitude)
    site = Publication("Photo-z evaluation", facts, found, downloads, figure_forms=("svg", "pdf"))
    pages = all_pages(site, [Comparison(found[0])], lambda _, draw: dict(draw()), lambda entry: entry.name)
    publish(folder, pages | downloads)
