"""`build` and `import`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from phatz.catalogues.bands import CatalogueOptions
from phatz.catalogues.naming import parse_bands
from phatz.catalogues.read import Catalogue
from phatz.errors import Refusal, unknown
from phatz.hosting.build import build_challenge
from phatz.hosting.ingredients import Ingredients
from phatz.hosting.spec_files import find_spec, load_spec, parse_spec, spec_name
from phatz.tables.read import open_tables
from phatz.tables.redshifts import find_truth


def build(
    spec: str | Path, folder: str | Path, *, seed: int | None = None, test: int | None = None, train: int | None = None
) -> Path:
    """Make a challenge from a bundled name or a TOML spec, and return its folder. With a `seed` it is not blind."""
    path = find_spec(spec)
    build_challenge(Ingredients(load_spec(path, test, train), path.parent), Path(folder), seed)
    return Path(folder)


def import_catalogue(
    catalogue: str | Path,
    folder: str | Path,
    *,
    redshift: str | None = None,
    id: str | None = None,
    train: float | str | Path = 0.5,
    keep: Sequence[str] = (),
    where: str | None = None,
    bands: str | None = None,
    filters: str | None = None,
    unit: str | None = None,
    zeropoint: float | None = None,
    seed: int | None = None,
) -> Path:
    """Make a challenge from a catalogue, and return its folder. Its spec, to edit and build again, is in `private/`.

    `train` is the share of objects to train on, or a catalogue of its own. `filters` is a curve for each band, in
    order or as `band=curve`, separated by commas.
    """
    truth = find_truth(next(open_tables(catalogue)), redshift).name
    found = Catalogue(catalogue, CatalogueOptions(parse_bands(bands) if bands else None, unit, zeropoint, id, truth))
    found.require_errors()
    curves = _curves(filters, found.names) if filters else {}
    separate = not re.fullmatch(r"[-+]?[\d.]+", str(train)) or str(train).count(".") > 1 or str(train) == "."
    fields: dict[str, Any] = {
        "name": spec_name(Path(folder).resolve()),
        "where": where,
        "catalogue": {
            "files": [str(Path(catalogue).absolute())],
            "train_files": [str(Path(str(train)).absolute())] if separate else [],
            "redshift": truth,
            "id": id,
            "unit": unit,
            "zeropoint": zeropoint,
            "keep": [name.strip() for names in keep for name in names.split(",")],
        },
        "train": {"fraction": None if separate else float(str(train)), "folds": 5},
        "bands": {
            pair.band: {
                "column": pair.value.name,
                "error_column": pair.error and pair.error.name,
                "filter": curves.get(pair.band),
            }
            for pair in (band.pair for band in found.bands)
        },
    }
    build_challenge(Ingredients(parse_spec(fields, "The import's spec"), Path.cwd()), Path(folder), seed)
    return Path(folder)


def _curves(text: str, bands: Sequence[str]) -> dict[str, str]:
    items = [item.strip() for item in text.split(",")]
    if all("=" in item for item in items):
        spelling = {band.lower(): band for band in bands} | {band: band for band in bands}
        curves = {}
        for band, _, curve in (item.partition("=") for item in items):
            if not (known := spelling.get(band) or spelling.get(band.lower())):
                raise unknown("band", band, bands)
            curves[known] = curve
        return curves
    if len(items) != len(bands):
        raise Refusal(
            f"--filters names {len(items)} curves for {len(bands)} bands ({', '.join(bands)}). Give one for each."
        )
    return dict(zip(bands, items, strict=True))
