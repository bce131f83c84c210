"""Photometric noise, Gaussian in flux."""

from dataclasses import dataclass, replace

import numpy as np

from phatz.arrays import Floats
from phatz.photometry.magnitudes import POGSON, to_flux


@dataclass(frozen=True)
class Noise:
    """Each band has either a 5σ `depth`, or the `m_star` of PHAT's S/N model; the other is NaN."""

    depth: Floats
    m_star: Floats
    #: In magnitudes, added in quadrature.
    floor: float = 0.01
    err_star: float = 0.2
    alpha_bright: float = -0.25
    alpha_faint: float = 0.22

    def deeper(self, magnitudes: float) -> "Noise":
        return replace(self, depth=self.depth + magnitudes, m_star=self.m_star + magnitudes)

    def band(self, index: int) -> "Noise":
        return replace(self, depth=self.depth[index : index + 1], m_star=self.m_star[index : index + 1])

    def sigma(self, flux: Floats) -> Floats:
        """In µJy, for fluxes of shape (..., bands)."""
        sky = to_flux(self.depth) / 5
        if not np.isnan(self.m_star).all():
            sky = np.where(np.isnan(self.m_star), sky, self._parametric(flux))
        variance = flux * (self.floor / POGSON)
        variance *= variance
        variance += sky**2
        return np.sqrt(variance, out=variance)

    def _parametric(self, flux: Floats) -> Floats:
        """Hildebrandt et al. (2010), §3.2.4, as σ = flux × err/1.086:

            err(m) = err* 10^(0.4 (α_bright + 1)(m − m*))      for m ≤ m*
            err(m) = err*/2.72 × exp(10^(α_faint (m − m*)))    for m > m*

        On the faint branch σ passes through a minimum and then explodes, so it is held at that minimum.
        """
        knee = to_flux(np.nan_to_num(self.m_star))
        turning = max(np.log10(0.4 / self.alpha_faint) / self.alpha_faint, 0)
        ratio = np.maximum(flux / knee, 10 ** (-0.4 * turning))
        shape = np.exp(-self.alpha_bright * np.log(ratio))
        faint = ratio < 1
        shape[faint] = ratio[faint] * np.exp(ratio[faint] ** (-2.5 * self.alpha_faint)) / 2.72
        shape *= knee * self.err_star / POGSON
        return shape

    def observe(self, flux: Floats, rng: np.random.Generator) -> Floats:
        noise = rng.standard_normal(flux.shape)
        noise *= self.sigma(flux)
        noise += flux
        return noise


def seeing_gain(seeing: float, usual: float, source_size: float) -> float:
    """Magnitudes of depth gained: sky noise grows with the width of the source's image. All are FWHM in arcsec."""
    return float(-2.5 * np.log10(np.hypot(seeing, source_size) / np.hypot(usual, source_size)))
