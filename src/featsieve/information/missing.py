"""The missing-value policies, as the share of a gap that is counted at each level of its column.

- "category": a gap is a level of its own.
- "ignore": it is counted nowhere.
- "fill": it is counted at the column's most frequent level.
- "entropy": the RMFS patent's mixture of the last two.
"""

import numpy as np

from featsieve.table.scheme import Scheme


def gap_shares(scheme: Scheme, policy: str) -> np.ndarray | None:
    """A share for each level of each column, in one list; None if gaps stay a level of their own.

    Where a column's shares add up to less than 1, the rest of the gap is ignored.
    """
    if policy == "category" or not scheme.has_gaps.any():
        return None
    if policy == "ignore":
        return np.zeros(len(scheme.totals))

    first_levels = scheme.starts[:-1]
    gap_levels = scheme.starts[1:][scheme.has_gaps] - 1
    totals = scheme.totals.copy()
    totals[gap_levels] = -1  # never the most frequent level
    highest = np.repeat(np.maximum.reduceat(totals, first_levels), scheme.levels)
    is_mode = totals >= highest * (1 - 1e-12)
    # Levels that tie for most frequent share the gap, so that their order cannot matter.
    n_modes = np.maximum(np.add.reduceat(is_mode, first_levels), 1)
    filled_share = 1 - _ignored_share(scheme) if policy == "entropy" else 1
    return np.asarray(is_mode * np.repeat(filled_share / n_modes, scheme.levels))


def _ignored_share(scheme: Scheme) -> np.ndarray:
    """H_j / sum(H) for each column j, where H_j is the entropy of its being missing or not."""
    p = np.stack([scheme.missing_share, 1 - scheme.missing_share]) * scheme.usable
    entropy = -(p * np.log2(p, where=p > 0, out=np.zeros_like(p))).sum(axis=0)
    return np.asarray(entropy / (entropy.sum() or 1))
