"""The rough-set reduct, alone and after canonical correlation analysis."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve.algorithms import cca
from featsieve.algorithms.picks import TOLERANCE, Picks, Request, ranking
from featsieve.algorithms.reduct import dependency, reduct
from featsieve.errors import OptionError
from featsieve.methods.base import Method
from featsieve.methods.options import check_choice, check_flag, check_number
from featsieve.statistics.correlation import affordable
from featsieve.statistics.information import Statistics
from featsieve.table.columns import find_columns


@dataclass(eq=False, repr=False, kw_only=True)
class RoughSetReduct(Method):
    """Few columns that tell the classes apart as well as all columns do.

    `dependency_` is the share of rows that the kept columns resolve, `significance_` what is lost
    from it when one column is left out of the whole table, and `core_` the positions of the
    columns with any significance.

    Parameters
    ----------
    search : {"significance", "greedy"}
        Add columns by falling significance, or the best one at each step.
    tolerance : float
        Stop this far short of the dependency of all columns.
    prune : bool
        Afterwards drop columns until none can go.
    """

    search: str = "significance"
    tolerance: float = 0.0
    prune: bool = False

    criterion = "dependency"

    def _check(self) -> None:
        check_choice("search", self.search, ("significance", "greedy"))
        check_number("tolerance", self.tolerance, 0, 1)
        check_flag("prune", self.prune)

    def _select(self, stats: Statistics, request: Request) -> Picks:
        return self._reduce(stats, request, ranking(stats.su, stats.live))

    def _reduce(self, stats: Statistics, request: Request, columns: np.ndarray) -> Picks:
        found = reduct(stats, request, columns, self.search, self.tolerance, self.prune)
        self.significance_ = found.significance
        self.core_ = np.flatnonzero(found.significance > TOLERANCE)
        return found.picks

    def _found_signal(self, stats: Statistics, picks: Picks) -> bool:
        # Columns may matter only together. Then a few resolve far more rows than they have cells.
        cells = np.log(stats.scheme.levels[picks.columns]).sum()
        resolves = len(picks) > 1 and picks.scores[-1] > 0.5
        return stats.any_signal or (resolves and cells <= np.log(stats.scheme.total / 2))

    def _fit(self, stats: Statistics) -> None:
        super()._fit(stats)
        known = self.path_[-1]
        self.dependency_ = dependency(stats, self.selected_) if np.isnan(known) else float(known)


def find_views(stats: Statistics, views: Any) -> tuple[np.ndarray, np.ndarray]:
    """The usable columns of each view."""
    scheme = stats.scheme
    allowed = affordable(stats, np.flatnonzero(scheme.usable))
    if views is None:
        return cca.halves(allowed)
    if isinstance(views, str) or not np.iterable(views) or len(views := list(views)) != 2:
        raise OptionError("views must be two lists of columns.")
    first, second = (find_columns(view, scheme.header, len(scheme), "views") for view in views)
    if not (len(first) and len(second)) or np.isin(first, second).any():
        raise OptionError("Each of the two views needs a column, and they may share none.")
    return first[np.isin(first, allowed)], second[np.isin(second, allowed)]


def check_canonical(granularity: Any, ridge: Any) -> None:
    check_number("granularity", granularity, 0, whole=True, optional=True)
    check_number("ridge", ridge, 0, optional=True)


@dataclass(eq=False, repr=False, kw_only=True)
class CCAReduct(RoughSetReduct):
    """The reduct of what is left once canonical correlation has found repeated columns.

    After Shang, Li and Wu. It has the parameters and attributes of `RoughSetReduct`, and the
    canonical correlations as `correlations_`.

    Parameters
    ----------
    granularity : int, optional
        How many of the most correlated canonical pairs lose a column. By default half of them;
        0 gives the plain reduct.
    views : two lists of names or positions, optional
        By default the first and second half of the usable columns.
    min_correlation : float
        A pair loses a column only if its two columns are at least this correlated.
    ridge : float, optional
        Added to the variances. By default columns / rows where that exceeds a half, else none.
    """

    granularity: int | None = None
    views: Any = None
    min_correlation: float = 0.5
    ridge: float | None = None

    def _check(self) -> None:
        super()._check()
        check_canonical(self.granularity, self.ridge)
        check_number("min_correlation", self.min_correlation, 0, 1)

    def _reads_values(self) -> bool:
        return True

    def _select(self, stats: Statistics, request: Request) -> Picks:
        first, second = find_views(stats, self.views)
        dropped: dict[int, int] = {}
        self.correlations_, columns = np.zeros(0), ranking(stats.su, stats.live)
        if len(first) and len(second):
            found = cca.canonical(stats, first, second, self.ridge)
            self.correlations_ = found.correlations
            count = cca.pairs_to_merge(found, self.granularity)
            dropped = cca.repeated_columns(stats, found, count, self.min_correlation, request.keep)
            if count:
                left = np.setdiff1d(stats.live, list(dropped))
                columns = cca.varied_order(stats, found, left, request.keep)
        picks = self._reduce(stats, request, columns)
        picks.stands_for = dropped
        return picks
