"""`export`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from phatz.catalogues.options import ReadingOptions
from phatz.catalogues.photometry import Photometry, reference_index
from phatz.catalogues.read import Catalogue, open_catalogue
from phatz.errors import Refusal, unknown
from phatz.exporting.eazy import export_eazy
from phatz.exporting.inputs import Inputs
from phatz.exporting.lephare import export_lephare
from phatz.exporting.plain import export_plain
from phatz.exporting.rail import export_rail
from phatz.files import is_vacant, refuse_overwriting, user_path, whole
from phatz.photometry.reach import STEP, reach_of_filters
from phatz.photometry.seds import default_templates
from phatz.public import Public

_TOOLS: dict[str, Callable[[Inputs, Path], None]] = {
    "lephare": export_lephare,
    "eazy": export_eazy,
    "rail": export_rail,
    "fits": partial(export_plain, "fits"),
    "csv": partial(export_plain, "csv"),
}


def export(
    public: str | Path | None,
    out: str | Path,
    tool: str,
    *,
    track: str | None = None,
    catalogue: Any = None,
    **reading: Unpack[ReadingOptions],
) -> Path:
    """Write the inputs of another program, with a `run.py` that runs it, and return their folder.

    - `public`: a challenge's public folder. With a `catalogue` it may be None: the curves then come from `filters`, the
      templates are BPZ's eight, and the redshifts run as far as for `apply`.
    - `out`: a new folder.
    - `tool`: `lephare`, `eazy` or `rail`; or `fits` or `csv`, for the tables alone.
    - `track`: by default, the first.
    - `catalogue`: takes the place of the test set, and keeps its ids.
    - `reading`: how the catalogue is read, as for `import_catalogue`.
    """
    if tool not in _TOOLS:
        raise unknown("tool", tool, _TOOLS)
    out = user_path(out)
    refuse_overwriting(out, [])
    if not is_vacant(out):
        raise Refusal(f"{out} already exists. Name a new folder.")
    inputs = _inputs(public, track, catalogue, reading)
    with whole(out) as draft:
        draft.mkdir()
        _TOOLS[tool](inputs, draft)
    return out


def _inputs(public: str | Path | None, track: str | None, catalogue: Any, reading: ReadingOptions) -> Inputs:
    given = [name for name, value in reading.items() if value is not None]
    if given and catalogue is None:
        raise Refusal(f"--{given[0].replace('_', '-')} says how a catalogue is read. Give it with --catalogue.")
    if public is None:
        if catalogue is None or track:
            raise Refusal("Give a challenge's public folder and a new folder; or, with --catalogue, only a new one.")
        return _alone(open_catalogue(catalogue, **reading))
    folder = Public(public)
    inputs = Inputs.of_track(folder, folder.manifest.track(track))
    if catalogue is None:
        return inputs
    curves = dict(zip(inputs.bands, inputs.filters, strict=False))
    opened = open_catalogue(catalogue, expected=inputs.bands, curves=curves, **reading)
    own = _alone(opened)
    # A real survey's galaxies are not a simulation's templates.
    return replace(
        inputs, test=own.test, filters=own.filters, templates=inputs.templates or own.templates, exact_templates=False
    )


def _alone(catalogue: Catalogue) -> Inputs:
    def objects() -> Iterator[Photometry]:
        return (replace(chunk, columns={}) for chunk in catalogue.chunks())

    bands = catalogue.names
    filters = [catalogue.filters[band] for band in bands] if catalogue.filters.keys() >= set(bands) else []
    return Inputs(
        source=catalogue.table.source,
        bands=bands,
        reference_band=bands[reference_index(bands)],
        filters=filters,
        templates=[sed.normalised() for sed in default_templates()] if filters else [],
        exact_templates=False,
        redshift_range=(0.0, reach_of_filters(filters)),
        redshift_step=STEP,
        test=objects,
        train=None,
    )
