"""How dark energy's figure of merit changes with the bins: the forecast's steps, taken backwards."""

import numpy as np

from phatz.arrays import Floats
from phatz.tomo.binning import CELL
from phatz.tomo.cosmology import FIDUCIAL, NODE_STEP, STEPS
from phatz.tomo.forecast import Forecast


class Differentiable(Forecast):
    def merit_gradient(self) -> Floats:
        """(bins, cells): the derivatives of ln(`figure_of_merit("w0", "wa")`) by `shares`."""
        by_spectra = self._by_spectra()
        totals = self.shares.sum(axis=1, keepdims=True)
        by_total = -(np.einsum("ltt->t", by_spectra[0]) * self._noise).reshape(2, -1).sum(axis=0)[:, None] / totals

        by_nodes = self._by_densities(by_spectra)
        between = np.pad(by_nodes[:, 1::2], ((0, 0), (1, 1)))
        by_middles = (by_nodes[:, ::2] + (between[:, 1:] + between[:, :-1]) / 2) / CELL
        # Each n(z) is normalised, so to add to one cell takes from all.
        return (by_middles - (by_middles * self.shares).sum(axis=1, keepdims=True) / totals) / totals + by_total

    def _by_spectra(self) -> Floats:
        """(cosmologies, multipoles, tracers, tracers)"""
        pair = [list(FIDUCIAL).index(name) for name in ("w0", "wa")]
        columns = self._covariance[:, pair]
        by_fisher = columns @ np.linalg.solve(columns[pair], columns.T)
        inverse = np.linalg.inv(self._spectra[0] + np.diag(self._noise))
        weighted = inverse @ self._derivatives @ inverse * (self._modes / 2)[:, None, None]
        by_derivatives = np.tensordot(by_fisher, weighted, 1)
        by_fiducial = -(by_derivatives @ self._derivatives).sum(axis=0) @ inverse
        by_steps = by_derivatives / (2 * STEPS[:, None, None, None])
        return np.concatenate([by_fiducial[None], by_steps, -by_steps])

    def _by_densities(self, by_spectra: Floats) -> Floats:
        """(bins, nodes)"""
        tables = self._tables
        by_kernels = 2 * np.einsum("cltz,clz->ctz", by_spectra @ self._kernels[:, None], tables.power)
        by_shear, by_clustering = np.split(by_kernels * self._measure[:, None], 2, axis=1)
        distance = tables.distance[:, None]
        by_efficiency = by_shear * tables.lensing[:, None, None] * distance * (1 + tables.z)
        through_shear = _in_front(by_efficiency) - _in_front(by_efficiency * distance) / distance
        return (through_shear + by_clustering / (tables.slope * tables.growth)[:, None]).sum(axis=0)


def _in_front(values: Floats) -> Floats:
    """The transpose of the forecast's integral from each node to the last."""
    sums = np.cumsum(values, axis=-1) - values / 2
    sums[..., -1] -= values.sum(axis=-1) / 2
    return NODE_STEP * sums
