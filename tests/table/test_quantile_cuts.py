"""The one binner against the naive quantile cuts."""

import numpy as np
import pytest
from naive import binning

from featsieve.table.binning import quantile_cuts


def awkward_columns(seed, rows=150):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(8, rows))
    x[1] = x[1].round()
    x[2, ::3] = np.nan
    x[3] = np.where(x[3] > 1, x[3], 0)
    x[4] = np.where(abs(x[4]) > 1, x[4] * np.inf, x[4])
    x[5] = np.nan
    x[6] = 7
    x[7] = np.where(rng.random(rows) < 0.1, 0.5, x[7].round(1))
    return x


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("bins", [1, 2, 5, 32, 254])
def test_cuts_and_codes(bins, weighted):
    x = awkward_columns(bins)
    repeats = np.arange(x.shape[1]) % 3 + 1 if weighted else None
    cuts = quantile_cuts(x, bins, repeats)
    for j, column in enumerate(x):
        expected = binning.quantile_cuts(column.repeat(repeats) if weighted else column, bins)
        assert cuts.of_column(j).tolist() == expected
        codes = np.nan_to_num(binning.bins(column, expected), nan=len(expected) + 1)
        assert cuts.codes(x)[j].tolist() == codes.tolist()
        assert cuts.n_distinct[j] == len(set(column[~np.isnan(column)]))


def test_cuts_at_given_shares():
    cuts = quantile_cuts(np.arange(100.0)[None], [0.05, 0.5, 0.9])
    assert cuts.of_column(0).tolist() == [4.5, 49.5, 89.5]


@pytest.mark.parametrize("seed", range(5))
def test_special_values_have_bins_to_themselves(seed):
    x = awkward_columns(seed)
    cuts = quantile_cuts(x, 2, special_rows=6, max_special=20)
    for j, column in enumerate(x):
        expected = set(binning.quantile_cuts(column, 2))
        for value in binning.special_values(column, 6):
            if (column < value).any():
                expected.add(binning.between(column[column < value].max(), value))
            if (column > value).any():
                expected.add(binning.between(value, column[column > value].min()))
        assert cuts.of_column(j).tolist() == sorted(expected)
