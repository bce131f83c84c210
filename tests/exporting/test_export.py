import json

import h5py
import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

import phatz
from layouts import survey
from phatz import Refusal
from support import command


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


def test_rail_is_told_the_error_columns(phat0, tmp_path):
    folder = phatz.export(phat0 / "public", tmp_path / "out", "rail")
    config = json.loads((folder / "config.json").read_text())
    assert config["err_bands"] == [band.replace("mag_", "mag_err_") for band in config["bands"]]
    assert set(config["err_bands"]) < set(h5py.File(folder / "test.hdf5")["photometry"])


@pytest.mark.parametrize("ids", [2**60 + np.arange(80), [f"NGC {number}" for number in range(80)]])
def test_a_catalogue_is_exported_with_its_own_ids(tmp_path, ids):
    table = survey("i g r").assign(id=ids)
    table.to_csv(tmp_path / "survey.csv", index=False)
    options = ("--catalogue", tmp_path / "survey.csv", "--filters", "hsc2017-g,hsc2017-r,hsc2017-i")
    command("export", tmp_path / "out", "--for", "eazy", *options)
    written = Table.read(tmp_path / "out" / "test.cat", format="ascii")
    assert written["id"].tolist() == list(ids)
    np.testing.assert_allclose(23.9 - 2.5 * np.log10(written["f_i"]), table.mag_i, atol=1e-5)
    assert (tmp_path / "out" / "FILTER.RES").read_text().split()[1] == "g"


def test_a_catalogue_takes_the_place_of_a_challenges_test_set(phat0, tmp_path):
    own = pd.read_parquet(phat0 / "public" / "train.parquet")[:7].filter(regex="^id|^mag")
    folder = phatz.export(phat0, tmp_path / "out", "lephare", catalogue=own)
    assert Table.read(folder / "test.in", format="ascii")["id"].tolist() == own.id.tolist()
    with pytest.raises(Refusal, match=r"--unit.*--catalogue"):
        phatz.export(phat0, tmp_path / "other", "lephare", unit="nJy")
