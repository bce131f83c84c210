"""The exact posterior of a discrete population: the noise limit, which no code can beat on average."""

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.catalogues.photometry import Photometry
from phatz.photometry.magnitudes import to_magnitude
from phatz.simulation.sky import Sky

#: Every second node of the simulator's own table.
STRIDE = 2
#: Models that fit worse than the best by this much, with the quoted errors, are taken to be impossible.
HOPELESS = 60


def posterior_grid(sky: Sky) -> Floats:
    return sky.z[::STRIDE]


def posterior(sky: Sky, photometry: Photometry) -> Floats:
    """Unnormalised, with the true prior, and the noise that each model's own flux would have.

    Brightness is integrated out by Laplace's method; the selection is on the data, so it drops out.
    """
    z = posterior_grid(sky)
    bands = [sky.bands.index(band) for band in photometry.bands]
    flux = photometry.flux
    inverse = photometry.error**-2
    all_models = sky.typical[:, ::STRIDE] / sky.typical[:, ::STRIDE, sky.reference, None].clip(1e-300)
    weighted = flux * inverse
    fits = [(weighted @ shapes.T, inverse @ (shapes**2).T) for shapes in all_models[:, :, bands]]
    gains = np.array([cross.clip(0) ** 2 / square for cross, square in fits])
    plausible = gains > gains.max(axis=(0, 2))[:, None] - HOPELESS
    places = []
    logs = []
    for kind, (cross, square) in enumerate(fits):
        rows, nodes = np.nonzero(plausible[kind])
        shape = all_models[kind, nodes]
        brightness = (cross[rows, nodes] / square[rows, nodes]).clip(1e-30)
        sigma = sky.noise.sigma(brightness[:, None] * shape)[:, bands]
        pulls = (flux[rows] - brightness[:, None] * shape[:, bands]) / sigma
        slopes = brightness[:, None] * shape[:, bands] / sigma
        curvature = (slopes**2).sum(axis=1)
        chi2 = (pulls**2).sum(axis=1) - (pulls * slopes).sum(axis=1) ** 2 / curvature
        prior = sky.density(kind, z[nodes], to_magnitude(brightness))
        logs.append(np.log(prior + 1e-300) - (chi2 + np.log(curvature)) / 2 - np.log(sigma).sum(axis=1))
        places.append(rows * len(z) + nodes)
    return _summed(np.concatenate(places), np.concatenate(logs), len(flux), len(z))


def _summed(places: Ints, logs: Floats, objects: int, nodes: int) -> Floats:
    """(objects, nodes): the sum of the terms at each flat place, given their logarithms, over each object's largest."""
    rows = places // nodes
    largest = np.full(objects, -np.inf)
    np.maximum.at(largest, rows, logs)
    return np.bincount(places, np.exp(logs - largest[rows]), objects * nodes).reshape(objects, nodes)
