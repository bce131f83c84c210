"""What a set of pages shows, and where each page is. A challenge's site is one such set, and a score report another."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any

from phatz import __version__
from phatz.building.yardsticks import CONTROL
from phatz.content import template
from phatz.hosting.standings import Board, Entry
from phatz.reporting import wording
from phatz.scoring.declaration import Metric
from phatz.scoring.evaluation import ALL
from phatz.scoring.scorecard import Scorecard
from phatz.tasks.contract import Task

#: Tags that a site may give an entry.
COUNTS = "will count"
KNOWS_POPULATION = "knows the population"


@dataclass(frozen=True)
class State:
    """Whether entries are taken, in words."""

    text: str = ""
    #: A page can be read after a deadline that was still to come when it was written. This is the text from then on.
    deadline: str | None = None
    afterwards: str = ""


@dataclass(frozen=True)
class Publication:
    title: str
    #: Short statements under the title, of what the scores rest on.
    facts: Sequence[str]
    boards: Sequence[Board]
    #: The names of the files of scores.
    downloads: Sequence[str]
    #: What figures call the magnitude.
    magnitude: str = ""
    #: The rest is a challenge's. `split` is `feedback` or `final`.
    split: str | None = None
    state: State = State()
    #: Further pages for the menu, by file name.
    links: Mapping[str, str] = field(default_factory=dict)
    #: Entries that have a page and are on no board: late ones, after closing.
    late: Sequence[Entry] = ()
    #: Entries that have neither: those that were not their team's final one.
    passed_over: Sequence[Entry] = ()
    #: By entry number: tags besides its kind, and what its team says of the method.
    tags: Mapping[int, str] = field(default_factory=dict)
    descriptions: Mapping[int, str] = field(default_factory=dict)
    #: With a disclosure: cells of fewer objects than this are pooled.
    fewest: int | None = None

    @cached_property
    def tracks(self) -> list[str]:
        return list(dict.fromkeys(board.track for board in self.boards))

    @cached_property
    def subsamples(self) -> list[str]:
        return list(dict.fromkeys(board.subsample for board in self.boards))

    @property
    def tasks(self) -> list[Task]:
        return list(dict.fromkeys(board.task for board in self.boards))

    @cached_property
    def entries(self) -> list[Entry]:
        """Those that have a page."""
        return [*(entry for track in self.tracks for entry in self.board(track).entries), *self.late]

    def boards_of(self, track: str, subsample: str = ALL) -> list[Board]:
        """One for each contest."""
        return [board for board in self.boards if (board.track, board.subsample) == (track, subsample)]

    def board(self, track: str, subsample: str = ALL, contest: str | None = None) -> Board:
        """That of the main contest, unless the track has the one named."""
        boards = self.boards_of(track, subsample)
        return next((board for board in boards if board.contest.name == contest), boards[0])

    def track_of(self, entry: Entry) -> str:
        return entry.submission.track if entry.submission else self.tracks[0]

    def tags_of(self, entry: Entry) -> list[str]:
        tags = []
        if row := entry.submission:
            if row.kind != "team":
                tags.append(row.kind)
            if row.kind == "reference" and row.entry == CONTROL:
                tags.append("control")
            if row.late:
                tags.append("late")
        if entry.number in self.tags:
            tags.append(self.tags[entry.number])
        return tags

    def card_to_draw(self, entry: Entry) -> Scorecard:
        return replace(entry.card, magnitude_name=self.magnitude)

    def figure_heading(self, track: str, entry: Entry | None = None) -> str:
        """What a figure says of itself, so that it can be told apart when it has left its page."""
        parts = [entry.label] if entry else []
        if self.split:
            split = "feedback" if entry and entry.rounded else self.split
            parts += [self.title if len(self.tracks) == 1 else f"{self.title}, {track}", f"{split} split"]
        return " · ".join(parts)

    def address(self, board: Board) -> str:
        """Tracks and subsamples go by number, so that no two names can make one file name."""
        if board is self.boards[0] and not self.split:
            return "index.html"
        place = (self.tracks.index(board.track) + 1, self.subsamples.index(board.subsample) + 1)
        return f"{board.contest.name}.html" if place == (1, 1) else f"{board.contest.name}-{place[0]}-{place[1]}.html"

    def comparison_address(self, track: str) -> str:
        return f"compare-{self.tracks.index(track) + 1}.html"

    def menu(self, track: str, subsample: str) -> dict[str, str]:
        """Labels by address."""
        menu = {"index.html": "Overview"} if self.split else {}
        menu.update({self.address(board): board.contest.title for board in self.boards_of(track, subsample)})
        if len(self.tracks) > 1:
            menu["tracks.html"] = "All tracks"
        return {**menu, self.comparison_address(track): "Compare", "metrics.html": "Metrics", **self.links}

    def page(self, template_name: str, address: str, **context: Any) -> str:
        shared = {
            "site": self,
            "address": address,
            "root": "../" * address.count("/"),
            "track": self.tracks[0],
            "subsample": ALL,
            "families": families,
            "cell": wording.cell,
            "missing_cell": wording.missing_cell,
            "difference": wording.Difference.on,
            "moment": wording.moment,
            "file_size": wording.file_size,
            "version": __version__,
        }
        return template(template_name).render({**shared, **context})


def families(metrics: Iterable[Metric]) -> dict[str, list[Metric]]:
    return {family: list(members) for family, members in groupby(metrics, lambda metric: metric.family)}
