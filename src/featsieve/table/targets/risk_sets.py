"""Who is still at risk at each time of a censored target, and what follows from that."""

import numpy as np


class RiskSets:
    """The risk sets of n rows: at each of their t distinct times, the rows that last until it.

    `times`, `events` (1 if seen, 0 if censored) and `weights` each have n entries. A `risk` is each
    row's relative hazard. Ties are treated by Breslow's rule.
    """

    def __init__(self, times: np.ndarray, events: np.ndarray, weights: np.ndarray) -> None:
        # (t,) the rising distinct times, and (n,) the index of each row's time among them
        self.times, self.time_index = np.unique(times, return_inverse=True)
        self._weights = weights
        self.events = np.bincount(self.time_index, weights * events)  # (t,) their weight

    def at_risk(self, risk: np.ndarray | float = 1.0) -> np.ndarray:
        """(t,) The summed weight times risk of the rows that last until each time."""
        return np.bincount(self.time_index, self._weights * risk)[::-1].cumsum()[::-1]

    def hazard(self, risk: np.ndarray | float = 1.0) -> np.ndarray:
        """(t,) The baseline hazard at each time: its events over its risk set."""
        at_risk = self.at_risk(risk)
        return np.divide(self.events, at_risk, out=np.zeros(len(at_risk)), where=at_risk > 0)

    def expected(self, risk: np.ndarray | float = 1.0) -> np.ndarray:
        """(n,) How many events each row would have had by its own time (Nelson and Aalen).

        A row's event less this is its martingale residual.
        """
        return np.asarray(risk * self.hazard(risk).cumsum()[self.time_index])


def concordance(
    times: np.ndarray, events: np.ndarray, risk: np.ndarray, weights: np.ndarray | None = None
) -> float:
    """Harrell's C: of the pairs whose order is known, the share that the risks get right.

    A higher risk predicts an earlier event. Equal risks count half, and a pair weighs the product
    of its weights. The result is NaN if there is no such pair.
    """
    weights = np.ones(len(times)) if weights is None else weights
    is_event = np.asarray(events, bool)
    # Latest first, and censored before seen: the rows known to outlast an event precede its ties.
    earliness = -2 * np.unique(times, return_inverse=True)[1] + is_event
    order = np.argsort(earliness)
    ranks = np.unique(risk, return_inverse=True)[1][order]
    weights = weights[order]
    seen = np.flatnonzero(is_event[order])
    # Each event is paired with so many of the first rows. It should have the higher risk.
    n_outlasting = np.searchsorted(earliness[order], earliness[order][seen])
    all_pairs = weights[seen] @ np.append(0, weights.cumsum())[n_outlasting]
    right_pairs = weights[seen] @ _weight_ranked_below(ranks, weights, n_outlasting, ranks[seen])
    return float(right_pairs / all_pairs) if all_pairs else np.nan


def _weight_ranked_below(
    ranks: np.ndarray, weights: np.ndarray, ends: np.ndarray, limits: np.ndarray
) -> np.ndarray:
    """For each end and limit: the weight of the first `end` rows whose rank is below `limit`, and
    half that of those whose rank equals it.

    As in a Fenwick tree, each binary digit of `end` stands for one block of those rows.
    """
    n_rows = len(ranks)
    below = np.zeros(len(ends))
    for digit in range(n_rows.bit_length()):
        keys = (np.arange(n_rows) >> digit) * n_rows + ranks  # by block, and then by rank
        order = np.argsort(keys)
        cumulative = np.append(0, weights[order].cumsum())
        # Blocks have 2^digit rows. If `end` has this digit, it takes the last whole one before it.
        block_start = ((ends >> digit) - 1) * n_rows  # the lowest key in that block
        wanted = [block_start, block_start + limits, block_start + limits + 1]
        before_block, before_ties, after_ties = cumulative[np.searchsorted(keys[order], wanted)]
        has_block = (ends >> digit) & 1
        below += has_block * ((before_ties + after_ties) / 2 - before_block)
    return below
