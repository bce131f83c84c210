"""From a catalogue's columns, and what the user says, to its bands."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from phatz.catalogues import candidates
from phatz.catalogues.bands import Band
from phatz.catalogues.head import Head
from phatz.catalogues.measurements import by_band_name, group_pairs, refuse_apertures
from phatz.catalogues.options import CatalogueOptions
from phatz.catalogues.pairing import Measurement, Pair, find_errors
from phatz.catalogues.scaling import Scales
from phatz.catalogues.vega import may_be_vega, offset_key, vega_offsets
from phatz.catalogues.wanted import expected_bands, listed_bands, namesakes, refuse_unexpected, said_pairs
from phatz.errors import Refusal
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
    errors = find_errors(table, [column for column in table.columns if column.width == 1])
    wanted = options.bands or {}
    said = said_pairs(table, wanted, errors)
    last_resort = namesakes(table, expected or (), errors, taken)
    pairs, head = _photometry(table, errors, taken, [*said.values(), *last_resort.values()])
    found = group_pairs(pairs.photometry)
    vectors = _vector_pairs(table)
    doubts = _doubts(found, options, head)

    if options.bands is None and expected is None:
        _refuse_vectors(table, vectors, found)
        sure = [each for each in found if each not in doubts]
        refuse_apertures(table, sure)
        chosen = by_band_name(sure)
    else:
        chosen = listed = listed_bands(table, wanted, said, found)
        if expected is not None:
            chosen = expected_bands(table, expected, listed, found, last_resort)
            refuse_unexpected(wanted, listed, chosen)

    scales = Scales(table, options, head, list(chosen.values()))
    if not wanted and not expected and scales.has_magnitudes(chosen.values()):
        # Beside magnitudes, a flux of an unknown name and unit is no reason to stop. It is named as unused.
        chosen = {name: each for name, each in chosen.items() if each[0].name.band or not scales.lacks_unit(each)}
    offsets = vega_offsets(table, chosen, options.vega, may_be_vega([*found, *chosen.values()], head))
    bands = [scales.band(name, measurement, offsets.get(name)) for name, measurement in chosen.items()]

    used = {column for band in bands for column in band.pair.columns}
    reasons = dict(pairs.rejected)
    reasons |= dict.fromkeys(vectors, "several values a row, which --bands takes one by one, like g=MAG[0]:ERR[0]")
    for measurement in found:
        reasons |= dict.fromkeys(measurement, _why_unused(measurement, used, scales, doubts))
    if not bands:
        raise _no_bands(table, reasons)
    unused = {column: reason for pair, reason in reasons.items() for column in pair.columns if column not in used}
    return Choice(bands, unused, scales.notes(bands), head)


def has_bands(table: Table) -> bool:
    """Whether, by its names, a table may be the catalogue of a file that has several."""
    pairs = [Pair(value, error) for value, error in find_errors(table, table.columns).items()]
    return any(pair.kind or len(pairs) > 1 for pair in candidates.by_name(pairs).photometry)


def _photometry(
    table: Table, errors: Mapping[Column, Column], taken: Collection[Column], also: Sequence[Pair]
) -> tuple[candidates.Candidates, Head]:
    """The pairs that are photometry; and the first rows of those, of their rivals and of the pairs in `also`."""
    others = {*taken, *errors.values()}
    free = [column for column in table.columns if column.width == 1 and column not in others]
    free.sort(key=lambda column: (column.name.lower(), column.name))
    paired = candidates.by_name([Pair(column, errors[column]) for column in free if column in errors])
    lone = candidates.by_name([Pair(column, None) for column in free if column not in errors])
    called_light = [pair for pair in lone.photometry if pair.kind and pair.name.band]
    if len(called_light) > 1 and not _may_be_bands(paired.photometry):
        # Such as a size and its error, beside magnitudes whose errors have other names.
        paired = candidates.Candidates([], paired.rejected | dict.fromkeys(paired.photometry, candidates.UNLIKE))
    # Bands without errors count only if none has any.
    quotes_errors = any(pair.kind or pair.name.band for pair in paired.photometry)
    read = [*paired.photometry, *also, *(() if quotes_errors else lone.photometry)]
    head = Head(table, (column for pair in read for column in pair.columns))
    found = candidates.by_data(paired, head)
    photometry = found.photometry
    if not photometry and not quotes_errors:
        photometry = candidates.by_data(lone, head).photometry
    unquoted = {pair: "no error column" for pair in lone.photometry if pair.kind}
    return candidates.Candidates(photometry, unquoted | found.rejected), head


def _may_be_bands(pairs: Sequence[Pair]) -> bool:
    """Whether one is called a magnitude or a flux, or several have the names of bands."""
    return any(pair.kind for pair in pairs) or sum(bool(pair.name.band) for pair in pairs) > 1


def _doubts(found: Sequence[Measurement], options: CatalogueOptions, head: Head) -> dict[Measurement, str]:
    """The measurements that are bands only if the user asks for them, each with the reason."""
    strangers = candidates.strangers([each[0] for each in found], head)
    doubts = {each: "not varying with the bands, though --bands can name it" for each in found if each[0] in strangers}
    vega = may_be_vega(found, head)
    for each in vega:
        if not offset_key(each, options.vega, vega):
            doubts[each] = "perhaps Vega magnitudes, which --vega BAND=OFFSET takes, or BAND=0 if they are AB"
    return doubts


def _why_unused(
    measurement: Measurement, used: Collection[Column], scales: Scales, doubts: Mapping[Measurement, str]
) -> str:
    if any(pair.value in used for pair in measurement):
        return "the same band in another form"
    if measurement in doubts:
        return doubts[measurement]
    if scales.lacks_unit(measurement):
        return "fluxes with no unit, which --unit or --zeropoint gives"
    return "not among the bands asked for"


def _vector_pairs(table: Table) -> list[Pair]:
    errors = find_errors(table, [column for column in table.columns if column.width > 1])
    pairs = [Pair(value, error) for value, error in errors.items() if value.width == error.width]
    return [pair for pair in candidates.by_name(pairs).photometry if pair.kind]


def _refuse_vectors(table: Table, vectors: Sequence[Pair], measurements: Sequence[Measurement]) -> None:
    """Beside very few others, a vector of magnitudes probably holds the bands, and nothing says which they are."""
    for pair in vectors:
        if len(measurements) < 3 and pair.error:
            value = pair.value.name
            error = pair.error.name
            raise Refusal(
                f"{table.source}: {value!r} has {pair.value.width} values a row, which may be bands or apertures. "
                f"Name the bands, like: --bands 'g={value}[0]:{error}[0],r={value}[1]:{error}[1]'"
            )


def _no_bands(table: Table, reasons: Mapping[Pair, str]) -> Refusal:
    causes = [f"{pair.value.name}: {reason}" for pair, reason in reasons.items() if reason]
    return Refusal(
        f"{table.source} has no bands: no column of magnitudes or fluxes has its errors beside it "
        f"({'; '.join(causes[:6]) or table.names()}). Name the columns like: --bands g=G_AUTO:G_SIGMA,r=R_AUTO:R_SIGMA"
    )
