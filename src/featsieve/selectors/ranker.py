"""The base of the methods that order columns, and have no rule of their own for where to stop.

A column shows a signal if its test against the target has a q-value of at most 5%. Its relevance
is its mutual information with the target, once it is cut into bins.
"""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from featsieve.errors import Message, Option
from featsieve.information.statistics import Statistics
from featsieve.picks import Picks, Request
from featsieve.selectors.base import Selector

MAX_DEFAULT_SIZE = 20


def default_request(request: Request, has_signal: np.ndarray) -> Request:
    """The request with a size, if it has none.

    That size counts the columns of `keep` and those that the mask `has_signal` marks, up to
    MAX_DEFAULT_SIZE. It is at least 1, and never too small for `keep`.
    """
    if request.size is not None:
        return request
    n_wanted = len(request.keep) + len(request.others(np.flatnonzero(has_signal)))
    size = max(min(n_wanted, MAX_DEFAULT_SIZE), len(request.keep), 1)
    return replace(request, size=size)


def default_stop(n_signals: int) -> Message:
    """The text of `stop_` for the default size, if this many columns show a signal."""
    if n_signals >= MAX_DEFAULT_SIZE:
        subject = f"At least {MAX_DEFAULT_SIZE} columns show"
    else:
        subject = "1 column shows" if n_signals == 1 else f"{n_signals} columns show"
    return Message(
        f"{subject} a signal beyond chance. Without ",
        Option("n_features"),
        f", that many are kept, up to {MAX_DEFAULT_SIZE}.",
    )


class Ranker(Selector):
    """A selector that implements `_rank`, and by default keeps as many columns as show a signal."""

    nested = True

    @abstractmethod
    def _rank(self, stats: Statistics, request: Request) -> Picks:
        """Pick up to `request.size` columns, which is never None here, best first."""

    def _select(self, stats: Statistics, request: Request) -> Picks:
        if request.size is not None:
            return self._rank(stats, request)
        # Where signals abound, the most relevant columns settle the size, and the rest go untested.
        has_many_to_rank = np.count_nonzero(stats.relevance) >= 2 * MAX_DEFAULT_SIZE
        if has_many_to_rank and stats.count_signals(MAX_DEFAULT_SIZE) == MAX_DEFAULT_SIZE:
            picks = self._rank(stats, default_request(request, stats.relevance > 0))
            picks.stop = default_stop(MAX_DEFAULT_SIZE)
            return picks

        # A column with a weak trend may be left in one bin. It has a signal, yet no information.
        # The method cannot rank it, so `fewest` has the base class add it afterwards.
        can_be_ranked = stats.has_signal & (stats.relevance > 0)
        picks = self._rank(stats, default_request(request, can_be_ranked))
        picks.fewest = default_request(request, stats.has_signal).size or 0
        picks.stop = default_stop(int(stats.has_signal.sum()))
        return picks
