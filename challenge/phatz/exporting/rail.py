"""HDF5 catalogues in RAIL's layout."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from phatz.arrays import Array
from phatz.errors import Refusal
from phatz.exporting.inputs import Chunks, Inputs
from phatz.exporting.tool_files import copy_script
from phatz.photometry.magnitudes import POGSON, to_magnitude
from phatz.tables.write import write_table

NOT_DETECTED = 99.0


def export_rail(inputs: Inputs, folder: Path) -> None:
    if not inputs.train:
        raise Refusal(f"RAIL's estimators need a training set, which {inputs.source} lacks. Export --for fits instead.")

    def blocks(chunks: Chunks) -> Iterator[dict[str, Array]]:
        for chunk in chunks():
            # As in DC2, a non-detection is 99, with its 1σ limit for an error. RAIL has no way to say "not observed".
            detected = chunk.flux > 0
            magnitudes = np.where(detected, chunk.magnitude, NOT_DETECTED)
            errors = np.where(
                detected, POGSON * chunk.error / np.where(detected, chunk.flux, 1), to_magnitude(chunk.error)
            )
            columns = {"id": chunk.ids, **chunk.columns}
            for band, magnitude, error in zip(
                inputs.bands, magnitudes.T, np.nan_to_num(errors, nan=NOT_DETECTED).T, strict=True
            ):
                columns |= {f"mag_{band}": magnitude, f"mag_err_{band}": error}
            yield {f"photometry/{name}": values for name, values in columns.items()}

    write_table(folder / "train.hdf5", blocks(inputs.train))
    write_table(folder / "test.hdf5", blocks(inputs.test))
    errors = next(inputs.train()).error.T
    limits = [to_magnitude(np.median(error[error > 0])) if (error > 0).any() else 30 for error in errors]
    low, high = inputs.redshift_range
    settings = {
        "hdf5_groupname": "photometry",
        "bands": [f"mag_{band}" for band in inputs.bands],
        "err_bands": [f"mag_err_{band}" for band in inputs.bands],
        "ref_band": f"mag_{inputs.reference_band}",
        "mag_limits": {f"mag_{band}": round(float(limit), 2) for band, limit in zip(inputs.bands, limits, strict=True)},
        "redshift_col": "redshift",
        "nondetect_val": NOT_DETECTED,
        "zmin": low,
        "zmax": high,
        "nzbins": round((high - low) / inputs.redshift_step) + 1,
    }
    (folder / "config.json").write_text(json.dumps(settings, indent=2) + "\n", "utf-8")
    copy_script("rail", folder)
