"""Which columns are bands, in which order, and what their values mean."""

import warnings

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st

import phatz
from layouts import read, roles, survey, with_pair
from phatz import Refusal
from phatz.catalogues.read import open_catalogue

TRUE_FLUX = read(survey()).flux


@pytest.mark.parametrize(
    ("bands", "value", "error", "names"),
    [
        ("B B+ r z z+ z++", "{}", "{}_err", "B Bp r z zp zpp"),
        ("hsc.g hsc.r spitzer.irac.I3", "{}", "{}_err", "hsc_g hsc_r spitzer_irac_I3"),
        ("g r z", "{}_phot", "d{}_phot", "g r z"),
        ("g r z", "{}MeanKronMag", "{}MeanKronMagErr", "g r z"),
        ("g r z", "dered_{}", "err_{}", "g r z"),
        ("g r z", "{}", "magerr_{}", "g r z"),
        ("F435W F814W F115W F160W F277W F770W", "{}", "e_{}", "F435W F814W F115W F160W F277W F770W"),
        ("u J0378 g J0660 z", "{}_auto", "e_{}_auto", "u J0378 g J0660 z"),
        ("violet azure moss amber rust", "{}", "{}_sigma", "violet azure moss amber rust"),
        ("g teal r i", "mag_{}", "mag_err_{}", "g teal r i"),
        ("J K k", "{}", "{}_err", "J K k"),
    ],
)
def test_bands_of_any_name_are_found_and_go_from_blue_to_red(bands, value, error, names):
    table = survey(bands, value, error, rows=300)
    found = read(table[table.columns[::-1]])
    assert found.bands == tuple(names.split())
    np.testing.assert_allclose(found.magnitude, table[[value.format(band) for band in bands.split()]])


@given(st.text(st.characters(categories=["L", "N", "P", "Sm"]), min_size=1, max_size=12), st.booleans(), st.booleans())
def test_a_band_of_any_name_is_used_or_named(caplog, name, flux, bare):
    form = ("{}", "{}_err") if bare else ("flux_{}", "flux_err_{}") if flux else ("mag_{}", "mag_err_{}")
    table = survey(f"g r i {name}", *form, flux=flux)
    caplog.clear()
    caplog.set_level("INFO")
    try:
        open_catalogue(table, unit="uJy" if flux else None)
        said = caplog.text
    except Refusal as refusal:
        said = str(refusal)
    column = form[0].format(name)
    assert any(f"{before}{column}" in said for before in ("(", " ", "'"))


@pytest.mark.parametrize(
    ("name", "error", "values"),
    [
        ("B_IMAGE", "ERRB_IMAGE", 21),
        ("mag_V_rest", "mag_err_V_rest", 21),
        ("M_B", "M_B_err", -20),
        ("mu_e", "mu_e_err", 23),
        ("Hbeta_flux", "Hbeta_flux_err", 3),
        ("flux_NII_6584", "flux_err_NII_6584", 3),
        *((f"flux_{line}", f"flux_err_{line}", 3) for line in ("HeI", "ArIII_7135", "O_III", "Brgamma", "CO10")),
        *((name, f"e_{name}", 22) for name in ("Jmag", "W1mag", "ksAperMag3")),
        ("mag_K", "mag_err_K", 19),
        ("m_halo", "m_halo_err", 12),
        ("z", "z_err", 0.5),
        ("mag_Ks_Vega", "mag_err_Ks_Vega", 20),
        ("w2mpro", "w2sigmpro", 17),
        ("MAG_AUTO", "MAGERR_AUTO", 22),
    ],
)
def test_what_is_not_an_ab_band_is_left_out_with_a_reason(name, error, values):
    table = with_pair(survey(), name, values + np.linspace(-0.2, 0.2, 80), error)
    assert read(table, unit="uJy").bands == ("g", "r", "i")
    assert roles(table, unit="uJy")[name].startswith("unused: ")


def test_vega_magnitudes_are_taken_with_their_offset_and_never_without():
    table = with_pair(survey(), "mag_H_vega", 22.51, "mag_err_H_vega")
    assert read(table, vega="H=1.39").flux[0, 3] == pytest.approx(1)
    with pytest.raises(Refusal, match=r"may be a Vega.*--vega"):
        read(table, bands="g,H=mag_H_vega")
    with pytest.raises(Refusal, match="--vega: There is no band 'K'"):
        read(table, vega="K=1.85")


@pytest.mark.parametrize(("name", "value"), [("mag_K", 22), ("KmagAB", 19), ("mag_K_AB", 19), ("K_ABmag", 19)])
def test_infrared_magnitudes_are_ab_if_they_say_so_or_have_its_colours(name, value):
    assert read(with_pair(survey(), name, value)).bands == ("g", "r", "i", "K")


