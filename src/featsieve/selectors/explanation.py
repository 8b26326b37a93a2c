"""Why each column was kept or dropped."""

from typing import Any

import numpy as np
import pandas as pd

from featsieve import threads
from featsieve.algorithms.picks import TOLERANCE, Picks
from featsieve.statistics.information import Statistics
from featsieve.table.columns import column_names
from featsieve.table.screening import SCREEN_NAMES


class Explanation:
    """Holds the coded table until the reasons are first asked for, or it is pickled."""

    def __init__(
        self,
        stats: Statistics,
        selected: np.ndarray,
        keep: list[int],
        added: list[int],
        picks: Picks,
        weighs_redundancy: bool,
    ) -> None:
        self.header, self.missing_share = stats.scheme.header, stats.scheme.missing_share
        self._pending: Any = (stats, selected, keep, added, picks, weighs_redundancy)
        if stats.provider.remote:  # the cluster may be gone by then
            self._settle()

    def __getstate__(self) -> dict[str, Any]:
        self._settle()
        return vars(self)

    def _settle(self) -> None:
        if pending := self._pending:
            self.reasons, self.related = _find_reasons(*pending)
            self._pending = None

    def frame(self, selected: np.ndarray, path: np.ndarray, relevance: np.ndarray) -> pd.DataFrame:
        self._settle()
        count = len(relevance)
        names = pd.Series(column_names(self.header, count), dtype=object).to_numpy()
        rank, score = np.zeros(count, int), np.full(count, np.nan)
        rank[selected], score[selected] = np.arange(1, len(selected) + 1), path
        related = np.where(self.related >= 0, names[self.related], None)
        return pd.DataFrame(
            {
                "column": names,
                "kept": rank > 0,
                "rank": pd.arrays.IntegerArray(rank, rank == 0),
                "score": score,
                "relevance": relevance,
                "missing_share": self.missing_share,
                "reason": self.reasons,
                "related_to": pd.Series(related, dtype=object),
            }
        )


def _find_reasons(
    stats: Statistics,
    selected: np.ndarray,
    keep: list[int],
    added: list[int],
    picks: Picks,
    weighs_redundancy: bool,
) -> tuple[np.ndarray, np.ndarray]:
    scheme = stats.scheme
    kept = np.zeros(len(scheme), bool)
    kept[selected] = True
    related = np.full(len(scheme), -1)
    related[list(picks.stands_for)] = list(picks.stands_for.values())
    related[~kept[related] | kept | ~stats.has_signal] = -1
    if weighs_redundancy:
        open_ = np.flatnonzero(stats.has_signal & ~kept & (related < 0))
        related[open_] = _nearest(stats, open_, selected[scheme.live[selected]])

    reasons = np.array(["no signal", "below the cut"], object)[stats.has_signal.astype(int)]
    reasons[related >= 0] = "redundant"
    reasons[~scheme.usable] = SCREEN_NAMES.astype(object)[scheme.screened[~scheme.usable]]
    reasons[selected] = "adds information" if weighs_redundancy else "among the most relevant"
    if weighs_redundancy and stats.relevance[selected[0]] >= stats.relevance.max() - TOLERANCE:
        reasons[selected[0]] = "most relevant"
    for column, partner in picks.partners.items():
        if kept[column] and kept[partner]:
            reasons[column], related[column] = "informative as a pair", partner
    for column in added:
        uncut = not (scheme.nominal[column] or scheme.n_cuts[column])
        by = "a finer score, as MDL made no cut" if uncut else "relevance"
        reasons[column] = f"next best by {by}"
    reasons[keep] = "named in keep"
    return reasons, related


def _nearest(stats: Statistics, columns: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The kept column nearest to each, if it says as much of it as the target does; else -1."""
    nearest = np.full(len(columns), -1)
    for span in threads.spans(len(columns) * bool(len(kept)), (1 << 20) // max(len(kept), 1)):
        own = columns[span]
        shared = stats.uncertainty(np.tile(own, len(kept)), kept.repeat(len(own)))
        shared = shared.reshape(len(kept), -1)
        most = shared.max(axis=0)
        first = np.argmax(shared >= most - TOLERANCE, axis=0)
        nearest[span] = np.where(most >= stats.su[own] - TOLERANCE, kept[first], -1)
    return nearest
