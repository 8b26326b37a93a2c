"""Sieve's ranking of the columns, on each training fold."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from sklearn.base import clone

from featsieve.comparison.data import SplitTable
from featsieve.comparison.running.parallel import FoldJob, run_jobs, step
from featsieve.comparison.splits import Fold
from featsieve.selectors.sieve import Sieve
from featsieve.selectors.sizing import SizeRules
from featsieve.table import Dataset


@dataclass(frozen=True)
class ColumnRanking:
    """The result of one fit of Sieve, from which a selection of any size can be read.

    Attributes
    ----------
    columns : the positions that may be kept, best first. Those of `keep` lead.
    usable : all usable columns, which are more if `max_correlation` has ruled some out.
    sets : for each member of a set of `together`, the whole set.
    n_forced : how many columns `keep` names, with their sets.
    own_size : the size that Sieve chose by its own models, if it was left to choose.
    """

    columns: np.ndarray
    usable: np.ndarray
    sets: dict[int, list[int]]
    n_forced: int
    own_size: int | None

    @classmethod
    def fit(cls, sieve: Sieve, data: Dataset, table: SplitTable, choose_size: bool = False) -> Self:
        """Rank the columns of `data`, which holds some or all of the table's rows.

        With `choose_size`, Sieve also finds `own_size`, unless it has a `max_correlation`.
        """
        rules = SizeRules.from_options(table.coded.codebook, None, None, sieve.keep, sieve.together)
        # Only the selection obeys a limit on correlation, so under one it must go on to the end.
        is_limited = sieve.max_correlation is not None
        choose_size = choose_size and not is_limited
        n_forced = len(rules.forced)
        n_features: int | float | None = max(n_forced, 1)  # the quickest fit that ranks them all
        if choose_size:
            n_features = None
        elif is_limited or sieve.together is not None:  # a set may not fit in a small size
            n_features = 1.0  # a share: all usable columns
        fitted = clone(sieve).set_params(n_features=n_features).fit(data)
        return cls(
            columns=fitted.selected_ if is_limited else fitted.ranked_,
            usable=fitted.ranked_,
            sets=rules.sets,
            n_forced=n_forced,
            own_size=len(fitted.selected_) if choose_size else None,
        )

    def first(self, size: int) -> np.ndarray:
        """Return the best `size` columns, and more if that is needed to complete a set."""
        kept: set[int] = set()
        for column in self.columns.tolist():
            if len(kept) >= size:
                break
            kept.update(self.sets.get(column, [column]))
        return np.array(sorted(kept), int)


def rank_each_fold(sieve: Sieve, table: SplitTable, folds: list[Fold]) -> list[ColumnRanking]:
    """Rank the columns on each fold's training rows. On the first, Sieve also chooses a size."""

    def rank(fold: Fold) -> ColumnRanking:
        with step("sieve"):  # its warnings are dropped, since the fit to all rows gives them too
            return ColumnRanking.fit(sieve, table.subset(fold.train), table, fold is folds[0])

    jobs = [FoldJob(partial(rank, fold)) for fold in folds]
    run_jobs(jobs, "ranking in each fold", table.n_cells)
    return [job.result for job in jobs]
