"""The kernels beside brute-force integration and closed forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from phatz.pdfs import forms
from phatz.pdfs.loss import loss
from phatz.pdfs.risk import Risk
from phatz.pdfs.stacks import stack_cdfs, stack_errors
from phatz.pdfs.summaries import summarise


def fine(x, y):
    """Midpoints of 4,000 cells between each pair of knots, their widths, and the probability in each."""
    edges = np.interp(np.arange(4000 * (len(x) - 1) + 1) / 4000, np.arange(len(x)), x)
    middle, width = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    mass = (np.interp(middle, x, y) if len(y) == len(x) else np.repeat(y, 4000)) * width
    return middle, width, mass / mass.sum()


@given(st.integers(0, 2**32), st.booleans(), st.booleans())
def test_integrals_equal_brute_force(seed, binned, own_grid):
    rng = np.random.default_rng(seed)
    x = np.cumsum(rng.uniform(0.005, 0.5, rng.integers(2, 10)))
    y = rng.random(len(x) - binned) * (rng.random(len(x) - binned) < 0.6)
    y[rng.integers(len(y))] = 1
    z = np.array([rng.uniform(x[0] - 0.3, x[-1] + 0.3)])
    pdfs, (middle, width, mass) = forms.gridded(x[None] if own_grid else x, 7 * y[None]), fine(x, y)
    cdf = np.cumsum(mass) - mass / 2

    assert pdfs.pit(z) == pytest.approx(np.interp(z, middle, cdf, 0, 1), abs=1e-5)
    assert pdfs.mean() == pytest.approx(mass @ middle, abs=1e-6)
    assert pdfs.spread(z) == pytest.approx(np.sqrt(mass @ (middle - z) ** 2), abs=1e-6)
    assert pdfs.crps(z) == pytest.approx(width @ (cdf - (middle > z)) ** 2 + abs(z - z.clip(x[0], x[-1])), abs=2e-4)
    assert pdfs.cde_loss(z) == pytest.approx(
        mass @ (mass / width) - 2 * np.interp(z, middle, mass / width, 0, 0), abs=1e-4
    )
    assert pdfs.cdf(pdfs.quantiles(np.array([[0.025, 0.5, 0.84]])))[0] == pytest.approx([0.025, 0.5, 0.84])

    def risk(at):
        return mass @ loss((at - middle) / (1 + middle))

    best = Risk.of(pdfs).minimum()[0]
    assert Risk.of(pdfs).at(np.array([best])) == pytest.approx(risk(best), abs=2e-5)
    assert risk(best) <= min(map(risk, [best - 2e-4, best + 2e-4, *np.linspace(x[0], x[-1], 60)])) + 1e-9

    one, group, edges = np.ones(1), np.zeros(1, int), np.linspace(-0.5, 0.5, 41)
    assert stack_errors(pdfs, z, edges, one, group, 1).cumsum()[:-1] == pytest.approx(
        pdfs.cdf((z + (1 + z) * edges)[None])[0], abs=1e-6
    )
    assert stack_cdfs(pdfs, 3 * edges + 1, one, group, 1)[0] == pytest.approx(
        pdfs.cdf(3 * edges[None] + 1)[0], abs=1e-6
    )


@pytest.mark.parametrize("node", [0, 137, 300])
def test_the_best_estimate_of_a_spike_is_inside_it(node):
    grid = np.linspace(0, 3, 301)
    pdfs = forms.gridded(grid, np.eye(301)[[node]])
    assert Risk.of(pdfs).minimum() == pytest.approx(pdfs.mean(), abs=5e-5)


@pytest.mark.parametrize("sigma", [1e-4, 0.03, 0.4])
def test_a_gaussian_has_its_closed_forms(sigma):
    t = np.array([-2.5, -1, 0.3, 4.0])
    pdfs, z = forms.from_mixture(np.ones((4, 1)), np.ones((4, 1)), np.full((4, 1), sigma)), 1 + sigma * t
    normal = stats.norm
    assert pdfs.pit(z) == pytest.approx(normal.cdf(t), abs=1e-4)
    assert pdfs.crps(z) == pytest.approx(
        sigma * (t * (2 * normal.cdf(t) - 1) + 2 * normal.pdf(t) - np.pi**-0.5), rel=1e-3
    )
    assert pdfs.cde_loss(z) == pytest.approx((0.5 * np.pi**-0.5 - 2 * normal.pdf(t)) / sigma, rel=1e-3)


def test_a_mixture_of_distant_components_keeps_their_weights_and_its_mode():
    weights, means, widths = np.array([[3.0, 2, 1]]), np.array([[0.5, 0.6, 4]]), np.array([[0.1, 0.1, 0.1]])
    pdfs, z = forms.from_mixture(weights, means, widths), np.linspace(0, 1, 100_001)
    assert pdfs.pit(np.array([2.0])) == pytest.approx(5 / 6, abs=1e-5)
    assert pdfs.mode() == pytest.approx(z[(stats.norm.pdf(z[:, None], means, widths) @ weights[0]).argmax()], abs=2e-5)


def test_overlapping_components_of_any_width_keep_the_exact_cdf_density_and_mode():
    rng = np.random.default_rng(0)
    weights = rng.dirichlet(np.ones(3), 40)
    means = rng.uniform(0.8, 1.2, (40, 3))
    widths = 10 ** rng.uniform(-2.5, -0.5, (40, 3))
    pdfs = forms.from_mixture(7 * weights, means, widths)
    z = np.linspace(0.5, 1.5, 10_001)
    components = stats.norm(means[:, :, None], widths[:, :, None])
    density = np.einsum("nc,ncz->nz", weights, components.pdf(z))
    np.testing.assert_allclose(pdfs.cdf(z[None]), np.einsum("nc,ncz->nz", weights, components.cdf(z)), atol=3e-5)
    np.testing.assert_allclose(pdfs.density(np.full(40, z[5000])), density[:, 5000], rtol=1e-9)
    np.testing.assert_allclose(pdfs.mode(), z[density.argmax(axis=1)], atol=1e-4)


def test_the_higher_of_two_nearly_equal_peaks_is_the_mode():
    # The second peak lies between two components, where the polygon has no corner.
    means = np.array([[1.0, 2.99, 3.01]])
    first = 1.999 * np.exp(-0.005)
    pdfs = forms.from_mixture(np.array([[first, 1, 1]]), means, np.full((1, 3), 0.1))
    assert pdfs.mode() == pytest.approx(3, abs=1e-5)


def test_quantiles_continue_at_their_end_slopes_and_spread_ties():
    pdfs = forms.from_quantiles(np.array([0.1, 0.5, 0.9]), np.array([[1.0, 1.4, 2.2], [1, 1, 1], [2, 1, 3]]))
    assert pdfs.x[0] == pytest.approx([0.9, 1, 1.4, 2.2, 2.4])
    assert np.ptp(pdfs.quantiles(np.array([[0.1, 0.9]]))[1]) == pytest.approx(1e-4)
    assert pdfs.usable.tolist() == [True, True, False]


def test_draws_are_the_quantiles_at_their_middles():
    assert forms.from_samples(np.array([[3.0, 1, 2, 5]])).cdf(np.array([[1.0, 2, 5]]))[0] == pytest.approx(
        [1 / 8, 3 / 8, 7 / 8]
    )


def test_a_flat_tops_mode_is_its_middle_and_equal_peaks_give_the_lowest():
    assert forms.gridded(np.arange(6.0), np.array([[0, 1, 1, 1, 0, 1], [0, 2, 0, 0, 2, 0]])).mode().tolist() == [2, 1]


def test_the_density_at_a_jump_is_the_mean_of_both_sides():
    assert forms.gridded(np.arange(3.0), np.array([[3.0, 1]] * 2)).density(np.array([1 + 1e-7, 0])) == pytest.approx(
        [0.5, 0.375]
    )


def test_rows_of_zeros_nan_infinity_or_negative_values_are_no_pdf():
    rows = np.array(
        [[0, 0, 0], [1, np.nan, 1], [1, np.inf, 1], [1, -0.1, 1], [1, -1e-9, 1], [1e-320, 0, 0], [1e308, 1e308, 0]]
    )
    assert forms.gridded(np.arange(3.0), rows).usable.tolist() == [False] * 4 + [True] * 3


def test_the_random_draw_follows_the_pdf_and_the_id_alone():
    ids = np.arange(3000)
    pdfs = forms.gridded(np.array([0.0, 1]), np.tile([0.0, 1], (3000, 1)))
    draws = summarise(pdfs, ids)["photoz_mc"]
    assert stats.kstest(draws**2, "uniform").pvalue > 0.01
    assert (summarise(pdfs, ids[::-1])["photoz_mc"] == draws[::-1]).all()
