"""The methods that order columns, and have no rule of their own for where to stop."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from featsieve.algorithms import greedy
from featsieve.algorithms.picks import Picks, Request, top
from featsieve.methods.base import Method
from featsieve.methods.options import check_choice
from featsieve.statistics.information import Statistics

DEFAULT_MOST = 20


def default_request(request: Request, with_signal: np.ndarray) -> Request:
    """Without `n_features`: as many columns as show a signal, up to DEFAULT_MOST."""
    if request.size is not None:
        return request
    others = len(request.others(np.flatnonzero(with_signal)))
    size = max(min(len(request.keep) + others, DEFAULT_MOST), len(request.keep), 1)
    return Request(size, request.keep)


def default_stop(with_signal: np.ndarray) -> str:
    return (
        f"Columns with a signal beyond chance: {with_signal.sum():,}. "
        f"Without n_features that many are kept, up to {DEFAULT_MOST}."
    )


class Ranker(Method):
    @abstractmethod
    def _rank(self, stats: Statistics, request: Request) -> Picks: ...

    def _select(self, stats: Statistics, request: Request) -> Picks:
        if request.size is not None:
            return self._rank(stats, request)
        picks = self._rank(stats, default_request(request, stats.has_signal))
        picks.stop = default_stop(stats.has_signal)
        return picks


class InfoGain(Ranker):
    """Rank columns by their mutual information with the target, in bits."""

    criterion = "information gain (bits)"
    weighs_redundancy = False

    def _rank(self, stats: Statistics, request: Request) -> Picks:
        scores = self._relevance(stats)
        return top(scores, np.flatnonzero(scores > 0), request)


class SymmetricUncertainty(InfoGain):
    """Rank columns by 2 I(x; y) / (H(x) + H(y)), which does not favour many levels."""

    criterion = "symmetric uncertainty"

    def _relevance(self, stats: Statistics) -> np.ndarray:
        return stats.su


@dataclass(eq=False, repr=False, kw_only=True)
class MRMR(Ranker):
    """Maximum relevance and minimum redundancy (Peng, Long and Ding).

    Parameters
    ----------
    form : {"difference", "quotient"}
        Subtract a column's mean information with the picks from its relevance, or divide by it.
    """

    form: str = "difference"

    criterion = "relevance against redundancy"

    def _check(self) -> None:
        check_choice("form", self.form, ("difference", "quotient"))

    def _rank(self, stats: Statistics, request: Request) -> Picks:
        criterion = greedy.MRMR_QUOTIENT if self.form == "quotient" else greedy.MRMR_DIFFERENCE
        return greedy.forward(stats, request, criterion)


class CMIM(Ranker):
    """Fleuret's conditional mutual information maximisation.

    Picks the column whose least information about the target, given any one pick, is greatest.
    """

    criterion = "least conditional information (bits)"

    def _rank(self, stats: Statistics, request: Request) -> Picks:
        return greedy.forward(stats, request, greedy.CMIM)


class JMI(Ranker):
    """Yang and Moody's joint mutual information.

    Picks the column whose pairs with the picks say most about the target, in sum.
    """

    criterion = "summed joint information (bits)"

    def _rank(self, stats: Statistics, request: Request) -> Picks:
        return greedy.forward(stats, request, greedy.JMI)
