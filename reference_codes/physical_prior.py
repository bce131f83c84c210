"""Stellar populations with a learned error function and priors on N(z) and physical properties, after Mizuki.

Tanaka (2015), and Tanaka et al. (2018) §3.6. The models are mixtures of kcorrect's five populations behind Calzetti
dust, in place of Bruzual & Charlot's. The priors are simpler than Mizuki's: the specific star-formation rate rises
with redshift, dust goes with star formation, and no galaxy exceeds 10¹² solar masses. Properties are marginalised over
the models at the best redshift. Where the templates are exact it uses them, and so knows no masses.
"""

from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np

from phatz.arrays import Floats
from phatz.estimation import Estimates, Features, Photometry, Training
from phatz.estimation.calibration import calibrate, fit_at
from phatz.estimation.densities import best, histograms, smoothing
from phatz.estimation.likelihood import fit_templates
from phatz.estimation.models import Models, models
from phatz.estimation.neighbours import Neighbours
from phatz.estimation.priors import from_density
from phatz.photometry.cosmology import distance_modulus
from phatz.photometry.magnitudes import to_magnitude
from phatz.photometry.seds import Sed, stellar_populations

NEEDS = {"filters", "training"}

#: Optical depth in V for each unit of E(B − V), by Calzetti's law.
TAU_V = 4.05 / 1.086


@dataclass(frozen=True)
class State:
    galaxies: Models
    #: (models, bands): each model's flux at z = 0.
    rest: Floats
    tau_v: Floats
    neighbours: Neighbours | None
    kernel: Floats
    others: dict[str, Models]


def train(data: Training) -> State:
    seds, excess = (list(data.templates), np.zeros(len(data.templates))) if data.exact_templates else _library()
    galaxies = calibrate(models(data, seds), data, rest_frame=not data.exact_templates, template_errors=True)
    neighbours = None
    if not data.exact_templates:
        mass, rate = np.array([(sed.mass, sed.star_formation) for sed in seds]).T
        brightest = 1e12 / mass[:, None] * 10 ** (-0.4 * distance_modulus(data.grid))
        prior = from_density(_physical_prior(rate / mass, excess, data.grid)[None], np.arange(len(seds)))
        galaxies = replace(galaxies.with_error(0.03), brightest=brightest, prior=prior)
        neighbours = Neighbours.of(data, partial(_two_colours, data.features()))
    kinds = {"star": (data.stars, np.array([0, 1e-4])), "quasar": (data.quasars, data.grid)}
    others = {kind: models(data, some, grid=grid).with_error(0.05) for kind, (some, grid) in kinds.items() if some}
    rest = models(data, seds, grid=np.zeros(1)).flux[:, 0]
    return State(galaxies, rest, TAU_V * excess, neighbours, smoothing(data.grid, 0.05), others)


def _library() -> tuple[list[Sed], Floats]:
    dusty, young, ionised, old, middle = (sed.normalised() for sed in stellar_populations())
    olds = [old, old.scaled(0.6) + dusty.scaled(0.4), old.scaled(0.4) + ionised.scaled(0.6)]
    mixes = [
        base.scaled((1 - burst) * (1 - recent)) + middle.scaled((1 - burst) * recent) + young.scaled(burst)
        for base, recent, burst in [
            *product(olds, (0, 0.45), (0, 0.03, 0.1, 0.25)),
            *product([old], [0.85], (0.05, 0.2, 0.45, 0.75)),
        ]
    ]
    pairs = [
        (sed, excess) for sed in mixes for excess in ((0, 0.1, 0.25) if sed.star_formation > 3e-11 * sed.mass else [0])
    ]
    return [sed.reddened(excess) for sed, excess in pairs], np.array([excess for _, excess in pairs], float)


def _physical_prior(specific_rate: Floats, excess: Floats, z: Floats) -> Floats:
    """(models, redshifts): a main sequence that rises as (1 + z)², and a passive share that fades."""
    offset = np.log10(specific_rate.clip(1e-13)[:, None] / (1.5e-10 * (1 + z) ** 2))
    density = np.exp(-0.5 * (offset / 0.7) ** 2) + np.where(offset < -1, 0.5, 0.05) / (1 + z) ** 2
    density *= np.exp(-excess / 0.2)[:, None]
    return density / density.sum(axis=0)


def _two_colours(features: Features, photometry: Photometry) -> Floats:
    magnitudes = features.magnitudes(photometry)
    middle = magnitudes[:, features.reference]
    return np.c_[middle, magnitudes[:, 0] - middle, middle - magnitudes[:, -1]]


def estimate(state: State, photometry: Photometry) -> Estimates:
    galaxies, neighbours = state.galaxies, state.neighbours
    fit = fit_templates(galaxies, photometry)
    pdf = fit.pdf
    if neighbours:
        rows = neighbours.nearest(neighbours.space(photometry), 100)[1]
        counts = histograms(neighbours.redshift[rows], neighbours.weight[rows], galaxies.grid) @ state.kernel
        pdf = pdf * (counts + 1e-3 * counts.max(axis=1, keepdims=True))
    z = best(pdf, galaxies.grid)

    fixed = fit_at(galaxies, photometry, z)
    chi2 = fixed.chi2 + (galaxies.prior.penalty[0].T[np.searchsorted(galaxies.grid[:-1], z)] if galaxies.prior else 0)
    share = np.exp((chi2.min(axis=1, keepdims=True) - chi2) / 2)
    share /= share.sum(axis=1, keepdims=True)
    scale = share * fixed.amplitude * 10 ** (0.4 * distance_modulus(z))[:, None]
    columns = {
        "reduced_chi2": fixed.chi2.min(axis=1) / np.maximum(photometry.observed.sum(axis=1) - 1, 1),
        "stellar_mass": scale @ [sed.mass for sed in galaxies.seds],
        "sfr": scale @ [sed.star_formation for sed in galaxies.seds],
        "tau_v": share @ state.tau_v,
    }
    columns |= {
        f"abs_mag_{band}": to_magnitude(flux)
        for band, flux in zip(photometry.bands, (scale @ state.rest).T, strict=True)
    }
    if state.others:
        least = np.array(
            [fixed.chi2.min(axis=1), *(fit_templates(other, photometry).chi2 for other in state.others.values())]
        )
        odds = np.exp((least.min(axis=0) - least) / 2)
        columns |= {
            f"prob_{kind}": row for kind, row in zip(("galaxy", *state.others), odds / odds.sum(axis=0), strict=True)
        }
    return Estimates(z, pdf, columns)
