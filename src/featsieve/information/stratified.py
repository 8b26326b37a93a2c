"""Tests of chance within strata."""

import numpy as np

from featsieve import threads
from featsieve.information import chance
from featsieve.table.coded import level_totals
from featsieve.table.evidence.tails import log_tail_of_products
from featsieve.table.scheme import Scheme

BATCH_CELLS = 1 << 22


def stratified_log_p(scheme: Scheme, margins: np.ndarray) -> np.ndarray:
    """For each column, the better of a G-test and of Cochran, Mantel and Haenszel's test.

    `margins` is levels x strata x classes. Each test gets a third of the rate, and so does what
    the strata leave of the adjusted columns.
    """
    log_p, live = np.zeros(len(scheme)), np.flatnonzero(scheme.live)
    cells = margins[0].size * int(scheme.levels[live].max(initial=1)) + scheme.target.n_classes**2
    for columns in (live[span] for span in threads.spans(len(live), BATCH_CELLS // cells)):
        tables = margins[scheme.level_numbers(columns)]
        tests = _by_counts(scheme, columns, tables), _by_trend(scheme, columns, tables)
        log_p[columns] = np.minimum(*tests) + np.log(3)
    return log_p.clip(max=0)


def xlogx(counts: np.ndarray) -> np.ndarray:
    return np.asarray(counts * np.log2(counts.clip(1e-300)))


def _by_counts(scheme: Scheme, columns: np.ndarray, tables: np.ndarray) -> np.ndarray:
    sizes, worth = scheme.levels[columns], scheme.evidence.worth(columns)
    owners = np.arange(len(columns)).repeat(sizes)
    bits, freedom, mean = np.zeros((3, len(columns)))
    for table in np.ascontiguousarray(tables.transpose(1, 0, 2)):
        classes, totals = table[: sizes[0]].sum(axis=0), level_totals(table)
        bits += np.bincount(owners, level_totals(xlogx(table)) - xlogx(totals))
        bits += xlogx(classes.sum()) - xlogx(classes).sum()
        rows = np.append(totals * worth[owners], classes.sum() * worth)
        means = chance.mean_g(rows, classes / classes.sum())
        mean += np.bincount(owners, means[: len(owners)]) - means[len(owners) :]
        freedom += (np.bincount(owners, totals > 0) - 1) * (np.count_nonzero(classes) - 1)
    statistic = np.log(4) * worth * bits.clip(0)
    return chance.g_test(statistic, freedom, mean, int(scheme.usable.sum()))


def _over_classes(tables: np.ndarray) -> np.ndarray:
    return level_totals(tables.reshape(-1, tables.shape[2])).reshape(len(tables), -1, 1)


def _by_trend(scheme: Scheme, columns: np.ndarray, tables: np.ndarray) -> np.ndarray:
    """Of a number's bins or a column's two levels, against the classes or their heights."""
    evidence, heights, k = scheme.evidence, scheme.target.heights, scheme.target.n_classes
    sizes = scheme.levels[columns]
    starts = sizes.cumsum() - sizes
    x = (np.arange(len(tables)) - starts.repeat(sizes))[:, None, None]
    tables[(starts + sizes - 1)[scheme.has_gaps[columns]]] = 0
    counts, sums, squares = (np.add.reduceat(tables * x**power, starts) for power in range(3))
    n = _over_classes(counts).clip(1e-300)
    shares, means = counts / n, _over_classes(sums) / n
    unit = scheme.total / evidence.rows
    spread = (_over_classes(squares) - n * means**2) * n / (n - unit).clip(unit)
    excess, weighed = np.einsum("jsc->jc", sums - counts * means), shares * spread
    variance = np.einsum("jsc->jc", weighed)[..., None] * np.eye(k)
    variance -= weighed.transpose(0, 2, 1) @ shares
    axes = np.eye(k)[:, 1:] if heights is None else heights[:, None]
    excess, variance = excess @ axes, axes.T @ variance @ axes
    variance += np.eye(axes.shape[1]) * 1e-9 * scheme.total
    statistic = (excess * np.linalg.solve(variance, excess[..., None])[..., 0]).sum(axis=1)
    totals = level_totals(tables.reshape(len(tables), -1))
    rarest = np.minimum.reduceat(np.where(totals > 0, totals, np.inf), starts) / scheme.total
    skew = np.sqrt((1 / rarest - sizes).clip(0) / evidence.rows)
    skew *= (scheme.class_weights.min() / scheme.total) ** -0.5 - 1
    statistic = statistic.clip(0) * evidence.worth(columns)
    has_order = ~scheme.nominal[columns] | (scheme.distinct[columns] == 2)
    return np.asarray(log_tail_of_products(axes.shape[1], statistic * has_order, skew))
