"""The missing-value policies. Each says what share of a gap goes to each level of its column."""

import numpy as np

from featsieve.table.scheme import Scheme


def gap_shares(scheme: Scheme, policy: str) -> np.ndarray | None:
    """A share for every level; None if gaps stay as they are. What no level gets is ignored."""
    if policy == "category" or not scheme.has_gaps.any():
        return None
    if policy == "ignore":
        return np.zeros(len(scheme.totals))
    starts, levels = scheme.starts[:-1], scheme.levels
    totals = scheme.totals.copy()
    totals[scheme.starts[1:][scheme.has_gaps] - 1] = -1
    # Levels that tie for most frequent share the gap, so that their order cannot matter.
    modal = totals >= np.repeat(np.maximum.reduceat(totals, starts), levels) * (1 - 1e-12)
    filled = 1 - ignored_share(scheme) if policy == "entropy" else 1
    ties = np.maximum(np.add.reduceat(modal, starts), 1)
    return np.asarray(modal * np.repeat(filled / ties, levels))


def ignored_share(scheme: Scheme) -> np.ndarray:
    """The RMFS rule: each column's part of the summed entropy of being missing or not."""
    both = np.stack([scheme.missing_share, 1 - scheme.missing_share]) * scheme.usable
    entropy = -(both * np.log2(both, where=both > 0, out=np.zeros_like(both))).sum(axis=0)
    return np.asarray(entropy / (entropy.sum() or 1))
