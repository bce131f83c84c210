"""The page of each board, and the table of all tracks together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, isfinite

import numpy as np

from phatz.hosting.standings import Board, Entry
from phatz.reporting.folder import Files
from phatz.reporting.publication import COUNTS, Publication, families
from phatz.reporting.wording import Difference
from phatz.scoring.declaration import Metric

#: So many columns of metrics fit on a laptop's screen, beside the one that ranks.
MOST_COLUMNS = 8


@dataclass(frozen=True)
class Verdict:
    """Who leads, by how much, and whether the lead is real."""

    leader: Entry
    second: Entry | None
    #: The leader's score minus the second's, on the same objects.
    lead: Difference | None
    shared: bool
    #: Whether the leader is the better of the two on the objects that both were scored on.
    ahead: bool
    #: Those that the leader is not clearly better than.
    rivals: Sequence[Entry]


@dataclass(frozen=True)
class TeamRow:
    """A team or a reference code, with the entry that stands for it on each of some boards."""

    name: str
    entries: Sequence[Entry | None]
    #: Only if it is ranked on them all.
    mean_rank: float | None


def board_pages(site: Publication) -> Files:
    files: Files = {}
    for board in site.boards:
        address = site.address(board)
        files[address] = site.page(
            "board.html",
            address,
            board=board,
            track=board.track,
            subsample=board.subsample,
            verdict=verdict_of(board),
            bars=bars_of(board),
            groups=column_groups(board),
        )
    if len(site.tracks) > 1:
        tables = [(boards, _team_rows(site, boards)) for boards in _across_tracks(site)]
        files["tracks.html"] = site.page("tracks.html", "tracks.html", tables=tables)
    return files


def verdict_of(board: Board) -> Verdict | None:
    placed = board.ranked[: len(board.places)]
    if not placed:
        return None
    if len(placed) == 1:
        return Verdict(placed[0], None, None, shared=False, ahead=False, rivals=())
    ranking = board.ranking
    rivals = [entry for place, entry in enumerate(placed) if place and ranking.verdicts[0, place] >= 0]
    ahead = bool(board.metric.badness(ranking.gaps[0, 1]) < 0)
    return Verdict(placed[0], placed[1], Difference.on(board, 0, 1), bool(ranking.ranks[1] == 1), ahead, rivals)


def column_groups(board: Board) -> dict[str, list[Metric]]:
    """The metrics that are shown together, by name: each family, in parts if it is large.

    The metric that ranks is left out, since it is always shown, and so is any that no entry has.
    """
    groups = {}
    for family, members in families(board.contest.metrics).items():
        known = [
            metric
            for metric in members
            if any(isfinite(board.score(entry, metric.name).value) for entry in board.entries)
        ]
        others = [metric for metric in known if metric != board.metric]
        parts = np.array_split(np.arange(len(others)), max(ceil(len(others) / MOST_COLUMNS), 1))
        for number, part in enumerate(parts if known else (), 1):
            groups[family if number == 1 else f"{family} {number}"] = [others[index] for index in part]
    return groups


def bars_of(board: Board) -> dict[int, tuple[float, ...]]:
    """By entry: its low end, its value and its high end, in per cent of an axis that spans the leaders."""
    scores = {entry.number: board.score(entry) for entry in board.entries if isfinite(board.score(entry).high)}
    if not scores:
        return {}
    ranked = (scores[entry.number] for entry in board.ranked if entry.number in scores)
    best = next(ranked, next(iter(scores.values()))).value
    near = [score for score in scores.values() if abs(score.value - best) <= 2 * abs(best)]
    low = min(score.low for score in near)
    high = max(score.high for score in near)
    return {
        number: tuple(
            (100 * (np.array([score.low, score.value, score.high]) - low) / (high - low or 1)).round(1).tolist()
        )
        for number, score in scores.items()
    }


def _across_tracks(site: Publication) -> list[list[Board]]:
    """The main board of every track; and then, for each further contest, those of the tracks that have it."""
    further = defaultdict(list)
    for track in site.tracks:
        for board in site.boards_of(track)[1:]:
            further[board.contest.name].append(board)
    return [[site.board(track) for track in site.tracks], *(boards for boards in further.values() if len(boards) > 1)]


def _team_rows(site: Publication, boards: Sequence[Board]) -> list[TeamRow]:
    """Those on the most tracks come first, and then those with the best mean rank."""
    standing: dict[tuple[bool, str], list[Entry | None]] = defaultdict(lambda: [None] * len(boards))
    for column, board in enumerate(boards):
        for entry in board.ranked:
            if entry.team is None or site.split == "final" or site.tags.get(entry.number) == COUNTS:
                standing[entry.team is None, entry.team or entry.name][column] = entry
    rows = []
    for (_, name), entries in standing.items():
        places = [board.places.get(entry.number) for board, entry in zip(boards, entries, strict=True) if entry]
        ranks = [place.rank for place in places if place]
        mean = sum(ranks) / max(len(ranks), 1)
        rows.append(((-len(places), mean), TeamRow(name, entries, mean if len(ranks) == len(boards) else None)))
    return [row for _, row in sorted(rows, key=lambda item: item[0])]
