"""Keep a ranking from holding two columns that are too alike."""

from dataclasses import dataclass

import numpy as np

from featsieve.sieve.problem import Problem
from featsieve.table.likeness import likeness

BATCH = 128  # columns that are compared in one call, which is far quicker than one call for each


@dataclass(frozen=True)
class CorrelationLimit:
    """`limit` is `Sieve`'s `max_correlation`. It holds on all rows of a table in memory.

    Likeness is a rank correlation, Cramer's V or a correlation ratio, by the columns' kinds. A set
    of the option `together` is given by its first column, and all its members are compared.
    """

    problem: Problem
    limit: float | None

    def are_too_alike(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """(len(first), len(second)) Is each of the columns `first` too like each of `second`?"""
        if self.limit is None:
            return np.zeros((len(first), len(second)), bool)
        stand_in = self.problem.stand_in  # for each column, the first of its set, or itself
        first_members = np.flatnonzero(np.isin(stand_in, first))
        second_members = np.flatnonzero(np.isin(stand_in, second))
        raw = self.problem.sample.raw
        alike = likeness(raw, None, first_members, second_members, self.limit) > self.limit + 1e-9
        # From members back to sets: two sets are too alike if any two of their members are.
        in_first = (stand_in[first_members] == first[:, None]).astype(np.float32)
        in_second = (stand_in[second_members] == second[:, None]).astype(np.float32)
        return np.asarray(in_first @ alike @ in_second.T > 0)

    def apply(self, ranked: np.ndarray, n_kept: int, n_wanted: int) -> np.ndarray:
        """The `ranked` columns without those that are too like an earlier one that stays.

        The first `n_kept` stay in any case. The result may end once it has `n_wanted`.
        """
        if self.limit is None:
            return ranked
        accepted = ranked[:n_kept]
        for start in range(n_kept, len(ranked), BATCH):
            if len(accepted) >= n_wanted:
                break
            batch = ranked[start : start + BATCH]
            compared = np.append(accepted, batch)
            too_alike = self.are_too_alike(batch, compared)
            stays = np.arange(len(compared)) < len(accepted)
            for place, is_too_alike in enumerate(too_alike, len(accepted)):
                stays[place] = not (is_too_alike & stays).any()
            accepted = compared[stays]
        return accepted
