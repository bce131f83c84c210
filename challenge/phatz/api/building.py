"""`build` and `import`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

from phatz.api.notebook_inputs import column_list
from phatz.building.ingredients import Ingredients
from phatz.building.spec_files import find_spec, load_spec, parse_spec, spec_name
from phatz.catalogues.bands import Band
from phatz.catalogues.options import ReadingOptions, parse_options
from phatz.catalogues.read import Catalogue
from phatz.errors import Refusal
from phatz.files import user_path
from phatz.hosting.founding import build_challenge
from phatz.photometry.filters import absolute_name


def build(
    spec: str | Path, folder: str | Path, *, seed: int | None = None, test: int | None = None, train: int | None = None
) -> Path:
    """Make a challenge, and return its folder.

    - `spec`: a bundled name, or a TOML file.
    - `folder`: a new folder to make it in.
    - `seed`: makes the same challenge every time, which is then not blind.
    - `test`, `train`: numbers of objects, in place of the spec's.
    """
    path = find_spec(spec)
    build_challenge(Ingredients(load_spec(path, test, train), path.parent), user_path(folder), seed)
    return user_path(folder)


def import_catalogue(
    catalogue: str | Path,
    folder: str | Path,
    *,
    train: float | str | Path = 0.5,
    keep: Sequence[str] = (),
    where: str | None = None,
    seed: int | None = None,
    **reading: Unpack[ReadingOptions],
) -> Path:
    """Make a challenge from a catalogue, and return its folder. Its spec, to edit and build again, is in `private/`.

    - `catalogue`: a file, folder or glob with photometry and redshifts.
    - `folder`: a new folder to make it in.
    - `train`: the share of objects to train on, or a catalogue of its own.
    - `keep`: further columns to publish.
    - `where`: a cut on the rows, such as "mag_i < 24".
    - `seed`: makes the same split every time, which is then not blind.
    - `reading`: the command's options, such as `redshift`, `bands`, `filters` and `unit`. See docs/catalogues.md.
    """
    catalogue = user_path(catalogue, "The catalogue")
    options = parse_options(reading)
    found = Catalogue(catalogue, options, labelled=True, filters=reading.get("filters"), as_listed=False)
    found.require_errors()
    assert found.truth is not None
    share = _share(str(train))
    said = {name: value for name, value in reading.items() if name not in ("bands", "filters", "vega")}
    fields: dict[str, Any] = {
        "name": spec_name(user_path(folder).resolve()),
        "where": where,
        "catalogue": {
            **said,
            **{name: str(value) for name, value in said.items() if name.startswith("not_") and value is not None},
            "files": [str(catalogue.absolute())],
            "train_files": [str(user_path(str(train)).absolute())] if share is None else [],
            "redshift": found.truth.name,
            "keep": column_list(keep),
        },
        "train": {"fraction": share, "folds": 5},
        "bands": {band.name: _band_keys(band, found.filter_names.get(band.name)) for band in found.bands},
    }
    build_challenge(Ingredients(parse_spec(fields, "The import's spec"), Path.cwd()), user_path(folder), seed)
    return user_path(folder)


def _band_keys(band: Band, curve: str | None) -> dict[str, Any]:
    return {
        "column": band.pair.value.name,
        "error_column": band.pair.error and band.pair.error.name,
        "filter": curve and absolute_name(curve),
        "vega": band.offset,
    }


def _share(train: str) -> float | None:
    """None if it names a catalogue."""
    if not (number := re.fullmatch(r"([-+]?\d*[.,]?\d+) ?(%?)", train)):
        return None
    share = float(number[1].replace(",", ".")) / (100 if number[2] else 1)
    if not 0 <= share < 1:
        raise Refusal(f"--train {train} is not a share of the objects. Give one like 0.3 or 30%, or a catalogue.")
    return share
