"""The same statistics, given the columns that are adjusted for."""

from functools import cached_property
from typing import Any

import numpy as np

from featsieve.information.provider import Provider, Work, total
from featsieve.information.statistics import Statistics
from featsieve.information.strata import Strata
from featsieve.information.stratified import xlogx
from featsieve.table.coded import Part, level_totals
from featsieve.table.scheme import Scheme


def _count(
    part: Part, first: np.ndarray, second: np.ndarray, by_class: bool, layered: Part
) -> np.ndarray:
    tables = layered.count(first, second, True)
    return tables if by_class else level_totals(tables.reshape(-1, part.rows.n_classes))


def _on_layered(part: Part, layered: Part, work: Work, *arguments: Any) -> Any:
    return work(layered, *arguments)


class ConditionalStatistics(Statistics):
    """Every information is the sum of those within the strata, as in I(x; y | strata)."""

    def __init__(self, scheme: Scheme, provider: Provider, missing: str, strata: Strata) -> None:
        self.strata, self.n_strata, self._counter = strata, strata.count, (_count, strata.parts)
        super().__init__(scheme, provider, missing)

    @property
    def by_stratum(self) -> np.ndarray:
        return self.strata.margins.reshape(-1, self.n_strata, self.n_classes)

    def gather_stratified(self, work: Work, *arguments: Any) -> Any:
        return total(self.provider, _on_layered, self.strata.parts, work, *arguments)

    @cached_property
    def _tables(self) -> np.ndarray:
        """Levels x strata x classes."""
        return self._without_gaps(self.strata.margins).reshape(-1, self.n_strata, self.n_classes)

    @cached_property
    def _entropies(self) -> np.ndarray:
        """Each column's, given the strata."""
        totals, starts = self._tables.sum(axis=2), self.scheme.starts[:-1]
        return self._entropy(
            np.add.reduceat(totals, starts), np.add.reduceat(xlogx(totals), starts)
        )

    def _entropy(self, sizes: np.ndarray, cells: np.ndarray) -> np.ndarray:
        return np.asarray((xlogx(sizes) - cells).sum(axis=-1) / self.scheme.total)

    def _relevances(self) -> tuple[np.ndarray, np.ndarray]:
        self._counted = self._with_class(self._tables, self.scheme.levels) * self.scheme.live
        relevance = self._less_chance(self._counted)
        classes = np.add.reduceat(self._tables, self.scheme.starts[:-1])
        left = self._entropy(classes.sum(axis=2), xlogx(classes).sum(axis=2))
        return relevance, 2 * relevance / (self._entropies + left).clip(1e-9)

    def _less_chance(self, counted: np.ndarray) -> np.ndarray:
        """MDL would have charged numbers for their bins, so here they lose what chance gives.

        What is left is at least the information that the column's test implies.
        """
        scheme, occupied = self.scheme, self._tables.sum(axis=2) > 0
        classes = np.count_nonzero(self._tables[: scheme.levels[0]].sum(axis=0), axis=1)
        freedom = (np.add.reduceat(occupied, scheme.starts[:-1]) - 1).clip(0) @ (classes - 1).clip(
            0
        )
        per_nat = self.evidence.inflation / self.evidence.rows / np.log(2)
        left = np.maximum(
            counted - freedom / 2 * per_nat, np.minimum(-self.strata.log_p * per_nat, counted)
        )
        return np.where(scheme.nominal | (scheme.distinct <= 2), counted, left)

    def _with_class(self, tables: np.ndarray, heights: np.ndarray) -> np.ndarray:
        by_stratum = tables.reshape(-1, self.n_strata, self.n_classes).transpose(1, 0, 2)
        found = super()._with_class(by_stratum, np.tile(heights, self.n_strata))
        return np.asarray(found.reshape(self.n_strata, -1).sum(axis=0))

    def _between(self, tables: np.ndarray, a: np.ndarray, b: np.ndarray) -> Any:
        sizes = (np.tile(self.scheme.levels[side], self.n_strata) for side in (a, b))
        found = self._measure(tables.reshape(-1, self.n_strata).T, *sizes)[0]
        mutual = found.reshape(self.n_strata, -1).sum(axis=0)
        return mutual, 2 * mutual / (self._entropies[a] + self._entropies[b]).clip(1e-9)

    @cached_property
    def log_p(self) -> np.ndarray:
        return self.strata.log_p

    def _rough_log_p(self) -> np.ndarray:
        return self.log_p

    @property
    def any_signal(self) -> bool:
        return bool(self.has_signal.any())
