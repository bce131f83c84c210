"""HDF5 catalogues in RAIL's layout."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from phatz.arrays import Array
from phatz.catalogues.photometry import reference_index
from phatz.errors import Refusal
from phatz.exporting.tool_files import copy_script
from phatz.photometry.magnitudes import POGSON, to_magnitude
from phatz.public import Public, Track
from phatz.tables.write import write_table

NOT_DETECTED = 99.0


def export_rail(public: Public, track: Track, folder: Path) -> None:
    manifest = public.manifest
    if not track.train_size:
        raise Refusal(f"RAIL's estimators need a training set, which {public.folder} lacks. Export --for fits instead.")

    def blocks(part: str) -> Iterator[dict[str, Array]]:
        for chunk in public.chunks(part, track):
            # As in DC2, a non-detection is 99, with its 1σ limit for an error. RAIL has no way to say "not observed".
            detected = chunk.flux > 0
            magnitudes = np.where(detected, chunk.magnitude, NOT_DETECTED)
            errors = np.where(
                detected, POGSON * chunk.error / np.where(detected, chunk.flux, 1), to_magnitude(chunk.error)
            )
            columns = {"id": chunk.ids, **chunk.columns}
            for band, magnitude, error in zip(
                track.bands, magnitudes.T, np.nan_to_num(errors, nan=NOT_DETECTED).T, strict=True
            ):
                columns |= {f"mag_{band}": magnitude, f"mag_err_{band}": error}
            yield {f"photometry/{name}": values for name, values in columns.items()}

    for part in ("train", "test"):
        write_table(folder / f"{part}.hdf5", blocks(part))
    errors = next(public.chunks("train", track)).error.T
    limits = [to_magnitude(np.median(error[error > 0])) if (error > 0).any() else 30 for error in errors]
    reference = track.bands[reference_index(track.bands, manifest.reference_band)]
    settings = {
        "hdf5_groupname": "photometry",
        "bands": [f"mag_{band}" for band in track.bands],
        "ref_band": f"mag_{reference}",
        "mag_limits": {f"mag_{band}": round(float(limit), 2) for band, limit in zip(track.bands, limits, strict=True)},
        "redshift_col": "redshift",
        "nondetect_val": NOT_DETECTED,
        "zmin": manifest.redshift_range[0],
        "zmax": manifest.redshift_range[1],
        "nzbins": len(manifest.grid),
    }
    (folder / "config.json").write_text(json.dumps(settings, indent=2) + "\n", "utf-8")
    copy_script("rail", folder)
