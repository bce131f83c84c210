import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

from phatz import Refusal
from phatz.catalogues.bands import CatalogueOptions
from phatz.catalogues.options import parse_bands
from phatz.catalogues.read import Catalogue


def read(table, **options):
    return next(Catalogue(table, CatalogueOptions(**options)).chunks())


def catalogue(value, error, flux=False):
    """Magnitude 23.9, which is 1 µJy, at S/N 10."""
    columns = {
        "id": [1, 2],
        "redshift": [0.5, 1.0],
        "redshift_err": [0.1, 0.1],
        "ra": [10.0, 11.0],
        "ra_err": [0.1, 0.1],
    }
    for band in "grz":
        columns |= {
            value.format(b=band, B=band.upper()): [1.0 if flux else 23.9] * 2,
            error.format(b=band, B=band.upper()): [0.1 if flux else 0.108574] * 2,
        }
    return pd.DataFrame(columns)


@pytest.mark.parametrize(
    ("value", "error", "flux"),
    [
        ("mag_{b}", "mag_err_{b}", False),
        ("{b}", "{b}_err", False),
        ("{B}", "{B}ERR", False),
        ("{b}", "e{b}", False),
        ("MAG_{B}", "MAGERR_{B}", False),
        ("mag_{b}_lsst", "mag_err_{b}_lsst", False),
        ("{b}mag", "e_{b}mag", False),
        ("f_{b}", "e_{b}", True),
        ("{b}_flux", "{b}_fluxerr", True),
        ("{b}", "{b}_err", True),
        ("{b}_cmodel_flux", "{b}_cmodel_fluxsigma", True),
    ],
)
def test_bands_are_found_by_the_usual_names(value, error, flux):
    photometry = read(catalogue(value, error, flux), unit="uJy" if flux else None)
    assert [band.lower() for band in photometry.bands] == ["g", "r", "z"]
    np.testing.assert_allclose([photometry.flux, 10 * photometry.error], 1, rtol=1e-4)


def test_colours_and_what_is_derived_from_the_redshift_are_not_bands():
    extra = {
        name: [1.0, 2.0] for stem in ("g-r", "g_r", "gr", "z_phot", "z_spec", "mass") for name in (stem, f"{stem}_err")
    }
    assert read(catalogue("{b}", "{b}_err").assign(**extra)).bands == ("g", "r", "z")
    assert read(catalogue("mag_{b}", "mag_err_{b}").assign(mag_abs_g=-20.0, mag_abs_err_g=0.1)).bands == ("g", "r", "z")


def test_bands_can_be_named():
    table = catalogue("mag_{b}", "mag_err_{b}").assign(odd=21.4, spread=0.1)
    photometry = read(table, bands=parse_bands("r,K=odd:spread"))
    assert photometry.bands == ("r", "K")
    np.testing.assert_allclose(photometry.flux[0], [1, 10])


def test_fluxes_need_a_unit_unless_the_file_gives_one():
    table = catalogue("f_{b}", "e_{b}", flux=True)
    with pytest.raises(Refusal, match=r"--unit.*--zeropoint"):
        read(table)
    assert read(table, zeropoint=31.4).flux[0, 0] == pytest.approx(1e-3)
    assert read(Table.from_pandas(table, units=dict.fromkeys(["f_g", "f_r", "f_z"], "mJy"))).flux[0, 0] == 1e3


def test_placeholders_are_not_observed_and_99_is_not_detected():
    magnitudes = read(
        {"mag_g": [23.9, 99, 99, -99, np.nan, 23.9, 23.9], "mag_err_g": [0.108574, 26.4, 99, 0.1, 0.1, 0, -1]}
    )
    np.testing.assert_allclose(magnitudes.flux[:, 0], [1, 0, 0] + [np.nan] * 4)
    np.testing.assert_allclose(magnitudes.error[:3, 0], 0.1, rtol=1e-4)
    fluxes = read({"f_g": [-0.3, -99, -999, 1], "e_g": [0.5, 0.5, 0.5, 0]}, unit="uJy")
    np.testing.assert_allclose(fluxes.flux[:, 0], [-0.3] + [np.nan] * 3)


def test_rows_with_no_id_are_numbered():
    assert read(catalogue("{b}", "{b}_err").drop(columns="id")).ids.tolist() == [1, 2]


def test_a_column_that_is_unlike_the_other_bands_is_left_out_and_named():
    found = Catalogue(catalogue("{b}", "{b}_err").assign(z=[0.3, 0.8]), CatalogueOptions())
    assert found.names == ("g", "r")
    assert ("z", "unused: unlike the bands") in found.reading().columns()
