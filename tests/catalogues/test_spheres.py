"""The tree's searches, against their plain twins: every distance, measured."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from phatz.catalogues.photometry import Photometry, sample
from phatz.catalogues.spheres import count_within, nearest, tree_of
from phatz.chunks import spans
from phatz.randomness import hash_ids


@given(st.integers(1, 1200), st.integers(1, 7), st.sampled_from([0, 1, 9]), st.integers(0, 99))
def test_neighbours_and_counts_are_those_of_all_distances_also_where_points_coincide(size, dimensions, digits, seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(size, dimensions)).round(digits)
    centres = np.r_[points[:10], rng.normal(size=(20, dimensions))]
    distances = sum((centres[:, None, axis] - points[:, axis]) ** 2 for axis in range(dimensions))
    count = min(size, 20)

    tree = tree_of(points)
    found, rows = nearest(tree, centres, count)
    np.testing.assert_array_equal(found, np.sort(distances)[:, :count])
    np.testing.assert_array_equal(np.take_along_axis(distances, rows, 1), found)
    assert all(len(set(row)) == count for row in rows)
    radii = found[:, -1].copy()
    np.testing.assert_array_equal(count_within(tree, centres, radii), (distances <= radii[:, None]).sum(axis=1))


@given(st.integers(1, 2000), st.integers(1, 300), st.integers(20, 500))
def test_a_sample_is_the_rows_of_lowest_hash_however_they_are_chunked(size, most, chunk):
    objects = Photometry(np.arange(size), ("g",), np.ones((size, 1)), np.ones((size, 1)))
    found = sample((objects[rows] for rows in spans(size, chunk)), most)
    np.testing.assert_array_equal(found.ids, np.argsort(hash_ids(objects.ids))[:most])


def test_with_slack_no_neighbour_is_more_than_so_many_times_as_far_as_the_right_one():
    points, centres = np.random.default_rng(0).normal(size=(2, 3000, 5))
    tree = tree_of(points)
    ratios = np.sqrt(nearest(tree, centres, 8, slack=2)[0] / nearest(tree, centres, 8)[0])
    assert ratios.min() == 1 < ratios.max() <= 2
