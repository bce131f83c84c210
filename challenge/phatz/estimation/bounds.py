"""A lower bound on the χ² of a whole block of models, by which a fit skips those that can have no weight.

In units of the errors, a model at an angle θ to an object's fluxes has χ² = χ²₀ sin² θ at its best amplitude, where χ²₀
is that of no flux. A template's models at neighbouring redshifts lie in a box, and so within some angle of the box's
centre. None of them is nearer to the object than the centre is, less that angle.
"""

from typing import NamedTuple

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.kernels import fast, uncounted

#: Redshifts in a block.
BLOCK = 32


class Boxes(NamedTuple):
    """The blocks are those of the first template, then those of the second, and so on."""

    #: (bands, blocks): the middle of the models' fluxes, and the square of half their range.
    centre: Floats
    reach: Floats
    #: (bins of the prior, blocks): the least penalty.
    penalty: Floats

    @classmethod
    def around(cls, shapes: Floats, penalty: Floats, classes: Ints) -> "Boxes":
        """`shapes` is (templates, bands, redshifts) of model fluxes. The others are as in a `Prior`."""
        low, high = (ends.transpose(1, 0, 2).reshape(shapes.shape[1], -1) for ends in _ranges(shapes))
        least_penalty = _ranges(penalty)[0][:, classes].reshape(len(penalty), -1)
        return cls(*map(np.ascontiguousarray, ((high + low) / 2, ((high - low) / 2) ** 2, least_penalty)))


@fast
def _ranges(values: Floats) -> tuple[Floats, Floats]:
    """The least and the most in each block of the last of three axes.

    A block takes in a node of each of its neighbours, since the refining of a fit reads those.
    """
    low = np.empty((*values.shape[:2], -(-values.shape[2] // BLOCK)))
    high = np.empty(low.shape)
    for i, j, block in np.ndindex(low.shape):
        least = most = values[i, j, block * BLOCK]
        for k in range(max(block * BLOCK - 1, 0), min((block + 1) * BLOCK + 1, values.shape[2])):
            least = min(least, values[i, j, np.uint64(k)])
            most = max(most, values[i, j, np.uint64(k)])
        low[i, j, block] = least
        high[i, j, block] = most
    return low, high


@uncounted
def bound(
    bands: tuple[int, ...], boxes: Boxes, flux: Floats, inverse: Floats, prior_bin: int, lower: Floats, central: Floats
) -> None:
    """Fill `lower` with one object's bound for each block, and `central` with the χ² of the block's centre.

    `inverse` is each band's least inverse variance at any redshift. `bands` has a member for each band.
    """
    empty = 0.0
    for band in range(len(bands)):
        empty += inverse[band] * flux[band] ** 2
    for j in range(len(lower)):
        cross = square = reach = 0.0
        for band in range(len(bands)):
            weighted = inverse[band] * boxes.centre[band, j]
            cross += weighted * flux[band]
            square += weighted * boxes.centre[band, j]
            reach += inverse[band] * boxes.reach[band, j]
        # The squares of the object's fluxes along the centre and across it, and of the sine of the box's angle.
        along = max(cross, 0.0) ** 2 / (square + 1e-200)
        across = max(empty - along, 0.0)
        sine = min(reach / (square + 1e-200), 1.0)
        penalty = boxes.penalty[prior_bin, j]
        lower[j] = max(np.sqrt(across * (1 - sine)) - np.sqrt(along * sine), 0.0) ** 2 + penalty
        central[j] = across + penalty
