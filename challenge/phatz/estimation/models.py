"""Grids of model fluxes, and the SEDs that go into them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.catalogues.features import Features
from phatz.catalogues.photometry import Photometry
from phatz.estimation.contract import Training
from phatz.photometry.cosmology import distance_modulus
from phatz.photometry.dust import DustLaw, calzetti
from phatz.photometry.filters import load_filter
from phatz.photometry.grid import model_fluxes
from phatz.photometry.igm import Igm, madau
from phatz.photometry.magnitudes import to_flux
from phatz.photometry.seds import Sed

#: No error is taken to be a smaller share of the flux than this; χ² would be all rounding.
LEAST_ERROR = 1e-3


@dataclass(frozen=True)
class Prior:
    """P(z, class | m), for bins of the reference magnitude."""

    #: (bins, classes, redshifts) of −2 ln P, shifted so that none is negative.
    penalty: Floats
    #: The class of each template.
    classes: Ints
    #: Between the bins.
    edges: Floats
    features: Features | None = None

    def bins(self, photometry: Photometry) -> Ints:
        if self.features is None:
            return np.zeros(len(photometry), np.int64)
        return np.searchsorted(self.edges, self.features.magnitudes(photometry)[:, self.features.reference])


@dataclass(frozen=True)
class Models:
    grid: Floats
    seds: Sequence[Sed]
    #: (templates, redshifts, bands), as if each SED were 10 pc away.
    flux: Floats
    #: Of the bands, in Å.
    centres: Floats
    #: Per band, as a share of the observed flux; added in quadrature.
    band_error: Floats
    #: (redshifts, bands), likewise. An infinite one leaves that band out at that redshift.
    template_error: Floats | None = None
    #: (templates, redshifts): the largest factor that a template may be scaled by.
    brightest: Floats | None = None
    prior: Prior | None = None

    @property
    def rest_wavelengths(self) -> Floats:
        """(redshifts, bands)"""
        return self.centres / (1 + self.grid[:, None])

    def with_error(self, share: float) -> "Models":
        return replace(self, band_error=np.hypot(self.band_error, share))

    def no_brighter_than(self, absolute: float, band: str = "bessell-B") -> "Models":
        rest = model_fluxes(self.seds, [load_filter(band)], np.zeros(1))[:, 0]
        return replace(self, brightest=to_flux(absolute + distance_modulus(self.grid)) / rest)

    def data(self, photometry: Photometry) -> tuple[Floats, Floats]:
        """Fluxes and variances to fit: 0 and infinity where a band was not observed."""
        flux = np.nan_to_num(photometry.flux)
        variance = np.maximum(photometry.error**2 + (self.band_error * flux) ** 2, (LEAST_ERROR * flux) ** 2)
        return flux, np.where(photometry.observed, variance, np.inf)

    def at(self, z: Floats) -> Floats:
        """(objects, templates, bands), interpolated to each object's redshift."""
        place = np.interp(z, self.grid, np.arange(len(self.grid)))
        node = np.minimum(place.astype(int), len(self.grid) - 2)
        part = (place - node)[:, None]
        return (self.flux[:, node] * (1 - part) + self.flux[:, node + 1] * part).transpose(1, 0, 2)


def models(data: Training, seds: Sequence[Sed] | None = None, igm: Igm = madau, grid: Floats | None = None) -> Models:
    """Of the challenge's own templates, by default."""
    seds, grid = data.templates if seds is None else seds, data.grid if grid is None else grid
    centres = np.array([band.centre for band in data.filters])
    return Models(grid, seds, model_fluxes(seds, data.filters, grid, igm), centres, np.zeros(len(centres)))


def blueness(sed: Sed) -> float:
    """log₁₀ of f_λ at 2500 Å over that at 5500 Å: −1.3 for an elliptical, 0.3 for an irregular."""
    return float(np.log10(sed.normalised().mean(2200, 2800) + 1e-6))


def sequence(seds: Sequence[Sed], between: int = 0) -> list[Sed]:
    """From red to blue, with mixtures between neighbours."""
    ordered = [sed.normalised() for sed in sorted(seds, key=blueness)]
    shares = np.arange(between + 1) / (between + 1)
    return [
        red.scaled(1 - share) + blue.scaled(share) for red, blue in pairwise(ordered) for share in shares
    ] + ordered[-1:]


def forms_stars(sed: Sed) -> bool:
    return blueness(sed) > -0.15


def with_dust(seds: Sequence[Sed], excesses: Sequence[float], laws: Sequence[DustLaw] = (calzetti,)) -> list[Sed]:
    """The SEDs, and reddened copies of those that form stars."""
    return [*seds, *(sed.reddened(e, law) for sed in seds if forms_stars(sed) for law in laws for e in excesses)]


def error_function(models: Models, scale: float = 1.0) -> Floats:
    """A template error that is least in the rest-frame optical, and grows to both sides (Brammer et al. 2008)."""
    return scale * np.interp(
        np.log(models.rest_wavelengths), np.log([1e3, 2.5e3, 4e3, 1e4, 2.5e4, 6e4]), [0.2, 0.08, 0.03, 0.04, 0.12, 0.4]
    )
