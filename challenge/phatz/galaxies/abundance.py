"""How many galaxies of each component there are, by redshift and absolute magnitude."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from phatz.arrays import Floats
from phatz.photometry.cosmology import distance_modulus, volume_element
from phatz.photometry.magnitudes import POGSON

#: The redshifts at which the luminosity function is given. Between them it is straight in ln(1 + z).
KNOTS = np.array([0, 0.4, 0.9, 1.5, 2.3, 3.3, 4.5, 6, 8, 11, 15, 20])
#: The Schechter function's exp(−x) is (1 + x/n)^−n with this n, so that a luminous galaxy is rare but possible.
CUTOFF = 12.0
#: Absolute magnitudes fainter than this are not measured, and the function fades beyond it.
FAINTEST = -12.0
#: The last components are AGN, and have a luminosity function of their own.
AGN = 2


@dataclass(frozen=True)
class Abundance:
    """One evolving Schechter function for all galaxies, shared out among their components by a softmax."""

    #: (knots, 3): ln φ* in Mpc⁻³, M* and α.
    schechter: Any
    #: (galaxy components, 6): each one's log-odds, as a quadratic in redshift and absolute magnitude.
    odds: Any
    #: (AGN components,): ln of each one's number, as a share of the published function of quasars.
    agn: Any

    def log_density(self, z: Floats, absolute: Any, xp: Any = np) -> Any:
        """(redshifts, magnitudes, components) of ln(objects per Mpc³ and magnitude).

        `absolute` is (redshifts, magnitudes, 1), or has a magnitude for each component on its last axis.
        """
        galaxies = len(self.odds)
        separate = absolute.shape[-1] > 1
        ordinary = absolute[..., :galaxies]
        active = absolute[..., galaxies:] if separate else absolute

        each_galaxy = self._log_total(z, ordinary, xp) + self._log_shares(z, ordinary, xp)
        return xp.concatenate([each_galaxy, self.agn + _log_quasars(z, active, xp)], -1)

    def _log_total(self, z: Floats, absolute: Any, xp: Any) -> Any:
        """ln of Schechter's φ* x^(α + 1) exp(−x) / 1.086, where x = L/L*, softened by `CUTOFF` and `FAINTEST`."""
        nearness = np.array([np.interp(np.log1p(z), np.log1p(KNOTS), unit) for unit in np.eye(len(KNOTS))]).T
        log_phi_star, m_star, alpha = (_like(nearness, absolute, xp) @ self.schechter).T[:, :, None, None]
        log_x = (m_star - absolute) / POGSON
        total = log_phi_star + (alpha + 1) * log_x - CUTOFF * _softplus(log_x - np.log(CUTOFF), xp)
        return total - np.log(POGSON) - _softplus(3 * (absolute - FAINTEST), xp)

    def _log_shares(self, z: Floats, absolute: Any, xp: Any) -> Any:
        """ln of each component's share of the galaxies, at its own absolute magnitude."""
        # Beyond the redshifts and magnitudes that the catalogues reach, the shares stay as they last were.
        faintness = (xp.clip(absolute, -24.5, -15) + 20.5) / 2
        one = xp.ones_like(faintness)
        when = one * _like((np.log1p(np.minimum(z, 9)) - 0.8)[:, None, None] / 0.5, absolute, xp)
        quadratic = xp.stack([one, when, faintness, when**2, when * faintness, faintness**2], -1)
        everyone = xp.exp(xp.clip(quadratic @ self.odds.T, -60, 60)).sum(-1)
        return xp.clip((quadratic * self.odds).sum(-1), -60, 60) - xp.log(everyone)


def log_volume(z: Floats) -> Floats:
    """ln(dV/dz) per steradian, in Mpc³."""
    return np.log(volume_element(np.maximum(z, 2e-3)))


def dimming(z: Floats) -> Floats:
    """Apparent less absolute magnitude, in a band that sees an f_ν of 1 at rest."""
    return distance_modulus(np.maximum(z, 2e-3)) - POGSON * np.log1p(z)


def _log_quasars(z: Floats, absolute: Any, xp: Any) -> Any:
    """The double power law of Palanque-Delabrouille et al. (2013), with its slopes below z = 2.2 throughout.

    Its break is moved 0.45 mag, from g at z = 2 to V at rest. Beyond z = 5 the number falls tenfold in Δz = 2.
    """
    beyond = np.minimum(z, 5) - 2.2
    growth = np.where(beyond < 0, 0.03 * beyond - 0.34 * beyond**2, -0.35 * beyond - 0.02 * beyond**2)
    knee = _like((-25.91 - 2.5 * growth)[:, None, None], absolute, xp)
    level = _like(np.log(10) * (-5.89 - 0.5 * np.maximum(z - 5, 0))[:, None, None], absolute, xp)
    log_x = (knee - absolute) / POGSON
    # Fainter than −19, the host outshines its nucleus.
    return level - 0.43 * log_x - _softplus(2.07 * log_x, xp) - _softplus(2 * (absolute + 19), xp)


def _softplus(x: Any, xp: Any) -> Any:
    return xp.logaddexp(x, xp.zeros_like(x))


def _like(values: Floats, other: Any, xp: Any) -> Any:
    """`values` as an array of the same library and precision as `other`."""
    return xp.asarray(values, dtype=other.dtype)
