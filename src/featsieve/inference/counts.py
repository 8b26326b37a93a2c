"""The score test from the coded table's counts, which reads no rows.

For independent rows of equal weight, the counts of levels by classes already hold the sums of the
residuals at each level. A level is a bin or a label of a column, and a class is one of the target.

A target is `ordered` only if its classes are bins of a quantity, and is then tested as a trend in
their ranks (`heights`). Two labels are tested the same way. More labels are tested as unordered,
and also as a trend if they have ranks, as whole numbers and an ordered category do.
"""

import math

import numpy as np
from scipy.special import ndtri

from featsieve.inference.pvalues import combine
from featsieve.inference.responses import MAX_WIDTH, Aspect, whitening
from featsieve.inference.shapes import Shape
from featsieve.inference.shuffles import ShuffleTest
from featsieve.inference.weighting import ASPECT_PRIOR, SHAPE_PRIOR
from featsieve.table.codebook import Codebook
from featsieve.table.coded import start_offsets


def bound_log_p(codebook: Codebook, column: int, bits: float) -> float:
    """A quick upper bound on the log p of a column that has so many `bits` about the classes.

    `bits` is the mutual information. The result is Chernoff's bound for the G statistic, with the
    degrees of freedom doubled to cover sparse cells. As in `CountTest.log_p`, it is corrected for
    the places at which cuts could lie, and merged labels get p = 1.
    """
    n_levels = int(codebook.populated[column])
    distinct = int(codebook.distinct[column])
    half_g = math.log(2) * codebook.total * bits
    df = (n_levels - 1) * (codebook.target.n_classes - 1)
    are_merged = codebook.nominal[column] and n_levels - codebook.has_gaps[column] < distinct
    if half_g <= df or not df or are_merged:
        return 0.0
    charge = int(codebook.n_cuts[column]) * math.log(max(distinct - 1, 1))
    return df * (1 + math.log(half_g / df)) - half_g + charge


class CountTest:
    """Tests of the columns of `codebook`, whose rows must be independent and of equal weight."""

    def __init__(self, codebook: Codebook) -> None:
        self.codebook = codebook
        target = codebook.target
        self._residuals = {}  # by aspect: (classes, k)
        if target.heights is not None:  # the classes' ranks, if they have an order
            self._residuals[Aspect.MAIN] = self._whitened(self._rank_scores(target.heights))
        if target.heights is None or (not target.ordered and target.n_classes > 2):
            self._residuals[Aspect.LABELS] = self._whitened(self._indicators())

    def sees_all_values(self) -> np.ndarray:
        """For each column of the table, do the counts hold all that its values could show?

        They do if it is nominal or has two values, none were merged, and the target was not binned.
        """
        codebook = self.codebook
        has_labels = codebook.nominal | (codebook.distinct <= 2)
        return np.asarray(has_labels & self._is_uncut() & (not codebook.target.ordered))

    def log_p(self, columns: np.ndarray) -> np.ndarray:
        """Each column's log p, from tests of all its levels together and of the best one alone.

        A cut that was chosen to suit the target gets Bonferroni's correction for all its places.
        """
        codebook = self.codebook
        counts, totals, starts = self._tables(columns)
        log_p: list[np.ndarray] = []
        weights = []
        for aspect, residuals in self._residuals.items():
            test = ShuffleTest(residuals, codebook.class_weights, codebook.total - 1, False)
            log_p += test.levels_log_p(counts @ residuals, totals, starts)
            weights += [
                ASPECT_PRIOR[aspect] * SHAPE_PRIOR[shape]
                for shape in (Shape.ALL_LABELS, Shape.ONE_LABEL)
            ]
        joined = combine(np.array(log_p), np.array(weights)[:, None] / sum(weights))
        n_places = np.maximum(codebook.distinct[columns] - 1, 1)
        joined += codebook.n_cuts[columns] * (codebook.split_gain[columns] > 0) * np.log(n_places)
        # Labels that were merged by their targets would look related whatever they are.
        are_merged = codebook.nominal[columns] & ~self._is_uncut()[columns]
        return np.where(are_merged, 0, joined.clip(max=0))

    def directions(self, columns: np.ndarray) -> np.ndarray:
        """For each column, 1 if the target's mean only rises along its bins, -1 if it only falls.

        It is 0 otherwise, and where the classes have no order.
        """
        codebook = self.codebook
        found = np.zeros(len(columns), int)
        if Aspect.MAIN not in self._residuals:
            return found
        counts, totals, starts = self._tables(columns)
        sizes = codebook.levels[columns]
        is_bin = totals > 0
        is_bin[(starts + sizes - 1)[codebook.has_gaps[columns]]] = False
        owners = np.arange(len(columns)).repeat(sizes)[is_bin]
        means = counts[is_bin] @ self._residuals[Aspect.MAIN][:, 0] / totals[is_bin]
        steps = np.sign(np.diff(means)) * (owners[1:] == owners[:-1])
        rises = np.bincount(owners[1:], steps == 1, len(columns)) > 0
        falls = np.bincount(owners[1:], steps == -1, len(columns)) > 0
        return np.asarray(rises.astype(int) - falls)

    def _is_uncut(self) -> np.ndarray:
        """For each column of the table, has each distinct value a level of its own?"""
        codebook = self.codebook
        return np.asarray(codebook.distinct + codebook.has_gaps == codebook.populated)

    def _tables(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The counts (levels, classes) of the columns, their totals, and each one's first level."""
        levels = self.codebook.level_numbers(columns)
        starts = start_offsets(self.codebook.levels[columns])[:-1]
        return self.codebook.margins[levels], self.codebook.totals[levels], starts

    def _rank_scores(self, heights: np.ndarray) -> np.ndarray:
        """(classes, 1) The normal score of each class's middle rank."""
        order = np.argsort(heights)
        shares = self.codebook.class_weights[order] / self.codebook.total
        scores = np.empty((len(heights), 1))
        scores[order, 0] = ndtri((shares.cumsum() - shares / 2).clip(1e-9, 1 - 1e-9))
        return scores

    def _indicators(self) -> np.ndarray:
        """(classes, k) An indicator for each class. Beyond MAX_WIDTH, classes share them."""
        by_size = np.argsort(-self.codebook.class_weights, kind="stable").argsort()
        return np.eye(min(len(by_size), MAX_WIDTH))[by_size % MAX_WIDTH]

    def _whitened(self, by_class: np.ndarray) -> np.ndarray:
        """The columns of `by_class` (classes, k), centred and made uncorrelated over the rows."""
        shares = self.codebook.class_weights / self.codebook.total
        centred = by_class - shares @ by_class
        centred /= np.sqrt(shares @ centred**2).clip(1e-12)
        return np.asarray(centred @ whitening((centred.T * shares) @ centred, 1e-12))
