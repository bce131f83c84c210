"""Adapts the sky model to one survey: its zero points, errors and selection, and with redshifts its galaxies too.

Each step draws a few cells, of a redshift and a component, from every object's posterior, and asks what change would
make the objects likelier there. An object with a known redshift is held at it. Everything is shrunk towards the model.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter

from phatz.arrays import Floats, Ints
from phatz.catalogues.photometry import Photometry
from phatz.estimation.contract import FEWEST_TRAINING, Training
from phatz.estimation.sky_fit import MAGNITUDES, USUAL_EXCESS, SkyFit, levels
from phatz.galaxies.cells import STEP, bumps
from phatz.galaxies.likelihood import TAILS, Measured
from phatz.galaxies.model import COMPONENTS, Calibration, SkyModel
from phatz.randomness import uniform_by_id

#: The most objects that are used: with redshifts, and where every redshift has to be tried.
LABELLED, UNLABELLED = 5000, 2000
#: The cells that are drawn from each object's posterior.
DRAWS = 3
#: Each object takes memory for every pair of bands, so a survey with dozens uses fewer objects: this many pairs in all.
MOST_PAIRS = 5_000_000
#: The steps in the zero points and errors.
ROUNDS = 10
#: Without redshifts, zero points can trade against a small shift of them all, so the posterior gets this power.
UNCHECKED_POWER = 0.85
#: With them, it gets whichever of these covers best.
POWERS = np.geomspace(0.4, 1.3, 13)
#: The widths of the priors on a band's zero point, and on the logarithms of its excess scatter and its error scale.
WIDTHS = np.array([0.04, 0.7, 0.25])[:, None]
#: No round changes any of those by more than this many widths.
LONGEST_STEP = 1.0
#: The widths of the priors on corrections to ln f_ν: of every component, and of each one.
COMMON_WIDTH, OWN_WIDTH = 0.02, 0.02
#: The selection is smoothed over this much magnitude and ln(1 + z), and starts from this many objects' worth of none.
SMOOTHING = (0.8, 0.05)
PRIOR_OBJECTS = 1.0
#: Each component is counted as having this many objects more, which holds a rare one's share near the model's.
PRIOR_MEMBERS = 5


@dataclass(frozen=True)
class _Sample:
    objects: Measured
    #: Each object's node; None if the redshifts are not known.
    known: Ints | None
    weight: Floats
    #: (objects, draws), evenly spread from a random start.
    quantiles: Floats

    def posterior(self, fit: SkyFit) -> tuple[Floats, Ints]:
        """ln P (objects, redshifts), and the (objects, draws) cells drawn from it."""
        return fit.posterior(self.objects, self.known, self.quantiles)


def adapted(data: Training, model: SkyModel | None = None) -> SkyFit:
    """From the training set if there is one, and otherwise from the photometry that is to be estimated."""
    fit = SkyFit.of(data.filters, data.grid, data.reference, model)
    most = max(MOST_PAIRS // len(fit.bands) ** 2, FEWEST_TRAINING)
    inside = data[(data.redshift >= data.grid[0]) & (data.redshift <= data.grid[-1])]
    if len(inside) >= FEWEST_TRAINING:
        return _with_redshifts(fit, inside[: min(LABELLED, most)])
    photometry = data.unlabelled()[: min(UNLABELLED, most)]
    if len(photometry) >= FEWEST_TRAINING:
        return _without_redshifts(fit, photometry, data.seed)
    return fit


def _quantiles(photometry: Photometry, seed: int) -> Floats:
    return (np.arange(DRAWS) + uniform_by_id(photometry.ids, 1, seed)) / DRAWS


def _without_redshifts(fit: SkyFit, photometry: Photometry, seed: int) -> SkyFit:
    sample = _Sample(fit.measured(photometry), None, np.ones(len(photometry)), _quantiles(photometry, seed))
    for _ in range(ROUNDS):
        log_posterior, cells = sample.posterior(fit)
        fit = fit.changed(calibration=_calibration(fit, sample, cells))
        fit = _with_selection(fit, sample, log_posterior)
    return replace(fit, power=UNCHECKED_POWER)


def _with_redshifts(fit: SkyFit, data: Training) -> SkyFit:
    weight = data.weight / data.weight.mean()
    quantiles = _quantiles(data.photometry, data.seed)
    sample = _Sample(fit.measured(data.photometry), fit.nodes(data.redshift), weight, quantiles)
    for _ in range(ROUNDS):
        log_posterior, cells = sample.posterior(fit)
        fit = fit.changed(calibration=_calibration(fit, sample, cells))
    fit = _with_selection(fit, sample, log_posterior)
    centres = np.array([data.filters[band].centre for band in fit.bands])
    fit = _with_corrected_seds(fit, sample, centres)
    fit = _with_odds(fit, sample)
    for _ in range(2):
        _, cells = sample.posterior(fit)
        fit = fit.changed(calibration=_calibration(fit, sample, cells))
    return replace(fit, power=_covering_power(fit, data[:UNLABELLED]))


def _covering_power(fit: SkyFit, data: Training) -> float:
    """The power with which 68% intervals hold 68% of these redshifts; drawn towards the usual one if they are few."""
    log_posterior = fit.posterior(fit.measured(data.photometry))[0]
    place = np.interp(data.redshift, fit.table.z, np.arange(len(fit.table.z)))
    below = (place[:, None] + 0.5 - np.arange(len(fit.table.z))).clip(0, 1)
    misses = []
    for power in POWERS:
        posterior = np.exp(np.maximum(float(power) * log_posterior, -40))
        pit = (posterior * below).sum(axis=1) / posterior.sum(axis=1)
        misses.append(np.average(np.abs(pit - 0.5) < 0.34, weights=data.weight) - 0.68)
    trust = len(data) / (len(data) + 200)
    return float(trust * POWERS[np.abs(misses).argmin()] + (1 - trust) * UNCHECKED_POWER)


@dataclass(frozen=True)
class _Slopes:
    """The derivatives of ln L in some cells. Arrays start with (objects, draws, bands)."""

    #: By ln(the model's flux), and by the diagonal of the covariance.
    mean: Floats
    variance: Floats
    #: (…, bands): the expected curvature in ln(the model's flux).
    information: Floats
    #: The part of the diagonal that is noise.
    noise: Floats


def _slopes(fit: SkyFit, objects: Measured, cells: Ints) -> _Slopes:
    fitted, mean, modes = fit.fitted(objects, cells)
    flux, seen = objects.flux[:, None], objects.seen[:, None]
    error = (objects.error * fit.calibration.error_scale)[:, None]
    # Student's t gives less say to an object that fits badly.
    trust = ((TAILS + seen.sum(axis=2) - 1) / (TAILS + fitted.chi2))[..., None]
    pull = fitted.weight * fitted.residual
    weighted = modes * fitted.weight[..., None]
    inverse = -weighted @ np.linalg.inv(fitted.precision) @ weighted.mT
    diagonal = np.einsum("...bb->...b", inverse)
    diagonal += fitted.weight
    variance = (trust * pull**2 - diagonal) / 2

    # The model's flux enters through t, through the noise in t, and through dt/dF.
    shift = (flux + mean) * np.sqrt(fitted.noise) / (2 * error)
    jacobian = mean / (2 * np.hypot(flux, 2 * error) - flux + mean) - 0.5
    by_mean = trust * pull * shift - variance * fitted.noise + seen * jacobian
    # The amplitude follows the anchor, so to raise that band is to lower the others.
    by_mean[np.arange(len(objects)), :, objects.anchor] -= by_mean.sum(axis=2)
    expected = np.minimum(mean * np.sqrt(fitted.noise) / error, 1)
    information = trust[..., None] * inverse * expected[..., None] * expected[..., None, :]
    return _Slopes(by_mean, variance, information, fitted.noise)


def _calibration(fit: SkyFit, sample: _Sample, cells: Ints) -> Calibration:
    """One step of Newton's method, with the covariance of the objects' slopes for the curvature."""
    now = fit.calibration
    slopes = _slopes(fit, sample.objects, cells)
    by_each = (slopes.mean, 2 * slopes.variance * now.excess**2, 2 * slopes.variance * slopes.noise)
    scores = (np.stack(by_each, axis=2).mean(axis=1) * WIDTHS).reshape(len(cells), -1)
    place = (np.array([now.offset, np.log(now.excess / USUAL_EXCESS), np.log(now.error_scale)]) / WIDTHS).ravel()
    centred = scores - scores.mean(axis=0)
    curvature = centred.T @ centred
    # Few objects pin the curvature down badly, so its diagonal damps the step.
    curvature += np.diag(1 + curvature.diagonal() * len(place) / len(cells) / 4)
    step = np.linalg.solve(curvature, scores.sum(axis=0) - place)
    step = step.reshape(3, -1)
    step /= np.maximum(np.abs(step).max(axis=1, keepdims=True) / LONGEST_STEP, 1)
    offset, excess, error_scale = (place.reshape(3, -1) + step) * WIDTHS
    return Calibration(offset, USUAL_EXCESS * np.exp(excess), np.exp(error_scale))


def _with_selection(fit: SkyFit, sample: _Sample, log_posterior: Floats) -> SkyFit:
    """The smoothed ratio of the redshifts found, at each magnitude, to those that the luminosity functions expect."""
    posterior = np.exp(log_posterior)
    level = levels(sample.objects)
    found = np.zeros(fit.selection.shape)
    np.add.at(found, level, posterior * (sample.weight / posterior.sum(axis=1))[:, None])
    unselected = replace(fit, selection=np.zeros(fit.selection.shape))
    expected = np.zeros(found.shape)
    for index in np.unique(level):
        prior = np.exp(unselected.log_prior(fit.reference, index)).sum(axis=1)
        expected[index] = found[index].sum() * prior / prior.sum()
    # Scott's rule: a smaller sample is smoothed more.
    widths = np.array(SMOOTHING) / (MAGNITUDES[1] - MAGNITUDES[0], STEP) * (len(level) / 2000) ** (-1 / 6)
    floor = PRIOR_OBJECTS / (2 * np.pi * widths.prod())
    ratio = (gaussian_filter(found, widths) + floor) / (gaussian_filter(expected, widths) + floor)
    return replace(fit, selection=np.log(ratio))


def _with_corrected_seds(fit: SkyFit, sample: _Sample, centres: Floats) -> SkyFit:
    """Smooth corrections in rest wavelength: first to all components, with one for each band in z; then to each."""
    time = np.log1p(fit.table.z)[:, None]
    rest = np.log(centres) - time
    by_band = (bumps(time, 0.15)[:, :, None] * np.eye(len(centres))[..., None]).reshape(*rest.shape, -1)
    common = COMMON_WIDTH * np.concatenate([bumps(rest, 0.1), by_band / 2], axis=2)
    own = OWN_WIDTH * np.concatenate([bumps(rest, 0.2), 2 * bumps(rest, 0.7)], axis=2)
    for basis, shared in ((common, True), (own, False)):
        _, cells = sample.posterior(fit)
        slopes = _slopes(fit, sample.objects, cells)
        node, component = np.divmod(cells, COMPONENTS)
        labels = np.zeros(cells.shape, int) if shared else component
        groups = [labels == label for label in range(1 if shared else COMPONENTS)]
        corrections = [_regressed(basis, node[rows], slopes.mean[rows], slopes.information[rows]) for rows in groups]
        correction = np.stack(corrections, axis=1)
        fit = fit.changed(table=replace(fit.table, mean=fit.table.mean * np.exp(correction)))
    return fit


def _regressed(basis: Floats, node: Ints, slope: Floats, information: Floats) -> Floats:
    """(redshifts, bands): the likeliest sum of `basis` (redshifts, bands, terms), with a unit prior on each weight."""
    used, which = np.unique(node, return_inverse=True)
    total_slope = np.zeros((len(used), *slope.shape[1:]))
    total_information = np.zeros((len(used), *information.shape[1:]))
    np.add.at(total_slope, which, slope / DRAWS)
    np.add.at(total_information, which, information / DRAWS)
    terms = basis.shape[2]
    design = basis[used].reshape(-1, terms)
    curvature = design.T @ (total_information @ basis[used]).reshape(-1, terms) + np.eye(terms)
    return basis @ np.linalg.solve(curvature, design.T @ total_slope.ravel())


def _with_odds(fit: SkyFit, sample: _Sample) -> SkyFit:
    """The ratio of each component's share of the objects to the share expected at their redshifts and magnitudes."""
    assert sample.known is not None
    weight = np.repeat(sample.weight, DRAWS) / DRAWS

    def counts(some: _Sample) -> Floats:
        _, cells = some.posterior(fit)
        return np.bincount(cells.ravel() % COMPONENTS, weight, COMPONENTS) + PRIOR_MEMBERS

    # With no band seen, the posterior is the prior.
    unseen = replace(sample.objects, seen=np.zeros(sample.objects.seen.shape))
    ratio = counts(sample) / counts(replace(sample, objects=unseen))
    return replace(fit, odds=fit.odds + np.log(ratio))
