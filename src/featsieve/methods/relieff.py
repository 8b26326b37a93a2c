"""ReliefF."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve.algorithms.picks import TOLERANCE, Picks, Request, ranking, top
from featsieve.algorithms.relieff import relieff, weighed_columns
from featsieve.methods.base import Method
from featsieve.methods.options import check_number, generator
from featsieve.methods.rankers import default_request, default_stop
from featsieve.statistics.information import Statistics

ALL_ROWS_UP_TO = 10_000
SAMPLED_PROBES = 2_000


@dataclass(eq=False, repr=False, kw_only=True)
class ReliefF(Method):
    """Kononenko's ReliefF: favour columns that differ between near rows of different classes.

    It works on raw values, with Weka's differences for gaps, so `binning` and `missing` do not
    change its weights, which are `scores_`.

    Parameters
    ----------
    n_neighbors : int
        How many nearest rows of each class to compare a probe row with.
    n_probes : int, optional
        How many probe rows to draw. By default all rows up to 10,000, and 2,000 beyond that.
    random_state : int, Generator or None
        Seeds the draw.
    """

    n_neighbors: int = 10
    n_probes: int | None = None
    random_state: Any = 0

    criterion = "ReliefF weight"
    weighs_redundancy = False

    def _check(self) -> None:
        check_number("n_neighbors", self.n_neighbors, 1, whole=True)
        check_number("n_probes", self.n_probes, 1, whole=True, optional=True)
        generator(self.random_state)

    def _reads_values(self) -> bool:
        return True

    def _select(self, stats: Statistics, request: Request) -> Picks:
        n_rows = stats.scheme.n_rows
        count = self.n_probes or (n_rows if n_rows <= ALL_ROWS_UP_TO else SAMPLED_PROBES)
        probes = np.arange(n_rows)
        if count < n_rows:
            probes = np.sort(generator(self.random_state).choice(n_rows, count, False))
        n_neighbors = min(int(self.n_neighbors), max(n_rows, round(stats.scheme.total)))
        self.scores_ = relieff(stats, n_neighbors, probes)
        columns = ranking(stats.relevance, weighed_columns(stats))  # relevance breaks ties
        if request.size is not None:
            return top(self.scores_, columns, request)
        with_signal = self._has_signal(stats)
        picks = top(self.scores_, columns, default_request(request, with_signal))
        picks.stop = default_stop(with_signal)
        return picks

    def _relevance(self, stats: Statistics) -> np.ndarray:
        return self.scores_

    def _has_signal(self, stats: Statistics) -> np.ndarray:
        """A positive weight, and either a signal of its own or a weight that stands out."""
        weights = self.scores_[stats.scheme.usable]
        if not len(weights):
            return stats.has_signal
        # Noise weighs about 0, so the negative weights show how far it spreads.
        negative = weights[weights < -TOLERANCE]
        spread = np.sqrt(np.mean(negative**2)) if len(negative) else 0
        chance = max(
            spread * (3 + np.sqrt(2 * np.log(len(weights)))), 0.5 * stats.scheme.total**-0.5
        )
        return np.asarray((self.scores_ > TOLERANCE) & (stats.has_signal | (self.scores_ > chance)))

    def _found_signal(self, stats: Statistics, picks: Picks) -> bool:
        return stats.any_signal or bool(self._has_signal(stats).any())
