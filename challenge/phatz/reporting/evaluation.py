"""The report of `phatz score`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from phatz.figures.comparison import Comparison
from phatz.hosting.standings import Entry, ranked_board, standings
from phatz.public import DEFAULT_RANK, DEFAULT_TASK
from phatz.reporting.downloads import as_csv, as_json, as_latex, binned_rows, flat, paired_rows
from phatz.reporting.folder import publish
from phatz.reporting.pages import Publication, all_pages, contenders
from phatz.results.truth import Truth
from phatz.scoring.disclosure import Disclosure
from phatz.scoring.evaluation import ALL
from phatz.scoring.scorecard import Scorecard
from phatz.tasks import find_task


def write_evaluation(
    folder: Path,
    cards: Sequence[Scorecard],
    truth: Truth,
    where: str | None,
    magnitude: str | None,
    task_name: str = DEFAULT_TASK,
) -> None:
    """`where` is the cut that was made, and `magnitude` the truth's column for the breakdowns."""
    # The folders that all the files are in say nothing on a page.
    shared = os.path.commonprefix([card.name for card in cards]).rfind("/") + 1  # noqa: RUF071
    entries = [Entry(n, replace(card, name=card.name[shared:] or card.name)) for n, card in enumerate(cards, 1)]
    task = find_task(task_name)
    found = [
        ranked_board("main", ALL, task, contest, entries, truth.weight, Disclosure())
        for contest in task.contests(DEFAULT_RANK)
    ]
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
    if where:
        facts.append(f"Cut: {where}. Pairs are compared on the objects that every result keeps.")
    if magnitude:
        facts.append(f"Magnitudes are {magnitude}.")
    site = Publication("Photo-z evaluation", facts, found, downloads, figure_forms=("svg", "pdf"))
    comparison = Comparison(found[0].metric, contenders(found[0]))
    pages = all_pages(site, {"main": comparison}, lambda _, draw: draw())
    publish(folder, {**pages, **downloads})
