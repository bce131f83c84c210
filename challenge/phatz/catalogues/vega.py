"""Magnitudes that may be on the Vega system, and the offsets that the user gives for them."""

from collections.abc import Mapping

from phatz.catalogues.candidates import kind_by_range
from phatz.catalogues.head import Head
from phatz.catalogues.pairing import Measurement
from phatz.errors import Refusal, unknown
from phatz.tables.table import Table


def is_vega(measurement: Measurement, head: Head) -> bool:
    """Whether a name or a unit suggests it, and the values are magnitudes."""
    suggested = any(pair.name.is_vega or "vega" in pair.value.unit.lower() for pair in measurement)
    return suggested and all((pair.kind or kind_by_range(pair, head)) != "flux" for pair in measurement)


def offset_key(measurement: Measurement, offsets: Mapping[str, float], head: Head) -> str | None:
    """The item of --vega that is this measurement's column, whole name or usual name."""
    pair = measurement[0]
    names = [pair.value.name.lower(), "_".join(pair.name.stem).lower()]
    if pair.name.band and is_vega(measurement, head):
        names.append(pair.name.band.lower().removesuffix("mpro"))
    return next((key for key in offsets if key.lower() in names), None)


def vega_offsets(
    table: Table, chosen: Mapping[str, Measurement], given: Mapping[str, float], head: Head
) -> dict[str, float]:
    """By band. Every item of --vega must find its band, and every Vega band its item."""
    others = {key: offset for key, offset in given.items() if key not in chosen}
    keys = {
        name: name if name in given else offset_key(measurement, others, head) for name, measurement in chosen.items()
    }
    if strange := [key for key in given if key not in keys.values()]:
        raise Refusal(f"--vega: {unknown('band', strange[0], chosen)}")
    for name, measurement in chosen.items():
        if not keys[name] and is_vega(measurement, head):
            raise Refusal(
                f"{table.source}: {measurement[0].value.name!r} may be a Vega magnitude. Give what makes it AB, "
                f"like --vega {name}=0.91, or --vega {name}=0 if it is AB already; in a spec, bands.{name}.vega."
            )
    return {name: given[key] for name, key in keys.items() if key}
