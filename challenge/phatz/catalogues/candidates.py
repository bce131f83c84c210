"""Which pairs of a value and an error are photometry. Names suggest it, and the data must agree."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from phatz.catalogues.head import Head
from phatz.catalogues.pairing import Pair, is_error_name
from phatz.catalogues.units import kind_of
from phatz.errors import Refusal
from phatz.tables.ranks import rank_correlation

#: The most that a band of an unknown name may differ from the nearest known one, in magnitudes.
_NEAR = 3.0
UNLIKE = "unlike the bands"


@dataclass(frozen=True)
class Candidates:
    photometry: list[Pair]
    #: Each of the other pairs, with what it is taken for.
    rejected: dict[Pair, str]


def by_name(pairs: Sequence[Pair]) -> Candidates:
    """Without those whose name or unit says that they are something else."""
    bands = {band.lower() for pair in pairs if (band := pair.name.band)}
    rejected = {}
    for pair in pairs:
        if pair.kind == "other":
            rejected[pair] = "in a unit that is not a flux per unit frequency"
        elif quantity := pair.name.other_quantity:
            rejected[pair] = quantity
        elif _is_colour(pair, bands):
            rejected[pair] = "a colour"
        elif not pair.error and (is_error_name(pair.value) or not (pair.kind or pair.name.band)):
            rejected[pair] = ""
    return Candidates([pair for pair in pairs if pair not in rejected], rejected)


def by_data(candidates: Candidates, head: Head) -> Candidates:
    """Without those whose values are not like photometry."""
    evident = _evident(candidates.photometry)
    rejected = candidates.rejected | _impossible(candidates.photometry, evident, head)
    pairs = [pair for pair in candidates.photometry if pair not in rejected]
    bands = set(_like_each_other(pairs, [pair for pair in evident if pair not in rejected], head))
    rejected |= {pair: UNLIKE for pair in pairs if pair not in bands}
    if any(pair.name.stem for pair in bands):
        # Such as the MAG_AUTO of a detection image.
        rejected |= {pair: "of no one band" for pair in pairs if pair in bands and not pair.name.stem}
    return Candidates([pair for pair in pairs if pair not in rejected], rejected)


def strangers(pairs: Sequence[Pair], head: Head) -> set[Pair]:
    """Those of no usual name that do not vary with the bands that have one, though those vary with each other."""
    known = [pair for pair in pairs if pair.name.band]

    def follows(pair: Pair, band: Pair) -> float:
        return abs(rank_correlation(head.measured(pair.value), head.measured(band.value)))

    def is_clear(pair: Pair) -> bool:
        """A band that is mostly noise, or seldom observed, follows nothing."""
        spread = head.quantile(pair.value, 0.84) - head.quantile(pair.value, 0.16)
        enough = np.isfinite(head.measured(pair.value)).sum() >= 30
        return bool(enough and pair.error and spread > 6 * head.quantile(pair.error))

    unknown = [pair for pair in pairs if not pair.name.band and is_clear(pair)]
    if not unknown or not any(follows(first, second) > 0.7 for first, second in pairwise(known)):
        return set()
    return {pair for pair in unknown if all(follows(pair, band) < 0.3 for band in known)}


def is_apparent(pair: Pair, head: Head) -> bool:
    """Whether the values can be apparent magnitudes. They can if there are none."""
    median = head.quantile(pair.value)
    return bool(np.isnan(median) or 3 < median < 40)


def kind_by_range(pair: Pair, head: Head) -> str | None:
    """None if no value is measured."""
    low = head.quantile(pair.value, 0.05)
    high = head.quantile(pair.value, 0.95)
    if np.isnan(low):
        return None
    return "mag" if low > 8 and high < 36 else "flux"


def _impossible(pairs: Sequence[Pair], evident: Sequence[Pair], head: Head) -> dict[Pair, str]:
    """Text, and what is called a magnitude but is not one. Text in an `evident` band is a fault, and is refused."""
    rejected = {}
    for pair in pairs:
        if pair not in evident and not _is_numeric(pair, head):
            rejected[pair] = "not numbers"
        elif pair.kind == "mag" and not is_apparent(pair, head):
            rejected[pair] = "named as a magnitude, but not in the range of apparent ones"
    magnitudes = [pair for pair in evident if pair.kind == "mag" and pair not in rejected]
    known = [pair for pair in magnitudes if pair.name.band]
    for pair in magnitudes:
        # Such as the logarithm of a mass, m_star, among m_g and m_r.
        if known and pair.name.lettered and not pair.name.band and not _alike(pair, known, head):
            rejected[pair] = UNLIKE
    return rejected


def _like_each_other(pairs: Sequence[Pair], evident: Sequence[Pair], head: Head) -> list[Pair]:
    """The `evident` pairs, and the others whose values are like theirs. With none evident, the majority decides."""
    called = [pair for pair in evident if pair.kind]
    named = [pair for pair in called if pair.name.stem]
    if len(named) > 1:
        # Where bands are called mag or flux, a bare `z` or `r` beside them is something else.
        taken = {pair.name.band.lower() for pair in named if pair.name.band}
        others = [pair for pair in pairs if pair not in called and (pair.name.band or "").lower() not in taken]
        others = [pair for pair in others if pair.name.band or kind_by_range(pair, head) == "mag"]
        return called + [pair for pair in others if pair.error and _alike(pair, named, head)]
    # One pair alone, with nothing to say that it is light, is more likely an estimate and its error.
    possible = evident or [p for p in pairs if (p.error and len(pairs) > 1) or kind_by_range(p, head) == "mag"]
    sure = named + _of_one_kind([pair for pair in possible if pair not in named], head)
    return sure + [pair for pair in pairs if pair not in sure and pair.error and _alike(pair, sure, head)]


def _evident(pairs: Sequence[Pair]) -> list[Pair]:
    """Those called mag or flux, and those that have a band's name in the same form as another's."""

    def form(pair: Pair) -> tuple[frozenset[str], tuple[str, ...]]:
        return pair.name.qualifiers, pair.name.aperture

    spelt = {pair.value.name.lower() for pair in pairs}
    # Beside an `a`, a `b` may be an axis.
    banded = [pair for pair in pairs if pair.name.band and not (pair.value.name.lower() == "b" and "a" in spelt)]
    forms = Counter(map(form, banded))
    letters = Counter(pair.kind for pair in banded if pair.name.lettered)

    def is_evident(pair: Pair) -> bool:
        if pair.name.lettered and not pair.name.band and not kind_of(pair.value.unit):
            return letters[pair.kind] > 1
        return bool(pair.kind) or (pair in banded and (forms[form(pair)] > 1 or _is_plain(pair)))

    return list(filter(is_evident, pairs))


def _is_plain(pair: Pair) -> bool:
    """Whether the band's name is too particular to be anything else, as `F160W` is and `r` is not."""
    return len(pair.name.band or "") > 2


