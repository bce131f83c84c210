"""`list`."""

from typing import Any

from phatz.errors import unknown


def list_bundled(kind: str) -> list[dict[str, Any]]:
    """A record, with a `name` and a `description`, for each of the `challenges`, `codes` or `metrics`."""
    if kind == "challenges":
        from phatz.hosting.spec_files import bundled_specs, load_spec

        return [
            {
                "name": spec.name,
                "description": " ".join(spec.description.split()),
                "download": spec.catalogue is not None,
            }
            for spec in map(load_spec, bundled_specs().values())
        ]
    if kind == "codes":
        from phatz.estimation.codes import find_code, reference_codes

        return [{"name": name, "description": find_code(name).summary} for name in reference_codes()]
    if kind == "metrics":
        from phatz.scoring.metrics import METRICS

        return [
            {
                "name": m.name,
                "description": m.definition,
                "source": m.source,
                "better": m.direction,
                "ranks": bool(m.terms),
            }
            for m in METRICS.values()
        ]
    raise unknown("list", kind, ("challenges", "codes", "metrics"))
