"""The networks' kernels, each against its plain twin."""

import numpy as np
import pytest
from scipy.special import expit

from phatz.estimation import networks

pytestmark = pytest.mark.parametrize("kind", [np.float32, np.float64])


def values(kind, *shape):
    return np.random.default_rng(len(shape)).normal(0, 4, shape).astype(kind)


def test_silu_is_x_times_its_sigmoid_with_that_slope(kind):
    x = values(kind, 50, 7)
    found, slope = networks.silu(x.copy())
    np.testing.assert_allclose(found, x * expit(x), atol=1e-5)
    np.testing.assert_allclose(slope, expit(x) * (1 + x * expit(-x)), atol=1e-5)


def test_a_bias_is_added_to_every_row(kind):
    rows, bias = values(kind, 50, 7), values(kind, 7)
    expected = rows + bias
    networks._add_bias(rows, bias)
    np.testing.assert_array_equal(rows, expected)


def test_rows_are_summed_whatever_the_output_held(kind):
    rows, out = values(kind, 50, 7), values(kind, 7)
    networks._sum_rows(rows, out)
    np.testing.assert_allclose(out, rows.sum(axis=0), atol=1e-4)
