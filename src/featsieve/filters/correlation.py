"""Correlation matrices of standardised columns, and their eigenvalues.

A table that is wider than long never gets a columns x columns matrix. The work is done on its
scaled rows R instead, for which the correlations are `R.T @ R`.

A `Part` is all the rows in memory, or one partition on a cluster. `values(part, rows)` gives some
of its rows with each column at mean 0 and variance 1. `total(provider, work, ...)` runs
`work(part, ...)` on every part, and adds or merges the results. `codebook.total` is the weight of
all rows.
"""

import numpy as np

from featsieve.filters.standardised import BLOCK_CELLS, Standardised, row_blocks
from featsieve.information.provider import total
from featsieve.information.statistics import Statistics
from featsieve.table.coded import Part

MAX_SIDE = 4_000  # eigenproblems are cubic, so a table that is larger on both sides loses columns


def is_wide(stats: Statistics, columns: np.ndarray) -> bool:
    return stats.codebook.n_rows < len(columns)


def cap_columns(stats: Statistics, columns: np.ndarray) -> np.ndarray:
    """The columns, or the MAX_SIDE most relevant ones if rows and columns both exceed that."""
    if min(stats.codebook.n_rows, len(columns)) <= MAX_SIDE:
        return columns
    # A column that was left in one bin has no relevance, so add the gain of its best cut.
    relevance = (stats.relevance + stats.codebook.split_gain)[columns]
    order = np.argsort(-relevance.round(10), kind="stable")
    return np.sort(columns[order[:MAX_SIDE]])


def correlation_matrix(stats: Statistics, values: Standardised) -> np.ndarray:
    """The correlations of all pairs of columns: (n_columns, n_columns)."""
    return np.asarray(total(stats.provider, _gram_matrix, values) / stats.codebook.total)


def scaled_rows(stats: Statistics, values: Standardised) -> np.ndarray:
    """The (n_rows, n_columns) matrix R for which `R.T @ R` is the correlation matrix."""
    rows = total(stats.provider, _weighted_rows, values, merge=_stack)
    rows /= np.sqrt(stats.codebook.total)
    return np.asarray(rows)


def eigendecomposition(stats: Statistics, values: Standardised) -> tuple[np.ndarray, np.ndarray]:
    """The correlation matrix's eigenvalues, falling, and its loadings (n_columns, n_eigenvalues).

    A loading vector is an eigenvector times the square root of its eigenvalue.
    """
    if is_wide(stats, values.columns):
        return eigendecomposition_of_rows(scaled_rows(stats, values))
    eigenvalues, eigenvectors = np.linalg.eigh(correlation_matrix(stats, values))
    eigenvalues = eigenvalues[::-1].clip(0)
    return eigenvalues, eigenvectors[:, ::-1] * np.sqrt(eigenvalues)


def eigendecomposition_of_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `eigendecomposition` for `rows.T @ rows`, through the smaller `rows @ rows.T`."""
    eigenvalues, eigenvectors = np.linalg.eigh(rows @ rows.T)
    return eigenvalues[::-1].clip(0), rows.T @ np.ascontiguousarray(eigenvectors[:, ::-1])


def within_class_correlations(
    stats: Statistics, values: Standardised, positions: np.ndarray
) -> np.ndarray:
    """Pooled within-class correlations of the columns at `positions` with all columns.

    The result is (len(positions), n_columns), and NaN for a column that is constant in each class.
    """
    sums = total(stats.provider, _class_sums, values, positions)
    products, (squares,), class_sums = np.split(sums, [len(positions), len(positions) + 1])

    # A sum of products within classes is the total one less that between the class means.
    between = class_sums / np.sqrt(stats.codebook.class_weights)[:, None]
    within_products = products - between[:, positions].T @ between
    deviation = np.sqrt(np.maximum(squares - (between**2).sum(axis=0), 0))
    deviation[deviation < 1e-6 * np.sqrt(stats.codebook.total)] = np.nan
    return np.asarray(within_products / np.outer(deviation[positions], deviation))


def _weighted_block(part: Part, values: Standardised, rows: slice) -> np.ndarray:
    """Some rows' values, each row times the square root of its weight."""
    block = values(part, rows)
    if len(part.rows.weights):
        block *= np.sqrt(part.rows.weights[rows])[:, None]
    return block


def _gram_matrix(part: Part, values: Standardised) -> np.ndarray:
    n_columns = len(values.columns)
    gram = np.zeros((n_columns, n_columns))
    # A block is larger than the matrix that it is added to, or the additions would dominate.
    n_cells = min(max(1 << 16, 2 * n_columns**2), 2 * BLOCK_CELLS)
    for rows in row_blocks(part, n_columns, n_cells):
        block = _weighted_block(part, values, rows)
        gram += block.T @ block
    return gram


def _weighted_rows(part: Part, values: Standardised) -> np.ndarray:
    matrix = np.empty((len(part.rows), len(values.columns)))
    for rows in row_blocks(part, len(values.columns)):
        matrix[rows] = _weighted_block(part, values, rows)
    return matrix


def _stack(upper: np.ndarray, lower: np.ndarray) -> np.ndarray:
    return np.vstack([upper, lower])


def _class_sums(part: Part, values: Standardised, positions: np.ndarray) -> np.ndarray:
    """Weighted sums over the rows, stacked as (len(positions) + 1 + n_classes, n_columns).

    First come each column's products with those at `positions`, then its squares, and then its
    values in each class.
    """
    n_classes = part.rows.n_classes
    weights = part.rows.full_weights
    sums = np.zeros((len(positions) + 1 + n_classes, len(values.columns)))
    for rows in row_blocks(part, len(values.columns), BLOCK_CELLS):
        block = values(part, rows)
        weighted = block * weights[rows, None]
        in_class = part.rows.classes[rows] == np.arange(n_classes)[:, None]
        products = block[:, positions].T @ weighted
        squares = (weighted * block).sum(axis=0)
        sums += np.vstack([products, squares, in_class @ weighted])
    return sums