def _of_one_kind(pairs: Sequence[Pair], head: Head) -> list[Pair]:
    """Where most are magnitudes, a column that is nowhere near their range is not a band."""
    magnitudes = [pair for pair in pairs if kind_by_range(pair, head) == "mag"]
    if 2 * len(magnitudes) <= len(pairs):
        return list(pairs)
    middle = np.median([head.quantile(pair.value) for pair in magnitudes])
    return [pair for pair in pairs if not abs(head.quantile(pair.value) - middle) > 3 * _NEAR]


def _alike(pair: Pair, bands: Sequence[Pair], head: Head) -> bool:
    """Whether a pair's values are near those of one of the bands, or rise and fall with them."""
    for band in bands:
        ours = head.quantile(pair.value)
        theirs = head.quantile(band.value)
        if (band.kind or kind_by_range(band, head)) == "mag":
            if abs(ours - theirs) < _NEAR:
                return True
        elif pair.error and band.error:
            errors = (head.quantile(pair.error), head.quantile(band.error))
            near = theirs / 3 < ours < theirs * 3 and errors[1] / 3 < errors[0] < errors[1] * 3
            if near or rank_correlation(head.measured(pair.value), head.measured(band.value)) > 0.7:
                return True
    return False


def _is_numeric(pair: Pair, head: Head) -> bool:
    try:
        for column in pair.columns:
            head.numbers(column)
    except Refusal:
        return False
    return True


def _is_colour(pair: Pair, bands: Collection[str]) -> bool:
    """`g_r`, `g-r` or `gr`, where both are bands."""
    words = [word.lower() for word in pair.name.stem]
    halves = [(word[:at], word[at:]) for word in words if word not in bands for at in range(1, len(word))]
    if len(words) > 1:
        halves = list(pairwise(words))
    return any(blue in bands and red in bands and blue != red for blue, red in halves)
