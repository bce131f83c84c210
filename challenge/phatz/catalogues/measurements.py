"""Pairs of columns as the measurements of bands: which are one, and which are rival apertures."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations

from phatz.catalogues.naming import Name, band_names
from phatz.catalogues.pairing import Measurement, Pair
from phatz.errors import Refusal, listing
from phatz.tables.table import Table


def group_pairs(pairs: Sequence[Pair]) -> list[Measurement]:
    """A magnitude and a flux of the same name are one. Nothing else is ever joined."""
    groups = defaultdict(list)
    for pair in pairs:
        groups[pair.name.key].append(pair)
    measurements: list[Measurement] = []
    for group in groups.values():
        by_case = defaultdict(list)
        for pair in group:
            by_case[pair.name.stem if len(group) > 2 else ()].append(pair)
        for same in by_case.values():
            both = len(same) == 2 and same[0].kind != same[1].kind
            measurements += [tuple(same)] if both else [(pair,) for pair in same]
    return measurements


def by_band_name(measurements: Sequence[Measurement]) -> dict[str, Measurement]:
    names = band_names([measurement[0].value.name for measurement in measurements])
    return dict(zip(names, measurements, strict=True))


def refuse_apertures(table: Table, measurements: Sequence[Measurement]) -> None:
    """One band may come from two instruments, but two apertures of it are not two bands."""
    names = {measurement[0]: measurement[0].name for measurement in measurements}
    bands_of = defaultdict(set)
    same_band = defaultdict(list)
    for pair, name in names.items():
        bands_of[name.qualifiers].add(name.band)
        same_band[(name.band or "_".join(name.stem)).lower()].append(pair)
    for pairs in same_band.values():
        for first, second in combinations(pairs, 2):
            if _differ_by_case(names[first], names[second]):
                continue
            ours = names[first].qualifiers
            theirs = names[second].qualifiers
            twins = len(bands_of[ours]) > 1 and bands_of[ours] == bands_of[theirs]
            if ours <= theirs or theirs <= ours or twins:
                raise several_apertures(table, first, second, measurements)


def _differ_by_case(first: Name, second: Name) -> bool:
    """As SDSS's `r` and Cousins's `R` do, in one aperture."""
    return first.aperture == second.aperture and (first.band or first.stem) != (second.band or second.stem)


def several_apertures(table: Table, first: Pair, second: Pair, measurements: Sequence[Measurement]) -> Refusal:
    """The refusal of two rivals, with a pattern for each way in which the catalogue measures its bands."""
    patterns = Counter(_pattern(measurement[0]) for measurement in measurements)
    plain = ",".join(measurement[0].value.name for measurement in measurements if _pattern(measurement[0]) == "*")
    choices = [f"'{plain if pattern == '*' else pattern}'" for pattern, _ in patterns.most_common()]
    return Refusal(
        f"{table.source}: {first.value.name!r} and {second.value.name!r} may be one band, measured in two ways. "
        f"Choose with --bands, which takes columns and patterns such as {listing(choices, 30)}; or '*' for all."
    )


def _pattern(pair: Pair) -> str:
    """The column's name with `*` for its band."""
    column = pair.value.name
    name = pair.name
    band = re.escape(name.band or "_".join(name.stem)).replace("_", r"[\W_]")
    for place in (rf"(?<![^\W_]){band}(?![^\W_])", f"^{band}", f"{band}$"):
        if name.stem and re.search(place, column):
            return re.sub(place, "*", column, count=1)
    return column
