import json

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table

from layouts import read, survey, with_pair
from phatz import Refusal
from phatz.api.describing import describe
from support import ROOT, command


def test_every_column_of_a_catalogue_has_a_role_or_is_unused():
    table = with_pair(survey("g r", "{}_flux", "{}_fluxErr", flux=True), "size", 2.0).assign(tile=3)
    table.loc[:2, "g_flux"] = -99
    description = describe(table)
    assert description.kind == "catalogue"
    assert description.columns == [
        ("id", "ids"),
        ("z_spec", "true redshift"),
        ("g_flux", "band g: fluxes with no unit"),
        ("g_fluxErr", "error of band g"),
        ("r_flux", "band r: fluxes with no unit"),
        ("r_fluxErr", "error of band r"),
        ("size", "unused: a position, size or shape"),
        ("size_err", "unused: a position, size or shape"),
        ("tile", "unused"),
    ]
    assert "3 values (g: 3) are placeholders" in str(description)
    assert "--unit" in str(description)


@pytest.mark.parametrize(
    ("text", "kind", "said"),
    [
        ("id,z_phot,odds\n1,0.5,0.9\n2,0.7,0.8\n", "result", "z_phot"),
        ("id,z_phot,z_phot_err\n1,0.5,0.1\n2,0.7,0.1\n", "result", "z_phot"),
        ("id,z_phot,z_phot_err,Av,Av_err\n1,0.5,0.1,1,0.1\n2,0.7,0.1,1,0.1\n", "result", "z_phot"),
        ("id,redshift\n3001,0.5\n3002,0.7\n", "truth", "redshift"),
        ("1 0.5\n2 0.7\n", "truth", "redshift"),
        ("4000 0\n4500 1\n5000 0\n", "curve", "4,000 to 5,000 Å"),
        ("wavelength_nm,T\n400,0\n450,1\n500,0\n", "curve", "4,000 to 5,000 Å"),
        ("apples,pears\n1,2\n3,4\n", "table", "Not as a catalogue"),
    ],
)
def test_each_kind_of_file_is_told_and_described(tmp_path, text, kind, said):
    (tmp_path / "file.txt").write_text(text)
    description = describe(tmp_path / "file.txt")
    assert description.kind == kind
    assert said in str(description)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(Refusal, match="does not exist"):
        describe(tmp_path / "none.csv")


def test_of_several_tables_the_one_with_bands_is_read_or_the_user_chooses(tmp_path):
    def write(name, **tables):
        extensions = [fits.BinTableHDU(Table.from_pandas(table), name=key) for key, table in tables.items()]
        fits.HDUList([fits.PrimaryHDU(), *extensions]).writeto(tmp_path / name)
        return tmp_path / name

    deep = survey(seed=2)
    assert len(read(write("one.fits", FIELDS=deep[["id"]][:3], OBJECTS=deep))) == 80
    both = write("two.fits", WIDE=survey(), DEEP=deep)
    with pytest.raises(Refusal, match="--table"):
        read(both)
    np.testing.assert_allclose(read(both, table="DEEP").magnitude[:, 0], deep.mag_g)


def test_the_command_prints_the_reading_as_text_or_json(tmp_path):
    survey().to_csv(tmp_path / "a.csv", index=False)
    assert "band g: AB magnitudes" in command("describe", tmp_path / "a.csv", "--bands", "g,r")
    assert json.loads(command("describe", tmp_path / "a.csv", "--json"))["kind"] == "catalogue"


def test_a_model_is_described_by_its_code_and_bands():
    said = str(describe(ROOT / "tests/stored/0.2.0/knn.phatz"))
    assert "as a model:\nThe code knn, with 62 training objects.\nBands: g, r, i." in said
