"""The pages that a challenge's site and a score report share: boards, entries, comparisons and definitions."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from phatz import __version__
from phatz.content import bundled, template
from phatz.hosting.standings import Board, Entry
from phatz.reporting.comparison_charts import COMPARISON_CHARTS, Comparison
from phatz.reporting.drawing import Chart
from phatz.reporting.entry_charts import ENTRY_CHARTS
from phatz.scoring.declaration import Metric
from phatz.scoring.metrics import METRICS
from phatz.scoring.statistics import Score

#: Contents by relative path. A path stands for a file to copy.
Files = dict[str, str | bytes | Path]
#: From a name for a set of figures, and a function that draws them, to their files.
FigureCache = Callable[[str, Callable[[], dict[str, bytes]]], Files]
PAIRED = 10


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

    def board(self, track: str, subsample: str = "all", kind: str = "points") -> Board:
        return next(b for b in self.boards if (b.track, b.subsample, b.kind) == (track, subsample, kind))

    def address(self, track: str, subsample: str = "all", kind: str = "points") -> str:
        """Tracks and subsamples go by number, so that no two names can make one file name."""
        place = (self.tracks.index(track) + 1, self.subsamples.index(subsample) + 1)
        if place == (1, 1):
            return "index.html" if kind == "points" else "pdfs.html"
        return f"{kind}-{place[0]}-{place[1]}.html"

    def comparison_address(self, track: str) -> str:
        return f"compare-{self.tracks.index(track) + 1}.html"

    def page(self, name: str, **context: Any) -> str:
        helpers = {
            "families": _families,
            "cell": _cell,
            "interval": _interval,
            "margin": _margin,
            "METRICS": METRICS,
            "version": __version__,
        }
        return template(name).render({"site": self, "root": "", "track": self.tracks[0], **helpers, **context})


def board_pages(site: Publication) -> Files:
    return {
        site.address(board.track, board.subsample, board.kind): site.page(
            "board.html",
            board=board,
            track=board.track,
            places=board.places(),
            verdict=_verdict(board),
            bars=_bars(board),
        )
        for board in site.boards
    }


def all_pages(
    site: Publication, comparisons: Sequence[Comparison], cached: FigureCache, key: Callable[[Entry], str]
) -> Files:
    """`key` names an entry's figures in the cache."""
    files = board_pages(site) | {name: (bundled("reports") / name).read_bytes() for name in ("site.css", "site.js")}
    files["metrics.html"] = site.page("metrics.html")
    entries = [(track, entry) for track in site.tracks for entry in site.board(track).entries]
    for track, entry in entries + [(entry.submission.track, entry) for entry in site.late if entry.submission]:
        charts = [chart for chart in ENTRY_CHARTS.values() if chart.applies(entry.card)]
        drawn = cached(key(entry), lambda charts=charts, entry=entry: draw(charts, entry.card, site.figure_forms))  # type: ignore[misc]
        files |= {f"entries/{entry.number}/{name}": content for name, content in drawn.items()}
        files[f"entries/{entry.number}/index.html"] = site.page(
            "entry.html", entry=entry, charts=charts, track=track, root="../../"
        )
    for comparison in comparisons:
        track = comparison.board.track
        address, charts = (
            site.comparison_address(track),
            [chart for chart in COMPARISON_CHARTS if chart.applies(comparison)],
        )
        folder = f"figures/{address.removesuffix('.html')}/"
        files |= {folder + name: content for name, content in draw(charts, comparison, site.figure_forms).items()}
        boards = [site.board(track, kind=kind) for kind in ("points", "pdfs")]
        files[address] = site.page(
            "compare.html", boards=boards, charts=charts, folder=folder, track=track, most=PAIRED
        )
    return files


def draw(charts: Iterable[Chart], data: Any, forms: tuple[str, ...] = ("svg",)) -> dict[str, bytes]:
    return {f"{chart.name}.{form}": content for chart in charts for form, content in chart.render(data, forms).items()}


def _families(kind: str | None = None) -> dict[str, list[Metric]]:
    chosen = [metric for metric in METRICS.values() if kind in (None, "points" if metric.needs == "points" else "pdfs")]
    return {family: list(members) for family, members in groupby(chosen, lambda metric: metric.family)}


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
    lead = (round(ranking.gaps[1, 0], 7), ranking.margins[1, 0]) if len(ranked) > 1 else None
    return {"leader": ranked[0], "second": ranked[1] if lead else None, "lead": lead, "tied": tied}


def _bars(board: Board) -> dict[int, tuple[float, float, float]]:
    """Each interval's ends and value as percentages of an axis that spans the entries near the top."""
    scores = {entry.number: board.score(entry) for entry in board.entries if np.isfinite(board.score(entry).high)}
    if not scores:
        return {}
    low, best = min(score.low for score in scores.values()), min(score.value for score in scores.values())
    high = max(score.high for score in scores.values() if score.value <= 3 * best + 1e-12)
    return {
        number: tuple(
            round(float(np.clip(100 * (x - low) / (high - low + 1e-12), 0, 100)), 1) for x in (s.low, s.value, s.high)
        )  # type: ignore[misc]
        for number, s in scores.items()
    }
