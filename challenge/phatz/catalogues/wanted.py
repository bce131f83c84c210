"""The bands that are asked for: by --bands, by a spec, or by a trained code."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from phatz.catalogues.measurements import by_band_name, several_apertures
from phatz.catalogues.naming import safe_name
from phatz.catalogues.options import Wanted
from phatz.catalogues.pairing import Measurement, Pair
from phatz.errors import Refusal, listing, unknown
from phatz.tables.table import Column, Table


def said_pairs(table: Table, wanted: Wanted, errors: Mapping[Column, Column]) -> dict[str, Pair]:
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


def namesakes(
    table: Table, expected: Sequence[str], errors: Mapping[Column, Column], taken: Collection[Column]
) -> dict[str, Pair]:
    """The column called as each expected band, for when that band is not among those found.

    A pair with a usual name is left out: if `z` and `z_err` were not found to be a band, the data said so.
    """
    scalars = {name: column for name in expected if (column := table.find(name)) and column.width == 1}
    pairs = {name: Pair(column, errors.get(column)) for name, column in scalars.items() if column not in taken}
    return {name: pair for name, pair in pairs.items() if not (pair.error and pair.name.band)}


def listed_bands(
    table: Table, wanted: Wanted, said: Mapping[str, Pair], found: Sequence[Measurement]
) -> dict[str, Measurement]:
    """By name, in the order of --bands. `said` is from `said_pairs`."""
    picked: list[tuple[str | None, Measurement]] = []
    for item, (value, error) in wanted.items():
        by_band = None if value or error else _lookup(table, item, found, strict=item in said)
        if by_band:
            picked.append((safe_name(item), by_band))
        elif item in said:
            picked.append((safe_name(item) if value else None, _with_magnitudes(said[item], found)))
        elif "*" in item and (matches := _matching(item, found)):
            picked += [(None, measurement) for measurement in matches]
        else:
            raise _absent(table, item, found)
    uses = Counter(measurement[0].value.name for _, measurement in picked)
    if twice := [name for name, count in uses.items() if count > 1]:
        raise Refusal(f"--bands takes the column {twice[0]!r} twice. Give each band its own.")
    own_names = iter(by_band_name([measurement for name, measurement in picked if not name]))
    bands = {name or next(own_names): measurement for name, measurement in picked}
    if len(bands) < len(picked):
        raise Refusal("--bands gives two bands one name. Name them like: --bands g1=COLUMN,g2=COLUMN")
    return bands


def expected_bands(
    table: Table,
    expected: Sequence[str],
    listed: Mapping[str, Measurement],
    found: Sequence[Measurement],
    last_resort: Mapping[str, Pair],
) -> dict[str, Measurement]:
    """Each band from those `listed` by --bands, or else from those `found`, or else from its namesake."""
    in_any_case = {name.lower(): measurement for name, measurement in listed.items() if name not in expected}
    bands: dict[str, Measurement] = {}
    for name in expected:
        measurement = listed.get(name) or in_any_case.get(name.lower())
        measurement = measurement or _lookup(table, name, list(listed.values())) or _lookup(table, name, found)
        if not measurement and name in last_resort:
            measurement = (last_resort[name],)
        if not measurement or measurement in bands.values():
            raise _absent(table, name, found)
        bands[name] = measurement
    return bands


def refuse_unexpected(wanted: Wanted, listed: Mapping[str, Measurement], bands: Mapping[str, Measurement]) -> None:
    """A band that --bands names must be one of those expected. A pattern may take more."""
    for name in map(safe_name, wanted):
        if name in listed and listed[name] not in bands.values():
            raise Refusal(f"--bands: {unknown('band', name, bands)}")


def _with_magnitudes(pair: Pair, found: Sequence[Measurement]) -> Measurement:
    """The magnitudes beside a flux can give its unit."""
    for measurement in found:
        if pair.kind == "flux" and any(pair.value == other.value for other in measurement):
            return (pair, *(other for other in measurement if other.kind != "flux"))
    return (pair,)


def _lookup(table: Table, band: str, found: Sequence[Measurement], strict: bool = False) -> Measurement | None:
    """The measurement of a band's name: its whole name if that fits, or else its usual one, as `g` is of `HSC_g`.

    If `strict`, only the whole name counts, and several apertures are no answer rather than a refusal.
    """
    if not found:
        return None
    stems = ["_".join(measurement[0].name.stem) for measurement in found]
    spellings = [stems, list(by_band_name(found))]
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
                raise several_apertures(table, matches[0][0], matches[1][0], found)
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
        f"{table.source} has no band {name!r}. Its bands are: {listing(by_band_name(found), 30) or 'none'}. "
        f"If it is there by another name, give --bands {name}=COLUMN:ERROR_COLUMN."
    )
