"""Entropies and mutual information given the adjusted columns.

The rows are divided into strata by those columns. They are stored in parts: one in memory, or many
on a cluster. `Strata.parts` has a stratified copy of each part, whose "class" is the pair (stratum,
class), so that counting by class there counts within each stratum.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import entr

from featsieve.information.provider import Provider, Work
from featsieve.information.statistics import SignificanceTests, Statistics
from featsieve.information.strata import Strata
from featsieve.table.codebook import Codebook
from featsieve.table.coded import Part, level_totals


class ConditionalStatistics(Statistics):
    """Each measure is the weighted mean of those within the strata, as in I(x; y | stratum).

    The other arguments are those of `Statistics`. Its measure of a count table is already weighted
    by the table's share of all rows, so a sum over the strata is their weighted mean.
    """

    def __init__(
        self,
        codebook: Codebook,
        provider: Provider,
        missing: str,
        make_tests: Callable[[Statistics], SignificanceTests],
        strata: Strata,
    ) -> None:
        self.strata = strata
        self.n_strata = strata.count
        super().__init__(codebook, provider, missing, make_tests)

    @cached_property
    def _tables(self) -> np.ndarray:
        """(levels, strata, classes) The counts, with the levels of all columns one after another.

        Missing values stay a level, or are shared out or left out, as the policy `missing` says.
        """
        return self._without_gaps(self.strata.margins).reshape(-1, self.n_strata, self.n_classes)

    @cached_property
    def _entropies(self) -> np.ndarray:
        """(columns,) H(column | stratum)."""
        counts = self._tables.sum(axis=2)
        sizes = self._sum_over_levels(counts)
        return self._in_bits(self._sum_over_levels(entr(counts)) - entr(sizes))

    def _sum_over_levels(self, by_level: np.ndarray) -> np.ndarray:
        """From (levels, ...) to (columns, ...)."""
        return np.asarray(np.add.reduceat(by_level, self.codebook.starts[:-1]))

    def _in_bits(self, by_stratum: np.ndarray) -> np.ndarray:
        """From (columns, strata) entropies in nats, times the strata's sizes, to their mean."""
        return np.asarray(by_stratum.sum(axis=1) / self.codebook.total / np.log(2))

    def _measure_relevance(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Three arrays (columns,): I(x; y | stratum) as counted, then less its bias, and the SU.

        SU is the symmetric uncertainty, 2 I / (H(x | stratum) + H(y | stratum)), of the second.
        """
        counted = self._information_with_class(self._tables, self.codebook.levels)
        relevance = self._bias_corrected(counted)
        class_counts = self._sum_over_levels(self._tables)
        sizes = class_counts.sum(axis=2)
        class_entropies = self._in_bits(entr(class_counts).sum(axis=2) - entr(sizes))
        return counted, relevance, 2 * relevance / (self._entropies + class_entropies).clip(1e-9)

    def _bias_corrected(self, counted: np.ndarray) -> np.ndarray:
        """`counted` (columns,) in bits, less the bias of binned numbers: df / 2n nats.

        df is the sum over the strata of (levels seen - 1) (classes seen - 1). Without strata, MDL
        binning would have charged a number for its bins. A tenth always remains, so that a column
        with a weak signal is not taken for one with none.
        """
        codebook = self.codebook
        n_levels = self._sum_over_levels(self._tables.sum(axis=2) > 0)  # (columns, strata)
        # Any one column's counts, with its gaps, hold all rows.
        first_column = self.strata.margins[: codebook.levels[0]].reshape(
            -1, *self._tables.shape[1:]
        )
        n_classes = np.count_nonzero(first_column.sum(axis=0), axis=1)  # (strata,)
        df = (n_levels - 1).clip(0) @ (n_classes - 1).clip(0)
        by_chance = df / (2 * self.evidence.effective_rows * np.log(2))
        is_binned = ~codebook.nominal & (codebook.distinct > 2)
        return np.where(is_binned, np.maximum(counted - by_chance, counted / 10), counted)

    def _information_with_class(self, tables: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """I(x; y | stratum) for each of some count tables, which lie one after another.

        Table t is (heights[t], strata, classes), where x has `heights[t]` levels.
        """
        by_stratum = tables.reshape(-1, self.n_strata, self.n_classes).transpose(1, 0, 2)
        found = super()._information_with_class(by_stratum, np.tile(heights, self.n_strata))
        return np.asarray(found.reshape(self.n_strata, -1).sum(axis=0))

    def _information_between(self, tables: np.ndarray, a: np.ndarray, b: np.ndarray) -> Any:
        """I(a; b | stratum) and the symmetric uncertainty, for each pair of columns a[t] and b[t].

        `tables` holds their counts one after another, each (a's levels, b's levels, strata).
        """
        heights = np.tile(self.codebook.levels[a], self.n_strata)
        widths = np.tile(self.codebook.levels[b], self.n_strata)
        by_stratum = self._measure(tables.reshape(-1, self.n_strata).T, heights, widths)[0]
        mutual = by_stratum.reshape(self.n_strata, -1).sum(axis=0)
        return mutual, 2 * mutual / (self._entropies[a] + self._entropies[b]).clip(1e-9)

    def _pair_counter(self) -> tuple[Work, tuple[Any, ...]]:
        """The function that counts pairs in one part, and the arguments that follow `by_class`."""
        return _count_pairs, (self.strata.parts,)


def _count_pairs(
    part: Part, first: np.ndarray, second: np.ndarray, by_class: bool, stratified: Part
) -> np.ndarray:
    """The count table of each pair of columns `first[t]` and `second[t]`, in one flat array.

    A table is (first's levels, second's levels, strata), with an axis of classes if `by_class`.
    `stratified` is the stratified copy of `part`.
    """
    tables = stratified.count(first, second, by_class=True)
    return tables if by_class else level_totals(tables.reshape(-1, part.rows.n_classes))
