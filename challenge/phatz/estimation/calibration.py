"""Corrects models by the training set: each object is fitted at its true redshift, and the residuals are pooled."""

from dataclasses import dataclass, replace

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.catalogues.photometry import Photometry
from phatz.estimation.contract import Training
from phatz.estimation.models import Models
from phatz.estimation.nonnegative import coefficients

OBJECTS = 5000
ROUNDS = 4
#: Rest wavelengths at which corrections and errors are learned.
REST = np.geomspace(900, 9e4, 32)
#: A correction from this many measurements is trusted by half.
HALF_TRUST = 10


@dataclass(frozen=True)
class FixedFit:
    """Each template fitted to each object at one redshift; arrays are (objects, templates)."""

    chi2: Floats
    amplitude: Floats
    #: (objects, templates, bands), before scaling.
    shapes: Floats

    @property
    def best(self) -> Ints:
        return self.chi2.argmin(axis=1)


def fit_at(models: Models, photometry: Photometry, z: Floats) -> FixedFit:
    flux, variance = _data_at(models, photometry, z)
    shapes = models.at(z)
    cross = np.einsum("ntb,nb->nt", shapes, flux / variance).clip(0)
    amplitude = cross / np.einsum("ntb,ntb,nb->nt", shapes, shapes, 1 / variance).clip(1e-300)
    return FixedFit((flux**2 / variance).sum(axis=1, keepdims=True) - amplitude * cross, amplitude, shapes)


def predicted(models: Models, photometry: Photometry, z: Floats, combine: bool = False) -> tuple[Floats, Ints]:
    """The fluxes of the best template, or combination, at each object's redshift; and the best template."""
    fit = fit_at(models, photometry, z)
    if combine:
        return np.einsum("nt,ntb->nb", coefficients(*_data_at(models, photometry, z), fit.shapes), fit.shapes), fit.best
    rows = np.arange(len(z))
    return fit.amplitude[rows, fit.best, None] * fit.shapes[rows, fit.best], fit.best


def calibrate(
    models: Models,
    data: Training,
    *,
    zero_points: bool = True,
    band_errors: bool = False,
    rest_frame: bool = False,
    each_template: bool = False,
    template_errors: bool = False,
    combine: bool = False,
) -> Models:
    """The models, corrected by the training set; unchanged if it has under 20 objects within their grid.

    Model fluxes get a factor for each band (`zero_points`), one by rest wavelength (`rest_frame`), and one by rest
    wavelength for each template (`each_template`). The scatter that is left becomes an error for each band
    (`band_errors`), and one by rest wavelength (`template_errors`). With `combine`, each object is fitted by a
    non-negative combination of the templates, and otherwise by the best one.
    """
    data = data[(data.redshift >= models.grid[0]) & (data.redshift <= models.grid[-1])][:OBJECTS]
    if len(data) < 2 * HALF_TRUST:
        return models
    photometry = data.photometry
    band = np.broadcast_to(np.arange(len(models.centres)), photometry.flux.shape)
    place = (
        np.interp(np.log(models.centres / (1 + data.redshift[:, None])), np.log(REST), range(len(REST)))
        .round()
        .astype(int)
    )

    def residuals() -> tuple[Floats, Floats, Ints]:
        """ln(observed/model) and its error, where the model is well above the noise; and the best templates."""
        model, best = predicted(models.with_error(0.03), photometry, data.redshift, combine)
        clear = (model > 4 * photometry.error) & (photometry.flux > 0)
        model = np.where(clear, model, np.nan)
        return np.log(photometry.flux / model), photometry.error / model, best

    def along_rest(values: Floats) -> Floats:
        return np.interp(np.log(models.rest_wavelengths), np.log(REST), values)

    for _ in range(ROUNDS):
        if zero_points:
            models = replace(models, flux=models.flux * np.exp(_medians(residuals()[0], band, len(models.centres))))
        if rest_frame:
            models = replace(models, flux=models.flux * np.exp(along_rest(_medians(residuals()[0], place, len(REST)))))
        if each_template:
            offsets, _, best = residuals()
            shifts = _medians(offsets, best[:, None] * len(REST) + place, len(models.seds) * len(REST))
            factors = np.exp([along_rest(shift) for shift in shifts.reshape(-1, len(REST))])
            models = replace(models, flux=models.flux * factors)
    offsets, errors, _ = residuals()
    if band_errors:
        models = replace(models, band_error=np.nan_to_num(_excess(offsets, errors, band, len(models.centres)), nan=0.1))
    if template_errors:
        excess = _excess(offsets, np.hypot(errors, models.band_error), place, len(REST))
        known = np.isfinite(excess)
        filled = np.interp(np.log(REST), np.log(REST[known]), excess[known]) if known.any() else np.full(len(REST), 0.1)
        models = replace(
            models, template_error=along_rest(np.convolve(np.pad(filled, 1, "edge"), [0.25, 0.5, 0.25], "valid"))
        )
    return models


def _data_at(models: Models, photometry: Photometry, z: Floats) -> tuple[Floats, Floats]:
    flux, variance = models.data(photometry)
    if models.template_error is None:
        return flux, variance
    error = models.template_error[np.searchsorted(models.grid, z).clip(max=len(models.grid) - 1)]
    return flux, variance + (error.clip(max=1e6) * flux) ** 2


def _groups(values: Floats, labels: Ints, count: int) -> list[Ints]:
    """Flat indices of the finite values with each label."""
    finite = np.flatnonzero(np.isfinite(values))
    order = finite[np.argsort(labels.ravel()[finite], kind="stable")]
    return np.split(order, np.searchsorted(labels.ravel()[order], np.arange(1, count)))


def _medians(values: Floats, labels: Ints, count: int) -> Floats:
    """Shrunk towards zero where they rest on few values."""
    groups = [values.ravel()[rows] for rows in _groups(values, labels, count)]
    return np.array(
        [np.median(group) * len(group) / (len(group) + HALF_TRUST) if len(group) else 0.0 for group in groups]
    )


def _excess(offsets: Floats, errors: Floats, labels: Ints, count: int) -> Floats:
    """The least error that, added in quadrature, brings 68% of the residuals within one; NaN if there are too few."""
    needed = (offsets**2 - errors**2).ravel()
    groups = _groups(needed, labels, count)
    return np.sqrt([max(np.quantile(needed[rows], 0.68), 0) if len(rows) >= HALF_TRUST else np.nan for rows in groups])
