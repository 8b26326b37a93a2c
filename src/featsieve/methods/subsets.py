"""The methods that choose a subset by symmetric uncertainty."""

from dataclasses import dataclass

import numpy as np

from featsieve.algorithms.cfs import cfs
from featsieve.algorithms.elimination import fcbf, su_p
from featsieve.algorithms.picks import Picks, Request
from featsieve.methods.base import Method
from featsieve.methods.options import check_choice, check_flag, check_number
from featsieve.statistics.information import Statistics


class UncertaintyMethod(Method):
    criterion = "symmetric uncertainty"

    def _relevance(self, stats: Statistics) -> np.ndarray:
        return stats.su


@dataclass(eq=False, repr=False, kw_only=True)
class FCBF(UncertaintyMethod):
    """Yu and Liu's fast correlation-based filter.

    Drops each column that a more relevant one says as much about as the target does.

    Parameters
    ----------
    min_relevance : float
        Only columns with a greater symmetric uncertainty are considered.
    """

    min_relevance: float = 0.0

    def _check(self) -> None:
        check_number("min_relevance", self.min_relevance, 0, 1)

    def _select(self, stats: Statistics, request: Request) -> Picks:
        return fcbf(stats, request, self.min_relevance)


@dataclass(eq=False, repr=False, kw_only=True)
class SUP(UncertaintyMethod):
    """SU-P: symmetric uncertainty with partial correlation (Su, Hu and Zhao).

    Drops each column that is still correlated with a more relevant one once the target is
    accounted for. The threshold that was used is `threshold_`.

    Parameters
    ----------
    min_relevance : float
        Only columns with a greater symmetric uncertainty are considered.
    threshold : float or "relevance", optional
        The partial correlation above which a column is dropped. By default the mean symmetric
        uncertainty with the target; "relevance" gives each column its own.
    correlation : {"su", "pearson"}
        Symmetric uncertainty, or the pooled within-class correlation of the values.
    """

    min_relevance: float = 0.0
    threshold: float | str | None = None
    correlation: str = "su"

    def _check(self) -> None:
        check_number("min_relevance", self.min_relevance, 0, 1)
        check_choice("correlation", self.correlation, ("su", "pearson"))
        if isinstance(self.threshold, str):
            check_choice("threshold", self.threshold, ("relevance",))
        else:
            check_number("threshold", self.threshold, -1, 1, optional=True)

    def _reads_values(self) -> bool:
        return self.correlation == "pearson"

    def _select(self, stats: Statistics, request: Request) -> Picks:
        picks, self.threshold_ = su_p(
            stats, request, self.min_relevance, self.threshold, self.correlation
        )
        return picks


@dataclass(eq=False, repr=False, kw_only=True)
class CFS(UncertaintyMethod):
    """Hall's correlation-based feature selection, by best-first search.

    Finds the subset with the best ratio of relevance to redundancy, which is `merit_`.

    Parameters
    ----------
    locally_predictive : bool
        Afterwards add each column that says more of the target than of any kept column.
    """

    locally_predictive: bool = False

    criterion = "merit"

    def _check(self) -> None:
        check_flag("locally_predictive", self.locally_predictive)

    def _select(self, stats: Statistics, request: Request) -> Picks:
        picks, self.merit_ = cfs(stats, request, self.locally_predictive)
        return picks
