"""What a fit leaves behind for its explanation, and the samples of rows that this reads.

A column is given by its position. It is usable, or a candidate, unless it is constant, empty or an
identifier, or has another role. An adjusted column is a confounder that the user named.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featsieve.diagnostics import population_shift
from featsieve.explanation.breakdown import affordable_rows
from featsieve.inference.pvalues import FALSE_DISCOVERY_RATE
from featsieve.information.provider import LocalProvider
from featsieve.information.statistics import Statistics
from featsieve.picks import Picks, Selection
from featsieve.sample import Sample, draw_sample
from featsieve.table import Dataset
from featsieve.table.codebook import Codebook
from featsieve.table.screening import IDENTIFIER, USABLE

# Validation fits the selector again in each fold, so its sample is small.
VALIDATION_CELLS = 1 << 19
VALIDATION_ROWS = 2_000, 6_000  # the bounds on its rows
MAX_CELLS = 1 << 24  # for memory's sake, a very wide table gives fewer rows, down to FEWEST_ROWS
FEWEST_ROWS = 500
SEED = 0  # not the selector's own, so that all selectors are scored on the same rows and folds

# Fits the selector again. It takes a table, the positions of its nominal columns, and a size that
# overrides the selector's own or None. It returns the kept columns.
Refit = Callable[[Dataset, list[int], int | None], list[int]]


@dataclass(frozen=True)
class Significance:
    """The test of each column by itself against the target. Arrays span all columns."""

    p_values: np.ndarray
    q_values: np.ndarray
    directions: np.ndarray  # 1 if the target rises with the column, -1 if it falls, else 0

    @property
    def has_signal(self) -> np.ndarray:
        """For each column, is its test significant at the false discovery rate?"""
        return self.q_values <= FALSE_DISCOVERY_RATE


class FittedState:
    """The result of a fit, with the coded table that it came from.

    Nothing is computed here until it is asked for, unless the table is on a cluster.

    Parameters
    ----------
    stats : Statistics
        Of the coded table, in which each value is replaced by the number of its bin or label.
    picks, selection : Picks, Selection
        The method's answer, and the columns that were kept of it.
    scores : array of shape (columns,)
        The selector's `scores_`.
    weighs_redundancy : bool
        Does the method ask what a column adds to others, or judge each by itself?
    refit : callable
        See `Refit`.
    """

    def __init__(
        self,
        stats: Statistics,
        picks: Picks,
        selection: Selection,
        scores: np.ndarray,
        weighs_redundancy: bool,
        refit: Refit,
    ) -> None:
        self._stats = stats
        self.codebook: Codebook = stats.codebook  # what is known of each column and the target
        self.relevance: np.ndarray = stats.relevance  # (columns,) I(column; target)
        self.picks = picks
        self.selection = selection
        self.scores = scores
        self.leaks: dict[int, str] = {}  # why each probable leak is one; the checks come later
        self.weighs_redundancy = weighs_redundancy
        self.refit = refit
        self._is_remote = stats.provider.remote
        if self._is_remote:
            self._leave_cluster()

    @cached_property
    def kept(self) -> np.ndarray:
        """The kept columns in order, less those that no model could use, such as a constant."""
        columns = np.array(self.selection.columns, int)
        screened = self.codebook.screened[columns]  # why each was set aside, or USABLE
        return np.asarray(columns[(screened == USABLE) | (screened == IDENTIFIER)])

    @cached_property
    def is_dropped(self) -> np.ndarray:
        """For each column, was it a candidate that was not kept?"""
        is_dropped = self.codebook.usable.copy()
        is_dropped[self.kept] = False
        return np.asarray(is_dropped)

    @cached_property
    def sampled_columns(self) -> np.ndarray:
        """The candidates, the kept and the adjusted columns, in rising order."""
        is_sampled = self.codebook.usable.copy()
        is_sampled[self.kept] = True
        is_sampled[self.codebook.adjusted] = True
        return np.flatnonzero(is_sampled)

    @cached_property
    def tests(self) -> Significance:
        """The method's own tests if it has any, and otherwise those that all selectors share."""
        picks = self.picks
        stats = self._stats
        return Significance(
            p_values=stats.p_values if picks.p_values is None else picks.p_values,
            q_values=stats.q_values if picks.q_values is None else picks.q_values,
            directions=stats.directions if picks.directions is None else picks.directions,
        )

    @cached_property
    def remarks(self) -> dict[int, str]:
        """What the method has to say of single columns."""
        find_more = self.picks.deferred_remarks
        return self.picks.remarks | (find_more(self._stats) if find_more else {})

    @cached_property
    def shift(self) -> np.ndarray:
        """Each column's population stability index; NaN without an order."""
        shift = population_shift(self._stats)
        return np.full(len(self.codebook), np.nan) if shift is None else shift

    @cached_property
    def small_sample(self) -> Sample:
        """The rows for work that reads every column."""
        n_columns = max(len(self.sampled_columns), 1)
        n_rows = int(np.clip(VALIDATION_CELLS // n_columns, *VALIDATION_ROWS))
        if not _is_sparse(self._stats):
            n_rows = min(n_rows, max(MAX_CELLS // n_columns, FEWEST_ROWS))
        return self._draw(n_rows)

    @cached_property
    def large_sample(self) -> Sample:
        """The rows on which the kept columns are described."""
        return self.sample(affordable_rows(len(self.selection)))

    def sample(self, n_rows: int) -> Sample:
        """About `n_rows` rows, for work that reads only a few columns.

        From a cluster, only the small sample was fetched.
        """
        if self._is_remote or self.small_sample.is_complete:
            return self.small_sample
        return self._draw(n_rows)

    def _draw(self, n_rows: int) -> Sample:
        columns = np.union1d(self.sampled_columns, self.selection.columns).astype(int)
        return draw_sample(self._stats, columns, n_rows, SEED)

    def _leave_cluster(self) -> None:
        """Fetch what will be needed. The cluster may be gone by the time it is asked for, and
        until then the statistics would keep the coded table in the workers' memory."""
        for name in ("tests", "remarks", "shift", "small_sample"):
            getattr(self, name)
        del self._stats


def _is_sparse(stats: Statistics) -> bool:
    raw = stats.provider.part.raw if isinstance(stats.provider, LocalProvider) else None
    return raw is not None and raw.sparse is not None
