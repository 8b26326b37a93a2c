"""The missing-value policies, as the share of a gap that is counted at each level of its column.

- "category": a gap is a level of its own.
- "ignore": it is counted nowhere.
- "fill": it is counted at the column's most frequent level.
- "entropy": the RMFS patent's mixture of the last two.
"""

import numpy as np

from featsieve.table.codebook import Codebook


def gap_shares(codebook: Codebook, policy: str) -> np.ndarray | None:
    """A share for each level of each column, in one list; None if gaps stay a level of their own.

    Where a column's shares add up to less than 1, the rest of the gap is ignored.
    """
    if policy == "category" or not codebook.has_gaps.any():
        return None
    if policy == "ignore":
        return np.zeros(len(codebook.totals))

    first_levels = codebook.starts[:-1]
    gap_levels = codebook.starts[1:][codebook.has_gaps] - 1
    totals = codebook.totals.copy()
    totals[gap_levels] = -1  # never the most frequent level
    highest = np.repeat(np.maximum.reduceat(totals, first_levels), codebook.levels)
    is_mode = totals >= highest * (1 - 1e-12)
    # Levels that tie for most frequent share the gap, so that their order cannot matter.
    n_modes = np.maximum(np.add.reduceat(is_mode, first_levels), 1)
    filled_share = 1 - _ignored_share(codebook) if policy == "entropy" else 1
    return np.asarray(is_mode * np.repeat(filled_share / n_modes, codebook.levels))


def _ignored_share(codebook: Codebook) -> np.ndarray:
    """H_j / sum(H) for each column j, where H_j is the entropy of its being missing or not."""
    p = np.stack([codebook.missing_share, 1 - codebook.missing_share]) * codebook.usable
    entropy = -(p * np.log2(p, where=p > 0, out=np.zeros_like(p))).sum(axis=0)
    return np.asarray(entropy / (entropy.sum() or 1))
