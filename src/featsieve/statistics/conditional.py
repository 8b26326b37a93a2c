"""The same statistics, given the columns that are adjusted for."""

from functools import cached_property
from typing import Any

import numpy as np

from featsieve.statistics import chance
from featsieve.statistics.information import Statistics
from featsieve.statistics.provider import Provider, Work, total
from featsieve.statistics.strata import Strata
from featsieve.table.coded import Part
from featsieve.table.evidence.tails import log_tail_of_products
from featsieve.table.scheme import Scheme


def _count(
    part: Part, first: np.ndarray, second: np.ndarray, by_class: bool, layered: Part
) -> np.ndarray:
    tables = layered.count(first, second, True)
    return tables if by_class else tables.reshape(-1, part.rows.n_classes).sum(axis=1)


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
            np.add.reduceat(totals, starts), np.add.reduceat(_xlogx(totals), starts)
        )

    def _entropy(self, sizes: np.ndarray, cells: np.ndarray) -> np.ndarray:
        return np.asarray((_xlogx(sizes) - cells).sum(axis=-1) / self.scheme.total)

    def _relevances(self) -> tuple[np.ndarray, np.ndarray]:
        relevance = self._with_class(self._tables, self.scheme.levels)
        classes = np.add.reduceat(self._tables, self.scheme.starts[:-1])
        left = self._entropy(classes.sum(axis=2), _xlogx(classes).sum(axis=2))
        return relevance, 2 * relevance / (self._entropies + left).clip(1e-9)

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
        """The better of a G-test within the strata and of Cochran, Mantel and Haenszel's test."""
        scheme, log_p = self.scheme, np.zeros(len(self.scheme))
        if len(columns := np.flatnonzero(self.relevance > 0)):
            tables = self.strata.margins[scheme.level_numbers(columns)]
            tables = tables.reshape(-1, self.n_strata, self.n_classes)
            tests = self._by_counts(columns, tables), self._by_trend(columns, tables)
            # Two tests, and a third share for what the strata leave of the adjusted columns.
            log_p[columns] = (np.minimum(*tests) + np.log(3)).clip(max=0)
        return log_p

    @property
    def any_signal(self) -> bool:
        return bool(self.has_signal.any())

    def _by_counts(self, columns: np.ndarray, tables: np.ndarray) -> np.ndarray:
        sizes, worth = self.scheme.levels[columns], self.evidence.worth(columns)
        owners = np.arange(len(columns)).repeat(sizes)
        freedom, mean = np.zeros((2, len(columns)))
        for table in tables.transpose(1, 0, 2):
            classes, totals = table[: sizes[0]].sum(axis=0), table.sum(axis=1)
            rows = np.append(totals * worth[owners], classes.sum() * worth)
            means = chance.mean_g(rows, classes / classes.sum())
            mean += np.bincount(owners, means[: len(owners)]) - means[len(owners) :]
            freedom += (np.bincount(owners, totals > 0) - 1) * (np.count_nonzero(classes) - 1)
        statistic = np.log(4) * self.scheme.total * worth * self.relevance[columns]
        return chance.g_test(statistic, freedom, mean, int(self.scheme.usable.sum()))

    def _by_trend(self, columns: np.ndarray, tables: np.ndarray) -> np.ndarray:
        """Of a number's bins or a column's two levels, against the classes or their heights."""
        scheme, heights = self.scheme, self.target.heights
        sizes = scheme.levels[columns]
        starts = sizes.cumsum() - sizes
        x = (np.arange(len(tables)) - starts.repeat(sizes))[:, None, None]
        tables[(starts + sizes - 1)[scheme.has_gaps[columns]]] = 0
        counts, sums, squares = (np.add.reduceat(tables * x**power, starts) for power in range(3))
        n = counts.sum(axis=2, keepdims=True).clip(1e-300)
        shares, means = counts / n, sums.sum(axis=2, keepdims=True) / n
        unit = scheme.total / self.evidence.rows
        spread = (squares.sum(axis=2, keepdims=True) - n * means**2) * n / (n - unit).clip(unit)
        excess, weighed = (sums - counts * means).sum(axis=1), shares * spread
        variance = weighed.sum(axis=1)[..., None] * np.eye(self.n_classes)
        variance -= weighed.transpose(0, 2, 1) @ shares
        axes = np.eye(self.n_classes)[:, 1:] if heights is None else heights[:, None]
        excess, variance = excess @ axes, axes.T @ variance @ axes
        variance += np.eye(axes.shape[1]) * 1e-9 * scheme.total
        statistic = (excess * np.linalg.solve(variance, excess[..., None])[..., 0]).sum(axis=1)
        totals = tables.sum(axis=(1, 2))
        rarest = np.minimum.reduceat(np.where(totals > 0, totals, np.inf), starts) / scheme.total
        skew = np.sqrt((1 / rarest - sizes).clip(0) / self.evidence.rows)
        skew *= (scheme.class_weights.min() / scheme.total) ** -0.5 - 1
        statistic = statistic.clip(0) * self.evidence.worth(columns)
        has_order = ~scheme.nominal[columns] | (scheme.distinct[columns] == 2)
        return np.asarray(log_tail_of_products(axes.shape[1], statistic * has_order, skew))


def _xlogx(counts: np.ndarray) -> np.ndarray:
    return np.asarray(counts * np.log2(counts.clip(1e-300)))
