"""Priors on redshift and type."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from phatz.arrays import Floats, Ints
from phatz.catalogues.features import Features
from phatz.estimation.calibration import fit_at
from phatz.estimation.contract import FEWEST_TRAINING, Training
from phatz.estimation.densities import smoothing, sparse_histograms
from phatz.estimation.models import Models, Prior, blueness
from phatz.photometry.cosmology import distance_modulus, volume_element
from phatz.photometry.luminosity import schechter
from phatz.photometry.magnitudes import to_magnitude
from phatz.weights import effective_size

OBJECTS = 20_000
MAGNITUDE_STEP = 0.25


def from_density(
    density: Floats, classes: Ints, edges: Floats | None = None, features: Features | None = None
) -> Prior:
    """From (bins, classes, redshifts) of probability. The templates of a class share its probability evenly."""
    share = density / np.maximum(np.bincount(classes, minlength=density.shape[1]), 1)[:, None]
    penalty = -2 * np.log(np.maximum(share / share.max(axis=(1, 2), keepdims=True), 1e-30))
    return Prior(
        np.ascontiguousarray(penalty), classes.astype(np.int64), np.empty(0) if edges is None else edges, features
    )


def spectral_classes(models: Models) -> Ints:
    """Early, spiral and starburst, as in Benítez (2000), by ultraviolet colour."""
    return np.searchsorted([-0.7, 0.05], [blueness(sed) for sed in models.seds])


def learned_prior(models: Models, data: Training, classes: Ints | None = None) -> Models:
    """With P(z, class | m) estimated by kernels from the training set; unchanged if there is none."""
    if len(data) < FEWEST_TRAINING:
        return models
    data = data[:OBJECTS]
    classes = np.zeros(len(models.seds), int) if classes is None else classes
    features, count = data.features(), classes.max() + 1
    magnitude = features.magnitudes(data.photometry)[:, data.reference]
    edges = np.arange(np.quantile(magnitude, 0.002), np.quantile(magnitude, 0.998), MAGNITUDE_STEP)
    kind = classes[fit_at(models.with_error(0.01), data.photometry, data.redshift).best] if count > 1 else 0
    cells = np.searchsorted(edges, magnitude) * count + kind
    counts = sparse_histograms(data.redshift, data.weight, models.grid, cells, (len(edges) + 1) * count).toarray()
    # Scott's rule, on the effective number of objects.
    narrowing = effective_size(data.weight) ** (-1 / 6)
    counts = (counts @ smoothing(models.grid, 0.2 * narrowing)).reshape(-1, count, len(models.grid))
    counts = gaussian_filter1d(counts, 1.5 * narrowing / MAGNITUDE_STEP, axis=0, mode="nearest")
    # A few objects' worth of the whole sample, and a trace of a flat prior, keep the unseen possible.
    everyone = counts.sum(axis=0) @ smoothing(models.grid, 0.15)
    density = counts / data.weight.mean() + 2 * everyone / everyone.sum()
    density = density / density.sum(axis=(1, 2), keepdims=True) + 1e-3 / density[0].size
    return replace(models, prior=from_density(density, classes, edges, features))


def luminosity_prior(models: Models, data: Training, m_star: float, alpha: float) -> Models:
    """With P(z | m) from one Schechter function in the reference band, and the templates' mean K-correction."""
    edges = np.arange(12, 32, MAGNITUDE_STEP)
    observed = to_magnitude(models.flux[:, :, data.reference].clip(1e-300))
    k_correction = (observed - observed[:, :1]).mean(axis=0)
    z = np.maximum(models.grid, 0.005)
    absolute = np.r_[edges, edges[-1]][:, None] - distance_modulus(z) - k_correction
    density = volume_element(z) * schechter(absolute, m_star, alpha) + 1e-300
    # The function is local; without a floor it would forbid the luminous galaxies of high redshift outright.
    density += 1e-4 * density.max(axis=1, keepdims=True)
    features = Features.fit(data.unlabelled(), data.reference)
    return replace(models, prior=from_density(density[:, None], np.zeros(len(models.seds), int), edges, features))
