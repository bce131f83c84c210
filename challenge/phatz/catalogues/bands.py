"""One band's columns as fluxes in µJy, with a count of the values that each rule changed."""

from collections import Counter
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from phatz.arrays import Bools, Floats
from phatz.catalogues.options import CatalogueOptions
from phatz.catalogues.pairing import Pair
from phatz.catalogues.photometry import is_measured
from phatz.photometry.magnitudes import POGSON, to_flux

__all__ = ["PLACEHOLDERS", "Band", "CatalogueOptions", "Rule"]

PLACEHOLDERS = (-99.0, -99.9, -99.99, -99.999, -999.0, -999.9, -999.99, -9999.0, -9999.9, -99999.0, -999999.0)


class Rule(Enum):
    """Each is what is said of the values that it changed."""

    PLACEHOLDER = "are placeholders, and are taken as not observed"
    EMPTY = "are empty or NaN, and are taken as not observed (if they were not detected, give --not-detected nan)"
    NOT_DETECTED = "are taken as not detected, with a flux of 0"
    NINETY_NINE = (
        "are magnitudes of {0}, and are taken as not detected (if they were not observed, give --not-observed {0})"
    )
    NEGATIVE_ERROR = (
        "have a negative error, and are taken as not observed (if they are upper limits of N σ, give --upper-limits N)"
    )
    UPPER_LIMIT = "are upper limits, and are taken as a flux of 0"
    NO_ERROR = "have no usable error, and are taken as not observed"


@dataclass(frozen=True)
class Band:
    name: str
    pair: Pair
    #: µJy per unit of the value column; None for magnitudes.
    scale: float | None
    #: Units of the value column per unit of the error column.
    error_scale: float = 1.0
    #: What the error column holds: `sigma`, `ivar` or `variance`.
    spread: str = "sigma"
    #: In magnitudes, from Vega to AB; None if nothing was said of it.
    offset: float | None = None
    not_observed: tuple[float, ...] = ()
    not_detected: tuple[float, ...] = ()
    #: The number of σ of a value with a negative error, if such values are upper limits.
    upper_limits: float | None = None
    #: In µJy, for a non-detection that gives no limit, or a band without errors.
    typical_error: float = np.nan
    #: Whether `scale` is only a stand-in, where nothing but ratios matter.
    unit_assumed: bool = False

    @property
    def form(self) -> str:
        """What the columns hold, in words."""
        if self.unit_assumed:
            form = "fluxes with no unit"
        elif self.scale is not None:
            form = f"fluxes in units of {self.scale:.4g} µJy"
        else:
            form = "Vega magnitudes" if self.offset else "AB magnitudes"
        if self.offset:
            form += f", {self.offset:+g} to AB"
        return form + {"sigma": "", "ivar": " with inverse variances", "variance": " with variances"}[self.spread]

    def fluxes(self, values: Floats, errors: Floats | None) -> tuple[Floats, Floats, Counter[str]]:
        """Fluxes and errors in µJy, NaN where not observed; and how many values each rule changed, by its text."""
        quoted = np.full(len(values), np.nan) if errors is None else errors
        with np.errstate(all="ignore"):
            flux, error = self._converted(values, self._sigma(quoted))
            if errors is None:
                error = np.full(len(values), self.typical_error)
            ordinary = is_measured(flux, error) & (values > -98) & (values != quoted)
            ordinary &= ~_among(values, (*self.not_observed, *self.not_detected))
            odd = np.flatnonzero(~ordinary)
            changes: Counter[str] = Counter()
            if len(odd):
                flux[odd], error[odd], changes = self._by_rules(values[odd], quoted[odd], flux[odd], error[odd])
        return flux, error, changes

    def measured(self, values: Floats, errors: Floats | None) -> tuple[Floats, Floats]:
        """The fluxes and errors of only those rows that give their own, so before the typical error is known."""
        stand_in = replace(self, typical_error=np.nan if errors is not None else 1.0)
        flux, error, _ = stand_in.fluxes(values, errors)
        return flux[np.isfinite(flux)], error[np.isfinite(flux)]

    def _sigma(self, quoted: Floats) -> Floats:
        power = {"sigma": 1, "ivar": -0.5, "variance": 0.5}[self.spread]
        if power != 1:
            return quoted**power
        return quoted if self.error_scale == 1 else quoted * self.error_scale

    def _converted(self, values: Floats, sigma: Floats) -> tuple[Floats, Floats]:
        offset = self.offset or 0.0
        if self.scale is not None:
            scale = self.scale * 10 ** (-0.4 * offset)
            return values * scale, sigma * scale
        flux = to_flux(np.where((values > 0) & (values < 90), values + offset, np.nan))
        return flux, np.where(sigma < 90, flux * sigma / POGSON, np.nan)

    def _by_rules(
        self, values: Floats, quoted: Floats, flux: Floats, error: Floats
    ) -> tuple[Floats, Floats, Counter[str]]:
        """For values that may not be measurements. The first rule that fits a value decides it."""
        magnitudes = self.scale is None
        if magnitudes:
            # Beside a non-detection, the error column may hold the 1σ limit.
            stated = to_flux(quoted + (self.offset or 0.0))
            limit = np.where((quoted > 10) & (quoted < 40), stated, self.typical_error)
        else:
            limit = np.where((error > 0) & np.isfinite(error) & (quoted != values), error, self.typical_error)
        faint = magnitudes & (((values >= 90) & (values <= 100)) | (values == np.inf))
        negative = (quoted < 0) & ~_among(quoted, PLACEHOLDERS) & (flux > 0)
        # One number that fills both columns is a placeholder if it is nines, huge, or far below zero.
        filling = _among(-values, PLACEHOLDERS) | (values >= 1e9) | (values <= -98)
        stand_in = _among(values, PLACEHOLDERS) | (filling & (np.abs(values) == quoted))
        nothing = np.full(len(values), np.nan)
        rules: list[tuple[Rule, Bools, Floats]] = [
            (Rule.PLACEHOLDER, _among(values, self.not_observed), nothing),
            (Rule.NOT_DETECTED, _among(values, self.not_detected), limit),
            (Rule.NINETY_NINE, faint, limit),
            (Rule.EMPTY, np.isnan(values), nothing),
            (Rule.PLACEHOLDER, stand_in | ~(np.abs(flux) < 1e30), nothing),
            (Rule.UPPER_LIMIT, negative, flux / self.upper_limits)
            if self.upper_limits
            else (Rule.NEGATIVE_ERROR, negative, nothing),
            (Rule.NO_ERROR, ~is_measured(flux, error), nothing),
        ]
        changes: Counter[str] = Counter()
        undecided = np.ones(len(values), bool)
        for rule, fits, new_error in rules:
            if (rows := fits & undecided).any():
                flux[rows] = 0
                error[rows] = new_error[rows]
                changes[rule.value.format(f"{values[rows][0]:g}")] += int(rows.sum())
                undecided &= ~rows
        observed = is_measured(flux, error)
        return np.where(observed, flux, np.nan), np.where(observed, error, np.nan), changes


def _among(values: Floats, listed: tuple[float, ...]) -> Bools:
    """To the precision of float32, in which the file may hold them."""
    if not listed:
        return np.zeros(len(values), bool)
    found = np.isin(values.astype(np.float32), np.array(listed, np.float32))
    return found | np.isnan(values) if np.isnan(listed).any() else found
