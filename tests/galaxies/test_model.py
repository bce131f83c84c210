from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from phatz.catalogues.photometry import Photometry
from phatz.errors import Refusal
from phatz.galaxies import model as model_file
from phatz.galaxies.cells import V_BAND, WAVELENGTHS, on_cells, responses
from phatz.galaxies.likelihood import AMPLITUDE_PRECISION, TAILS, Measured, fit_components, to_ratio
from phatz.galaxies.model import COMPONENTS, MODES, bundled_path, load_model
from phatz.photometry.filters import load_filter
from phatz.photometry.grid import model_fluxes
from phatz.photometry.igm import asada
from phatz.photometry.seds import load_sed


def test_the_file_is_small_and_of_the_sizes_that_the_kernels_are_compiled_for():
    model = load_model()
    assert bundled_path().stat().st_size < 2_000_000
    assert model.modes.shape == (COMPONENTS, MODES, len(WAVELENGTHS))
    np.testing.assert_allclose(model.seds[:, V_BAND].mean(axis=1), 1, rtol=1e-5)
    assert set(model.surveys) == {"deep2", "zcosmos", "jwst"}


def test_a_saved_model_opens_whole_and_one_from_a_later_release_is_refused(tmp_path, monkeypatch):
    load_model().save(tmp_path / "same.npz")
    again = load_model(tmp_path / "same.npz")
    np.testing.assert_array_equal(again.seds, load_model().seds)
    np.testing.assert_array_equal(again.surveys["jwst"].offset, load_model().surveys["jwst"].offset)
    with monkeypatch.context() as later:
        later.setattr(model_file, "FORMAT_VERSION", 99)
        again.save(tmp_path / "later.npz")
    with pytest.raises(Refusal, match="99"):
        load_model(tmp_path / "later.npz")


def test_colours_from_the_cells_are_those_of_direct_integration():
    filters = [load_filter(name) for name in ("lsst2023-i", "lsst2023-y", "jwst_f150w", "jwst_f410m")]
    z = np.array([0.1, 0.83, 2.2, 4.6, 5.5])
    sed = load_sed("kcorrect-2")
    direct = model_fluxes([sed], filters, z, asada)[0]
    ours = responses(filters, z) @ on_cells(sed)
    misses = np.abs(np.log(ours / direct * direct[:, 2:3] / ours[:, 2:3]))
    assert misses.mean() < 0.005
    # Where one of this starburst's lines is on a filter's edge.
    assert misses.max() < 0.025


def test_with_little_noise_the_likelihood_is_students_t_of_the_residuals():
    rng = np.random.default_rng(0)
    modes = np.concatenate([np.ones((6, 1)), rng.normal(0, 0.1, (6, MODES))], axis=1)
    t = rng.normal(0, 0.1, (20, 6))
    flux = to_ratio(t)
    objects = replace(Measured.of(Photometry(np.arange(20), tuple("abcdef"), flux, flux), 0), error=1e-6 * flux)
    ours = fit_components(objects, np.ones((20, 1, 6)), np.broadcast_to(modes, (20, 1, 6, 1 + MODES)), 0.03**2)
    covariance = modes @ np.diag([1 / AMPLITUDE_PRECISION, *[1] * MODES]) @ modes.T + 0.03**2 * np.eye(6)
    chi2 = np.einsum("nb,bc,nc->n", t, np.linalg.inv(covariance), t)
    np.testing.assert_allclose(ours.chi2[:, 0], chi2, rtol=1e-5)
    # With the amplitude free, five colours are left. The last term is dt/dF.
    student = stats.multivariate_t(np.zeros(5), df=TAILS).logpdf(np.c_[np.sqrt(chi2), np.zeros((20, 4))])
    theirs = student + np.log((flux + 1) / (2 * flux**1.5)).sum(axis=1)
    assert np.ptp(ours.log_likelihood[:, 0] - theirs) < 1e-4


def test_there_are_as_many_galaxies_as_the_sky_has():
    z = np.linspace(0.005, 6, 300)
    table = load_model().tabulated([load_filter("cfht_megacam_i")], z)
    density = np.exp(table.log_counts(0, np.arange(14.05, 25, 0.1))).sum(axis=(0, 2)) * 0.1
    # The LSST Science Book has 46 in a square arcminute, to i = 25.
    assert np.trapezoid(density, z) * np.radians(1 / 60) ** 2 == pytest.approx(46, rel=0.1)
    assert 0.9 < np.average(z, weights=density) < 1.25
