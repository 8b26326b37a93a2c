"""Samples depend on what a table holds, and not on its order, its names or its partitions."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from featsieve.preparation import coded_table
from featsieve.sample import draw_sample
from featsieve.table import Dataset, read_columns
from featsieve.table.codebook import Coding
from featsieve.table.duplicates import duplicate_numbers, join_groupings
from featsieve.table.sampling import draw_rows

ROWS = 900
TABLES = {
    "numbers": lambda rng: rng.normal(size=(ROWS, 6)),
    "flags": lambda rng: (rng.random((ROWS, 60)) < 0.1).astype(np.int8),
    "few flags": lambda rng: rng.random((ROWS, 3)) < [0.2, 0.4, 0.7],
    "sparse": lambda rng: sparse.csr_array(rng.random((ROWS, 400)) < 0.01, dtype=float),
    "labels": lambda rng: pd.DataFrame(rng.choice(list("abcd"), (ROWS, 5))),
    "copies": lambda rng: np.tile(rng.normal(size=(ROWS // 3, 4)), (3, 1)),
}


def sample_of(X, y, size, seed=0, **roles):
    stats = coded_table(Dataset(X, y, **roles), Coding()).statistics()
    return draw_sample(stats, np.arange(X.shape[1]), size, seed)


def contents(X, y, rows):
    X = X.toarray() if sparse.issparse(X) else np.asarray(X)
    return np.column_stack([X, y])[rows].tolist()


@pytest.mark.parametrize("size", [200, ROWS])
@pytest.mark.parametrize("name", TABLES)
def test_order_and_names_change_no_sample(name, size):
    rng = np.random.default_rng(0)
    X = TABLES[name](rng)
    y = np.arange(ROWS) % 3
    rows = rng.permutation(ROWS)
    columns = rng.permutation(X.shape[1])
    if name == "labels":
        other = X.iloc[rows, columns].replace(dict(zip("abcd", "zxwy", strict=True)))
    else:
        other = X[rows][:, columns]
    expected = sample_of(X, y, size)
    found = sample_of(other, np.array(["c", "a", "b"])[y[rows]], size)
    assert contents(X, y, rows[found.rows]) == contents(X, y, expected.rows)
    np.testing.assert_array_equal(found.folds, expected.folds)
    np.testing.assert_allclose(found.weights, expected.weights)
    assert sample_of(X, y, size, seed=1).rows.tolist() != expected.rows.tolist()


def test_the_order_of_a_symmetric_table_changes_no_sample():
    X = pd.DataFrame(np.array(list("abcd"))[np.indices((4, 4, 4)).reshape(3, -1).T])
    y = (X[0] == X[1]).to_numpy()
    rows = np.random.default_rng(0).permutation(len(y))
    expected = sample_of(X, y, 40)
    assert rows[sample_of(X.iloc[rows], y[rows], 40).rows].tolist() == expected.rows.tolist()


def test_a_sample_of_rows_that_repeat_by_chance_is_fair():
    rng = np.random.default_rng(0)
    X = rng.random((20_000, 2)) < [0.1, 0.6]
    y = rng.random(20_000) < 0.05 + 0.3 * X[:, 0]
    sample = sample_of(X, y, 3_000)
    assert len(sample) == 3_000
    assert np.bincount(sample.classes).tolist() == [1_500, 1_500]
    means = np.average(np.c_[X, y][sample.rows], axis=0, weights=sample.weights)
    assert means == pytest.approx(np.c_[X, y].mean(axis=0), abs=0.03)
    assert sample.n_table_rows.sum() == pytest.approx(20_000)


def test_copies_are_joined_and_chance_repeats_are_not():
    rng = np.random.default_rng(0)
    y = np.arange(ROWS) % 3
    assert len(sample_of(TABLES["copies"](rng), y, ROWS)) == ROWS // 3
    assert sample_of(TABLES["few flags"](rng), y, ROWS).weights.tolist() == [1] * ROWS


def test_many_groups_are_drawn_whole():
    rng = np.random.default_rng(0)
    groups = np.arange(4_000) // 4
    X = rng.normal(size=(4_000, 2))
    y = rng.integers(2, size=4_000)
    sample = sample_of(X, y, 800, groups=groups)
    assert set(np.bincount(sample.groups)) == {4}
    assert 650 < len(sample) < 950
    assert sample.rows.tolist() == sample_of(X, y, 800, groups=-groups).rows.tolist()


@pytest.mark.parametrize(("evenly", "sizes"), [(True, [49, 49, 2]), (False, [80, 20, 1])])
def test_no_class_is_left_out(evenly, sizes):
    classes = np.arange(3).repeat([800, 198, 2])
    rows, chances = draw_rows(np.random.default_rng(0).permutation(1_000), classes, 100, evenly)
    assert np.bincount(classes[rows]).tolist() == sizes
    assert (1 / chances).sum() == pytest.approx(1_000)


@pytest.mark.parametrize("store", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_duplicates_are_the_rows_that_are_equal(store):
    rng = np.random.default_rng(0)
    X = rng.choice([0.0, -0.0, 1.5, np.nan], (300, 40), p=[0.48, 0.48, 0.02, 0.02])
    seen = {}
    expected = [seen.setdefault(tuple(np.nan_to_num(row, nan=9)), len(seen)) for row in X]
    found = duplicate_numbers(read_columns(store(X)), np.arange(40), np.arange(300))
    assert found.tolist() == expected


def test_joined_groupings_split_no_group():
    joined = join_groupings(np.array([0, 0, 1, 2, 3]), None, np.array([0, 1, 1, 2, 3]))
    assert joined.tolist() == [0, 0, 0, 1, 2]
