"""Why an object's redshift may be wrong, from the sky model's fits at the estimate and at the truth.

The fits are the same whatever code made the result, so they are a second opinion on it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri

from phatz.arrays import Floats
from phatz.catalogues.photometry import Photometry
from phatz.estimation.contract import Training
from phatz.estimation.sky_adaptation import adapted
from phatz.estimation.sky_fit import SkyFit, fitted_spectra
from phatz.running.cases import Case
from phatz.running.familiarity import Familiarity

#: Rest wavelengths in Å.
BREAKS = {"Lyman limit": 912.0, "Lyα": 1216.0, "4000 Å": 4000.0}
#: The ratios of 1 + z that take the Lyman limit or Lyα for the Balmer or 4000 Å break, and a tenth more each way.
SWAPPED = (0.9 * 3646 / 1216, 1.1 * 4000 / 912)
#: A fit is poor if its χ² is beyond this chance. It is small, since real galaxies have longer tails than Gaussians.
CHANCE = 1e-4
#: One fit is preferred to another by a Δχ² of this or more.
PREFERRED = 9.0
OUTLIER = 0.15
DETECTED = 3.0
NEIGHBOURS = 5


@dataclass(frozen=True)
class SedFit:
    z: float
    #: Observed Å, and f_ν in µJy.
    wavelength: Floats
    spectrum: Floats
    #: In each band, in µJy.
    flux: Floats
    chi2: float
    #: The χ² of the fit with each band left out in turn.
    chi2_without: Floats


@dataclass(frozen=True)
class Neighbours:
    """The training objects that are most like one object, the nearest first."""

    photometry: Photometry
    redshift: Floats
    #: On the scale of `novelty`.
    distance: Floats


@dataclass(frozen=True)
class Diagnosis:
    case: Case
    #: Of the one object.
    photometry: Photometry
    #: The bands' wavelengths in Å, if they have curves.
    centres: Floats | None
    at_estimate: SedFit | None
    at_truth: SedFit | None
    neighbours: Neighbours | None
    #: A few words, and a sentence or two with the evidence.
    verdict: str = ""
    evidence: str = ""


def diagnose(cases: Sequence[Case], objects: Photometry, data: Training) -> list[Diagnosis]:
    """`objects` has a row for each case. SEDs need `data` to have curves, and neighbours need a training set."""
    z_phot = np.array([case.z_phot for case in cases])
    z_true = np.array([case.z_true for case in cases])
    at_estimate: Sequence[SedFit | None] = [None] * len(cases)
    at_truth = at_estimate
    centres = None
    if data.filters:
        centres = np.array([curve.centre for curve in data.filters])
        highest = min(np.nanmax([data.grid[-1], *z_phot, *z_true]), 20)
        sky = adapted(replace(data, grid=np.linspace(0, highest, len(data.grid))))
        at_estimate = _fits(sky, objects, z_phot)
        at_truth = _fits(sky, objects, z_true)
    familiarity = Familiarity(data.photometry, data.reference) if len(data) else None
    diagnoses = []
    for row, case in enumerate(cases):
        one = objects[row : row + 1]
        neighbours = None
        if familiarity and one.has_data[0]:
            neighbours = _neighbours(familiarity, data, one)
            flags = {name: float(values[0]) for name, values in familiarity.columns(one).items()}
            case = replace(case, flags={**flags, **case.flags})
        diagnosis = Diagnosis(case, one, centres, at_estimate[row], at_truth[row], neighbours)
        verdict, evidence = _verdict(diagnosis)
        diagnoses.append(replace(diagnosis, verdict=verdict, evidence=evidence))
    return diagnoses


def _fits(sky: SkyFit, objects: Photometry, z: Floats) -> list[SedFit | None]:
    z = z.clip(0)
    whole = fitted_spectra(sky, objects, z)
    without = []
    for blank in np.where(np.eye(len(objects.bands)), np.nan, 1):
        fewer = replace(objects, flux=objects.flux * blank, error=objects.error * blank)
        without.append(fitted_spectra(sky, fewer, z).chi2)
    fits = map(SedFit, z, whole.wavelength, whole.spectrum, whole.flux, whole.chi2, np.array(without).T)
    return [fit if np.isfinite(fit.chi2) else None for fit in fits]


def _neighbours(familiarity: Familiarity, data: Training, one: Photometry) -> Neighbours:
    (distances,), (rows,) = familiarity.nearest(one)
    others = np.flatnonzero(np.isfinite(distances))[:NEIGHBOURS]
    return Neighbours(data.photometry[rows[others]], data.redshift[rows[others]], distances[others])


def _verdict(diagnosis: Diagnosis) -> tuple[str, str]:
    one = diagnosis.photometry
    estimate = diagnosis.at_estimate
    truth = diagnosis.at_truth
    observed = int(one.observed.sum())
    detected = one.flux[0] > DETECTED * one.error[0]
    if detected.sum() < min(3, len(one.bands)):
        return "Too little data", f"{detected.sum()} of its {observed} observed bands are detected at {DETECTED:g}σ."
    judged = truth or estimate
    if judged is None or diagnosis.centres is None:
        return "", ""
    if truth and abs(diagnosis.case.z_phot - truth.z) < OUTLIER * (1 + truth.z):
        return "Not an outlier", f"The estimate is within {OUTLIER:g} (1 + z) of the truth."

    limit = chdtri(max(observed - 1, 1), CHANCE)
    where = "the true redshift" if truth else "the estimate"
    if judged.chi2 > limit and (band := _odd_band(one, judged, limit)) is not None:
        drop = f"χ² falls from {judged.chi2:.0f} to {judged.chi2_without[band]:.0f} at {where}"
        return "One odd band", f"Without {one.bands[band]}, {drop}. Its flux is bad, or holds a very strong line."
    # The whole band must be beyond the limit, and a wide one reaches a fifth past its centre.
    forbidden = detected & (1.2 * diagnosis.centres < BREAKS["Lyman limit"] * (1 + judged.z))
    if judged.chi2 > limit and forbidden.any():
        bands = ", ".join(np.array(one.bands)[forbidden])
        return "Flux below the Lyman limit", (
            f"At {where} there can be no light in {bands}. It is a nearer object's, or the redshift is wrong."
        )
    if all(fit is None or fit.chi2 > limit for fit in (estimate, truth)):
        return "No galaxy fits", (
            f"χ² is above {limit:.0f} at {'either redshift' if truth and estimate else where}, and no single band is "
            "to blame. The photometry is bad or blended, or the object is a star or an AGN."
        )
    if truth and estimate:
        return _compared(estimate, truth, limit)
    return "A galaxy fits", f"χ² is {judged.chi2:.0f} for {observed} bands at {where}."


def _odd_band(one: Photometry, fit: SedFit, limit: float) -> int | None:
    """The band that is far from the fit, and without which the fit is good."""
    far = np.abs(one.flux[0] - fit.flux) > DETECTED * one.error[0]
    without = np.where(far, fit.chi2_without, np.inf)
    # Almost any three bands can be fitted.
    return int(without.argmin()) if one.observed.sum() > 4 and without.min() < min(limit, fit.chi2 / 3) else None


def _compared(estimate: SedFit, truth: SedFit, limit: float) -> tuple[str, str]:
    """For an outlier that a galaxy fits at one of the redshifts, or both."""
    figures = f"χ² is {estimate.chi2:.0f} at the estimate and {truth.chi2:.0f} at the true redshift."
    if truth.chi2 > limit and truth.chi2 - estimate.chi2 > PREFERRED:
        causes = "That redshift is wrong or is another object's, or the model has no such galaxy."
        return "Truth does not fit", f"{figures} {causes}"
    ratio = (1 + max(estimate.z, truth.z)) / (1 + min(estimate.z, truth.z))
    if SWAPPED[0] < ratio < SWAPPED[1]:
        real, taken = ("Lyman", "Balmer") if truth.z > estimate.z else ("Balmer", "Lyman")
        return "Confused break", f"{figures} The {real} break is where the estimate puts the {taken} break."
    if estimate.chi2 - truth.chi2 > PREFERRED:
        return (
            "Missed solution",
            f"{figures} The photometry prefers the truth; the code or its prior does not.",
        )
    return "Two solutions", f"{figures} The photometry allows both."
