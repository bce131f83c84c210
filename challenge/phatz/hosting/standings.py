"""Boards: the entries of one track and subsample, ranked in one of the task's contests."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from phatz.arrays import Floats
from phatz.hosting.challenge import Challenge, Unreadable
from phatz.hosting.judge import Judge
from phatz.hosting.record import Record, Submission
from phatz.hosting.yardstick_entries import yardstick_entries
from phatz.scoring.declaration import Metric
from phatz.scoring.disclosure import Disclosure
from phatz.scoring.evaluation import ALL
from phatz.scoring.ranking import UNRANKED, Ranking, rank
from phatz.scoring.scorecard import Scorecard
from phatz.scoring.statistics import Score
from phatz.tasks.contract import Contest, Task

log = logging.getLogger("phatz")


@dataclass(frozen=True)
class Entry:
    """A scorecard and who it is from. A file given to `phatz score` has no submission."""

    number: int
    card: Scorecard
    submission: Submission | None = None
    #: Whether its scores are rounded, as those of the feedback split are.
    rounded: bool = False

    @property
    def name(self) -> str:
        return self.submission.entry if self.submission else self.card.name

    @property
    def label(self) -> str:
        return self.name if self.team is None else f"{self.team} / {self.name}"

    @property
    def is_ranked(self) -> bool:
        return not self.submission or not (self.submission.late or self.submission.is_yardstick)

    @property
    def team(self) -> str | None:
        return self.submission.team if self.submission and self.submission.kind == "team" else None

    def record(self, split: str, contests: Iterable[Contest], subsample: str = ALL) -> dict[str, Any]:
        """As `report --json` prints it, but not yet ranked."""
        record = self.card.summary(subsample)
        record.update(number=self.number, subsample=subsample)
        if row := self.submission:
            record.update(team=row.team, entry=row.entry, track=row.track, kind=row.kind, split=split)
            record.update(received=row.received, late=bool(row.late), seconds=row.seconds and round(row.seconds, 1))
        record.update(rank=None, rank_range=None)
        record.update({contest.rank_key: None for contest in contests})
        return record


@dataclass(frozen=True)
class Place:
    rank: int
    #: The best and the worst rank that the data allow.
    rank_range: tuple[int, int]
    #: Whether the data cannot tell it from the leader.
    tied: bool


@dataclass(frozen=True)
class Board:
    track: str
    subsample: str
    task: Task
    contest: Contest
    #: Best first, with the unranked among them.
    entries: Sequence[Entry]
    #: Of the ranked entries, in that order.
    ranking: Ranking = UNRANKED
    #: How many objects it is scored on, unless that is withheld.
    size: int | None = None

    @property
    def metric(self) -> Metric:
        return self.contest.metric

    @cached_property
    def ranked(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_ranked]

    def score(self, entry: Entry, metric: str | None = None) -> Score:
        """By default, in the metric that ranks."""
        return entry.card.scores[self.subsample].get(metric or self.metric.name) or Score()

    @cached_property
    def places(self) -> dict[int, Place]:
        """By entry number. An entry whose score is withheld has none."""
        ranking = self.ranking
        return {
            self.ranked[index].number: Place(int(place), ranking.span(index), not ranking.verdicts[index, 0])
            for index, place in enumerate(ranking.ranks)
            if place
        }


def ranked_board(
    track: str,
    subsample: str,
    task: Task,
    contest: Contest,
    entries: Sequence[Entry],
    weight: Floats,
    disclosure: Disclosure,
) -> Board:
    """Of those `entries` that have the contest's metric. `weight` is the truth's, and zero outside the subsample."""
    metric = contest.metric
    able = [entry for entry in entries if metric.name in entry.card.scores[subsample]]
    badness = [metric.badness(entry.card.scores[subsample][metric.name].value) for entry in able]
    # The sort is stable and on the scores as shown, so a tie stays in order of arrival.
    able = [able[index] for index in np.argsort(badness, kind="stable")]
    cards = [entry.card for entry in able if entry.is_ranked]
    scores = [card.scores[subsample][metric.name] for card in cards]
    resamples = [card.resamples(metric.name, subsample, weight) for card in cards]
    ranking = rank(metric, scores, resamples, disclosure)
    return Board(track, subsample, task, contest, able, ranking, _shown_size(entries, weight, subsample, disclosure))


def _shown_size(entries: Sequence[Entry], weight: Floats, subsample: str, disclosure: Disclosure) -> int | None:
    """None if the entries were scored on different objects, or on none: a subsample's size could be the answer.

    Nor has a subsample any size while scores are rounded, if it holds only a few objects or lacks only a few.
    """
    sizes = {entry.card.objects for entry in entries}
    if len(sizes) != 1 or 0 in sizes:
        return None
    if subsample == ALL:
        return sizes.pop()
    inside = int(np.count_nonzero(weight))
    isolates = inside < disclosure.fewest or 0 < len(weight) - inside < disclosure.fewest
    return None if disclosure.rounded and isolates else inside


def judged_boards(judge: Judge, entries: Sequence[Entry]) -> Iterator[Board]:
    """Those of one track of a challenge. The first is of all objects, in the main contest."""
    key = judge.key
    for subsample in (ALL, *key.subsamples):
        weight = key.weights(subsample)
        for contest in judge.contests:
            yield ranked_board(key.track.name, subsample, judge.task, contest, entries, weight, key.disclosure)


def scored(challenge: Challenge, rows: Iterable[Submission], split: str) -> list[Entry]:
    """The submissions with their scorecards. One that can no longer be read is named, and left out."""
    entries = []
    for row in rows:
        try:
            entries.append(Entry(row.id, challenge.card(row, split), row, rounded=split == "feedback"))
        except Unreadable as refusal:
            log.info(f"{refusal} It is left off the boards.")
    return entries


def challenge_boards(challenge: Challenge, record: Record, split: str) -> list[Board]:
    """The feedback boards have every current entry; the final ones, each team's one."""
    rows = [*(record.finalists if split == "final" else record.current), *yardstick_entries(challenge, record)]
    challenge.check_files(rows)
    found: list[Board] = []
    for track in challenge.public.manifest.tracks:
        entries = scored(challenge, (row for row in rows if row.track == track.name), split)
        found += judged_boards(challenge.judge(track.name, split), entries)
    return found


def standings(found: Sequence[Board], split: str, subsample: str = ALL) -> list[dict[str, Any]]:
    """A record for each entry, by track and then by its rank in the main contest."""
    records = []
    for track in dict.fromkeys(board.track for board in found):
        boards = [board for board in found if (board.track, board.subsample) == (track, subsample)]
        main = boards[0]
        for entry in main.entries:
            record = entry.record(split, (board.contest for board in boards), subsample)
            if subsample != ALL:
                record.update(_own_counts(entry.card, subsample, main.size))
            for board in boards:
                if place := board.places.get(entry.number):
                    record[board.contest.rank_key] = place.rank
            if place := main.places.get(entry.number):
                record["rank_range"] = list(place.rank_range)
            records.append(record)
    return records


def _own_counts(card: Scorecard, subsample: str, size: int | None) -> dict[str, int | None]:
    """Of a subsample. A count that is withheld, or that the card does not have, is None."""
    of_all = (
        {"missing": card.missing, "missing_pdfs": card.missing_pdfs} if card.has_pdfs else {"missing": card.missing}
    )
    own = card.subsample_missing.get(subsample, {})
    counts: dict[str, int | None] = {"objects": size}
    for key, total in of_all.items():
        counts[key] = None if size is None else own.get(key, None if total else 0)
    return counts
