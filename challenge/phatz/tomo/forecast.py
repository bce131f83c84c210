"""What a set of bins would tell cosmology: the Gaussian forecast of LSST DESC's tomo_challenge (Zuntz et al. 2021).

Spectra are in Limber's approximation, C(ℓ) = ∫ dχ W₁ W₂ P((ℓ + ½)/χ, z)/χ². The sums are over fixed nodes, since an
adaptive integral's noise gets into the derivatives.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phatz.arrays import Floats
from phatz.tomo.binning import CELL, Binning
from phatz.tomo.cosmology import FIDUCIAL, NODE_STEP, STEPS, Cosmologies, cosmologies

#: The scatter of one component of a galaxy's ellipticity.
SHAPE_NOISE = 0.26
ARCMIN2_PER_STERADIAN = (180 * 60 / np.pi) ** 2
#: Bands of multipoles, even in ln ℓ.
BANDS = 100
LOWEST_MULTIPOLE = 100
HIGHEST_MULTIPOLE = 2000
#: The 95% ellipse of two parameters has an area of π √det times this.
CHI2_95 = 6.17
#: The widths of the priors that `s8_error` puts on the parameters, in their order.
PRIORS = np.array([0.15, 0.003, 0.125, 0.2, 0.2, 0.8, 1.3])
#: No bin's mean is taken to be claimed more precisely than this.
LEAST_UNCERTAINTY = 1e-5

_PARAMETERS = len(FIDUCIAL)


@dataclass(frozen=True)
class Forecast:
    """Of one set of bins. Its tracers are each bin's shear, and then each bin's clustering."""

    #: (bins, cells): the share of the whole test set in each cell of 0.02 from z = 0. No bin may be empty.
    shares: Floats
    binning: Binning
    #: Fewer are quicker and rougher.
    bands: int = BANDS

    def signal_to_noise(self, probe: str) -> float:
        """√(CᵀΣ⁻¹C) of the spectra of `ww` (shear), `gg` (clustering) or `3x2` (all)."""
        bins = len(self.shares)
        tracers = {"ww": slice(bins), "gg": slice(bins, None), "3x2": slice(None)}[probe]
        return float(np.sqrt(self._fisher(self._spectra[:1, :, tracers, tracers], tracers)[0, 0]))

    def figure_of_merit(self, first: str, second: str) -> float:
        """The inverse area of two parameters' 95% ellipse from all spectra, with the rest free and no priors."""
        pair = [list(FIDUCIAL).index(name) for name in (first, second)]
        area = np.linalg.det(self._covariance[np.ix_(pair, pair)])
        return float(1 / (CHI2_95 * np.pi * np.sqrt(area))) if area > 0 else 0.0

    def s8_error(self, errors: Floats, claimed: Floats) -> float:
        """The error of S₈ from shear, when each bin's mean redshift is off by its `errors`.

        The analysis takes the `claimed` uncertainty s of each mean as its prior P = 1/s² on that bin's shift. With K
        the rest of the Fisher matrix, g the gradient of S₈ and u = (K + P)⁻¹g, its square is uᵀKu + Σ (u Δ/s²)².
        """
        bins = len(self.shares)
        derivatives = np.concatenate([self._derivatives[:, :, :bins, :bins], self._by_shift()])
        known = self._fisher(derivatives, slice(bins)) + np.diag(np.r_[PRIORS**-2.0, np.zeros(bins)])
        precision = np.maximum(claimed, LEAST_UNCERTAINTY) ** -2.0
        prior = np.diag(np.r_[np.zeros(_PARAMETERS), precision])
        response = np.linalg.solve(known + prior, np.r_[_s8_gradient(), np.zeros(bins)])
        biases = response[_PARAMETERS:] * errors * precision
        return float(np.sqrt(response @ known @ response + biases @ biases))

    @cached_property
    def _band_edges(self) -> Floats:
        return np.geomspace(LOWEST_MULTIPOLE, HIGHEST_MULTIPOLE, self.bands + 1)

    @cached_property
    def _multipoles(self) -> Floats:
        return (self._band_edges[1:] + self._band_edges[:-1]) / 2

    @cached_property
    def _modes(self) -> Floats:
        return (2 * self._multipoles + 1) * np.diff(self._band_edges) * self.binning.sky_fraction

    @cached_property
    def _noise(self) -> Floats:
        """Of each tracer."""
        per_steradian = self.shares.sum(axis=1) * self.binning.density * ARCMIN2_PER_STERADIAN
        return np.r_[SHAPE_NOISE**2 / per_steradian, 1 / per_steradian]

    @cached_property
    def _tables(self) -> Cosmologies:
        return cosmologies(self.shares.shape[1], tuple(self._multipoles))

    @cached_property
    def _densities(self) -> Floats:
        """(bins, nodes): each n(z), linear between the middles of its cells, with an integral of 1."""
        at_middles = self.shares / (CELL * self.shares.sum(axis=1, keepdims=True))
        densities = np.repeat(at_middles, 2, axis=1)[:, :-1]
        densities[:, 1::2] = (at_middles[:, 1:] + at_middles[:, :-1]) / 2
        return densities

    @cached_property
    def _kernels(self) -> Floats:
        """(cosmologies, tracers, nodes) of W, per unit of χ. The galaxy bias is 1/D."""
        tables = self._tables
        distance = tables.distance[:, None]
        efficiency = _behind(self._densities) - distance * _behind(self._densities / distance)
        shear = tables.lensing[:, None, None] * distance * (1 + tables.z) * efficiency
        clustering = self._densities / (tables.slope * tables.growth)[:, None]
        return np.concatenate([shear, clustering], axis=1)

    @cached_property
    def _measure(self) -> Floats:
        """(cosmologies, nodes) of dχ/χ², by Simpson's rule: it is exact for a product of two n(z)."""
        simpson = np.resize([2.0, 4.0], len(self._tables.z))
        simpson[[0, -1]] = 1
        return simpson * NODE_STEP / 3 * self._tables.slope / self._tables.distance**2

    @cached_property
    def _spectra(self) -> Floats:
        """(cosmologies, multipoles, tracers, tracers)"""
        tracers = self._kernels.shape[1]
        first, second = np.triu_indices(tracers)
        products = (self._kernels * self._measure[:, None])[:, first] * self._kernels[:, second]
        spectra = np.empty((*self._tables.power.shape[:2], tracers, tracers))
        spectra[:, :, first, second] = spectra[:, :, second, first] = self._tables.power @ products.mT
        return spectra

    @cached_property
    def _derivatives(self) -> Floats:
        """(parameters, multipoles, tracers, tracers)"""
        above, below = np.split(self._spectra[1:], 2)
        return (above - below) / (2 * STEPS[:, None, None, None])

    def _by_shift(self) -> Floats:
        """(bins, multipoles, bins, bins): the derivatives of the shear spectra by a shift of each bin in redshift."""
        tables = self._tables
        bins = len(self.shares)
        distance = tables.distance[0]
        efficiency = distance * _behind(self._densities * tables.slope[0] / distance**2)
        moved = tables.lensing[0] * distance * (1 + tables.z) * efficiency
        crossed = (moved[:, None] * self._kernels[0, :bins] * self._measure[0]) @ tables.power[0].T
        derivatives = np.zeros((bins, self.bands, bins, bins))
        for index in range(bins):
            derivatives[index, :, index, :] += crossed[index].T
            derivatives[index, :, :, index] += crossed[index].T
        return derivatives

    def _fisher(self, derivatives: Floats, tracers: slice) -> Floats:
        """½ Σ (2ℓ + 1) Δℓ f_sky tr(C⁻¹ ∂C C⁻¹ ∂C), where C has the noise in it."""
        observed = (self._spectra[0] + np.diag(self._noise))[:, tracers, tracers]
        relative = np.linalg.inv(observed) @ derivatives * np.sqrt(self._modes / 2)[:, None, None]
        return relative.reshape(len(relative), -1) @ relative.mT.reshape(len(relative), -1).T

    @cached_property
    def _covariance(self) -> Floats:
        fisher = self._fisher(self._derivatives, slice(None))
        try:
            return np.linalg.inv(fisher)
        except np.linalg.LinAlgError:
            return np.zeros(fisher.shape)


def _behind(values: Floats) -> Floats:
    """The integral over redshift from each node to the last, along the last axis."""
    from_the_end = np.cumsum(values[..., ::-1], axis=-1)[..., ::-1]
    return NODE_STEP * (from_the_end - (values + values[..., -1:]) / 2)


def _s8_gradient() -> Floats:
    """Of S₈ = σ₈ √(Ω_m/0.3), by each parameter."""
    matter = FIDUCIAL["Omega_c"] + FIDUCIAL["Omega_b"]
    by_sigma8 = np.sqrt(matter / 0.3)
    by_matter = FIDUCIAL["sigma8"] * by_sigma8 / (2 * matter)
    gradient = {"Omega_c": by_matter, "Omega_b": by_matter, "sigma8": by_sigma8}
    return np.array([gradient.get(name, 0.0) for name in FIDUCIAL])
