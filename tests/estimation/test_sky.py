from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp

from phatz.estimation import Training
from phatz.estimation.sky_adaptation import adapted
from phatz.estimation.sky_fit import SkyFit, fitted_spectra, levels
from phatz.estimation.sky_kernel import resampled
from phatz.galaxies.model import COMPONENTS
from phatz.pdfs.forms import gridded
from phatz.photometry.filters import load_filter
from phatz.photometry.magnitudes import POGSON
from phatz.simulation.learned import LearnedSky
from phatz.simulation.noise import Noise
from phatz.simulation.universe import Universe

GRID = np.linspace(0, 4, 401)
NAMES = [*(f"lsst2023-{band}" for band in "ugrizy"), "Euclid-J", "Euclid-H"]


@pytest.fixture(scope="module")
def filters():
    return [load_filter(name) for name in NAMES]


@pytest.fixture(scope="module")
def galaxies(filters):
    universe = Universe.published(dict(zip(NAMES, filters, strict=True)))
    sky = LearnedSky(universe, Noise(np.full(8, 26.5), np.full(8, np.nan), floor=0.02), 3, 24.0, [0, 4])
    objects = sky.draw(3000, np.random.default_rng(0))
    return replace(objects, error=sky.noise.sigma(objects.flux))


def training(objects, filters, count):
    data = Training(objects, objects.columns["redshift"], np.ones(len(objects)), GRID, 3, lambda: objects, filters)
    return data[:count]


def test_the_kernel_gives_the_posterior_of_its_plain_twin_and_draws_from_it(galaxies, filters):
    flux = galaxies.flux[:24].copy()
    flux[0, 3] = np.nan
    flux[1, :2] = -galaxies.error[1, :2]
    flux[2, 1:] = np.nan
    flux[3] *= 300
    fit = SkyFit.of(filters, GRID, 3)
    objects = fit.measured(replace(galaxies[:24], flux=flux))
    cells = np.tile(np.arange(len(fit.table.z) * COMPONENTS), (24, 1))
    priors = np.array([fit.log_prior(*each) for each in zip(objects.anchor, levels(objects), strict=True)])
    plain = fit.fitted(objects, cells)[0].log_likelihood.reshape(priors.shape) + priors
    plain = np.exp(plain - logsumexp(plain, axis=(1, 2), keepdims=True))

    ours, draws = fit.posterior(objects, quantiles=np.random.default_rng(1).random((24, 4000)))
    ours = np.exp(ours - logsumexp(ours, axis=1, keepdims=True))
    assert np.abs(ours - plain.sum(axis=2)).sum(axis=1).max() < 0.02
    shares = np.array([np.bincount(row % COMPONENTS, minlength=COMPONENTS) / len(row) for row in draws])
    np.testing.assert_allclose(shares, plain.sum(axis=1), atol=0.04)


def test_resampling_keeps_a_parabola():
    place = np.linspace(1, 8, 50)
    np.testing.assert_allclose(resampled((np.arange(10.0)[None] - 4.3) ** 2, place)[0], (place - 4.3) ** 2, atol=1e-5)


def test_the_posterior_is_calibrated_on_the_models_own_galaxies(galaxies, filters):
    fit = SkyFit.of(filters, GRID, 3)
    fit = fit.changed(calibration=replace(fit.calibration, excess=np.zeros(8)))
    pit = gridded(GRID, fit.pdf(galaxies, GRID)).pit(galaxies.columns["redshift"])
    assert np.mean(np.abs(pit - 0.5) < 0.34) == pytest.approx(0.68, abs=0.04)


@pytest.mark.parametrize(("labelled", "within"), [(0, 0.02), (300, 0.015)])
def test_zero_points_are_found_with_and_without_redshifts(galaxies, filters, labelled, within):
    offsets = np.array([0.15, -0.08, 0.05, 0, -0.04, 0.06, -0.1, 0.03])
    factor = np.exp(-offsets / POGSON)
    shifted = replace(galaxies, flux=galaxies.flux * factor, error=galaxies.error * factor)
    found = -POGSON * adapted(training(shifted, filters, labelled)).calibration.offset
    assert np.std(found - offsets) < within


def test_the_fitted_sed_passes_through_the_fluxes(galaxies, filters):
    some = galaxies[:50]
    z = np.r_[np.nan, some.columns["redshift"][1:]]
    spectra = fitted_spectra(SkyFit.of(filters, GRID, 3), some, z)
    assert np.isnan(spectra.flux[0]).all()
    assert np.std((spectra.flux - some.flux)[1:] / some.error[1:]) < 1.2
    for row in range(1, 50):
        response = np.interp(spectra.wavelength[row], filters[3].wavelength, filters[3].response, 0, 0)
        assert np.average(spectra.spectrum[row], weights=response) == pytest.approx(spectra.flux[row, 3], rel=0.04)


def test_a_band_beyond_the_model_is_left_out(galaxies, filters):
    some = galaxies[:5]
    far = SkyFit.of([*filters[:-1], load_filter("wise2010-W4")], GRID, 3).pdf(some, GRID)
    np.testing.assert_allclose(far, SkyFit.of(filters[:-1], GRID, 3).pdf(some.in_bands(NAMES[:-1]), GRID))
