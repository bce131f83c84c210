import numpy as np
import pytest
from astropy import units
from astropy.cosmology import FlatLambdaCDM
from speclite.filters import load_filters

from phatz import Refusal
from phatz.photometry import cosmology, dust, igm
from phatz.photometry.filters import Filter, load_filter
from phatz.photometry.grid import model_fluxes
from phatz.photometry.magnitudes import to_magnitude
from phatz.photometry.seds import Sed, load_sed
from support import shared


@pytest.mark.parametrize("name", ["El_B2004a", "SB2_B2004a", "kcorrect-2"])
def test_model_magnitudes_agree_with_speclite_to_a_millimagnitude(name):
    names = ["lsst2023-u", "hsc2017-g", "cfht_megacam-r", "hsc2017-y", "Euclid-H", "wise2010-W1"]
    sed, z = load_sed(name), np.array([0, 0.0137, 0.52, 1.3, 2.31, 2.9])
    ours = to_magnitude(model_fluxes([sed], [load_filter(name) for name in names], z)[0])
    wavelength = np.geomspace(2800, 70_000, 200_000)
    for row, shift in zip(ours, z, strict=True):
        rest = wavelength / (1 + shift)
        spectrum = np.interp(rest, sed.wavelength, sed.flux, 0, 0) * igm.madau(rest, np.array([shift]))[0] / (1 + shift)
        theirs = load_filters(*names).get_ab_magnitudes(spectrum * units.Unit("erg/(s cm2 AA)"), wavelength * units.AA)
        np.testing.assert_allclose(row, list(theirs[0]), atol=1e-3)


def test_an_energy_weighted_top_hat_gives_the_closed_form():
    flat = Sed("flat", np.array([1e3, 1e5]), np.full(2, 1e-15))
    edges = np.linspace(4000, 6000, 200)
    flux = model_fluxes([flat], [Filter(edges, np.ones(200), photons=False)], np.zeros(1)).item()
    assert flux == pytest.approx(1e-15 * 4000 * 6000 / 2.99792458e18 * 1e29, rel=1e-5)


@pytest.mark.parametrize("z", [1.0, 2.0, 3.5, 5.0])
def test_the_igm_agrees_with_lephares_tables(z):
    rest, theirs = np.loadtxt(shared(f"data/lephare-data/opa/tau{10 * z:02.0f}.out")).T
    difference = np.abs(igm.madau(rest, np.array([z]))[0] - theirs)
    assert difference[rest > 940].max() < 0.0025
    # The tables put the edges of the higher lines on whole ångströms.
    assert np.median(difference[(rest > 912) & (rest <= 940)]) < 0.001
    assert difference[(rest * (1 + z) > 1500) & (rest < 912)].max() < 0.015


def test_the_step_igm_is_flat_between_the_lines_and_dark_below_the_limit():
    transmission = igm.step(np.array([900.0, 930, 1000, 1050, 1200, 1220]), np.array([3.5]))[0]
    assert (
        transmission[0]
        == 0
        < transmission[1]
        == transmission[2]
        < transmission[3]
        == transmission[4]
        < transmission[5]
        == 1
    )


@pytest.mark.parametrize(
    ("law", "file", "tolerance"), [(dust.calzetti, "SB_calzetti", 0.01), (dust.smc, "SMC_prevot", 0.11)]
)
def test_dust_laws_agree_with_lephares(law, file, tolerance):
    wavelength = np.array([1300.0, 2000, 3000, 5500, 10_000])
    np.testing.assert_allclose(
        law(wavelength),
        np.interp(wavelength, *np.loadtxt(shared(f"data/lephare-data/ext/{file}.dat")).T),
        rtol=tolerance,
    )


def test_cosmology_agrees_with_astropy():
    z, theirs = np.array([0.01, 0.5, 3, 12]), FlatLambdaCDM(70, 0.3)
    np.testing.assert_allclose(cosmology.distance_modulus(z), theirs.distmod(z).value, atol=1e-5)
    np.testing.assert_allclose(cosmology.volume_element(z), theirs.differential_comoving_volume(z).value, rtol=1e-5)
    np.testing.assert_allclose(cosmology.age(z), theirs.age(z).value, rtol=1e-5)


def test_kcorrects_unordered_curves_are_sorted():
    curve = load_filter("ukirt_wfcam_K")
    assert (np.diff(curve.wavelength) > 0).all()
    assert curve.centre == pytest.approx(22_000, rel=0.02)


def test_a_curve_in_microns_is_refused(tmp_path):
    (tmp_path / "g.txt").write_text("0.4 0\n0.5 1\n0.6 0\n")
    with pytest.raises(Refusal, match="in Å"):
        load_filter(tmp_path / "g.txt")


def test_inoues_igm_with_asadas_wing_is_that_of_eazy():
    rest = np.array([700.0, 880, 930, 1000, 1100, 1230, 1260, 1400])
    z = np.array([1, 2.5, 4, 5.5, 8])
    # From eazy-py 0.8.7's igm.Asada24.
    theirs = [
        [0.6967, 0.8822, 0.9493, 0.9587, 0.9656, 1.0, 1.0, 1.0],
        [0.2782, 0.5993, 0.808, 0.8332, 0.8443, 1.0, 1.0, 1.0],
        [0.0155, 0.1703, 0.4543, 0.5067, 0.5315, 1.0, 1.0, 1.0],
        [0.0, 0.0078, 0.1071, 0.1469, 0.1716, 1.0, 1.0, 1.0],
        [0.0, 0.0, 0.0, 0.0, 0.0, 0.4814, 0.9352, 0.997],
    ]
    # It takes the speed of light for 3 × 10⁸ m/s, which moves its wing by 0.8 Å.
    np.testing.assert_allclose(igm.asada(rest * 2.99792458 / 3, z[4:]), theirs[4:], atol=1e-3)
    np.testing.assert_allclose(igm.asada(rest, z[:4]), theirs[:4], atol=1e-3)
