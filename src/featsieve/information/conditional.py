"""Entropies and mutual information given the adjusted columns."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import entr

from featsieve.information.provider import Provider, Work, total
from featsieve.information.statistics import SignificanceTests, Statistics
from featsieve.information.strata import Strata
from featsieve.table.codebook import Codebook
from featsieve.table.coded import Part, level_totals


class ConditionalStatistics(Statistics):
    """Each measure is the weighted mean of those within the strata, as in I(x; y | stratum)."""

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

    def gather_stratified(self, work: Work, *arguments: Any) -> Any:
        return total(self.provider, _work_on_stratified, self.strata.parts, work, *arguments)

    @cached_property
    def _tables(self) -> np.ndarray:
        """The counts, as (levels, strata, classes)."""
        return self._without_gaps(self.strata.margins).reshape(-1, self.n_strata, self.n_classes)

    @cached_property
    def _entropies(self) -> np.ndarray:
        """(columns,) H(column | stratum)."""
        counts = self._tables.sum(axis=2)
        sizes = self._sum_over_levels(counts)
        return self._in_bits(self._sum_over_levels(entr(counts)) - entr(sizes))

    def _sum_over_levels(self, by_level: np.ndarray) -> np.ndarray:
        return np.asarray(np.add.reduceat(by_level, self.codebook.starts[:-1]))

    def _in_bits(self, by_stratum: np.ndarray) -> np.ndarray:
        """From (columns, strata) entropies in nats, times the strata's sizes, to their mean."""
        return np.asarray(by_stratum.sum(axis=1) / self.codebook.total / np.log(2))

    def _measure_relevance(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        counted = self._information_with_class(self._tables, self.codebook.levels)
        relevance = self._less_chance(counted)
        class_counts = self._sum_over_levels(self._tables)
        sizes = class_counts.sum(axis=2)
        class_entropies = self._in_bits(entr(class_counts).sum(axis=2) - entr(sizes))
        return counted, relevance, 2 * relevance / (self._entropies + class_entropies).clip(1e-9)

    def _less_chance(self, counted: np.ndarray) -> np.ndarray:
        """The information of numbers, less the df / 2n nats that chance gives to their bins.

        Without strata, MDL would have charged them for the bins. A tenth always remains, so that
        a column with a weak signal is not taken for one with none.
        """
        codebook = self.codebook
        n_levels = self._sum_over_levels(self._tables.sum(axis=2) > 0)
        n_classes = np.count_nonzero(self._tables[: codebook.levels[0]].sum(axis=0), axis=1)
        df = (n_levels - 1).clip(0) @ (n_classes - 1).clip(0)
        by_chance = df / (2 * self.evidence.effective_rows * np.log(2))
        is_binned = ~codebook.nominal & (codebook.distinct > 2)
        return np.where(is_binned, np.maximum(counted - by_chance, counted / 10), counted)

    def _information_with_class(self, tables: np.ndarray, heights: np.ndarray) -> np.ndarray:
        by_stratum = tables.reshape(-1, self.n_strata, self.n_classes).transpose(1, 0, 2)
        found = super()._information_with_class(by_stratum, np.tile(heights, self.n_strata))
        return np.asarray(found.reshape(self.n_strata, -1).sum(axis=0))

    def _information_between(self, tables: np.ndarray, a: np.ndarray, b: np.ndarray) -> Any:
        heights = np.tile(self.codebook.levels[a], self.n_strata)
        widths = np.tile(self.codebook.levels[b], self.n_strata)
        by_stratum = self._measure(tables.reshape(-1, self.n_strata).T, heights, widths)[0]
        mutual = by_stratum.reshape(self.n_strata, -1).sum(axis=0)
        return mutual, 2 * mutual / (self._entropies[a] + self._entropies[b]).clip(1e-9)

    def _pair_counter(self) -> tuple[Work, tuple[Any, ...]]:
        return _count_pairs, (self.strata.parts,)


def _count_pairs(
    part: Part, first: np.ndarray, second: np.ndarray, by_class: bool, stratified: Part
) -> np.ndarray:
    """The tables of pairs in each stratum. `stratified` is `part` as `Strata.parts` has it."""
    tables = stratified.count(first, second, True)
    return tables if by_class else level_totals(tables.reshape(-1, part.rows.n_classes))


def _work_on_stratified(part: Part, stratified: Part, work: Work, *arguments: Any) -> Any:
    return work(stratified, *arguments)
