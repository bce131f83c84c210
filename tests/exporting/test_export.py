import h5py
import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

import phatz
from phatz import Refusal


@pytest.mark.parametrize(
    ("tool", "read"),
    [
        ("csv", lambda folder: pd.read_csv(folder / "test.csv").flux_r),
        ("fits", lambda folder: Table.read(folder / "test.fits")["flux_r"]),
        ("eazy", lambda folder: Table.read(folder / "test.cat", format="ascii")["f_r"]),
        ("lephare", lambda folder: Table.read(folder / "test.in", format="ascii")["f_r"] * 1e29),
        ("rail", lambda folder: 10 ** (-0.4 * (h5py.File(folder / "test.hdf5")["photometry/mag_r"][:] - 23.9))),
    ],
)
def test_each_export_has_the_fluxes_in_that_tools_units(phat0, tmp_path, tool, read):
    folder = phatz.export(phat0 / "public", tmp_path / "out", tool)
    np.testing.assert_allclose(read(folder), pd.read_parquet(phat0 / "public" / "test.parquet").flux_r, rtol=1e-6)
    assert (folder / "run.py").exists() == (tool not in ("csv", "fits"))
    with pytest.raises(Refusal, match="already exists"):
        phatz.export(phat0 / "public", folder, tool)
