"""Likeness against its definitions."""

import numpy as np
import pandas as pd
import pytest
from naive import likeness as naive
from scipy import sparse
from scipy.stats.contingency import association

from featsieve.table import read_columns
from featsieve.table.likeness import likeness


def of_all_pairs(X, rows=None, limit=0.0):
    columns = np.arange(X.shape[1])
    return likeness(read_columns(X), rows, columns, columns, limit)


def mixed_table(rng, n_rows, gap_share):
    x = rng.normal(size=n_rows)
    frame = pd.DataFrame(
        {
            "x": x,
            "falling": -np.exp(x) + rng.normal(size=n_rows) / 4,
            "ties": (x + rng.normal(size=n_rows)).round(),
            "tails only": np.where(abs(x) > 1, x, np.nan),
            "constant": 1.0,
            "band": pd.cut(x, 4).astype(str),
            "many": pd.Categorical((10 * x).round()),
            "flag": pd.array(x > 0, "boolean"),
            "other flag": pd.array(x + rng.normal(size=n_rows) > 0, "boolean"),
        }
    )
    return frame.mask(rng.random(frame.shape) < gap_share)


@pytest.mark.parametrize("n_rows", [8, 150])
@pytest.mark.parametrize("gap_share", [0, 0.3, 0.7])
def test_mixed_columns_with_gaps(n_rows, gap_share):
    frame = mixed_table(np.random.default_rng(n_rows), n_rows, gap_share)
    assert of_all_pairs(frame) == pytest.approx(naive.matrix(frame), abs=1e-6)


def test_it_is_what_pandas_and_scipy_measure():
    frame = mixed_table(np.random.default_rng(0), 300, 0.1)
    numbers = frame.iloc[:, :4]
    assert of_all_pairs(numbers) == pytest.approx(numbers.corr("spearman").abs().to_numpy())
    cramers_v = association(pd.crosstab(frame["band"], frame["flag"]))
    assert of_all_pairs(frame[["band", "flag"]])[0, 1] == pytest.approx(cramers_v)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("filled", [0.03, 0.2, 0.9])
@pytest.mark.parametrize("gap_share", [0, 0.02])
def test_mostly_zero_columns_on_some_rows(store, filled, gap_share):
    rng = np.random.default_rng(0)
    X = rng.integers(-3, 5, (400, 6)) * (rng.random((400, 6)) < filled) * 1.0
    X[:, 1] -= 3 * X[:, 0]
    X[:, 3] = 0
    X[rng.random(X.shape) < gap_share] = np.nan
    rows = rng.permutation(400)[:300]
    expected = naive.matrix(pd.DataFrame(X[rows]))
    assert of_all_pairs(store(X), rows) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("n_rows", [200, 20_000])
@pytest.mark.parametrize("limit", [0.3, 0.7, 0.95])
def test_a_limit_holds_on_all_rows(n_rows, limit):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(n_rows, 1)) + rng.normal(size=(n_rows, 12)) * np.geomspace(0.1, 3, 12)
    X[:, 1] = np.where(abs(X[:, 0]) > 1, X[:, 0], np.nan)
    X[:, 2:4] = 0
    X[[5, 50], 2:4] = 1  # a sample is likely to miss these rows
    exact = of_all_pairs(X)
    found = of_all_pairs(X, limit=limit)
    assert np.array_equal(found > limit, exact > limit)
    assert found[exact > limit] == pytest.approx(exact[exact > limit])


def test_many_levels_are_not_alike_by_chance():
    rng = np.random.default_rng(0)
    code = rng.integers(2_000, size=1_000)
    frame = pd.DataFrame({"code": pd.Categorical(code), "name": pd.Categorical(-code)})
    found = of_all_pairs(frame.assign(noise=rng.normal(size=1_000)))
    assert found[0, 1] == pytest.approx(1)
    assert found[0, 2] < 0.5


def test_extreme_values():
    group = np.arange(40) % 2
    frame = pd.DataFrame(
        {"group": pd.Categorical(group), "huge": group * 1e308, "far": group + 1e15}
    )
    frame.loc[1, "huge"] = np.inf
    assert of_all_pairs(frame)[0] == pytest.approx([1, 1, 1])
