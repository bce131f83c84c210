"""From a catalogue's columns, and what the user says, to its bands."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from phatz.catalogues import candidates
from phatz.catalogues.bands import Band
from phatz.catalogues.head import Head
from phatz.catalogues.naming import Name, band_names, safe_name
from phatz.catalogues.options import CatalogueOptions, Wanted
from phatz.catalogues.pairing import Measurement, Pair, find_errors
from phatz.catalogues.scaling import NoUnit, Scales
from phatz.catalogues.vega import is_vega, offset_key, vega_offsets
from phatz.errors import Refusal, listing, unknown
from phatz.tables.table import Column, Table


@dataclass(frozen=True)
class Choice:
    bands: list[Band]
    #: Why each column is not used, for those that might have been bands.
    unused: dict[Column, str]
    notes: list[str]
    head: Head


def choose_bands(
    table: Table, options: CatalogueOptions, taken: Collection[Column], expected: Sequence[str] | None = None
) -> Choice:
    """The bands, in the order asked for or else in that of their names. `taken` columns have other roles."""
    scalars = [column for column in table.columns if column.width == 1]
    errors = find_errors(table, scalars)
    free = [column for column in scalars if column not in taken and column not in errors.values()]
    free.sort(key=lambda column: (column.name.lower(), column.name))
    paired = candidates.by_name([Pair(column, errors[column]) for column in free if column in errors])
    lone = candidates.by_name([Pair(column, None) for column in free if column not in errors])
    said = _said_pairs(table, options.bands or {}, errors)

    # Bands without errors count only if none has any.
    pool = paired if any(pair.kind or pair.name.band for pair in paired.photometry) or not lone.photometry else lone
    columns = [column for pair in (*paired.photometry, *pool.photometry, *said.values()) for column in pair.columns]
    head = Head(table, columns)
    found = candidates.by_data(paired, head)
    if not found.photometry and pool is lone:
        unquoted = candidates.by_data(lone, head)
        found = candidates.Candidates(unquoted.photometry, found.rejected)
    measurements = _measurements(found.photometry)
    reasons = {pair: "no error column" for pair in lone.photometry if pair.kind} | found.rejected
    vectors = _vector_pairs(table)
    reasons |= dict.fromkeys(vectors, "several values a row, which --bands takes one by one, like g=MAG[0]:ERR[0]")

    if options.bands is None and expected is None:
        _refuse_vectors(table, vectors, measurements)
        in_ab = [m for m in measurements if not is_vega(m, head) or offset_key(m, options.vega, head)]
        _refuse_apertures(table, in_ab)
        chosen = _named(in_ab)
    else:
        chosen = _wanted(table, options.bands or {}, said, measurements, expected)

    scales = Scales(table, options, head, list(chosen.values()))
    offsets = vega_offsets(table, chosen, options.vega, head)
    bands = []
    for name, measurement in chosen.items():
        try:
            bands.append(scales.band(name, measurement, offsets.get(name)))
        except NoUnit:
            has_magnitudes = any(pair.kind == "mag" for other in chosen.values() for pair in other)
            if options.bands or expected or measurement[0].name.band or not has_magnitudes:
                raise

    used = {column for band in bands for column in band.pair.columns}
    for measurement in measurements:
        if any(pair.value in used for pair in measurement):
            reason = "the same band in another form"
        elif is_vega(measurement, head):
            reason = "perhaps Vega magnitudes, which --vega BAND=OFFSET takes"
        elif scales.lacks_unit(measurement):
            reason = "fluxes with no unit, which --unit or --zeropoint gives"
        else:
            reason = "not among the bands asked for"
        reasons |= dict.fromkeys(measurement, reason)
    if not bands:
        raise _no_bands(table, reasons)
    unused = {column: reason for pair, reason in reasons.items() for column in pair.columns if column not in used}
    return Choice(bands, unused, scales.notes(bands), head)


def has_bands(table: Table) -> bool:
    """Whether, by its names, a table may be the catalogue of a file that has several."""
    pairs = [Pair(value, error) for value, error in find_errors(table, table.columns).items()]
    return any(pair.kind or len(pairs) > 1 for pair in candidates.by_name(pairs).photometry)


def _said_pairs(table: Table, wanted: Wanted, errors: Mapping[Column, Column]) -> dict[str, Pair]:
    """The pair of each item of --bands that is a column."""
    pairs = {}
    for item, (value, error) in wanted.items():
        column = table.require(value or item) if value or error else table.find(item)
        if column:
            pairs[item] = Pair(column, table.require(error) if error else errors.get(column))
            if wide := [column for column in pairs[item].columns if column.width > 1]:
                name = wide[0].name
                raise Refusal(f"{table.source}: {name!r} has several values a row. Name one, such as {name}[0].")
    return pairs


def _vector_pairs(table: Table) -> list[Pair]:
    errors = find_errors(table, [column for column in table.columns if column.width > 1])
    pairs = [Pair(value, error) for value, error in errors.items() if value.width == error.width]
    return [pair for pair in candidates.by_name(pairs).photometry if pair.kind]


def _refuse_vectors(table: Table, vectors: Sequence[Pair], measurements: Sequence[Measurement]) -> None:
    """Beside very few others, a vector of magnitudes probably holds the bands, and nothing says which they are."""
    for pair in vectors:
        if len(measurements) < 3 and pair.error:
            value, error = pair.value.name, pair.error.name
            raise Refusal(
                f"{table.source}: {value!r} has {pair.value.width} values a row, which may be bands or apertures. "
                f"Name the bands, like: --bands 'g={value}[0]:{error}[0],r={value}[1]:{error}[1]'"
            )


def _measurements(pairs: Sequence[Pair]) -> list[Measurement]:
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


def _named(measurements: Sequence[Measurement]) -> dict[str, Measurement]:
    names = band_names([measurement[0].value.name for measurement in measurements])
    return dict(zip(names, measurements, strict=True))


def _refuse_apertures(table: Table, measurements: Sequence[Measurement]) -> None:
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
            ours, theirs = names[first].qualifiers, names[second].qualifiers
            twins = len(bands_of[ours]) > 1 and bands_of[ours] == bands_of[theirs]
            if ours <= theirs or theirs <= ours or twins:
                raise _several(table, first, second, measurements)


def _differ_by_case(first: Name, second: Name) -> bool:
    """As SDSS's `r` and Cousins's `R` do, in one aperture."""
    return first.aperture == second.aperture and (first.band or first.stem) != (second.band or second.stem)


def _several(table: Table, first: Pair, second: Pair, measurements: Sequence[Measurement]) -> Refusal:
    patterns = Counter(_pattern(measurement[0]) for measurement in measurements)
    plain = ",".join(measurement[0].value.name for measurement in measurements if _pattern(measurement[0]) == "*")
    choices = [f"'{plain if pattern == '*' else pattern}'" for pattern, _ in patterns.most_common()]
    return Refusal(
        f"{table.source}: {first.value.name!r} and {second.value.name!r} may be one band, measured in two ways. "
        f"Choose with --bands, which takes columns and patterns such as {listing(choices, 30)}; or '*' for all."
    )


def _pattern(pair: Pair) -> str:
    """The column's name with `*` for its band."""
    column, name = pair.value.name, pair.name
    band = re.escape(name.band or "_".join(name.stem)).replace("_", r"[\W_]")
    for place in (rf"(?<![^\W_]){band}(?![^\W_])", f"^{band}", f"{band}$"):
        if name.stem and re.search(place, column):
            return re.sub(place, "*", column, count=1)
    return column


