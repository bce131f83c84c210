"""The free numbers of the model, and what the fit minimises."""

import numpy as np
import torch

import published
from phatz.arrays import Floats
from phatz.galaxies.abundance import AGN, KNOTS, Abundance, dimming, log_volume
from phatz.galaxies.cells import V_BAND, WAVELENGTHS, redshift_nodes, responses
from phatz.galaxies.likelihood import Measured, fit_components
from phatz.galaxies.model import COMPONENTS, MODES, Calibration, SkyModel
from phatz.photometry.filters import load_filter
from phatz.photometry.luminosity import schechter
from phatz.photometry.magnitudes import POGSON, ZERO_POINT
from surveys import SOURCES, Survey

#: Lyα, [O II], Hβ, [O III] and Hα, in Å: each has a correction of its own.
LINES = (1216, 3728, 4862, 4995, 6565)
#: Corrections are straight between these wavelengths, which are closest around the Balmer and 4000 Å breaks.
CORRECTION_KNOTS = np.r_[
    np.geomspace(900, 3300, 14), np.geomspace(3450, 4600, 10), np.geomspace(4850, 1e4, 12), np.geomspace(11e3, 9e4, 12)
]
FLOOR_KNOTS = np.array([900, 1200, 1500, 2500, 3600, 5000, 1e4, 2e4, 3.5e4, 8e4])
STARTING_FLOOR = np.array([0.4, 0.2, 0.08, 0.05, 0.025, 0.02, 0.02, 0.04, 0.12, 0.25])
#: The floor is never under this, however well three surveys are fitted: others have other bands.
LEAST_FLOOR = np.array([0.15, 0.05, 0.015, 0.01, 0.006, 0.006, 0.006, 0.01, 0.05, 0.2])
#: The widths of the priors on corrections to ln f_ν: common to all components, of each one, and of each mode.
COMMON_WIDTH, OWN_WIDTH, MODE_WIDTH = 0.1, 0.07, 0.04
#: The luminosity function is held near this: ln φ*, M* and α of today's galaxies, fading as in the ultraviolet.
USUAL_SCHECHTER = np.c_[
    np.log(3.5e-3) - 0.55 * KNOTS - 0.025 * KNOTS**2,
    np.interp(KNOTS, [0, 1, 3, 8], [-21.3, -22.1, -22.5, -21.3]),
    np.interp(KNOTS, [0, 2, 8], [-1.25, -1.4, -2.0]),
]


def tensor(values: Floats) -> torch.Tensor:
    return torch.as_tensor(np.ascontiguousarray(values), dtype=torch.float32)


def _hats(knots: Floats) -> Floats:
    return np.array([np.interp(np.log(WAVELENGTHS), np.log(knots), unit) for unit in np.eye(len(knots))])


def _correction_basis() -> Floats:
    """(terms, wavelengths): with unit normal weights, a broad and a fine wiggle, and a change in each line."""
    distance = np.subtract.outer(np.log(CORRECTION_KNOTS), np.log(CORRECTION_KNOTS))
    covariance = np.exp(-0.5 * (distance / 0.5) ** 2) + 0.25 * np.exp(-np.abs(distance) / 0.1)
    values, vectors = np.linalg.eigh(covariance)
    lines = [3 * np.exp(-0.5 * (np.log(WAVELENGTHS / line) / 0.007) ** 2) for line in LINES]
    return np.r_[(vectors * np.sqrt(values)).T @ _hats(CORRECTION_KNOTS), lines]


class Parameters(torch.nn.Module):
    """Every number is scaled so that its prior is a unit normal, and starts at zero."""

    def __init__(self, log_seds: Floats, modes: Floats, surveys: list[Survey]) -> None:
        super().__init__()
        self.log_seds = tensor(log_seds)
        self.modes = tensor(modes)
        self.basis = tensor(_correction_basis())
        self.floor_basis = tensor(_hats(FLOOR_KNOTS))
        shapes = {
            "common": (len(self.basis),),
            "own": (COMPONENTS, len(self.basis)),
            "mode_mixing": (COMPONENTS, MODES, MODES),
            "mode_shift": (COMPONENTS, 1, MODES),
            "mode_correction": (COMPONENTS, MODES, len(self.basis)),
            "floor": (len(FLOOR_KNOTS),),
            "own_floor": (COMPONENTS, 1),
            "odds": (COMPONENTS - AGN, 6),
            "agn": (AGN,),
            "schechter": (len(KNOTS), 3),
        }
        shapes.update({survey.name: (3, len(survey.filters)) for survey in surveys})
        self.free = torch.nn.ParameterDict({name: torch.zeros(shape) for name, shape in shapes.items()})

    def penalty(self) -> torch.Tensor:
        return sum((values**2).sum() for values in self.free.values()) / 2

    def model(self) -> SkyModel:
        free = self.free
        correction = (COMMON_WIDTH * free["common"] + OWN_WIDTH * free["own"]) @ self.basis
        seds = torch.exp(self.log_seds + correction + (free["mode_shift"] @ self.modes)[:, 0])
        seds = seds / seds[:, V_BAND].mean(1, keepdim=True)
        modes = self.modes + 0.3 * free["mode_mixing"] @ self.modes + MODE_WIDTH * free["mode_correction"] @ self.basis
        log_floor = (tensor(np.log(STARTING_FLOOR)) + 0.4 * free["floor"]) @ self.floor_basis + 0.4 * free["own_floor"]
        # The function departs from the usual one as a random walk in redshift, so that it evolves smoothly.
        departure = torch.cumsum(free["schechter"], 0) * tensor(np.array([0.25, 0.2, 0.05]))
        odds = free["odds"] * tensor(np.array([2, 2, 2, 0.7, 0.7, 0.5]))
        abundance = Abundance(tensor(USUAL_SCHECHTER) + departure, odds, 0.2 * free["agn"] - 0.5)
        floor = torch.hypot(torch.exp(log_floor), tensor(LEAST_FLOOR) @ self.floor_basis)
        return SkyModel(seds, modes, floor, abundance)

    def calibration(self, name: str) -> Calibration:
        offset, excess, error_scale = self.free[name]
        return Calibration(
            SOURCES[name].zero_point_error * offset, 0.015 * torch.exp(0.7 * excess), torch.exp(0.25 * error_scale)
        )


