"""Nearest neighbours, and counts within spheres, among many points in a few dimensions.

SciPy sorts the points into a k-d tree. The searches are here, since they measure each leaf with vector instructions,
and so go about twice as fast as its own for up to a few dozen neighbours.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from phatz.arrays import Floats, Ints
from phatz.kernels import inline, uncounted_exact

#: The most points in a leaf.
LEAF = 64
#: No search has more nodes waiting than its tree has levels.
_LEVELS = 64


class Tree(NamedTuple):
    """Node 1 is the root, and node n has the children 2n and 2n + 1. The second half of the nodes are the leaves."""

    #: (leaves, dimensions, places). A place with no point is infinitely far away.
    leaves: Floats
    #: (leaves, places): the row of each point in the array that the tree was made from.
    rows: Ints
    #: (nodes, dimensions): the corners of the box about each node's points.
    low: Floats
    high: Floats


def tree_of(points: Floats) -> Tree:
    """`points` are finite, and (rows, dimensions)."""
    order = KDTree(points, leafsize=LEAF // 2, compact_nodes=False).indices
    edges = np.array([0, len(points)])
    while np.diff(edges).max() > LEAF:
        edges = np.union1d(edges, (edges[:-1] + edges[1:]) // 2)
    ordered = points[order]
    lows = [np.minimum.reduceat(ordered, edges[:-1])]
    highs = [np.maximum.reduceat(ordered, edges[:-1])]
    while len(lows[0]) > 1:
        lows.insert(0, np.minimum(lows[0][::2], lows[0][1::2]))
        highs.insert(0, np.maximum(highs[0][::2], highs[0][1::2]))

    places = edges[:-1, None] + np.arange(np.diff(edges).max())
    is_empty = places >= edges[1:, None]
    places[is_empty] = 0
    leaves = ordered[places]
    leaves[is_empty] = np.inf
    # There is no node 0.
    low = np.concatenate([lows[0], *lows])
    high = np.concatenate([highs[0], *highs])
    return Tree(np.ascontiguousarray(leaves.transpose(0, 2, 1)), order[places], low, high)


class _Workspace(NamedTuple):
    #: A stack of the nodes that are still to be searched, and the squared distances of their boxes.
    waiting: Ints
    gaps: Floats
    #: The squared distance of each place of one leaf.
    distances: Floats

    @classmethod
    def of(cls, tree: Tree) -> "_Workspace":
        return cls(np.empty(_LEVELS, np.int64), np.empty(_LEVELS), np.empty(tree.rows.shape[1]))


def count_within(tree: Tree, centres: Floats, squared_radii: Floats) -> Ints:
    """How many points lie in or on the sphere about each of the `centres`."""
    counts = np.zeros(len(centres), np.int64)
    _count(tree, np.array(centres, float, order="C"), np.array(squared_radii, float), _Workspace.of(tree), counts)
    return counts


def nearest(tree: Tree, centres: Floats, count: int, slack: float = 1.0) -> tuple[Floats, Ints]:
    """The squared distances and the rows of the `count` points nearest to each of the `centres`, the nearest first.

    A `slack` above 1 is quicker: each point found may then be up to so many times as far as the right one.
    """
    found = np.full((len(centres), count), np.inf)
    rows = np.zeros((len(centres), count), np.int64)
    _search(tree, np.array(centres, float, order="C"), float(slack) ** 2, _Workspace.of(tree), found, rows)
    return found, rows


@uncounted_exact
def _count(tree: Tree, centres: Floats, squared_radii: Floats, work: _Workspace, counts: Ints) -> None:
    first_leaf = len(tree.leaves)
    waiting, _, distances = work
    for sphere in range(len(centres)):
        limit = squared_radii[sphere]
        waiting[0] = 1
        pending = 1
        while pending:
            pending -= 1
            node = waiting[pending]
            if _to_box(tree, node, centres, sphere) > limit:
                continue
            if node < first_leaf:
                waiting[pending] = 2 * node
                waiting[pending + 1] = 2 * node + 1
                pending += 2
                continue
            _to_points(tree, node - first_leaf, centres, sphere, distances)
            inside = 0
            for place in range(len(distances)):
                inside += distances[place] <= limit
            counts[sphere] += inside


@uncounted_exact
def _search(tree: Tree, centres: Floats, slack: float, work: _Workspace, found: Floats, rows: Ints) -> None:
    first_leaf = len(tree.leaves)
    waiting, gaps, distances = work
    for sphere in range(len(centres)):
        limit = np.inf
        waiting[0] = 1
        gaps[0] = 0.0
        pending = 1
        while pending:
            pending -= 1
            node = waiting[pending]
            if gaps[pending] * slack >= limit:
                continue
            if node < first_leaf:
                # The nearer child is taken first, so that the sphere soon shrinks.
                left = _to_box(tree, 2 * node, centres, sphere)
                right = _to_box(tree, 2 * node + 1, centres, sphere)
                waiting[pending] = 2 * node + (left <= right)
                gaps[pending] = max(left, right)
                waiting[pending + 1] = 2 * node + (left > right)
                gaps[pending + 1] = min(left, right)
                pending += 2
                continue
            _to_points(tree, node - first_leaf, centres, sphere, distances)
            for place in range(len(distances)):
                if distances[place] < limit:
                    _insert(found, rows, sphere, distances[place], tree.rows[node - first_leaf, place])
                    limit = found[sphere, -1]


@inline
def _to_box(tree: Tree, node: int, centres: Floats, sphere: int) -> float:
    """The squared distance from a centre to a node's box."""
    total = 0.0
    for axis in range(centres.shape[1]):
        at = centres[sphere, axis]
        total += max(tree.low[node, axis] - at, at - tree.high[node, axis], 0.0) ** 2
    return total


@inline
def _to_points(tree: Tree, leaf: int, centres: Floats, sphere: int, distances: Floats) -> None:
    """Fill `distances` with the squares of those from a centre to each place of a leaf."""
    for place in range(len(distances)):
        distances[place] = 0.0
    for axis in range(centres.shape[1]):
        at = centres[sphere, axis]
        for place in range(len(distances)):
            distances[place] += (tree.leaves[leaf, axis, place] - at) ** 2


@inline
def _insert(found: Floats, rows: Ints, sphere: int, distance: float, row: int) -> None:
    """Into a sphere's sorted list, whose last point drops out."""
    rank = found.shape[1] - 1
    while rank and found[sphere, rank - 1] > distance:
        found[sphere, rank] = found[sphere, rank - 1]
        rows[sphere, rank] = rows[sphere, rank - 1]
        rank -= 1
    found[sphere, rank] = distance
    rows[sphere, rank] = row