def _wanted(
    table: Table,
    wanted: Wanted,
    said: Mapping[str, Pair],
    found: Sequence[Measurement],
    expected: Sequence[str] | None,
) -> dict[str, Measurement]:
    """What --bands asks for; or, of that and what is found, the `expected` bands."""
    picked: list[tuple[str | None, Measurement]] = []
    for item, (value, error) in wanted.items():
        by_band = None if value or error else _lookup(table, item, found, strict=item in said)
        if by_band:
            picked.append((safe_name(item), by_band))
        elif item in said:
            # The magnitudes beside a flux can give its unit.
            pair = said[item]
            beside = [other for m in found for other in m if pair.value in (each.value for each in m)]
            magnitudes = [other for other in beside if pair.kind == "flux" and other.kind != "flux"]
            picked.append((safe_name(item) if value else None, (pair, *magnitudes)))
        elif "*" in item and (matches := _matching(item, found)):
            picked += [(None, measurement) for measurement in matches]
        else:
            raise _absent(table, item, found)
    values = Counter(measurement[0].value.name for _, measurement in picked)
    if twice := [name for name, count in values.items() if count > 1]:
        raise Refusal(f"--bands takes the column {twice[0]!r} twice. Give each band its own.")
    own = iter(_named([measurement for name, measurement in picked if not name]))
    chosen = {name or next(own): measurement for name, measurement in picked}
    if len(chosen) < len(picked):
        raise Refusal("--bands gives two bands one name. Name them like: --bands g1=COLUMN,g2=COLUMN")
    if expected is None:
        return chosen

    bands: dict[str, Measurement] = {}
    for name in expected:
        spelt = [other for other in chosen if other.lower() == name.lower() and other not in expected]
        measurement = chosen.get(name) or (chosen[spelt[0]] if spelt else None)
        measurement = measurement or _lookup(table, name, list(chosen.values())) or _lookup(table, name, found)
        if not measurement or measurement in bands.values():
            raise _absent(table, name, found)
        bands[name] = measurement
    if extra := [
        item for item in wanted if safe_name(item) in chosen and chosen[safe_name(item)] not in bands.values()
    ]:
        raise Refusal(f"--bands: {unknown('band', extra[0], expected)}")
    return bands


