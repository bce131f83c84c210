"""SHA-256 digests of what a result depends on."""

import hashlib

import numpy as np

from phatz.arrays import Array
from phatz.catalogues.photometry import Photometry
from phatz.estimation.contract import Training
from phatz.results.write import ResultRows


def of(*parts: Array | str | None) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        array = np.atleast_1d(np.asarray(part))
        array = np.ascontiguousarray(array.astype(str) if array.dtype == object else array)
        hashed.update(f"{array.dtype.str}{array.shape}".encode())
        hashed.update(array.ravel().view(np.uint8).data)
    return hashed.hexdigest()


def of_photometry(objects: Photometry | None) -> str:
    if objects is None:
        return of()
    names = repr([objects.bands, *objects.columns])
    return of(names, objects.ids, objects.flux, objects.error, *objects.columns.values())


def of_rows(rows: ResultRows) -> str:
    return of(repr(list(rows.columns)), *rows.columns.values(), rows.pdf, rows.grid)


def of_training_set(data: Training) -> str:
    return of(of_photometry(data.photometry), data.redshift, data.weight)


def of_training(data: Training) -> str:
    """Of all that a code is given, apart from the unlabelled objects."""
    curves = [part for curve in data.filters for part in (curve.wavelength, curve.per_photon)]
    seds = [part for sed in (*data.templates, *data.stars, *data.quasars) for part in (sed.wavelength, sed.flux)]
    numbers = repr([data.reference, data.exact_templates, data.seed, len(data.templates), len(data.stars)])
    return of(of_training_set(data), numbers, data.grid, *curves, *seds)
