"""What a track or a user asks of the bins, and the survey that they are forecast for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.errors import Refusal
from phatz.public import Track

MOST_BINS = 30
#: The bin of an object that is in none.
UNASSIGNED = -1
#: The width in redshift of the cells of a true n(z), which start at 0.
CELL = 0.02
#: No cell lies beyond this redshift.
HIGHEST = 20.0
#: Those of LSST DESC's tomo_challenge. The density is of the whole test set, per arcmin².
SKY_FRACTION = 0.25
DENSITY = 20.0
EDGES_RULE = f"give 2 to {MOST_BINS + 1} ascending redshifts, within 0 to {HIGHEST:g}"


@dataclass(frozen=True)
class Binning:
    #: The most bins that an entry may have.
    bins: int = MOST_BINS
    #: The redshifts that the bins are meant to lie between, if any are given.
    edges: tuple[float, ...] | None = None
    sky_fraction: float = SKY_FRACTION
    density: float = DENSITY

    @classmethod
    def of(cls, track: Track) -> "Binning":
        edges = tuple(track.edges) if track.edges else None
        return cls(track.bins or MOST_BINS, edges, track.sky_fraction or SKY_FRACTION, track.density or DENSITY)

    @classmethod
    def between(cls, edges: str | Sequence[float] | Floats | None) -> "Binning":
        """From what a user gives as `--edges`."""
        if edges is None:
            return cls()
        try:
            values = [float(edge) for edge in (edges.split(",") if isinstance(edges, str) else edges)]
        except (TypeError, ValueError) as error:
            raise Refusal(f"--edges {edges} is not a list of redshifts. Write it like: --edges 0,0.5,1,3") from error
        if not are_edges(values):
            raise Refusal(f"--edges {edges}: {EDGES_RULE}.")
        return cls(len(values) - 1, tuple(values))


def are_edges(values: Sequence[float]) -> bool:
    ascending = bool((np.diff(values) > 0).all())
    return 2 <= len(values) <= MOST_BINS + 1 and ascending and values[0] >= 0 and values[-1] <= HIGHEST


def bin_of(z: Floats, edges: Sequence[float] | Floats) -> Ints:
    """The bin of each redshift, from 0. The first and the last bin are open-ended, and NaN is in no bin."""
    return np.where(np.isnan(z), UNASSIGNED, np.searchsorted(edges[1:-1], z, side="right"))


def cell_edges(highest: float) -> Floats:
    """Of the cells from 0 to the first edge that is not below `highest`."""
    return CELL * np.arange(max(int(np.ceil(min(highest, HIGHEST) / CELL - 1e-9)), 2) + 1)


def histograms(group: Ints, groups: int, z: Floats, weight: Floats, edges: Floats) -> Floats:
    """(groups, cells): the sum of the objects' `weight`, by their `group` and by their `z` among the `edges`.

    An object with a negative group is left out, and one past the edges is in the nearest cell.
    """
    cells = len(edges) - 1
    kept = group >= 0
    place = group[kept] * cells + bin_of(z[kept], edges)
    return np.bincount(place, weight[kept], groups * cells).reshape(groups, cells)
