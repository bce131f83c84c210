"""Photometry as finite magnitudes and colours, for whatever learns from a catalogue or measures distances in it."""

from dataclasses import dataclass, replace

import numpy as np

from phatz.arrays import Floats
from phatz.catalogues.photometry import Photometry
from phatz.photometry.magnitudes import POGSON, asinh_magnitude


@dataclass(frozen=True)
class Features:
    """Asinh magnitudes. An unobserved band gets its expectation given the others, under a Gaussian model."""

    reference: int
    softening: Floats
    centre: Floats
    covariance: Floats

    @classmethod
    def fit(cls, photometry: Photometry, reference: int) -> "Features":
        photometry = photometry[:20_000]
        seen = photometry.observed
        softening = np.array(
            [np.median(e[s]) if s.any() else 1.0 for e, s in zip(photometry.error.T, seen.T, strict=True)]
        )
        values = np.nan_to_num(asinh_magnitude(photometry.flux, softening))
        bands = len(softening)
        features = cls(
            reference, softening, values.sum(axis=0) / np.maximum(seen.sum(axis=0), 1), np.eye(bands) / 10 + 1
        )
        for _ in range(1 if seen.all() else 5):
            filled = features.magnitudes(photometry)
            offsets = filled - filled.mean(axis=0)
            covariance = offsets.T @ offsets / len(filled) + 1e-3 * np.eye(bands)
            features = replace(features, centre=filled.mean(axis=0), covariance=covariance)
        return features

    def magnitudes(self, photometry: Photometry) -> Floats:
        values = asinh_magnitude(photometry.flux, self.softening)
        seen = photometry.observed
        if seen.all():
            return values
        incomplete = np.flatnonzero(~seen.all(axis=1))
        patterns, which = np.unique(seen[incomplete], axis=0, return_inverse=True)
        for index, known in enumerate(patterns):
            rows = incomplete[which.ravel() == index]
            slopes = np.linalg.solve(self.covariance[known][:, known], self.covariance[known][:, ~known])
            values[np.ix_(rows, ~known)] = self.centre[~known] + (values[rows][:, known] - self.centre[known]) @ slopes
        return values

    def errors(self, photometry: Photometry) -> Floats:
        """Of those magnitudes; 1 where the band was not observed."""
        errors = POGSON * photometry.error / np.sqrt(photometry.flux**2 + 4 * self.softening**2)
        errors[np.isnan(errors)] = 1.0
        return errors

    def colours(self, photometry: Photometry) -> Floats:
        """The reference magnitude, then the colours of neighbouring bands."""
        magnitudes = self.magnitudes(photometry)
        return np.c_[magnitudes[:, self.reference], -np.diff(magnitudes, axis=1)]

    def space(self, photometry: Photometry) -> Floats:
        """The same, for distances. The magnitude is shrunk: it has five times a colour's range, and says less."""
        return self.colours(photometry) * np.r_[0.25, np.ones(len(self.softening) - 1)]

    def both(self, photometry: Photometry) -> Floats:
        """Every magnitude, then those colours."""
        magnitudes = self.magnitudes(photometry)
        return np.c_[magnitudes, -np.diff(magnitudes, axis=1)]
