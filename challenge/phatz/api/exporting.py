"""`export`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from phatz.errors import Refusal, unknown
from phatz.exporting.eazy import export_eazy
from phatz.exporting.lephare import export_lephare
from phatz.exporting.plain import export_plain
from phatz.exporting.rail import export_rail
from phatz.files import is_vacant, user_path, whole
from phatz.public import Public, Track

_TOOLS: dict[str, Callable[[Public, Track, Path], None]] = {
    "lephare": export_lephare,
    "eazy": export_eazy,
    "rail": export_rail,
    "fits": partial(export_plain, "fits"),
    "csv": partial(export_plain, "csv"),
}


def export(public: str | Path, out: str | Path, tool: str, *, track: str | None = None) -> Path:
    """Write a track's public data for `lephare`, `eazy` or `rail`, with a `run.py`; or as `fits` or `csv`."""
    if tool not in _TOOLS:
        raise unknown("tool", tool, _TOOLS)
    folder, out = Public(public), user_path(out)
    if not is_vacant(out):
        raise Refusal(f"{out} already exists. Name a new folder.")
    with whole(out) as draft:
        draft.mkdir()
        _TOOLS[tool](folder, folder.manifest.track(track), draft)
    return out
