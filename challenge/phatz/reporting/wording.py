"""Scores, differences and times as pages show them."""

from dataclasses import dataclass
from datetime import datetime
from math import inf, isfinite, isnan

from phatz.hosting.standings import Board, Entry
from phatz.scoring.declaration import Metric
from phatz.scoring.disclosure import rounding_slack
from phatz.scoring.statistics import Score

_MISSING = Metric("missing", "The share of objects that an entry gives nothing for.", "", style="percent")


@dataclass(frozen=True)
class Cell:
    """A score in a table."""

    metric: Metric
    score: Score
    #: Whether the score has been rounded to its uncertainty.
    rounded: bool = False

    @property
    def text(self) -> str:
        """With a tick, if it meets a published requirement."""
        text = self.metric.show(self.score.value)
        return f"{text} ✓" if self.meets_requirement else text

    @property
    def key(self) -> str:
        """What it sorts by: the lowest is the best."""
        return "" if isnan(self.score.value) else f"{self.metric.badness(self.score.value):.6g}"

    @property
    def interval(self) -> str:
        score = self.score
        if isfinite(score.high - score.low):
            return f"{self.metric.show(score.low)} to {self.metric.show(score.high)}"
        return f"chance: up to {self.metric.show(score.chance)}" if isfinite(score.chance) else ""

    @property
    def margin(self) -> str:
        """The interval in few characters."""
        score = self.score
        if isfinite(score.high - score.low):
            return f"± {self.metric.show_roughly(margin_of(score)).lstrip('+')}"
        return f"({self.metric.show_roughly(score.chance)})" if isfinite(score.chance) else ""

    @property
    def meets_requirement(self) -> bool:
        """Only if every value that would be rounded to this one does."""
        if not self.metric.requirement or isnan(self.score.value):
            return False
        slack = rounding_slack(self.score) if self.rounded else 0
        lowest, highest = self.metric.requirement
        # A scatter cannot be too small, nor a share of successes too large.
        high_enough = self.metric.ideal == -inf or self.score.value - slack >= lowest
        low_enough = self.metric.ideal == inf or self.score.value + slack <= highest
        return high_enough and low_enough


@dataclass(frozen=True)
class Difference:
    """One score minus another."""

    gap: str
    margin: str
    #: −1 where the first is better by more than the margin, +1 where it is worse by more, and otherwise 0.
    verdict: int

    @classmethod
    def on(cls, board: Board, first: int, second: int) -> "Difference":
        """Between the ranked entries in those places."""
        ranking = board.ranking
        texts = board.metric.show_difference(ranking.gaps.item(first, second), ranking.margins.item(first, second))
        return cls(*texts, ranking.verdicts.item(first, second))

    @property
    def mark(self) -> str:
        return {-1: "▲", 0: "", 1: "▼"}[self.verdict]

    @property
    def word(self) -> str:
        return {-1: "better", 0: "tie", 1: "worse"}[self.verdict]

    @property
    def size(self) -> str:
        return f"{self.gap.lstrip('+-')}\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}{self.margin}"


def margin_of(score: Score) -> float:
    """The larger side of its interval."""
    return max(score.high - score.value, score.value - score.low)


def cell(board: Board, entry: Entry, metric: Metric | None = None) -> Cell:
    """By default, of the metric that ranks."""
    metric = metric or board.metric
    return Cell(metric, board.score(entry, metric.name), entry.rounded)


def missing_cell(board: Board, entry: Entry) -> Cell:
    return Cell(_MISSING, entry.card.missing_shares.get(board.subsample, {}).get(board.contest.name, Score()))


def moment(timestamp: str) -> str:
    time = datetime.fromisoformat(timestamp)
    return f"{time.day} {time:%b %Y, %H:%M} UTC"


def file_size(size: float) -> str:
    for unit in ("bytes", "kB", "MB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:,.1f} GB"