def test_a_doubted_magnitude_is_taken_once_its_system_is_said():
    table = survey("g r K", "{}mag", "e_{}mag")
    assert "--vega" in roles(table, bands="g,r")["Kmag"]
    with pytest.raises(Refusal, match=r"--vega K=1\.85"):
        read(table, expected=["g", "K"])
    np.testing.assert_allclose(read(table, vega="K=0").flux, TRUE_FLUX)


def test_a_quantity_of_any_name_that_does_not_vary_with_the_bands_is_left_out():
    values = np.random.default_rng(5).uniform(18, 28, 300)
    table = with_pair(survey("g r i", "{}", "{}_err", rows=300), "richness", values)
    assert "not varying with the bands" in roles(table)["richness"]
    assert read(table, bands="g,richness").bands == ("g", "richness")
    assert "richness" in read(table.assign(richness_err=3.0)).bands


def test_numbered_bands_count_upwards_unless_their_colours_say_otherwise():
    table = survey("r 3.6 4.5 5.8 24", rows=200)
    columns = [f"mag_{band}" for band in ("r", "3.6", "4.5", "5.8", "24")]
    table[columns] = np.random.default_rng(0).uniform(20, 24, (200, 5))
    assert read(table).bands == ("r", "3_6", "4_5", "5_8", "24")
    assert read(survey("q7 q2 q9 q1 q4", rows=200)).bands == ("q7", "q2", "q9", "q1", "q4")


@pytest.mark.parametrize(("value", "observed"), [(9999, False), (1e20, False), (-9.999e8, False), (120, True)])
def test_a_filling_of_both_a_flux_and_its_error_is_no_measurement(value, observed):
    table = survey(flux=True, value="flux_{}", error="flux_err_{}")
    table.loc[0, ["flux_g", "flux_err_g"]] = [value, abs(value)]
    assert np.isfinite(read(table, unit="uJy").flux[0, 0]) == observed


def test_several_apertures_need_a_choice_but_two_instruments_do_not():
    kinds = ("psf", "cModel", "free_cModel", "gaap1p0", "ap03")
    parts = [survey("g r i", f"{{}}_{kind}Flux", f"{{}}_{kind}FluxErr", True, seed=n) for n, kind in enumerate(kinds)]
    table = pd.concat([part.iloc[:, 2:] for part in parts], axis=1)
    with pytest.raises(Refusal, match=r"measured in two ways.*--bands.*'\*_cModelFlux'"):
        read(table, unit="uJy")
    with pytest.raises(Refusal, match="measured in two ways"):
        read(table, unit="uJy", bands="g,r,i")
    chosen = read(table, unit="uJy", bands="*_cModelFlux")
    assert chosen.bands == ("g", "r", "i")
    np.testing.assert_array_equal(chosen.flux[:, 1], table.r_cModelFlux)
    assert len(read(table, unit="uJy", bands="*").bands) == 15
    with pytest.raises(Refusal, match="measured in two ways"):
        read(survey("AUTO_G AUTO_R aper_g aper_r"))
    assert len(read(survey("CFHT_u CFHT_g HSC_g HSC_r")).bands) == 4


def test_bands_in_a_vector_are_asked_for_and_can_be_named():
    table = survey()
    vectors = {"MAG": table[["mag_g", "mag_r", "mag_i"]].to_numpy(), "MAG_ERR": np.full((80, 3), 0.05)}
    vectors |= {"REFMAG": table.mag_r, "REFMAG_ERR": table.mag_err_r}
    with pytest.raises(Refusal, match=r"3 values a row.*MAG\[0\]:MAG_ERR\[0\]"):
        read(vectors)
    found = read(vectors, bands="i=MAG[2]:MAG_ERR[2],g=MAG[0]:MAG_ERR[0]")
    np.testing.assert_allclose(found.flux, TRUE_FLUX[:, [0, 2]])


def test_fluxes_beside_magnitudes_are_named_until_they_have_a_unit():
    table = with_pair(survey(), "flux_ap_58", 7.0, "uncf_ap_58")
    assert "--unit" in roles(table)["flux_ap_58"]
    assert read(table, unit="uJy").named("flux_58")[0] == 7


@pytest.mark.parametrize(
    ("name", "power", "options"),
    [("FLUX_IVAR_{}", -2, {}), ("FLUX_VAR_{}", 2, {}), ("FLUX_ERR_{}", -2, {"errors": "ivar"})],
)
def test_variances_and_their_inverses_become_errors(name, power, options):
    table = survey("G R", "FLUX_{}", name, flux=True)
    errors = table[name.format("G")].copy()
    table[name.format("G")] **= power
    table.loc[0, name.format("G")] = 0
    found = read(table, unit="nanomaggy", **options)
    np.testing.assert_allclose(found.error[1:, 0], 3.6308 * errors[1:], rtol=1e-4)
    assert np.isnan(found.flux[0, 0])


