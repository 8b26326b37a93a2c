"""The missing-value policies, as the share of a gap that is counted at each level of its column.

- "category": a gap is a level of its own.
- "ignore": it is counted nowhere.
- "fill": it is counted at the column's most frequent level.
- "entropy": a share of it is ignored and the rest is filled, as in the RMFS patent.
"""

import numpy as np

from featsieve.table.codebook import Codebook


def gap_shares(codebook: Codebook, policy: str) -> np.ndarray | None:
    """A share for each level of each column, in one list; None if gaps stay a level of their own.

    Column j has the places `codebook.starts[j]` to `codebook.starts[j + 1]`, and the last of them
    is for its gaps if it has any. Where its shares add up to less than 1, the rest is ignored.
    """
    if policy == "category" or not codebook.has_gaps.any():
        return None
    if policy == "ignore":
        return np.zeros(len(codebook.totals))

    first_levels = codebook.starts[:-1]
    gap_levels = codebook.starts[1:][codebook.has_gaps] - 1
    totals = codebook.totals.copy()  # the weight of each level
    totals[gap_levels] = -1  # never the most frequent level
    highest = np.repeat(np.maximum.reduceat(totals, first_levels), codebook.levels)
    is_mode = totals >= highest * (1 - 1e-12)
    # Levels that tie for most frequent share the gap, so that their order cannot matter.
    n_modes = np.maximum(np.add.reduceat(is_mode, first_levels), 1)
    filled_share = 1 - _ignored_share(codebook) if policy == "entropy" else 1
    return np.asarray(is_mode * np.repeat(filled_share / n_modes, codebook.levels))


def _ignored_share(codebook: Codebook) -> np.ndarray:
    """H_j / sum(H) for each column j. H_j is the entropy of being missing, or 0 if unusable."""
    p = np.stack([codebook.missing_share, 1 - codebook.missing_share]) * codebook.usable
    entropy = -(p * np.log2(p, where=p > 0, out=np.zeros_like(p))).sum(axis=0)
    return np.asarray(entropy / (entropy.sum() or 1))
