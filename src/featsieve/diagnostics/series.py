"""Columns and the target as standardised series of numbers, and measures of such series."""

import numpy as np
import pandas as pd

from featsieve.diagnostics.rows import Excerpt
from featsieve.table.codebook import Codebook

MOST_CLASSES = 16  # the commonest, which stand for a target of more
SIGNIFICANT = 3.0  # standard errors


def standardised(matrix: np.ndarray) -> np.ndarray:
    """Each column with mean 0 and variance 1, or all 0 if it is constant."""
    centred = matrix - matrix.mean(axis=0)
    spread = np.sqrt(np.mean(centred**2, axis=0))
    return np.asarray(centred / np.where(spread > 1e-9, spread, np.inf))


def ranks(values: np.ndarray) -> np.ndarray:
    """The standardised ranks of each column of (n_rows, n_columns). A gap ranks lowest."""
    return standardised(pd.DataFrame(values).rank(na_option="top").to_numpy())


def group_means(groups: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """(n_groups, n_columns) means of `matrix`, for `groups` numbered from 0; 0 for an empty one."""
    n_columns = matrix.shape[1]
    sizes = np.bincount(groups)
    cells = groups.astype(np.int64)[:, None] * n_columns + np.arange(n_columns)
    sums = np.bincount(cells.ravel(), matrix.ravel(), len(sizes) * n_columns)
    return np.asarray(sums.reshape(len(sizes), n_columns) / np.maximum(sizes, 1)[:, None])


def target_matrix(codebook: Codebook, excerpt: Excerpt) -> np.ndarray:
    """(n_rows, k) The target's classes as standardised columns.

    If the classes are two, or have an order as the bins of a number do, the one column is the
    class's number. Otherwise there is an indicator for each of the MOST_CLASSES commonest.
    """
    if codebook.target.ordered or codebook.target.n_classes == 2:
        return standardised(excerpt.classes[:, None].astype(float))
    commonest = np.argsort(-codebook.class_weights, kind="stable")[:MOST_CLASSES]
    return standardised((excerpt.classes[:, None] == commonest).astype(float))


def target_series(codebook: Codebook, excerpt: Excerpt) -> np.ndarray:
    """(n_rows,) The target as one standardised series, for an excerpt whose rows are in order.

    A single number gives its ranks. Classes, several outputs and survival times give the column
    of `target_matrix` with the highest autocorrelation at lag 1.
    """
    if excerpt.outcomes is not None and not codebook.target.is_compound:
        return ranks(excerpt.outcomes)[:, 0]
    matrix = target_matrix(codebook, excerpt)
    lag_one_products = (matrix[1:] * matrix[:-1]).sum(axis=0)
    return matrix[:, np.argmax(lag_one_products)]


def column_series(values: np.ndarray, nominal: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The standardised ranks of `values` (n_rows, n_columns).

    A column that the mask `nominal` marks is ranked by each label's mean of `target` (n_rows,).
    """
    values = values.copy()
    for j in np.flatnonzero(nominal):
        levels = pd.factorize(values[:, j], use_na_sentinel=False)[0]
        values[:, j] = group_means(levels, target[:, None])[levels, 0]
    return ranks(values)


def lagged_correlations(columns: np.ndarray, others: np.ndarray, n_lags: int) -> np.ndarray:
    """(n_lags, n_columns) correlations of `columns[t]` with `others[t - lag]`, from lag 0.

    Both are standardised, of shape (n_rows, n_columns); `others` may have one column.
    """
    n_padded = 1 << (len(columns) + n_lags).bit_length()  # so that no lag wraps around
    spectrum = np.fft.rfft(columns, n_padded, axis=0) * np.fft.rfft(others, n_padded, axis=0).conj()
    return np.fft.irfft(spectrum, n_padded, axis=0)[:n_lags] / len(columns)


def holds_from_step_to_step(columns: np.ndarray, target: np.ndarray) -> np.ndarray:
    """(n_columns,) Do a column's changes from one row to the next follow those of the target?

    They do if the changes correlate beyond chance, and at least half as well as the values do.
    A relation that comes from shared drift, or from the target's own past, does not. `columns` is
    (n_rows, n_columns) and `target` (n_rows,).
    """
    of_values = standardised(columns).T @ standardised(target) / len(target)
    of_changes = standardised(np.diff(columns, axis=0)).T @ standardised(np.diff(target))
    of_changes *= np.sign(of_values) / len(target)
    least = np.maximum(np.abs(of_values) / 2, SIGNIFICANT / np.sqrt(len(target)))
    return np.asarray(of_changes >= least)
