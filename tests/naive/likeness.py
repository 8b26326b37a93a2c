"""Likeness from its definitions, one pair of pandas columns at a time."""

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype


def is_number(column):
    return is_numeric_dtype(column) and not is_bool_dtype(column)


def likeness(a, b):
    shared = a.notna() & b.notna()
    n_shared = shared.sum()
    if n_shared < min(10, len(a) / 2):
        return 0.0
    a = a[shared]
    b = b[shared]
    if a.nunique() < 2 or b.nunique() < 2:
        return 0.0
    if is_number(a) and is_number(b):
        return allow_for_chance(np.corrcoef(a.rank(), b.rank())[0, 1] ** 2, n_shared, 2)
    if is_number(a) or is_number(b):
        numbers, labels = (a, b) if is_number(a) else (b, a)
        means = numbers.groupby(labels.astype(str)).transform("mean")
        return allow_for_chance(means.var() / numbers.var(), n_shared, labels.nunique())
    table = np.zeros((a.nunique(), b.nunique()))
    np.add.at(table, (pd.factorize(a)[0], pd.factorize(b)[0]), 1)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / n_shared
    chi_squared = ((table - expected) ** 2 / expected).sum()
    squared = chi_squared / n_shared / (min(table.shape) - 1)
    return allow_for_chance(squared, n_shared, max(table.shape))


def allow_for_chance(squared, n_rows, n_levels):
    if n_levels >= n_rows:
        return 0.0
    excess = max((n_levels - 1) / (n_rows - 1) - 0.1, 0) / 0.9
    return np.sqrt(max(squared - excess, 0) / (1 - excess))


def matrix(frame):
    columns = [column for _, column in frame.items()]
    return np.array([[likeness(a, b) for b in columns] for a in columns])
