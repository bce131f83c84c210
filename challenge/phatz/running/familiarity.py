"""How objects stand to a training set: whether they are in it, how unlike it they are, and which of it are nearest."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from phatz.arrays import Array, Bools, Floats, Ints
from phatz.catalogues.features import Features
from phatz.catalogues.photometry import Photometry
from phatz.catalogues.positions import DEC, RA, SAME_PLACE, unit_vectors
from phatz.kernels import kernel
from phatz.results.write import IN_TRAINING

NOVELTY = "novelty"
#: Photometry is the same if every magnitude is within a tolerance between these, which allows for rounding.
SAME_MAGNITUDES = (1e-4, 0.01)
#: Training objects are compared in this many coarse coordinates, and that many of the nearest are compared in full.
COORDINATES, CANDIDATES = 5, 8
#: In magnitudes: a difference of colour that counts as one sigma however small the errors, and one of brightness.
COLOUR_FLOOR, BRIGHTNESS_SCALE = 0.05, 0.5
#: `novelty` is 1 at this quantile of the training set's own distances, as measured on a sample of this size.
EDGE, SAMPLE = 0.99, 5000


def without_positions(photometry: Photometry) -> Photometry:
    """As a code is given it."""
    columns = {name: values for name, values in photometry.columns.items() if name not in (RA, DEC)}
    return replace(photometry, columns=columns)


class Familiarity:
    def __init__(self, training: Photometry, reference: int, disjoint: bool = False) -> None:
        """`training` is in random order, has data in every row, and may have the columns `RA` and `DEC`.

        If the objects to come are known to be `disjoint` from it, as a test set is, none is matched to it.
        """
        self._disjoint = disjoint
        self._features = Features.fit(training, reference)
        self._known = _Measured.of(training, self._features)
        self._axes = _coarse_axes(self._known.magnitudes[:20_000])
        self._coarse = KDTree(self._known.magnitudes @ self._axes, balanced_tree=False)
        self._exact = KDTree(self._known.magnitudes, balanced_tree=False)
        self._places = KDTree(_directions(training)[1]) if RA in training.columns else None

        sample = self._known[:SAMPLE]
        gaps = self._exact.query(sample.magnitudes[:500], [2], p=np.inf)[0]
        gaps = gaps[np.isfinite(gaps) & (gaps > SAME_MAGNITUDES[0])]
        # Far below the gaps between different objects, so that hardly any matches by chance, even in three bands.
        self._tolerance = float(np.clip(np.quantile(gaps, 0.01) / 5 if len(gaps) else 0, *SAME_MAGNITUDES))
        distances = self._candidates(sample)[0].min(axis=1)
        distances = distances[np.isfinite(distances)]
        self._edge = max(float(np.quantile(distances, EDGE)), 1e-3) if len(distances) else np.nan

    def columns(self, photometry: Photometry) -> dict[str, Array]:
        """`in_training` and `novelty`."""
        measured = _Measured.of(photometry, self._features)
        novelty = np.where(photometry.has_data, self._candidates(measured)[0].min(axis=1) / self._edge, np.nan)
        known = np.zeros(len(photometry), bool) if self._disjoint else self._contains(photometry, measured)
        return {IN_TRAINING: known, NOVELTY: novelty.astype(np.float32)}

    def nearest(self, photometry: Photometry) -> tuple[Floats, Ints]:
        """(objects, up to `CANDIDATES`): distances on the scale of `novelty`, and training rows; nearest first."""
        distances, rows = self._candidates(_Measured.of(photometry, self._features))
        order = np.argsort(distances, axis=1)
        return np.take_along_axis(distances, order, 1) / self._edge, np.take_along_axis(rows, order, 1)

    def _contains(self, photometry: Photometry, measured: "_Measured") -> Bools:
        gaps = self._exact.query(measured.magnitudes, p=np.inf, distance_upper_bound=self._tolerance)[0]
        found = np.isfinite(gaps) & photometry.has_data
        if self._places is not None and RA in photometry.columns:
            placed, directions = _directions(photometry)
            distances = self._places.query(directions, distance_upper_bound=np.radians(SAME_PLACE / 3600))[0]
            found[placed] |= np.isfinite(distances)
        return found

    def _candidates(self, objects: "_Measured") -> tuple[Floats, Ints]:
        """(objects, up to `CANDIDATES`): distances and training rows, in no order."""
        count = min(CANDIDATES, self._coarse.n)
        rows = self._coarse.query(objects.magnitudes @ self._axes, range(1, count + 1), eps=1)[1]
        weights = objects.observed / (objects.variances + COLOUR_FLOOR**2)
        return _distances(objects.magnitudes, weights, self._known.magnitudes, rows, self._tolerance), rows


@kernel
def _distances(magnitudes: Floats, weights: Floats, known: Floats, rows: Ints, tolerance: float) -> Floats:
    """The root of χ² per observed band, with the difference in brightness fitted under a Gaussian prior.

    It is from each object to its `rows` of `known`. An object is never its own neighbour: that distance is infinite.
    """
    distances = np.empty(rows.shape)
    for i in range(len(rows)):
        precision = BRIGHTNESS_SCALE**-2
        observed = 0
        for weight in weights[i]:
            precision += weight
            observed += weight > 0
        for k in range(rows.shape[1]):
            pull = chi2 = largest = 0.0
            for band in range(magnitudes.shape[1]):
                difference = magnitudes[i, band] - known[rows[i, k], band]
                pull += weights[i, band] * difference
                chi2 += weights[i, band] * difference**2
                largest = max(largest, abs(difference))
            chi2 = max(chi2 - pull**2 / precision, 0.0)
            distances[i, k] = np.sqrt(chi2 / max(observed, 1)) if largest > tolerance else np.inf
    return distances


@dataclass(frozen=True)
class _Measured:
    """Each is (objects, bands). The magnitudes are asinh magnitudes, filled in where a band was not observed."""

    magnitudes: Floats
    variances: Floats
    observed: Bools

    @classmethod
    def of(cls, photometry: Photometry, features: Features) -> "_Measured":
        return cls(features.magnitudes(photometry), features.errors(photometry) ** 2, photometry.observed)

    def __getitem__(self, rows: slice) -> "_Measured":
        return _Measured(self.magnitudes[rows], self.variances[rows], self.observed[rows])


def _coarse_axes(magnitudes: Floats) -> Floats:
    """(bands, coordinates): the brightness, shrunk, and the leading principal components of the colours."""
    bands = magnitudes.shape[1]
    colours = magnitudes - magnitudes.mean(axis=1, keepdims=True)
    colours -= colours.mean(axis=0)
    components = np.linalg.eigh(colours.T @ colours)[1][:, ::-1]
    return np.c_[np.full(bands, 0.25 / bands), components[:, : min(COORDINATES, bands) - 1]]


def _directions(photometry: Photometry) -> tuple[Ints, Floats]:
    """The rows that have a position, and their unit vectors."""
    placed = np.flatnonzero(np.isfinite(photometry.columns[RA] + photometry.columns[DEC]))
    return placed, unit_vectors(photometry.columns[RA][placed], photometry.columns[DEC][placed])
