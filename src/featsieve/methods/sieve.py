"""Sieve, the default method."""

from dataclasses import dataclass
from typing import Any

from featsieve.algorithms.picks import Picks, Request
from featsieve.algorithms.sieve import sieve
from featsieve.methods.base import Method
from featsieve.methods.options import check_number, generator
from featsieve.statistics.information import Statistics

FINE_BINS = 12


@dataclass(eq=False, repr=False, kw_only=True)
class Sieve(Method):
    """The default: few columns that predict well, and a size of its own choosing.

    Adds the column, or the pair of columns, that tells most about rows that are left out, and
    stops when none adds enough. `path_` is that information, in bits, after each pick. The search
    reads numbers in 12 quantile bins; `binning` decides `scores_` and the tests of chance.

    Parameters
    ----------
    min_gain : float
        The bits that a column must add. It is scaled down for a target of under one bit.
    random_state : int, Generator or None
        Seeds the choice of the rows that are scored in a long table.
    """

    min_gain: float = 0.0048
    random_state: Any = 0

    criterion = "held-out information (bits)"
    fine_bins = FINE_BINS

    def _check(self) -> None:
        check_number("min_gain", self.min_gain, 0)
        generator(self.random_state)

    def _select(self, stats: Statistics, request: Request) -> Picks:
        assert stats.fine is not None
        seed = int(generator(self.random_state).integers(1 << 62))
        picks, self._saw_signal = sieve(stats, stats.fine, request, self.min_gain, seed)
        return picks

    def _found_signal(self, stats: Statistics, picks: Picks) -> bool:
        return self._saw_signal
