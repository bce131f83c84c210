"""The pages that a challenge's site and a score report share: boards, entries, comparisons and definitions."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from phatz import __version__
from phatz.building.yardsticks import CONTROL
from phatz.content import bundled, template
from phatz.figures.comparison import Comparison, Contender
from phatz.figures.drawing import AnyChart
from phatz.hosting.standings import Board, Entry
from phatz.reporting.folder import Files
from phatz.reporting.standing_charts import STANDING_CHARTS
from phatz.scoring.declaration import Metric
from phatz.scoring.evaluation import ALL
from phatz.scoring.statistics import Score
from phatz.tasks.contract import Contest, Task

#: From all that a set of figures depends on, and a function that draws them, to their files.
FigureCache = Callable[[object, Callable[[], dict[str, bytes]]], Mapping[str, Any]]
PAIRED = 10
_MISSING = Metric("missing", "The share of objects that an entry gives nothing for.", "", style="percent")


@dataclass(frozen=True)
class Publication:
    title: str
    #: Short statements under the title: the state, and what the scores rest on.
    facts: Sequence[str]
    boards: Sequence[Board]
    downloads: dict[str, str]
    #: Further pages for the menu, by file name.
    links: dict[str, str] = field(default_factory=dict)
    #: Entries that are on no board here: late ones, after closing.
    late: Sequence[Entry] = ()
    figure_forms: tuple[str, ...] = ("svg",)

    @property
    def tracks(self) -> list[str]:
        return list(dict.fromkeys(board.track for board in self.boards))

    @property
    def subsamples(self) -> list[str]:
        return list(dict.fromkeys(board.subsample for board in self.boards))

    @property
    def tasks(self) -> list[Task]:
        return list(dict.fromkeys(board.task for board in self.boards))

    def contests(self, track: str) -> list[Contest]:
        return [board.contest for board in self.boards if (board.track, board.subsample) == (track, ALL)]

    def track_of(self, entry: Entry) -> str:
        return entry.submission.track if entry.submission else self.tracks[0]

    def board(self, track: str, subsample: str = ALL, contest: str | None = None) -> Board:
        """That of the main contest, unless the track has the one named."""
        boards = [board for board in self.boards if (board.track, board.subsample) == (track, subsample)]
        return next((board for board in boards if board.contest.name == contest), boards[0])

    def address(self, track: str, subsample: str = ALL, contest: str | None = None) -> str:
        """Tracks and subsamples go by number, so that no two names can make one file name."""
        board = self.board(track, subsample, contest)
        place = (self.tracks.index(track) + 1, self.subsamples.index(subsample) + 1)
        if place == (1, 1):
            return "index.html" if board is self.boards[0] else f"{board.contest.name}.html"
        return f"{board.contest.name}-{place[0]}-{place[1]}.html"

    def comparison_address(self, track: str) -> str:
        return f"compare-{self.tracks.index(track) + 1}.html"

    def page(self, name: str, **context: Any) -> str:
        shared = {
            "site": self,
            "root": "",
            "track": self.tracks[0],
            "families": _families,
            "cell": _cell,
            "interval": _interval,
            "margin": _margin,
            "missing": _missing,
            "version": __version__,
        }
        return template(name).render({**shared, **context})


def all_pages(site: Publication, comparisons: Mapping[str, Comparison], cached: FigureCache) -> Files:
    """The boards, the entries' pages, a comparison for each track, and the definitions, with their figures."""
    files: Files = {name: (bundled("reports") / name).read_bytes() for name in ("site.css", "site.js")}
    files["metrics.html"] = site.page("metrics.html")
    for board in site.boards:
        address = site.address(board.track, board.subsample, board.contest.name)
        files[address] = site.page(
            "board.html", board=board, track=board.track, verdict=_verdict(board), bars=_bars(board)
        )
    for entry in [*(entry for track in site.tracks for entry in site.board(track).entries), *site.late]:
        files.update(_entry_pages(site, entry, cached))
    for track, comparison in comparisons.items():
        files.update(_comparison_pages(site, track, comparison))
    return files


def contenders(board: Board, alike: Sequence[Board] = ()) -> list[Contender]:
    """The ranked entries of a board, each with its namesakes on the boards of the tracks that are `alike`."""
    found = []
    for entry in board.ranked:
        on_tracks = {
            place: namesake.card
            for place, other in enumerate(alike)
            for namesake in other.entries
            if namesake.label == entry.label
        }
        found.append(Contender(entry.label, entry.card, on_tracks, entry.name == CONTROL))
    return found


