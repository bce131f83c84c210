"""The sky model as a photo-z code: posteriors, and the SED that fits each object."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.catalogues.photometry import Photometry
from phatz.errors import Refusal
from phatz.estimation.sky_kernel import pack, posteriors, resampled
from phatz.galaxies.cells import REDDEST_BAND, WAVELENGTHS, redshift_nodes
from phatz.galaxies.likelihood import Fitted, Measured, fit_components, to_ratio
from phatz.galaxies.model import COMPONENTS, Calibration, SkyModel, SkyTable, load_model
from phatz.photometry.filters import Filter
from phatz.photometry.igm import asada
from phatz.photometry.magnitudes import to_magnitude

#: Objects nearest the same one of these magnitudes share a prior.
MAGNITUDES = np.arange(10, 34, 0.2)
#: No redshift and component is less likely than the likeliest by more than this, in ln P.
LEAST_PRIOR = -20.0
#: The scatter that any survey is first taken to have beyond its quoted errors, in ln(flux).
USUAL_EXCESS = 0.02


@dataclass(frozen=True)
class SkyFit:
    """The model through one survey's filters, with what has been learned of that survey."""

    table: SkyTable
    #: The survey's bands that the model reaches, and the reference band's place among those.
    bands: Ints
    reference: int
    calibration: Calibration
    #: Added to ln P: by (magnitudes, redshifts), which holds the survey's selection; and by component.
    selection: Floats
    odds: Floats
    #: `table` with `calibration`, as the kernel reads it.
    packed: Floats
    #: `_expected` in the reference band, at each of `MAGNITUDES`.
    usual: Floats
    #: The posterior is raised to this power, which widens it by what the model does not know of the survey.
    power: float = 1.0

    @classmethod
    def of(cls, filters: Sequence[Filter], grid: Floats, reference: int, model: SkyModel | None = None) -> "SkyFit":
        """As published, over the redshifts that `grid` spans."""
        bands = np.flatnonzero([band.centre < REDDEST_BAND for band in filters])
        if not len(bands):
            raise Refusal(f"The sky model needs a band below {REDDEST_BAND / 1e4:g} µm.")
        table = (model or load_model()).tabulated(
            [filters[int(band)] for band in bands], redshift_nodes(grid[0], grid[-1])
        )
        calibration = Calibration(np.zeros(len(bands)), np.full(len(bands), USUAL_EXCESS), np.ones(len(bands)))
        selection = np.zeros((len(MAGNITUDES), len(table.z)))
        nearest = int(np.abs(bands - reference).argmin())
        fit = cls(table, bands, nearest, calibration, selection, np.zeros(COMPONENTS), np.empty(0), np.empty(0))
        return fit.changed(table)

    def changed(self, table: SkyTable | None = None, calibration: Calibration | None = None) -> "SkyFit":
        """With another table or calibration, and with `packed` and `usual` made anew to match."""
        usual = _expected(table, self.reference, MAGNITUDES) if table else self.usual
        table = table or self.table
        calibration = calibration or self.calibration
        packed = pack(table.mean * np.exp(calibration.offset), table.modes, table.floor + calibration.excess**2)
        return replace(self, table=table, calibration=calibration, packed=packed, usual=usual)

    def measured(self, photometry: Photometry) -> Measured:
        """In the bands that the model reaches."""
        return Measured.of(photometry.in_bands([photometry.bands[band] for band in self.bands]), self.reference)

    def nodes(self, z: Floats) -> Ints:
        """The nearest of the table's redshifts."""
        return np.rint(np.interp(z, self.table.z, np.arange(len(self.table.z)))).astype(np.int64)

    def log_prior(self, anchor: int, level: int) -> Floats:
        """(redshifts, components) of ln P at `MAGNITUDES[level]` in one band, but for a constant."""
        if anchor == self.reference:
            expected = self.usual[level]
        else:
            expected = _expected(self.table, anchor, MAGNITUDES[level : level + 1])[0]
        return (expected + self.odds + self.selection[level, :, None]).astype(np.float32)

    def posterior(
        self, objects: Measured, known: Ints | None = None, quantiles: Floats | None = None
    ) -> tuple[Floats, Ints]:
        """ln P (objects, redshifts) with a peak of 0; and the cells at `quantiles`: see `sky_kernel.posteriors`.

        `known` is each object's node, to hold it at that redshift.
        """
        groups = objects.anchor * len(MAGNITUDES) + levels(objects)
        order = np.argsort(groups, kind="stable")
        objects = objects[order]
        known = np.full(len(order), -1) if known is None else known[order]
        draws = np.empty((len(order), 0)) if quantiles is None else quantiles[order]
        inverse_error = objects.seen / (objects.error * self.calibration.error_scale)
        log_posterior = np.empty((len(order), len(self.table.z)), np.float32)
        for group, start, count in zip(*np.unique(groups[order], return_index=True, return_counts=True), strict=True):
            anchor, level = divmod(int(group), len(MAGNITUDES))
            rows = slice(start, start + count)
            measured = (objects.flux[rows], inverse_error[rows], anchor, objects.brightness[rows], known[rows])
            posteriors(self.packed, self.log_prior(anchor, level), *measured, log_posterior[rows], draws[rows])
        back = np.argsort(order)
        return log_posterior[back], draws[back].astype(np.intp)

    def pdf(self, photometry: Photometry, grid: Floats) -> Floats:
        """(objects, nodes of `grid`), in any normalisation. All zeros where no band that the model reaches was seen."""
        objects = self.measured(photometry)
        log_posterior = np.maximum(self.power * self.posterior(objects)[0], -40)
        place = np.interp(np.log1p(grid), np.log1p(self.table.z), np.arange(len(self.table.z)))
        # A node's probability is spread over a width in z that grows as 1 + z.
        log_density = log_posterior - np.log1p(self.table.z, dtype=np.float32)
        density = np.exp(resampled(log_density, place))
        density[~objects.seen.any(axis=1)] = 0
        return density

    def fitted(self, objects: Measured, cells: Ints) -> tuple[Fitted, Floats, Floats]:
        """Each object in each of its (objects, draws) cells; and the mean fluxes and the modes of those cells."""
        node, component = np.divmod(cells, COMPONENTS)
        mean = self.table.mean[node, component] * np.exp(self.calibration.offset)
        mean *= (objects.brightness[:, None] / mean[np.arange(len(objects)), :, objects.anchor])[..., None]
        modes = self.table.modes[node, component].astype(float)
        floor = self.table.floor[node, component] + self.calibration.excess**2
        objects = replace(objects, error=objects.error * self.calibration.error_scale)
        return fit_components(objects, mean, modes, floor), mean, modes


