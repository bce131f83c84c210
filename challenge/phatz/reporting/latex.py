"""Boards as LaTeX tables, which need no package and are plain ASCII."""

import unicodedata
from collections.abc import Iterable, Sequence
from math import isfinite, isnan

from phatz.hosting.standings import Board
from phatz.reporting.publication import families
from phatz.scoring.declaration import Metric
from phatz.scoring.statistics import Score

_SIGNS = {
    **{sign: f"\\{sign}" for sign in "&%$#_"},
    **{"{": r"$\{$", "}": r"$\}$", "\\": r"$\backslash$", "<": "$<$", ">": "$>$", "|": "$|$", '"': "''"},
    **{"~": r"\~{}", "^": r"\^{}", "–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "×": r"$\times$"},
    **{"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "æ": r"\ae{}", "Æ": r"\AE{}"},
    **{"œ": r"\oe{}", "Œ": r"\OE{}", "ı": r"\i{}", "²": "$^2$", "³": "$^3$", "µ": r"$\mu$", "ς": r"$\varsigma$"},
}
#: Unicode's order, with a Latin letter where TeX has no command because the two look alike.
_SMALL_GREEK = (
    r"\alpha \beta \gamma \delta \epsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi o \pi \rho \sigma \tau "
    r"\upsilon \phi \chi \psi \omega"
)
_CAPITAL_GREEK = r"A B \Gamma \Delta E Z H \Theta I K \Lambda M N \Xi O \Pi P \Sigma T \Upsilon \Phi X \Psi \Omega"
_LETTERS = "αβγδεζηθικλμνξοπρστυφχψω"
_GREEK = dict(zip(_LETTERS + _LETTERS.upper(), f"{_SMALL_GREEK} {_CAPITAL_GREEK}".split(), strict=True))
#: TeX's accents, by Unicode's combining mark.
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327", "`'^~=u.\"rHvdc", strict=True)
)


def as_latex(boards: Iterable[Board]) -> str:
    """A table for each family of each board's metrics, with a row for each entry and 95% intervals."""
    tables = [
        _table(board, metrics)
        for board in boards
        if board.places
        for metrics in families(board.contest.metrics).values()
    ]
    return "\n".join(tables) or "% There are no scores yet.\n"


def tex(text: str) -> str:
    """A character that LaTeX has no way to set is written as its code point."""
    return "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))


def _character(character: str) -> str:
    if character in _SIGNS:
        return _SIGNS[character]
    if character in _GREEK:
        return f"${_GREEK[character]}$"
    base, *marks = list(unicodedata.normalize("NFD", character))
    if not (base.isascii() and base.isprintable() and _ACCENTS.keys() >= set(marks)):
        return f"[U+{ord(character):04X}]"
    for mark in marks:
        base = f"\\{_ACCENTS[mark]}{{{base}}}"
    return base


def _table(board: Board, metrics: Sequence[Metric]) -> str:
    def row(*cells: str) -> str:
        return " & ".join(cells) + r" \\"

    lines = [
        f"% Track {tex(board.track)}: {tex(board.contest.title)}, ranked by {board.metric.name}, with 95% intervals.",
        r"\begin{tabular}{rl" + "r" * len(metrics) + "}",
        r"\hline",
        row("Rank", "Entry", *(tex(metric.name) for metric in metrics)),
        r"\hline",
    ]
    for entry in board.entries:
        place = board.places.get(entry.number)
        scores = (_score(metric, board.score(entry, metric.name)) for metric in metrics)
        lines.append(row(str(place.rank) if place else "--", tex(entry.label), *scores) + "[2pt]")
    return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])


def _score(metric: Metric, score: Score) -> str:
    if isnan(score.value):
        return "--"
    text = metric.show(score.value)
    unit = r"\%" if text.endswith("%") else ""
    interval = ""
    if isfinite(score.high - score.low):
        sides = (score.high - score.value, score.value - score.low)
        above, below = (metric.show_roughly(abs(side)).strip("+%") for side in sides)
        interval = f"^{{+{above}}}_{{-{below}}}"
    return f"${text.removesuffix('%')}{interval}{unit}$"
