"""The bound that lets a fit skip models never skips one that has weight."""

import numpy as np
import pytest

from phatz.catalogues.photometry import Photometry
from phatz.estimation.bounds import BLOCK, Boxes, bound
from phatz.estimation.likelihood import NEGLIGIBLE, fit_templates
from phatz.estimation.models import Models

TEMPLATES, BANDS, NODES = 4, 11, 150


def wandering_models(rng):
    """(templates, bands, redshifts), some of which drop out of a band or of all."""
    shapes = np.exp(rng.normal(0, 0.03, (TEMPLATES, BANDS, NODES)).cumsum(axis=2))
    shapes[0, 0, 70:] = 0
    shapes[1, :, 100:] = 0
    return shapes


def noisy_object(shapes, rng):
    """From pure noise to a signal-to-noise ratio of 1000, with some bands unobserved."""
    error = 10 ** rng.uniform(-3, 1) * rng.uniform(1, 3, BANDS)
    flux = rng.normal(shapes[rng.integers(2, TEMPLATES), :, rng.integers(NODES)], error)
    return flux, np.where(rng.random(BANDS) < 0.2, 0, error**-2)


def plain_chi2(shapes, flux, inverse):
    amplitude = ((flux * inverse) @ shapes).clip(0) / (inverse @ shapes**2 + 1e-300)
    return inverse @ (flux[:, None] - amplitude[:, None] * shapes) ** 2


@pytest.mark.parametrize("seed", range(5))
def test_no_model_of_a_block_or_beside_it_fits_better_than_its_bound(seed):
    rng = np.random.default_rng(seed)
    shapes = wandering_models(rng)
    penalty = rng.uniform(0, 5, (1, 2, NODES))
    classes = np.arange(TEMPLATES) % 2
    boxes = Boxes.around(shapes, penalty, classes)
    lower, central = np.empty((2, boxes.centre.shape[1]))
    skipped = 0
    for _ in range(40):
        flux, inverse = noisy_object(shapes, rng)
        bound((0,) * BANDS, boxes, flux, inverse, 0, lower, central)
        chi2 = plain_chi2(shapes, flux, inverse) + penalty[0, classes]
        least = [row[max(start - 1, 0) : start + BLOCK + 1].min() for row in chi2 for start in range(0, NODES, BLOCK)]
        assert (lower <= np.array(least) + 1e-6).all()
        skipped += (lower > chi2.min() + NEGLIGIBLE).sum()
    assert skipped > 40


@pytest.mark.parametrize("marginalise", [False, True])
def test_a_fit_that_skips_models_equals_one_that_tries_all_in_any_chunks(marginalise):
    rng = np.random.default_rng(0)
    shapes = wandering_models(rng)
    models = Models(np.linspace(0, 3, NODES), [], shapes.transpose(0, 2, 1), np.ones(BANDS), np.zeros(BANDS))
    flux, inverse = np.transpose([noisy_object(shapes, rng) for _ in range(100)], (1, 0, 2))
    error = np.where(inverse > 0, inverse, np.nan) ** -0.5
    objects = Photometry.cleaned(np.arange(100), "abcdefghijk", flux, error)
    chi2 = np.array([plain_chi2(shapes, f, 1 / v) for f, v in zip(*models.data(objects), strict=True)])
    weights = np.exp((chi2.min(axis=(1, 2), keepdims=True) - chi2) / 2)

    fit = fit_templates(models, objects, marginalise)
    np.testing.assert_allclose(fit.pdf, weights.sum(axis=1) if marginalise else weights.max(axis=1), 1e-6, 1e-16)
    np.testing.assert_array_equal(fit_templates(models, objects[37:], marginalise).pdf, fit.pdf[37:])
