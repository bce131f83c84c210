"""Reshapes PDFs so that their PIT is uniform (Bordoloi, Lilly & Amara 2010)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.special import ndtr, ndtri

from phatz.arrays import Floats
from phatz.estimation.densities import histograms, smoothing
from phatz.kernels import kernel, summing
from phatz.pdfs.elementary import log
from phatz.pdfs.forms import gridded
from phatz.pdfs.integrals import ONE
from phatz.weights import effective_size

#: A true redshift this far into a tail is one that the PDF had ruled out, and no reshaping can reach.
RULED_OUT = 1e-10
#: Sampling at the nodes undoes a little of each map, which the next one takes up.
ROUNDS = 3
_FAR = 9.0


@dataclass(frozen=True)
class Recalibration:
    grid: Floats
    #: From the probit of the old CDF to that of the new. There, a PDF of the wrong width is a straight line.
    maps: Sequence[PchipInterpolator]
    #: Densities to add, for the share of objects that were ruled out.
    floor: Floats

    @classmethod
    def fit(cls, pdf: Floats, grid: Floats, z: Floats, weight: Floats) -> "Recalibration":
        """On an even grid."""
        pit = gridded(grid, pdf).pit(z)
        reached = (pit > RULED_OUT) & (pit < 1 - RULED_OUT)
        lost = np.where(np.isfinite(pit) & ~reached, weight, 0)
        floor = (histograms(z[None], lost[None], grid) @ smoothing(grid, 0.1))[0] / (grid[1] - grid[0])
        pdf, z, weight = pdf[reached], z[reached], weight[reached]
        maps = []
        for _ in range(ROUNDS if len(z) >= 20 else 0):
            maps.append(_fit_map(gridded(grid, pdf).pit(z), weight))
            pdf = _mapped(pdf, maps[-1])
        return cls(grid, maps, floor / max(weight.sum(), 1e-3 * lost.sum(), 1e-300))

    def __call__(self, pdf: Floats) -> Floats:
        for probit_map in self.maps:
            pdf = _mapped(pdf, probit_map)
        pdfs = gridded(self.grid, pdf)
        return pdfs.y + self.floor * pdfs.usable[:, None]


def _fit_map(pit: Floats, weight: Floats) -> PchipInterpolator:
    """Through as many quantiles as the sample can pin down, and straight beyond them."""
    size = effective_size(weight)
    reach = float(np.clip(-ndtri(min(40 / size, 0.5)), 1, 2.5))
    wanted = np.linspace(-reach, reach, 2 * int(np.clip(size**0.5 / 20, 1, 6)) + 1)
    found = ndtri(np.quantile(pit, ndtr(wanted), weights=weight, method="inverted_cdf").clip(RULED_OUT, 1 - RULED_OUT))
    found = found + 1e-3 * wanted
    slopes = (np.diff(wanted) / np.diff(found))[[0, -1]].clip(0.2, 5)
    tail = np.array([0.5, 2 * _FAR])
    x = np.r_[found[0] - tail[::-1], found, found[-1] + tail]
    return PchipInterpolator(x, np.r_[wanted[0] - slopes[0] * tail[::-1], wanted, wanted[-1] + slopes[1] * tail])


def _mapped(pdf: Floats, probit_map: PchipInterpolator) -> Floats:
    """Each node's probability, as the map makes it."""
    # The map is tabulated against the logarithm of the smaller tail, which is far cheaper than a probit for every node.
    probits = np.linspace(-_FAR, 0, 400)
    tails = np.array([ndtr(sign * probit_map(sign * probits)) for sign in (1, -1)])
    return _map_tails(np.require(pdf, float, ["C", "W"]), np.log(ndtr(probits)), tails)


@kernel
def _map_tails(pdf: Floats, depths: Floats, tails: Floats) -> Floats:
    """From each end inwards as far as the median, so that both tails keep their digits. End nodes have half a cell."""
    out = np.zeros(pdf.shape)
    last = pdf.shape[1] - 1
    slopes = (tails[:, 1:] - tails[:, :-1]) / (depths[1:] - depths[:-1])
    below = np.empty(last)
    above = np.empty(last)
    for i in range(len(pdf)):
        row = pdf[i]
        total = _sum(row) - (row[0] + row[last]) / 2
        if not total > 0:
            continue
        middle = _accumulate(row, total, 0.5, below)
        _accumulate(row[::-1], total, np.inf, above[: last - middle])
        rest = 1 - _map_tail(row, below[:middle], depths, tails[0], slopes[0], out[i])
        rest -= _map_tail(row[::-1], above[: last - middle], depths, tails[1], slopes[1], out[i, ::-1])
        out[i, middle] = max(rest, 0.0) * (1 if 0 < middle < last else 2)
    return out


@summing
def _sum(values: Floats) -> float:
    total = 0.0
    for k in range(len(values)):
        total += values[k]
    return total


@kernel
def _accumulate(row: Floats, total: float, limit: float, tail: Floats) -> int:
    """Fill `tail` with the probability up to each node, until that reaches `limit`. Returns how many it filled."""
    reached = 0.0
    for k in range(len(tail)):
        reached += row[k] * (1.0 if k else 0.5) / total
        if reached >= limit:
            return k
        tail[k] = reached
    return len(tail)


@summing
def _map_tail(row: Floats, tail: Floats, depths: Floats, mapped: Floats, slopes: Floats, out: Floats) -> float:
    """Fill `out` as far as `tail` goes, by the table of `mapped` against `depths`. Returns the probability in it."""
    for k in range(len(tail)):
        tail[k] = min(log(max(tail[k], 1e-300)), depths[-1])
    done = 0.0
    at = np.uint64(0)
    for k in range(len(tail)):
        depth = tail[k]
        if depth >= depths[0] and row[k] > 0:
            while depths[at + ONE] < depth:
                at += ONE
            reached = mapped[at] + slopes[at] * (depth - depths[at])
            out[k] = max(reached - done, 0.0) * (1 if k else 2)
            done = reached
    return done
