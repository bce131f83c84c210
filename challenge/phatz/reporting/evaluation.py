"""The report of `phatz score`."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from phatz.figures.drawing import AnyChart, QuickChart, chart_files
from phatz.figures.plot import Plot, with_shared_axes
from phatz.hosting.standings import Entry, ranked_board, standings
from phatz.public import DEFAULT_RANK, DEFAULT_TASK
from phatz.reporting.downloads import as_csv, as_json, flat, pairs_csv
from phatz.reporting.entry_pages import charts_of
from phatz.reporting.folder import publish
from phatz.reporting.latex import as_latex
from phatz.reporting.pages import shared_pages
from phatz.reporting.publication import Publication
from phatz.results.truth import Truth
from phatz.scoring.disclosure import Disclosure
from phatz.scoring.evaluation import ALL
from phatz.scoring.scorecard import Scorecard
from phatz.tasks import find_task
from phatz.tasks.contract import Task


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
    boards = [
        ranked_board("main", ALL, task, contest, entries, truth.weight, Disclosure())
        for contest in task.contests(DEFAULT_RANK)
    ]
    records = standings(boards, "")
    downloads = {
        "scores.csv": as_csv([flat(record) for record in records]),
        "scores.json": as_json(records),
        "scores.tex": as_latex(boards),
        **_extra_downloads(task, entries),
    }
    if len(entries) > 1:
        downloads["pairs.csv"] = pairs_csv(boards)
    facts = [f"Against {Path(truth.source).name}: {len(truth):,} objects ({truth.description})."]
    if where:
        facts.append(f"Cut: {where}. Pairs are compared on the objects that every result keeps.")
    if magnitude:
        facts.append(f"Magnitudes are {magnitude}.")
    site = Publication("Photo-z evaluation", facts, boards, list(downloads), magnitude or "")
    figures = _figures(site)
    publish(folder, {**shared_pages(site, lambda entry: figures[entry.number], {}), **downloads})


def _extra_downloads(task: Task, entries: Sequence[Entry]) -> dict[str, str]:
    tables: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for entry in entries:
        for name, rows in task.extra_rows(entry.card).items():
            tables[name] += [{"file": entry.name, **row} for row in rows]
    return {name: as_csv(rows) for name, rows in tables.items()}


def _figures(site: Publication) -> dict[int, dict[str, bytes]]:
    """By entry. Results may be cut differently, so each figure's axes are widened to hold them all."""
    files: dict[int, dict[str, bytes]] = {entry.number: {} for entry in site.entries}
    for chart in site.tasks[0].entry_charts:
        entries = [entry for entry in site.entries if chart in charts_of(site, entry)]
        cards = [site.card_to_draw(entry) for entry in entries]
        for entry, card, own in zip(entries, cards, _on_shared_axes(chart, cards), strict=True):
            files[entry.number].update(chart_files([own], card, site.figure_heading(site.tracks[0], entry)))
    return files


def _on_shared_axes(chart: AnyChart, cards: Sequence[Scorecard]) -> list[AnyChart]:
    """The chart once for each card."""
    if not isinstance(chart, QuickChart):
        return [chart] * len(cards)

    def showing(plot: Plot) -> QuickChart:
        return replace(chart, plot=lambda _: plot)

    return [showing(plot) for plot in with_shared_axes([chart.plot(card) for card in cards])]
