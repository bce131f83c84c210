"""The page of each entry, with its figures."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from phatz.figures.drawing import AnyChart
from phatz.hosting.standings import Board, Entry
from phatz.reporting.folder import Files
from phatz.reporting.publication import COUNTS, Publication
from phatz.reporting.wording import Cell

#: From an entry to the files of its figures, by name.
Figures = Callable[[Entry], Mapping[str, bytes | Path]]
#: An entry's page lists so many more of its team's.
OTHERS = 12


@dataclass(frozen=True)
class _Teammate:
    entry: Entry
    #: The main board of its track.
    board: Board
    has_page: bool


def entry_pages(site: Publication, figures: Figures) -> Files:
    teams = _teams(site)
    positions = {
        id(board): {entry.number: position for position, entry in enumerate(board.ranked)} for board in site.boards
    }
    files: Files = {}
    for entry in site.entries:
        track = site.track_of(entry)
        task = site.board(track).task
        card = entry.card
        others = [other for other in teams.get(entry.team, ()) if other.entry is not entry]
        # Those of its own track come first, and first among them the one that counts.
        others.sort(key=lambda other: (other.board.track != track, site.tags.get(other.entry.number) != COUNTS))
        boards = [board for board in site.boards_of(track) if board.metric.name in card.scores[board.subsample]]
        folder = f"entries/{entry.number}"
        files.update({f"{folder}/{name}": content for name, content in figures(entry).items()})
        files[f"{folder}/index.html"] = site.page(
            "entry.html",
            f"{folder}/index.html",
            entry=entry,
            track=track,
            task=task,
            standings=[(board, positions[id(board)].get(entry.number)) for board in boards],
            findings=task.diagnose(card) if card.objects else [],
            tables=task.tables(card) if card.objects else [],
            others=others,
            most_others=OTHERS,
            charts=charts_of(site, entry),
            Cell=Cell,
        )
    return files


def charts_of(site: Publication, entry: Entry) -> list[AnyChart]:
    charts = site.board(site.track_of(entry)).task.entry_charts
    return [chart for chart in charts if entry.card.objects and chart.applies(entry.card)]


def _teams(site: Publication) -> Mapping[str | None, Sequence[_Teammate]]:
    teams: dict[str | None, list[_Teammate]] = defaultdict(list)
    for entries, has_page in ((site.entries, True), (site.passed_over, False)):
        for entry in entries:
            if entry.team is not None:
                teams[entry.team].append(_Teammate(entry, site.board(site.track_of(entry)), has_page))
    return teams
