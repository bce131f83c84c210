"""The probability of an object's fluxes, given a component and a redshift.

A galaxy's fluxes F scatter about its component's, m, in ratio where they are well measured and in flux where they are
not. The residual t = (F − m)/√(m h) serves both, where h is F held above zero by its error: t is close to ln(F/m) for a
bright band, and linear in F for a faint one. It is Student's t over the bands, and its covariance has three parts: the
component's modes, a free amplitude, and a diagonal of noise and floor.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.catalogues.photometry import Photometry

#: The degrees of freedom of Student's t.
TAILS = 7.0
#: No error is taken to be a smaller share of the flux than this.
LEAST_ERROR = 0.003
#: A reference band with less S/N than this gives way to the object's best band, as its measure of brightness.
CLEAR = 4.0
#: The inverse variance of ln(amplitude): next to free.
AMPLITUDE_PRECISION = 0.01


@dataclass(frozen=True)
class Measured:
    """Photometry as the likelihood takes it. An unobserved band has a flux of 0, an error of 1, and `seen` of 0."""

    #: (objects, bands), in µJy.
    flux: Any
    error: Any
    seen: Any
    #: The band that gives each object's brightness, and its flux there, held above its error.
    anchor: Any
    brightness: Any

    @classmethod
    def of(cls, photometry: Photometry, reference: int) -> "Measured":
        seen = photometry.observed
        flux = np.where(seen, photometry.flux, 0.0)
        error = np.where(seen, np.hypot(photometry.error, LEAST_ERROR * flux), 1.0)
        clarity = np.where(seen, flux / error, -np.inf)
        anchor = np.where(clarity[:, reference] >= CLEAR, reference, clarity.argmax(axis=1))
        brightness = np.maximum(flux, error)[np.arange(len(flux)), anchor]
        return cls(flux, error, seen.astype(float), anchor, brightness)

    def __len__(self) -> int:
        return len(self.flux)

    def __getitem__(self, rows: Ints | slice) -> "Measured":
        return Measured(self.flux[rows], self.error[rows], self.seen[rows], self.anchor[rows], self.brightness[rows])


@dataclass(frozen=True)
class Fitted:
    """Components fitted to objects. Every array starts with (objects, components)."""

    #: Per unit of ln(amplitude), and but for a term that depends only on how many bands were observed.
    log_likelihood: Any
    chi2: Any
    #: (…, 1 + modes): the posterior mean of ln(amplitude) and of each mode's weight; and its inverse covariance.
    latent: Any
    precision: Any
    #: (…, bands): t less what `latent` explains; its variance from noise; and the inverse of that with the floor.
    residual: Any
    noise: Any
    weight: Any


def fit_components(objects: Measured, mean: Any, modes: Any, floor: Any, xp: Any = np) -> Fitted:
    """`mean` is (objects, components, bands) in µJy, already scaled to each object's brightness.

    `modes` is (objects, components, bands, 1 + modes), the change in ln(flux) for a unit of each. The first is all
    ones, for the amplitude. `floor` is a variance in ln(flux), of the shape of `mean`.
    """
    flux, error, seen = (values[:, None] for values in (objects.flux, objects.error, objects.seen))
    spread = xp.sqrt(flux**2 + 4 * error**2)
    scale2 = mean * xp.maximum((flux + spread) / 2, 1e-3 * error)
    t = (flux - mean) / xp.sqrt(scale2)
    noise = error**2 / scale2
    weight = seen / (noise + floor)

    weighted = modes * weight[..., None]
    prior = xp.asarray(np.diag([AMPLITUDE_PRECISION, *[1.0] * (modes.shape[-1] - 1)]), dtype=mean.dtype)
    precision = weighted.mT @ modes + prior
    latent = xp.linalg.solve(precision, (weighted * t[..., None]).sum(-2)[..., None])[..., 0]
    residual = t - (modes * latent[..., None, :]).sum(-1)
    chi2 = (weight * residual**2).sum(-1) + ((latent @ prior) * latent).sum(-1)

    # dt/dF, but for the 1/√(m h) that is in the variance.
    slope = 1 - (flux - mean) / (2 * spread)
    diagonal = (seen * xp.log((error**2 + floor * scale2) / slope**2)).sum(-1)
    freedom = TAILS + seen.sum(-1) - 1
    log_likelihood = -(diagonal + xp.linalg.slogdet(precision)[1] + freedom * xp.log1p(chi2 / TAILS)) / 2
    return Fitted(log_likelihood, chi2, latent, precision, residual, noise, weight)


def to_ratio(t: Floats) -> Floats:
    """F/m of a galaxy with no noise: the inverse of t = (F − m)/√(m F)."""
    return np.exp(2 * np.arcsinh(t / 2))