@pytest.mark.parametrize(("unit", "microjanskys"), [("nJy", 1e-3), ("1e-3 Jy", 1e3), ("1e-29 erg / (s cm2 Hz)", 1)])
def test_a_stored_unit_is_used(tmp_path, unit, microjanskys):
    table = survey("g r i", "{}_flux", "{}_fluxErr", flux=True)
    Table.from_pandas(table, units=dict.fromkeys(table.columns[2:], unit)).write(tmp_path / "a.fits")
    np.testing.assert_allclose(read(tmp_path / "a.fits").flux, TRUE_FLUX * microjanskys)


def test_a_given_unit_wins_over_the_range_and_is_never_ignored_in_silence(caplog):
    caplog.set_level("INFO")
    table = survey("g r i", "{}", "{}_err")
    np.testing.assert_array_equal(read(table, unit="uJy").flux[:, 0], table.g)
    read(survey(), unit="uJy")
    assert "--unit is not used" in caplog.text


def test_upper_limits_are_counted_and_can_be_taken(caplog):
    caplog.set_level("INFO")
    table = survey("g r i", "{}", "{}_err", flux=True)
    table.loc[:6, ["g", "g_err"]] = [0.6, -0.6]
    assert np.isnan(read(table, unit="uJy").flux[:7, 0]).all()
    assert "7 values (g: 7) have a negative error" in caplog.text
    assert "--upper-limits" in caplog.text
    limits = read(table, unit="uJy", upper_limits=3)
    np.testing.assert_allclose([limits.flux[6, 0], limits.error[6, 0]], [0, 0.2])


def test_99_and_nan_are_counted_and_the_user_can_say_what_they_mean(caplog):
    caplog.set_level("INFO")
    table = survey()
    table.loc[:4, ["mag_g", "mag_err_g"]] = 99.9
    table.loc[:2, ["mag_r", "mag_err_r"]] = np.nan
    table.loc[:1, ["mag_i", "mag_err_i"]] = np.inf
    with warnings.catch_warnings(action="error"):
        np.testing.assert_array_equal(read(table).flux[0], [0, np.nan, 0])
    for said in ("5 values (g: 5)", "--not-observed 99.9", "3 values (r: 3)", "--not-detected nan"):
        assert said in caplog.text
    np.testing.assert_array_equal(read(table, not_observed="99.9", not_detected="nan").flux[0], [np.nan, 0, 0])


def test_extinction_is_corrected_through_each_curve():
    table = survey().assign(ebv=0.1)
    found = read(table, ebv="ebv", filters="decam2014-g,decam2014-r,decam2014-i")
    # dust_extinction's F99 through the same curves.
    np.testing.assert_allclose(2.5 * np.log10(found.flux / TRUE_FLUX)[0], [0.36781, 0.24588, 0.18053], rtol=5e-4)
    np.testing.assert_allclose(found.error / found.flux, 0.05 / 1.0857362)
    with pytest.raises(Refusal, match=r"--ebv needs each band's curve"):
        read(table, ebv="ebv")
    with pytest.raises(Refusal, match="--ebv ebv is -99"):
        read(table.assign(ebv=-99), ebv="ebv", filters="decam2014-g,decam2014-r,decam2014-i")


def test_expected_bands_come_in_their_order_or_are_refused_by_name():
    table = survey("G R I", "HSC_{}_MAG", "HSC_{}_MAGERR")
    np.testing.assert_allclose(read(table, expected=["i", "g"]).flux, TRUE_FLUX[:, [2, 0]])
    np.testing.assert_allclose(read(table, expected=["V", "g"], bands="V=HSC_R_MAG").flux, TRUE_FLUX[:, [1, 0]])
    with pytest.raises(Refusal, match="no band 'y'"):
        read(table, expected=["g", "y"])
    with pytest.raises(Refusal, match="no band 'V'"):
        read(table, expected=["g"], bands="V=HSC_R_MAG")


@pytest.mark.parametrize("size", ["cm_T", "blur_r", "SPREAD_MODEL_I"])
def test_a_size_does_not_become_the_band_where_the_magnitudes_errors_are_not_found(tmp_path, size):
    table = with_pair(survey(value="mag_corrected_{}"), size, np.linspace(0.1, 2, 80))
    with_pair(table, "concentration", np.linspace(3, 2, 80)).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(Refusal, match="no error column for mag_corrected_g, mag_corrected_r, mag_corrected_i"):
        phatz.import_catalogue(tmp_path / "a.csv", tmp_path / "mine", unit="uJy")
