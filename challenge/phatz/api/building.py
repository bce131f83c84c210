"""`build` and `import`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from phatz.api.notebook_inputs import several
from phatz.building.ingredients import Ingredients
from phatz.building.spec_files import find_spec, load_spec, parse_spec, spec_name
from phatz.catalogues.bands import CatalogueOptions
from phatz.catalogues.naming import parse_bands
from phatz.catalogues.read import Catalogue
from phatz.errors import Refusal, unknown
from phatz.files import user_path
from phatz.hosting.founding import build_challenge
from phatz.tables.read import open_tables
from phatz.tables.redshifts import find_truth


def build(
    spec: str | Path, folder: str | Path, *, seed: int | None = None, test: int | None = None, train: int | None = None
) -> Path:
    """Make a challenge from a bundled name or a TOML spec, and return its folder. With a `seed` it is not blind."""
    path = find_spec(spec)
    build_challenge(Ingredients(load_spec(path, test, train), path.parent), user_path(folder), seed)
    return user_path(folder)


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
    catalogue = user_path(catalogue, "The catalogue")
    truth = find_truth(next(open_tables(catalogue)), redshift).name
    found = Catalogue(catalogue, CatalogueOptions(parse_bands(bands) if bands else None, unit, zeropoint, id, truth))
    found.require_errors()
    curves = _curves(filters, found.names) if filters else {}
    share = _share(str(train))
    fields: dict[str, Any] = {
        "name": spec_name(user_path(folder).resolve()),
        "where": where,
        "catalogue": {
            "files": [str(catalogue.absolute())],
            "train_files": [str(user_path(str(train)).absolute())] if share is None else [],
            "redshift": truth,
            "id": id,
            "unit": unit,
            "zeropoint": zeropoint,
            "keep": [name.strip() for names in several(keep) for name in names.split(",")],
        },
        "train": {"fraction": share, "folds": 5},
        "bands": {
            pair.band: {
                "column": pair.value.name,
                "error_column": pair.error and pair.error.name,
                "filter": curves.get(pair.band),
            }
            for pair in (band.pair for band in found.bands)
        },
    }
    build_challenge(Ingredients(parse_spec(fields, "The import's spec"), Path.cwd()), user_path(folder), seed)
    return user_path(folder)


def _share(train: str) -> float | None:
    """None if it names a catalogue."""
    if not (number := re.fullmatch(r"([-+]?\d*[.,]?\d+) ?(%?)", train)):
        return None
    share = float(number[1].replace(",", ".")) / (100 if number[2] else 1)
    if not 0 <= share < 1:
        raise Refusal(f"--train {train} is not a share of the objects. Give one like 0.3 or 30%, or a catalogue.")
    return share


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
