import numpy as np

from phatz.pdfs import elementary, mixtures


def test_exp_and_log_equal_numpys():
    x = np.r_[0, np.random.default_rng(0).uniform(-1, 1, 2000) ** 5 * 690]
    np.testing.assert_allclose([elementary.exp(value) for value in x], np.exp(x), rtol=1e-13)
    np.testing.assert_allclose([elementary.log(value) for value in np.exp(x)], np.log(np.exp(x)), rtol=1e-13)


def test_a_mixtures_density_equals_the_plain_sum():
    rng = np.random.default_rng(0)
    weights, means, widths = rng.uniform(0.01, 1, (3, 20, 4))
    x = np.sort(rng.uniform(-3, 4, (20, 200)))
    pulls = (x[:, :, None] - means[:, None]) / widths[:, None]
    terms = (weights / widths)[:, None] * np.exp(-(pulls**2) / 2) * (np.abs(pulls) < mixtures.REACH)
    np.testing.assert_allclose(mixtures.density(x, weights, means, widths), terms.sum(axis=2), rtol=1e-12)


def test_a_mixtures_polygons_equal_the_sum_of_plain_interpolations():
    rng = np.random.default_rng(0)
    weights, means, widths = rng.uniform(0.01, 1, (3, 20, 4))
    x = np.sort(rng.uniform(-3, 4, (20, 200)))
    heights = np.exp(-(mixtures.KNOTS**2) / (2 - mixtures.SPACING**2 / 3))
    heights[[0, -1]] = 0
    terms = np.interp((x[:, :, None] - means[:, None]) / widths[:, None], mixtures.KNOTS, heights)
    expected = (terms * (weights / widths)[:, None]).sum(axis=2)
    np.testing.assert_allclose(mixtures.polygons(x, weights, means, widths), expected, rtol=1e-9, atol=1e-15)


def test_exp_in_single_precision_equals_numpys():
    x = np.random.default_rng(0).uniform(-80, 80, 2000).astype(np.float32)
    np.testing.assert_allclose([elementary.exp_single(value) for value in x], np.exp(x.astype(float)), rtol=1e-5)
