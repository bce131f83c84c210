"""Made-up catalogues, in any layout."""

import numpy as np
import pandas as pd

from phatz.catalogues.read import open_catalogue


def magnitudes(count, rows=80, seed=0):
    """(bands, rows), blue to red, in which neighbouring bands are most alike; and the redshifts."""
    rng = np.random.default_rng(seed)
    z = rng.uniform(0.1, 1.5, rows)
    steps = rng.normal(0.2 + 0.2 * z, 0.15, (count, rows))
    return rng.normal(24, 1, rows) - steps.cumsum(axis=0), z


def survey(bands="g r i", value="mag_{}", error="mag_err_{}", flux=False, rows=80, seed=0):
    """With an id and `z_spec`. Fluxes are in µJy, and every band has the S/N of 0.05 mag."""
    values, z = magnitudes(len(bands.split()), rows, seed)
    columns = {"id": 100 + np.arange(rows), "z_spec": z}
    for band, magnitude in zip(bands.split(), values, strict=True):
        microjanskys = 10 ** (-0.4 * (magnitude - 23.9))
        columns[value.format(band)] = microjanskys if flux else magnitude
        columns[error.format(band)] = microjanskys * 0.05 / 1.0857362 if flux else np.full(rows, 0.05)
    return pd.DataFrame(columns)


def with_pair(table, name, values, error=None):
    return table.assign(**{name: values, error or f"{name}_err": 0.05})


def read(source, **options):
    return open_catalogue(source, **options).whole()


def roles(table, **options):
    return dict(open_catalogue(table, **options).reading().columns())
