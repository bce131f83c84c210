"""After the close: each finalist's feedback score beside its final one."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import copysign, hypot, isfinite

from phatz.hosting.challenge import Challenge
from phatz.hosting.standings import Board, Entry, judged_boards, scored
from phatz.reporting.publication import Publication
from phatz.reporting.wording import Difference, margin_of
from phatz.scoring.evaluation import ALL

OUTCOME = "outcome.html"


@dataclass(frozen=True)
class _Shift:
    #: The entry on the final board, and on the feedback one.
    after: Entry
    before: Entry
    #: The final score minus the feedback one.
    change: Difference
    #: The same in units of its margin, so that ±1 is the limit of chance.
    in_margins: float


def outcome_page(challenge: Challenge, site: Publication) -> str:
    tables = []
    for track in site.tracks:
        rows = (entry.submission for entry in site.board(track).ranked if entry.submission)
        feedback = judged_boards(challenge.judge(track, "feedback"), scored(challenge, rows, "feedback"))
        of_all = (board for board in feedback if board.subsample == ALL)
        for final, before in zip(site.boards_of(track), of_all, strict=False):
            if shifts := _shifts(before, final):
                tables.append((before, final, shifts))
    return site.page("outcome.html", OUTCOME, tables=tables)


def _shifts(before: Board, final: Board) -> Sequence[_Shift]:
    earlier = {entry.number: entry for entry in before.ranked if entry.number in before.places}
    shifts = []
    for entry in final.ranked:
        if entry.number not in earlier or entry.number not in final.places:
            continue
        old = before.score(earlier[entry.number])
        new = final.score(entry)
        gap = new.value - old.value
        # The splits share no object, so their errors add in quadrature. The feedback interval includes its rounding.
        margin = hypot(margin_of(old), margin_of(new))
        verdict = int(copysign(1, final.metric.badness(gap))) if abs(gap) > margin + 1e-9 else 0
        change = Difference(*final.metric.show_difference(gap, margin), verdict)
        shifts.append(_Shift(entry, earlier[entry.number], change, gap / margin if isfinite(margin) and margin else 0))
    return shifts
