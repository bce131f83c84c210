"""`list`."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from phatz.errors import Refusal, unknown


def list_bundled(kind: str) -> list[dict[str, Any]]:
    """Return a record, with a `name` and a `description`, for each thing of one kind that comes with phatz.

    - `kind`: `challenges`, `codes`, `metrics` or `filters`.
    """
    if kind == "challenges":
        from phatz.building.spec_files import bundled_specs, load_spec

        return [
            {
                "name": spec.name,
                "description": " ".join(spec.description.split()),
                "download": spec.catalogue is not None,
            }
            for spec in map(load_spec, bundled_specs().values())
        ]
    if kind == "codes":
        from phatz.running.codes import reference_codes
        from phatz.tomo.finding import find_any_code, methods

        return [{"name": name, "description": find_any_code(name).summary} for name in (*reference_codes(), *methods())]
    if kind == "metrics":
        from phatz.tasks import all_metrics, ranking_metrics

        ranking = ranking_metrics()
        return [
            {
                "name": m.name,
                "description": m.definition,
                "source": m.source,
                "better": m.direction,
                "ranks": m.name in ranking,
            }
            for m in all_metrics().values()
        ]
    if kind == "filters":
        return list(_filters())
    raise unknown("list", kind, ("challenges", "codes", "metrics", "filters"))


def _filters() -> Iterator[dict[str, Any]]:
    from phatz.photometry.filters import embedded_filters, load_filter

    for name, path in sorted(embedded_filters().items(), key=lambda item: item[0].lower()):
        # Not every file of kcorrect's holds a curve.
        with suppress(Refusal):
            yield {"name": name, "description": f"{load_filter(path).centre:,.0f} Å, from {path.parents[2].name}"}
