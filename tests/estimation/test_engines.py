"""Each fast engine beside an obvious twin, and the science that the codes must reproduce."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import nnls

import phatz
from phatz.estimation import likelihood, networks
from phatz.estimation.calibration import calibrate
from phatz.estimation.likelihood import fit_templates
from phatz.estimation.models import error_function, models
from phatz.estimation.nonnegative import fit_combinations
from phatz.estimation.priors import learned_prior, spectral_classes
from phatz.public import Public
from phatz.running import runner
from support import downloaded, truth_of


@pytest.fixture(scope="module")
def data(phat0):
    public = Public(phat0)
    return runner.training_data(public, public.manifest.tracks[0], 0)


def variances(grid, photometry):
    """(objects, redshifts, bands), and the normalisation that goes with them."""
    flux, own = (values[:, None] for values in grid.data(photometry))
    full = (
        own + (flux * (0 if grid.template_error is None else grid.template_error)) ** 2 + np.zeros(grid.flux.shape[1:])
    )
    return full, np.log(full / own).sum(axis=2)


@pytest.mark.parametrize("marginalise", [False, True])
@pytest.mark.parametrize("elaborate", [False, True])
@pytest.mark.parametrize(("error", "tolerance"), [(0.02, 1e-6), (0.1, 1e-3)], ids=["double", "single"])
def test_single_template_fits_equal_the_plain_formula(data, marginalise, elaborate, error, tolerance):
    grid = models(data).with_error(error)
    objects = data.photometry[:20]
    if elaborate:
        grid = learned_prior(
            replace(grid, template_error=error_function(grid)).no_brighter_than(-19), data, spectral_classes(grid)
        )
    variance, normalisation = variances(grid, objects)
    amplitude = np.einsum("nb,nzb,tzb->ntz", objects.flux, 1 / variance, grid.flux) / np.einsum(
        "nzb,tzb->ntz", 1 / variance, grid.flux**2
    )
    amplitude = amplitude.clip(0, grid.brightest)
    chi2 = ((objects.flux[:, None, None] - amplitude[..., None] * grid.flux) ** 2 / variance[:, None]).sum(
        axis=3
    ) + normalisation[:, None]
    if elaborate:
        chi2 += grid.prior.penalty[grid.prior.bins(objects)][:, grid.prior.classes]
    weights = np.exp((chi2.min(axis=(1, 2), keepdims=True) - chi2) / 2)
    fit = fit_templates(grid, objects, marginalise)
    np.testing.assert_allclose(fit.pdf, weights.sum(axis=1) if marginalise else weights.max(axis=1), atol=tolerance)
    np.testing.assert_allclose(fit.chi2, chi2.min(axis=(1, 2)), atol=tolerance)
    np.testing.assert_array_equal(fit_templates(grid, objects[7:], marginalise).pdf, fit.pdf[7:])


def test_single_precision_finds_the_redshifts_of_double(data, monkeypatch):
    grid = models(data).with_error(0.04)
    objects = data.photometry[:200]
    single = fit_templates(grid, objects)
    monkeypatch.setattr(likelihood, "MOST_FOR_SINGLE", 0)
    double = fit_templates(grid, objects)
    assert 0 < np.abs(single.chi2 - double.chi2).max() < 0.005
    np.testing.assert_allclose(single.z, double.z, atol=1e-4)
    np.testing.assert_array_equal(single.template, double.template)


def test_combinations_equal_scipys_nnls(data):
    grid, objects = models(data).with_error(0.2), data.photometry[:8]
    grid = replace(grid, template_error=error_function(grid))
    variance, chi2 = variances(grid, objects)
    for row, node in np.ndindex(chi2.shape):
        sigma = np.sqrt(variance[row, node])
        chi2[row, node] += (
            nnls((grid.flux[:, node] / grid.flux[:, node].max() / sigma).T, objects.flux[row] / sigma)[1] ** 2
        )
    np.testing.assert_allclose(
        fit_combinations(grid, objects), np.exp((chi2.min(axis=1, keepdims=True) - chi2) / 2), atol=1e-6
    )


def test_calibration_finds_a_zero_point_error(data):
    factors = np.where(np.arange(11) == 1, 1.08, 1)
    shifted = replace(data, photometry=replace(data.photometry, flux=data.photometry.flux * factors))
    found = calibrate(models(data), shifted).flux[0, 50] / models(data).flux[0, 50]
    np.testing.assert_allclose(found / np.median(found), factors, atol=0.006)


@pytest.mark.parametrize("head", [networks.robust_square, networks.cross_entropy, networks.mixture_likelihood])
def test_each_heads_gradient_is_that_of_its_loss(head):
    outputs, targets = (
        np.random.default_rng(0).normal(0, 0.5, (3, 1 if head is networks.robust_square else 6)),
        np.array([0.0, 1, 0]),
    )
    numeric = [
        (head(outputs + 1e-6 * unit, targets)[0] - head(outputs - 1e-6 * unit, targets)[0]) / 2e-6
        for unit in np.eye(outputs.shape[1])
    ]
    np.testing.assert_allclose(head(outputs, targets)[1], np.transpose(numeric), atol=1e-5)


def test_without_noise_chi2_is_exact_and_the_step_igm_fails_above_redshift_two(tmp_path):
    folder = phatz.build("phat0-noise-free", tmp_path / "exact", seed=1, test=2000, train=0)
    truth = pd.read_parquet(folder / "public" / "truth.parquet").set_index("id").redshift
    full, step = (
        (pd.read_csv(phatz.run(code, folder, tmp_path / "a.csv"), index_col="id").z_phot - truth).abs()
        for code in ("chi2", "chi2-reddened")
    )
    assert full.max() < 0.01
    assert full.median() < 0.001
    assert step[truth < 1.6].max() < 0.01
    assert (step[truth > 2.1] > 0.02).mean() > 0.1


def test_the_original_phat0_gives_the_papers_figures(tmp_path):
    downloaded("CosmoPhotoz")
    folder = phatz.build("phat0-2010", tmp_path / "original", seed=1, train=0)
    for code, scatter, outliers in (("bayes", 0.0105, 0.0005), ("chi2", 0.011, 0.001)):
        scores = phatz.score(phatz.run(code, folder, tmp_path / "a.csv"), truth_of(folder)).iloc[0]
        assert scores["objects"] == 11_000
        assert scores["phat0.scatter"] <= scatter
        assert scores["phat0.outliers"] <= outliers
        assert abs(scores["phat0.bias"]) <= 0.001


def test_physical_prior_recovers_stellar_masses(tmp_path):
    # These galaxies are partly made of the code's own stellar populations, so it should have no bias.
    (tmp_path / "spec.toml").write_text(
        'extends = "phat1"\npopulation.preset = "realistic"\npopulation.types.agn = '
        "{ mix = { quasar = 1 }, phi_star = 5e-6, m_star = -21.5, alpha = -1.3, luminosity_evolution = 2.5 }\n"
    )
    folder = phatz.build(tmp_path / "spec.toml", tmp_path / "phat1", seed=1, test=400)
    both = pd.read_parquet(phatz.run("physical-prior", folder, tmp_path / "a.parquet")).merge(truth_of(folder), on="id")
    error = np.log10(both.stellar_mass) - both.log_mass
    assert abs(error.median()) < 0.1
    assert 1.48 * (error - error.median()).abs().median() < 0.2
    assert both.prob_quasar[both.type == 4].mean() > both.prob_quasar[both.type < 4].mean()