def _lookup(table: Table, band: str, found: Sequence[Measurement], strict: bool = False) -> Measurement | None:
    """The measurement of a band's name: its whole name if that fits, or else its usual one, as `g` is of `HSC_g`."""
    if not found:
        return None
    stems = ["_".join(measurement[0].name.stem) for measurement in found]
    spellings = [stems, list(_named(found))]
    if not strict:
        spellings.append([measurement[0].name.band or "" for measurement in found])
    for fold in (str, str.lower):
        for spelling in spellings:
            matches = [m for m, name in zip(found, spelling, strict=True) if fold(name) == fold(safe_name(band))]
            if len(matches) == 1:
                return matches[0]
            if matches and strict:
                return None
            if matches:
                raise _several(table, matches[0][0], matches[1][0], found)
    return None


def _matching(pattern: str, found: Sequence[Measurement]) -> list[Measurement]:
    """`*_cModelFlux` takes `u_cModelFlux`, and then not `u_free_cModelFlux`. A lone `*` takes all."""
    expression = re.compile(".*".join(map(re.escape, pattern.split("*", 5))), re.IGNORECASE)
    matches = []
    for measurement in found:
        fitting = [pair for pair in measurement if expression.fullmatch(pair.value.name)]
        if fitting:
            matches.append((*fitting, *(pair for pair in measurement if pair not in fitting and pair.kind != "flux")))
    if pattern == "*":
        return matches
    words = [set(measurement[0].name.key) for measurement in matches]
    return [m for m, ours in zip(matches, words, strict=True) if not any(theirs < ours for theirs in words)]


def _absent(table: Table, name: str, found: Sequence[Measurement]) -> Refusal:
    return Refusal(
        f"{table.source} has no band {name!r}. Its bands are: {listing(_named(found), 30) or 'none'}. "
        f"If it is there by another name, give --bands {name}=COLUMN:ERROR_COLUMN."
    )


def _no_bands(table: Table, reasons: Mapping[Pair, str]) -> Refusal:
    causes = [f"{pair.value.name}: {reason}" for pair, reason in reasons.items() if reason]
    return Refusal(
        f"{table.source} has no bands: no column of magnitudes or fluxes has its errors beside it "
        f"({'; '.join(causes[:6]) or table.names()}). Name the columns like: --bands g=G_AUTO:G_SIGMA,r=R_AUTO:R_SIGMA"
    )
