"""Correlations of standardised features, from whichever side of the table is smaller."""

from typing import Any

import numpy as np

from featsieve.filters.features import BLOCK_CELLS, Features, row_blocks
from featsieve.information.provider import total
from featsieve.information.statistics import Statistics
from featsieve.table.coded import Part

MAX_SIDE = 4_000  # eigenproblems are cubic, so a table long on both sides gives up columns


def correlations(stats: Statistics, features: Features) -> np.ndarray:
    """The columns x columns matrix."""
    return np.asarray(total(stats.provider, _gram, features) / stats.scheme.total)


def root(stats: Statistics, features: Features) -> np.ndarray:
    """A rows x columns matrix R with `R.T @ R` the correlations, for tables wider than long."""
    rows = total(stats.provider, _rows, features, merge=_stack)
    rows /= np.sqrt(stats.scheme.total)
    return np.asarray(rows)


def is_wide(stats: Statistics, columns: np.ndarray) -> bool:
    return stats.scheme.n_rows < len(columns)


def affordable(stats: Statistics, columns: np.ndarray) -> np.ndarray:
    """The columns, or the MAX_SIDE most relevant if rows and columns both exceed that."""
    if min(stats.scheme.n_rows, len(columns)) <= MAX_SIDE:
        return columns
    relevance = (stats.relevance + stats.scheme.split_gain)[columns]
    return np.sort(columns[np.argsort(-relevance.round(10), kind="stable")[:MAX_SIDE]])


def spectrum(stats: Statistics, features: Features) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues of the correlations, falling, and eigenvectors times their roots."""
    if is_wide(stats, features.columns):
        return root_spectrum(root(stats, features))
    values, vectors = np.linalg.eigh(correlations(stats, features))
    values = values[::-1].clip(0)
    return values, vectors[:, ::-1] * np.sqrt(values)


def root_spectrum(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same for `rows.T @ rows`, which is never built."""
    values, vectors = np.linalg.eigh(rows @ rows.T)
    return values[::-1].clip(0), rows.T @ np.ascontiguousarray(vectors[:, ::-1])


def within_class(stats: Statistics, features: Features, leaders: np.ndarray) -> np.ndarray:
    """Pooled within-class correlations of the features at `leaders` with all of them."""
    sums = total(stats.provider, _class_sums, features, leaders)
    cross, squares, by_class = sums[: len(leaders)], sums[len(leaders)], sums[len(leaders) + 1 :]
    between = by_class / np.sqrt(stats.scheme.class_weights)[:, None]
    spread = np.sqrt(np.maximum(squares - (between**2).sum(axis=0), 0))
    spread[spread < 1e-6 * np.sqrt(stats.scheme.total)] = np.nan  # constant within each class
    return np.asarray((cross - between[:, leaders].T @ between) / np.outer(spread[leaders], spread))


def _weighted(part: Part, features: Features, slots: slice) -> np.ndarray:
    values = features(part, slots)
    if len(part.rows.weights):
        values *= np.sqrt(part.rows.weights[slots])[:, None]
    return values


def _gram(part: Part, features: Features) -> np.ndarray:
    width = len(features.columns)
    gram = np.zeros((width, width))
    for slots in row_blocks(part, width, min(max(1 << 16, 2 * width**2), 2 * BLOCK_CELLS)):
        values = _weighted(part, features, slots)
        gram += values.T @ values
    return gram


def _rows(part: Part, features: Features) -> np.ndarray:
    rows = np.empty((len(part.rows), len(features.columns)))
    for slots in row_blocks(part, len(features.columns)):
        rows[slots] = _weighted(part, features, slots)
    return rows


def _stack(upper: np.ndarray, lower: np.ndarray) -> np.ndarray:
    return np.vstack([upper, lower])


def _class_sums(part: Part, features: Features, leaders: np.ndarray) -> Any:
    rows, masses = part.rows, part.rows.masses
    sums = np.zeros((len(leaders) + 1 + rows.n_classes, len(features.columns)))
    for slots in row_blocks(part, len(features.columns), BLOCK_CELLS):
        values = features(part, slots)
        weighted = values * masses[slots, None]
        member = rows.classes[slots] == np.arange(rows.n_classes)[:, None]
        squares = (weighted * values).sum(axis=0)
        sums += np.vstack([values[:, leaders].T @ weighted, squares, member @ weighted])
    return sums
