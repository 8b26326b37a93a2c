"""The table that `explain` returns. Its costly parts are found when they are first asked for."""

from typing import Any

import numpy as np
import pandas as pd

from featsieve.information.statistics import Statistics
from featsieve.picks import Picks, Selection
from featsieve.selectors.reasons import Reasons
from featsieve.table.columns import column_names

DIRECTIONS = np.array(["", "rises", "falls"], object)


class Explanation:
    """Holds the coded table until the reasons are first asked for, or it is pickled."""

    def __init__(
        self,
        stats: Statistics,
        selection: Selection,
        picks: Picks,
        leaks: dict[int, str],
        weighs_redundancy: bool,
    ) -> None:
        self.header, self.missing_share = stats.scheme.header, stats.scheme.missing_share
        self._found: Any = (stats, selection, picks, leaks, weighs_redundancy)
        if stats.provider.remote:  # the cluster may be gone by then
            self.settled()

    def __getstate__(self) -> dict[str, Any]:
        self.settled()
        return vars(self)

    def settled(self) -> Reasons:
        found = self._found
        if not isinstance(found, Reasons):
            found = self._found = Reasons.find(*found)
        return found

    def frame(self, selected: np.ndarray, path: np.ndarray, relevance: np.ndarray) -> pd.DataFrame:
        found, count = self.settled(), len(relevance)
        names = pd.Series(column_names(self.header, count), dtype=object).to_numpy()
        rank, score = np.zeros(count, int), np.full(count, np.nan)
        rank[selected], score[selected] = np.arange(1, len(selected) + 1), path
        related = np.where(found.related >= 0, names[found.related], None)
        return pd.DataFrame(
            {
                "column": names,
                "kept": rank > 0,
                "rank": pd.arrays.IntegerArray(rank, rank == 0),
                "score": score,
                "relevance": relevance,
                "missing_share": self.missing_share,
                "reason": found.reasons,
                "related_to": pd.Series(related, dtype=object),
                "gain": found.gains,
                "q_value": found.q_values,
                "direction": DIRECTIONS[found.directions],
                "remark": found.remarks,
            }
        )
