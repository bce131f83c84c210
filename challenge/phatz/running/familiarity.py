"""How objects stand to a training set: whether they are in it, how unlike it they are, and which of it are nearest."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from phatz.arrays import Array, Bools, Floats, Ints
from phatz.catalogues.features import Features
from phatz.catalogues.photometry import Photometry
from phatz.catalogues.positions import DEC, RA, SAME_PLACE, unit_vectors
from phatz.catalogues.spheres import nearest, tree_of
from phatz.kernels import uncounted
from phatz.results.write import IN_TRAINING, NOVELTY

#: Photometry is the same if every magnitude is within a tolerance between these, which allows for rounding.
SAME_MAGNITUDES = (1e-4, 0.01)
#: Training objects are compared in this many coarse coordinates, and that many of the nearest are compared in full.
COORDINATES = 5
CANDIDATES = 8
#: In magnitudes: a difference of colour that counts as one sigma however small the errors, and one of brightness.
COLOUR_FLOOR = 0.05
BRIGHTNESS_SCALE = 0.5
#: `novelty` is 1 at this quantile of the training set's own distances, as measured on a sample of this size.
EDGE = 0.99
SAMPLE = 5000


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
        self._coarse = tree_of(self._known.magnitudes @ self._axes)
        self._places = KDTree(_directions(training)[1]) if RA in training.columns else None

        sample = self._known[:SAMPLE]
        gaps = KDTree(self._known.magnitudes, balanced_tree=False).query(sample.magnitudes[:500], [2], p=np.inf)[0]
        gaps = gaps[np.isfinite(gaps) & (gaps > SAME_MAGNITUDES[0])]
        # Far below the gaps between different objects, so that hardly any matches by chance, even in three bands.
        self._tolerance = float(np.clip(np.quantile(gaps, 0.01) / 5 if len(gaps) else 0, *SAME_MAGNITUDES))
        distances = self._candidates(sample)[0].min(axis=1)
        distances = distances[np.isfinite(distances)]
        self._edge = max(float(np.quantile(distances, EDGE)), 1e-3) if len(distances) else np.nan

    def columns(self, photometry: Photometry) -> dict[str, Array]:
        """`in_training` and `novelty`."""
        distances, _ = self._candidates(_Measured.of(photometry, self._features))
        has_data = photometry.has_data
        novelty = np.where(has_data, distances.min(axis=1) / self._edge, np.nan)
        known = np.zeros(len(photometry), bool)
        if not self._disjoint:
            known = (np.isinf(distances).any(axis=1) & has_data) | self._is_at_a_known_place(photometry)
        return {IN_TRAINING: known, NOVELTY: novelty.astype(np.float32)}

    def nearest(self, photometry: Photometry) -> tuple[Floats, Ints]:
        """(objects, up to `CANDIDATES`): distances on the scale of `novelty`, and training rows; nearest first."""
        distances, rows = self._candidates(_Measured.of(photometry, self._features))
        order = np.argsort(distances, axis=1)
        return np.take_along_axis(distances, order, 1) / self._edge, np.take_along_axis(rows, order, 1)

    def _is_at_a_known_place(self, photometry: Photometry) -> Bools:
        found = np.zeros(len(photometry), bool)
        if self._places is not None and RA in photometry.columns:
            placed, directions = _directions(photometry)
            distances = self._places.query(directions, distance_upper_bound=np.radians(SAME_PLACE / 3600))[0]
            found[placed] = np.isfinite(distances)
        return found

    def _candidates(self, objects: "_Measured") -> tuple[Floats, Ints]:
        """(objects, up to `CANDIDATES`): distances and training rows, in no order.

        The distance is infinite where the two have the same photometry.
        """
        count = min(CANDIDATES, len(self._known.magnitudes))
        _, rows = nearest(self._coarse, objects.magnitudes @ self._axes, count, slack=2)
        weights = objects.observed / (objects.variances + COLOUR_FLOOR**2)
        distances = np.empty(rows.shape)
        _measure(objects.magnitudes, weights, self._known.magnitudes, rows, self._tolerance, distances)
        return distances, rows


@uncounted
def _measure(
    magnitudes: Floats, weights: Floats, known: Floats, rows: Ints, tolerance: float, distances: Floats
) -> None:
    """Fill `distances` with the root of χ² per observed band, from each object to its `rows` of `known`.

    The difference in brightness is fitted under a Gaussian prior. An object is never its own neighbour: that distance
    is infinite.
    """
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
