"""An entry: each object's bin, and perhaps each bin's n(z) with realisations of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from phatz.arrays import Floats, Ids, Ints
from phatz.pdfs.forms import Pdfs, gridded
from phatz.tables.ids import IdIndex
from phatz.tomo.binning import UNASSIGNED


@dataclass(frozen=True)
class Distributions:
    """Each bin's n(z), and realisations of them, which state their uncertainty."""

    #: A row for each bin.
    nz: Pdfs
    realisations: Pdfs | None = None
    #: The bin that each realisation is of.
    realised_bin: Ints | None = None

    @classmethod
    def on_grid(cls, grid: Floats, nz: Floats, realisations: Floats | None = None) -> "Distributions":
        """From densities in any normalisation, in the cells between the redshifts of `grid` or at those redshifts.

        `nz` is (bins, values), and `realisations` is (bins, realisations, values).
        """
        if realisations is None:
            return cls(gridded(grid, nz))
        bins, count, values = realisations.shape
        return cls(gridded(grid, nz), gridded(grid, realisations.reshape(-1, values)), np.repeat(range(bins), count))

    def __len__(self) -> int:
        return len(self.nz)

    @cached_property
    def means(self) -> Floats:
        return self.nz.mean()

    @cached_property
    def widths(self) -> Floats:
        """The standard deviations."""
        return self.nz.spread(self.means)

    @cached_property
    def realised_means(self) -> list[Floats]:
        """For each bin, the means of its realisations."""
        if self.realisations is None:
            return []
        means = self.realisations.mean()
        return [means[self.realised_bin == index] for index in range(len(self))]

    @cached_property
    def uncertainties(self) -> Floats:
        """Of the means: the sample standard deviation of the realisations' means, or 0 if there are none."""
        return np.array([np.std(means, ddof=1) for means in self.realised_means] or np.zeros(len(self)))

    def probabilities(self, edges: Floats) -> Floats:
        """(bins, cells)"""
        return _in_cells(self.nz, edges)

    def band(self, edges: Floats) -> Floats | None:
        """(bins, 2, cells): the 16th and the 84th percentile of the realisations' probabilities."""
        if self.realisations is None:
            return None
        cells = _in_cells(self.realisations, edges)
        return np.array([np.percentile(cells[self.realised_bin == index], [16, 84], 0) for index in range(len(self))])


def _in_cells(pdfs: Pdfs, edges: Floats) -> Floats:
    return np.diff(pdfs.cdf(edges[None]), axis=1).clip(0)


@dataclass(frozen=True)
class Entry:
    #: What messages call it.
    label: str
    ids: Ids
    #: Of each id, from 0; or `UNASSIGNED`.
    bin: Ints
    distributions: Distributions | None = None
    #: How its files were read, what its sender should know of them, and where they are.
    description: str = ""
    notes: Sequence[str] = ()
    paths: Sequence[Path] = ()

    @property
    def bins(self) -> int:
        return len(self.distributions) if self.distributions else int(self.bin.max()) + 1

    def bins_of(self, ids: Ids) -> Ints:
        """An object with no row is unassigned."""
        rows = IdIndex(self.ids).locate(ids)
        return np.where(rows >= 0, self.bin[rows], UNASSIGNED)