def _expected(table: SkyTable, band: int, magnitudes: Floats) -> Floats:
    """(magnitudes, redshifts, components) of ln P by the luminosity functions, with a peak of 0 at each magnitude."""
    # The nodes are even in ln(1 + z).
    prior = table.log_counts(band, magnitudes) + np.log1p(table.z)[:, None]
    return np.maximum(prior - prior.max(axis=(1, 2), keepdims=True), LEAST_PRIOR).astype(np.float32)


def levels(objects: Measured) -> Ints:
    """The nearest of `MAGNITUDES`, by index."""
    return np.searchsorted((MAGNITUDES[1:] + MAGNITUDES[:-1]) / 2, to_magnitude(objects.brightness))


@dataclass(frozen=True)
class Spectra:
    """The SED that fits each object at a given redshift. Its rows are NaN where there is no redshift, or no data."""

    #: (objects, samples): observed wavelength in Å, and f_ν in µJy behind the IGM.
    wavelength: Floats
    spectrum: Floats
    #: (objects, bands) in µJy, with the survey's zero points; NaN in a band that the model does not reach.
    flux: Floats
    chi2: Floats


def fitted_spectra(fit: SkyFit, photometry: Photometry, z: Floats) -> Spectra:
    """By each object's likeliest component at `z`. `fit` is `SkyFit.of(filters, grid, reference)`, or `sky`'s state."""
    model = load_model()
    objects = fit.measured(photometry)
    usable = np.isfinite(z) & objects.seen.any(axis=1)
    node = fit.nodes(np.where(usable, z, 0))
    fitted, mean, modes = fit.fitted(objects, node[:, None] * COMPONENTS + np.arange(COMPONENTS))
    priors = [fit.log_prior(*each)[at] for *each, at in zip(objects.anchor, levels(objects), node, strict=True)]
    component = (fitted.log_likelihood + np.reshape(priors, (-1, COMPONENTS))).argmax(axis=1)
    best = (np.arange(len(z)), component)
    latent = np.where(usable[:, None], fitted.latent[best], np.nan)

    flux = np.full(photometry.flux.shape, np.nan)
    flux[:, fit.bands] = mean[best] * to_ratio(np.einsum("nbm,nm->nb", modes[best], latent))
    amplitude = mean[best][:, 0] / (fit.table.mean[node, component, 0] * np.exp(fit.calibration.offset[0]))
    change = latent[:, :1] + np.einsum("nm,nmw->nw", latent[:, 1:], model.modes[component])
    spectrum = amplitude[:, None] * model.seds[component] * to_ratio(change) * asada(WAVELENGTHS, fit.table.z[node])
    return Spectra(np.outer(1 + z, WAVELENGTHS), spectrum, flux, np.where(usable, fitted.chi2[best], np.nan))
