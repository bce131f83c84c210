"""How closely one column follows another."""

import numpy as np

from phatz.arrays import Floats


def rank_correlation(first: Floats, second: Floats) -> float:
    """Spearman's, over the rows that have both; 0 if they are under ten, or either is constant."""
    both = np.isfinite(first) & np.isfinite(second)
    ranks = []
    for values in (first[both], second[both]):
        _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
        if len(counts) < 2 or len(values) < 10:
            return 0.0
        # Equal values share their mean rank.
        ranks.append((np.cumsum(counts) - counts / 2)[which])
    return float(np.corrcoef(ranks[0], ranks[1])[0, 1])
