"""Boards: the entries of one track and subsample, ranked for point estimates or for PDFs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from phatz.arrays import Floats
from phatz.hosting.challenge import Challenge
from phatz.hosting.judge import Judge
from phatz.hosting.ledger import Submission
from phatz.scoring.evaluation import ALL
from phatz.scoring.metrics import PDF_RANKING, Disclosure
from phatz.scoring.ranking import UNRANKED, Ranking, rank
from phatz.scoring.scorecard import Scorecard
from phatz.scoring.statistics import Score


@dataclass(frozen=True)
class Entry:
    """A scorecard and who it is from. A file given to `phatz score` has no submission."""

    number: int
    card: Scorecard
    submission: Submission | None = None

    @property
    def name(self) -> str:
        return self.submission.entry if self.submission else self.card.name

    @property
    def label(self) -> str:
        row = self.submission
        return f"{row.team} / {row.entry}" if row and row.kind == "team" else self.name

    @property
    def is_ranked(self) -> bool:
        return not self.submission or not (self.submission.late or self.submission.is_yardstick)

    def record(self, split: str, subsample: str = ALL) -> dict[str, Any]:
        """As `report --json` prints it, but not yet ranked."""
        record = self.card.summary(subsample) | {"number": self.number, "subsample": subsample}
        if row := self.submission:
            record |= {"team": row.team, "entry": row.entry, "track": row.track, "kind": row.kind, "split": split}
            record |= {
                "received": row.received,
                "late": bool(row.late),
                "seconds": row.seconds and round(row.seconds, 1),
            }
        return record | dict.fromkeys(("rank", "rank_range", "pdf_rank"))


@dataclass(frozen=True)
class Board:
    track: str
    subsample: str
    #: `points` or `pdfs`.
    kind: str
    metric: str
    #: Best first, with the unranked among them.
    entries: Sequence[Entry]
    #: Of the ranked entries, in that order.
    ranking: Ranking = UNRANKED

    @cached_property
    def ranked(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_ranked]

    def score(self, entry: Entry, metric: str | None = None) -> Score:
        return entry.card.scores[self.subsample].get(metric or self.metric, Score())

    def places(self) -> dict[int, dict[str, Any]]:
        """By entry number: the rank, the ranks that the data allow, and whether it ties with the leader."""
        ranking = self.ranking
        return {
            entry.number: {
                "rank": int(place),
                "rank_range": list(ranking.span(index)),
                "tied": not ranking.verdicts[index, 0],
            }
            for index, (entry, place) in enumerate(zip(self.ranked, ranking.ranks, strict=True))
            if place
        }


def boards(
    entries: Sequence[Entry],
    track: str,
    subsamples: Sequence[str],
    metric: str,
    weights: Callable[[str], Floats],
    disclosure: Disclosure,
) -> Iterator[Board]:
    for subsample in subsamples:
        for kind, name in (("points", metric), ("pdfs", PDF_RANKING)):
            able = [entry for entry in entries if name in entry.card.scores[subsample]]
            # The sort is stable and on the scores as shown, so a tie stays in order of arrival.
            order = np.argsort([entry.card.scores[subsample][name].value for entry in able], kind="stable")
            able = [able[index] for index in order]
            cards = [entry.card for entry in able if entry.is_ranked]
            yield Board(
                track, subsample, kind, name, able, rank(cards, name, subsample, weights(subsample), disclosure)
            )


def judged_boards(judge: Judge, entries: Sequence[Entry]) -> Iterator[Board]:
    """Those of one track of a challenge. The first is of all objects, for point estimates."""
    return boards(entries, judge.track.name, [ALL, *judge.subsamples], judge.rank, judge.weights, judge.disclosure)


def challenge_boards(challenge: Challenge, split: str) -> list[Board]:
    """The feedback boards have every current entry; the final ones, each team's one."""
    manifest, ledger = challenge.public.manifest, challenge.ledger
    rows = ledger.finalists() if split == "final" else ledger.current()
    challenge.check_files(rows)
    found: list[Board] = []
    for track in manifest.tracks:
        entries = [Entry(row.id or 0, challenge.card(row, split), row) for row in rows if row.track == track.name]
        found += judged_boards(challenge.judge(track.name, split), entries)
    return found


def standings(found: Sequence[Board], split: str, subsample: str = ALL) -> list[dict[str, Any]]:
    """A record for each entry, by track and then by its rank for point estimates."""
    chosen = [board for board in found if board.subsample == subsample]
    pdf_places = {number: place for board in chosen if board.kind == "pdfs" for number, place in board.places().items()}
    records = []
    for board in (board for board in chosen if board.kind == "points"):
        places = board.places()
        for entry in board.entries:
            place, pdf_place = places.get(entry.number, {}), pdf_places.get(entry.number, {})
            ranks = {
                "rank": place.get("rank"),
                "rank_range": place.get("rank_range"),
                "pdf_rank": pdf_place.get("rank"),
            }
            records.append(entry.record(split, subsample) | ranks)
    return records
