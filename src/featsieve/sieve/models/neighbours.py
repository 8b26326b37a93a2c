"""A vote of near rows, with each row left out in turn. It sees features that matter together."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from featsieve.kernels.leave_one_out import level_distances, neighbour_shares
from featsieve.sieve import settings
from featsieve.sieve.models.class_table import ClassTable
from featsieve.table.coded import start_offsets


@dataclass(frozen=True)
class Neighbours:
    """A model of some features of a table with n rows.

    Another row's vote weighs exp(-sharpness x squared distance), where the sharpness falls as
    features are added. A number adds the squared difference of the two rows' normal scores to that
    distance, and labels add 2 where they differ.
    """

    table: ClassTable
    distances: np.ndarray  # (n, n) squared; infinite from a row to itself
    n_features: int = 0

    @classmethod
    def of_no_features(cls, table: ClassTable) -> Self:
        return cls(table, np.diag(np.full(len(table.classes), np.inf, np.float32)))

    def plus(self, feature: int) -> "Neighbours":
        """The model with one more feature."""
        table = self.table
        levels = slice(table.starts[feature], table.starts[feature + 1])
        between = level_distances(table.positions[levels], table.is_uninformative[levels])
        codes = table.codes[feature]
        added = between.astype(np.float32).take(codes, axis=1)[codes]
        return Neighbours(table, self.distances + added, self.n_features + 1)

    def information_with(self, features: np.ndarray) -> np.ndarray:
        """For each of `features`, the held-out bits a row if it alone were added."""
        table = self.table
        n_rows = len(table.classes)
        sharpness = settings.SHARPNESS * (self.n_features + 1) ** -0.75
        # (n, n) The votes under the features so far, relative to that of each row's nearest.
        votes = self.distances.min(axis=1, keepdims=True) - self.distances
        votes *= sharpness
        np.exp(votes.clip(-40, out=votes), out=votes)
        np.fill_diagonal(votes, 0)
        votes *= table.weights.astype(np.float32)

        shares = np.empty((len(features), n_rows))  # of each row's votes, from its own class
        class_starts = start_offsets(np.bincount(table.classes))
        scratch = np.empty((257, max(n_rows, 256)), np.float32)  # for up to 256 levels
        neighbour_shares(
            table.codes, features, table.starts, table.positions, table.is_uninformative,
            sharpness, votes, class_starts, scratch, shares,
        )  # fmt: skip
        own_priors = table.priors[table.classes]
        chances = (1 - settings.PRIOR_VOTE) * shares + settings.PRIOR_VOTE * own_priors
        return table.bits(np.log(chances) @ table.weights)
