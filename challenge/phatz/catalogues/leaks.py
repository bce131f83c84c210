"""Whether a column that is to be published gives the true redshift away."""

import numpy as np

from phatz.arrays import Array, Floats
from phatz.errors import Refusal
from phatz.tables.numbers import numbers
from phatz.tables.ranks import rank_correlation

#: No photometric estimate ranks objects so well; a distance, or a rounded redshift, does.
_FOLLOWS = 0.995
#: The share of rows in which a column may equal the redshift by chance.
_COPIED = 0.1


def refuse_leak(values: Array, redshift: Floats, name: str, source: str) -> None:
    try:
        columns = numbers(values, name, source).astype(float).reshape(len(redshift), -1).T
    except Refusal:
        return
    for column in columns:
        # Placeholders must not hide a copy, so a value that very many rows share is left out of the second look.
        _, which, counts = np.unique(column, return_inverse=True, return_counts=True)
        unshared = np.where(counts[which] > max(2, len(column) / 50), np.nan, column)
        follows = max(abs(rank_correlation(column, redshift)), abs(rank_correlation(unshared, redshift))) > _FOLLOWS
        equal = np.isclose(column, redshift, rtol=1e-5, atol=0)
        copied = equal.sum() > _COPIED * np.isfinite(redshift).sum() and len(np.unique(column[equal])) > 2
        if follows or copied:
            cause = "equals it in many rows" if copied else "ranks the objects as it does"
            raise Refusal(
                f"{source}: {name!r} gives the redshift away, since it {cause}, so it cannot be published. "
                "Leave it out of --keep."
            )