def draw(charts: Iterable[AnyChart], data: Any, forms: tuple[str, ...] = ("svg",)) -> dict[str, bytes]:
    return {f"{chart.name}.{form}": content for chart in charts for form, content in chart.render(data, forms).items()}


def _entry_pages(site: Publication, entry: Entry, cached: FigureCache) -> Files:
    track = site.track_of(entry)
    task = site.board(track).task
    card = entry.card
    charts = [chart for chart in task.entry_charts if card.objects and chart.applies(card)]
    drawn_from = (type(task).__module__, json.dumps([card.breakdowns, card.scores], default=asdict))
    figures = cached(drawn_from, partial(draw, charts, card, site.figure_forms))
    folder = f"entries/{entry.number}"
    files: Files = {f"{folder}/{name}": content for name, content in figures.items()}
    files[f"{folder}/index.html"] = site.page(
        "entry.html", entry=entry, task=task, charts=charts, track=track, root="../../"
    )
    return files


def _comparison_pages(site: Publication, track: str, comparison: Comparison) -> Files:
    address = site.comparison_address(track)
    folder = f"figures/{address.removesuffix('.html')}/"
    charts = [
        chart for chart in (*site.board(track).task.comparison_charts, *STANDING_CHARTS) if chart.applies(comparison)
    ]
    files: Files = {folder + name: content for name, content in draw(charts, comparison, site.figure_forms).items()}
    boards = [site.board(track, contest=contest.name) for contest in site.contests(track)]
    files[address] = site.page("compare.html", boards=boards, charts=charts, folder=folder, track=track, most=PAIRED)
    return files


def _families(metrics: Iterable[Metric]) -> dict[str, list[Metric]]:
    return {family: list(members) for family, members in groupby(metrics, lambda metric: metric.family)}


def _missing(board: Board, entry: Entry) -> dict[str, Any]:
    return _cell(_MISSING, entry.card.missing_shares.get(board.subsample, {}).get(board.contest.name, Score()))


def _interval(metric: Metric, score: Score) -> str:
    if np.isfinite(score.high - score.low):
        return f"{metric.show(score.low)} to {metric.show(score.high)}"
    return f"chance: up to {metric.show(score.chance)}" if np.isfinite(score.chance) else ""


def _margin(metric: Metric, score: Score) -> str:
    """The interval in few characters, as the larger of its two sides."""
    if np.isfinite(score.high - score.low):
        return f"± {metric.show_roughly(max(score.high - score.value, score.value - score.low)).lstrip('+')}"
    return f"chance {metric.show_roughly(score.chance)}" if np.isfinite(score.chance) else ""


def _cell(metric: Metric, score: Score) -> dict[str, Any]:
    known, limits = np.isfinite(score.value), metric.requirement
    met = bool(known and limits and limits[0] < score.value + 1e-12 and score.value <= limits[1])
    return {"text": metric.show(score.value), "key": f"{metric.badness(score.value):.6g}" if known else "", "met": met}


def _verdict(board: Board) -> dict[str, Any] | None:
    """Who leads, by how much, and whether the lead is real."""
    ranked, ranking = board.ranked, board.ranking
    if not ranked or not ranking.ranks[0]:
        return None
    tied = [entry for entry, verdict in zip(ranked[1:], ranking.verdicts[1:, 0], strict=True) if not verdict]
    lead = (abs(round(ranking.gaps[1, 0], 7)), ranking.margins[1, 0]) if len(ranked) > 1 else None
    return {"leader": ranked[0], "second": ranked[1] if lead else None, "lead": lead, "tied": tied}


def _bars(board: Board) -> dict[int, tuple[float, float, float]]:
    """Each interval's ends and value as percentages of an axis that spans the entries near the top."""
    scores = {entry.number: board.score(entry) for entry in board.entries if np.isfinite(board.score(entry).high)}
    if not scores:
        return {}
    low, best = min(score.low for score in scores.values()), min(score.value for score in scores.values())
    high = max(score.high for score in scores.values() if score.value <= best + 2 * abs(best) + 1e-12)
    return {
        number: tuple(
            round(float(np.clip(100 * (x - low) / (high - low + 1e-12), 0, 100)), 1) for x in (s.low, s.value, s.high)
        )  # type: ignore[misc]
        for number, s in scores.items()
    }