class Galaxies:
    """One survey's objects, each with its bands' responses at its own redshift."""

    def __init__(self, survey: Survey) -> None:
        self.name = survey.name
        self.z = survey.redshift
        self.objects = Measured.of(survey.objects, survey.reference)
        self.responses = tensor(responses(survey.filters, self.z))

    def log_likelihood(self, model: SkyModel, calibration: Calibration, rows: Floats) -> torch.Tensor:
        """ln P(colours | z, magnitude) of each row, which a survey's selection in redshift does not bias."""
        some = self.objects[rows]
        z = self.z[rows]
        mean, modes, floor = model.seen_through(self.responses[rows], torch)
        mean = mean * torch.exp(calibration.offset)
        amplitude = tensor(some.brightness)[:, None] / mean[np.arange(len(rows)), :, some.anchor]
        absolute = ZERO_POINT - POGSON * torch.log(amplitude) - tensor(dimming(z))[:, None]
        shares = torch.log_softmax(model.abundance.log_density(z, absolute[:, None], torch)[:, 0], 1)
        error = tensor(some.error) * calibration.error_scale
        objects = Measured(tensor(some.flux), error, tensor(some.seen), some.anchor, some.brightness)
        fitted = fit_components(objects, mean * amplitude[..., None], modes, floor + calibration.excess**2, torch)
        return torch.logsumexp(shares + fitted.log_likelihood, 1)


class Census:
    """Holds the model's numbers of galaxies to the published ones."""

    MAGNITUDES = np.arange(20.5, 27)
    ULTRAVIOLET_Z = np.array([2.5, 3.3, 4.5, 6, 8, 10])
    ULTRAVIOLET_MAGNITUDES = np.array([-21.5, -20.5, -19.5, -18.0])
    #: The counts are trusted to 3%, and the ultraviolet function to 15%. Each N(z) counts as this many galaxies.
    COUNT_ERROR, ULTRAVIOLET_ERROR, REDSHIFTS = 0.03, 0.15, 300

    def __init__(self) -> None:
        self.z = redshift_nodes(0.03, 6, 0.07)
        self.response = tensor(responses([load_filter("cfht_megacam_i")], self.z)[:, 0])
        widths = np.gradient(self.z)
        self.log_volume = tensor(log_volume(self.z) + np.log(widths))[:, None]
        self.counts = tensor(np.log(published.i_band_counts(self.MAGNITUDES)))
        self.redshifts = tensor(np.array([published.redshifts(m, self.z) * widths for m in self.MAGNITUDES]))
        phi_star, m_star, alpha = (part[:, None] for part in published.ultraviolet_schechter(self.ULTRAVIOLET_Z))
        self.ultraviolet = tensor(np.log(phi_star / POGSON * schechter(self.ULTRAVIOLET_MAGNITUDES, m_star, alpha)))

    def penalty(self, model: SkyModel) -> torch.Tensor:
        brightening = POGSON * torch.log(self.response @ model.seds.T) - tensor(dimming(self.z))[:, None]
        density = model.abundance.log_density(self.z, tensor(self.MAGNITUDES)[:, None] + brightening[:, None], torch)
        by_redshift = torch.logsumexp(density, 2) + self.log_volume
        counts = torch.logsumexp(by_redshift, 0)
        penalty = (((counts - self.counts) / self.COUNT_ERROR) ** 2).sum() / 2
        penalty = penalty - self.REDSHIFTS * (self.redshifts * (by_redshift - counts).T).sum()

        colour = POGSON * torch.log(model.seds[:, np.abs(WAVELENGTHS - 1600) < 50].mean(1))
        absolute = (tensor(self.ULTRAVIOLET_MAGNITUDES)[:, None] + colour).expand(len(self.ULTRAVIOLET_Z), -1, -1)
        ultraviolet = torch.logsumexp(model.abundance.log_density(self.ULTRAVIOLET_Z, absolute, torch), 2)
        return penalty + (((ultraviolet - self.ultraviolet) / self.ULTRAVIOLET_ERROR) ** 2).sum() / 2
