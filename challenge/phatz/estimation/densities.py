"""PDFs on a grid from weighted redshifts or from Gaussians."""

import numpy as np
from scipy.sparse import coo_array
from scipy.special import ndtr

from phatz.arrays import Floats, Ints
from phatz.pdfs.forms import gridded
from phatz.pdfs.summaries import point_estimate


def sparse_histograms(z: Floats, weight: Floats, grid: Floats, rows: Ints, count: int) -> coo_array:
    """(count, nodes): each redshift's weight in its row, shared between the two nodes beside it. Arrays broadcast."""
    place = ((z - grid[0]) / (grid[1] - grid[0])).clip(0, len(grid) - 1 - 1e-9)
    node = place.astype(np.int32)
    upper = (place - node) * weight
    lower, upper, rows, node = (
        part.ravel() for part in np.broadcast_arrays(weight - upper, upper, rows.astype(np.int32), node)
    )
    return coo_array((np.r_[lower, upper], (np.r_[rows, rows], np.r_[node, node + 1])), shape=(count, len(grid)))


def histograms(z: Floats, weight: Floats, grid: Floats) -> Floats:
    """(objects, nodes) from redshifts and weights of shape (objects, draws)."""
    return sparse_histograms(z, weight, grid, np.arange(len(z))[:, None], len(z)).toarray()


def gaussians(z: Floats, sigma: Floats, grid: Floats) -> Floats:
    """(objects, nodes): the probability around each node, which holds for a Gaussian narrower than the grid too."""
    step = grid[1] - grid[0]
    edges = np.r_[grid - step / 2, grid[-1] + step / 2]
    shares = np.diff(ndtr((edges - z.clip(grid[0], grid[-1])[:, None]) / np.maximum(sigma, step / 4)[:, None]), axis=1)
    return shares / shares.sum(axis=1, keepdims=True)


def smoothing(grid: Floats, width: float) -> Floats:
    """The matrix that spreads each node over a Gaussian of σ = width × (1 + z)."""
    matrix = gaussians(grid, width * (1 + grid), grid)
    return np.where(matrix > 1e-12, matrix, 0)


def best(pdf: Floats, grid: Floats) -> Floats:
    """The minimum-risk redshift."""
    return point_estimate(gridded(grid, pdf), "best")
