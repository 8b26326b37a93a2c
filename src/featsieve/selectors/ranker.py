"""The base of the methods that order columns, and have no rule of their own for where to stop."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from featsieve.errors import Message, Option
from featsieve.information.statistics import Statistics
from featsieve.picks import Picks, Request
from featsieve.selectors.base import Selector

DEFAULT_MOST = 20


def default_request(request: Request, with_signal: np.ndarray) -> Request:
    """Without `n_features`: as many columns as show a signal, up to DEFAULT_MOST."""
    if request.size is not None:
        return request
    others = len(request.others(np.flatnonzero(with_signal)))
    size = max(min(len(request.keep) + others, DEFAULT_MOST), len(request.keep), 1)
    return replace(request, size=size)


def default_stop(with_signal: np.ndarray) -> Message:
    count = int(with_signal.sum())
    shown = "1 column shows" if count == 1 else f"{count:,} columns show"
    return Message(
        f"{shown} a signal beyond chance. Without ", Option("n_features"),
        f", that many are kept, up to {DEFAULT_MOST}.",
    )  # fmt: skip


class Ranker(Selector):
    nested = True

    @abstractmethod
    def _rank(self, stats: Statistics, request: Request) -> Picks: ...

    def _select(self, stats: Statistics, request: Request) -> Picks:
        if request.size is not None:
            return self._rank(stats, request)
        # The criteria read bins, so a column with a trend but no cut is added afterwards.
        picks = self._rank(
            stats, default_request(request, stats.has_signal & (stats.relevance > 0))
        )
        picks.fewest = default_request(request, stats.has_signal).size or 0
        picks.stop = default_stop(stats.has_signal)
        return picks
