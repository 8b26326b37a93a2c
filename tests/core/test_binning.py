"""MDL and quantile cuts against the naive versions."""

import numpy as np
import pytest
from core.samples import coded, digits, numbers, whole_weights
from naive import binning
from scipy import sparse

from featsieve import MDLDiscretizer
from featsieve.kernels.search import locate
from featsieve.kernels.sorting import sort_with_classes, sort_with_order
from featsieve.preparation import coded_table
from featsieve.table import Dataset
from featsieve.table.codebook import Coding
from featsieve.table.coding import numbers as number_coding


def with_cells(X, value, step):
    X = X.copy()
    X.flat[::step] = value
    return X


SHAPES = {
    "plain": lambda X: X,
    "ties": lambda X: X.round(),
    "signed zeros": lambda X: np.where(abs(X - 1) < 0.5, (X - 1) * 0.0, X - 1),
    "gaps": lambda X: with_cells(X, np.nan, 7),
    "negative gaps": lambda X: with_cells(X, -np.nan, 7),
    "infinities": lambda X: np.where(X > 1.5, np.inf, np.where(X < 0.5, -np.inf, X)),
    "neighbouring floats": lambda X: 1 + (X * 4 + 20).round() * 2.0**-52,
    "close floats": lambda X: -1e9 + X * 1e-5,
    "huge": lambda X: X * 2e307,
    "tiny": lambda X: X * 1e-310,
    "mostly zero": lambda X: np.where(abs(X - 1) > 0.8, X - 1, 0),
    "float32": lambda X: X.astype(np.float32),
    "float16": lambda X: X.astype(np.float16),
    "int16": lambda X: (X * 5).astype(np.int16),
}


def cuts(X, y, weights=None):
    return [own.tolist() for own in MDLDiscretizer().fit(X, y, weights).cuts_]


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("shape", SHAPES)
def test_mdl_cuts(shape, classes):
    X, y = numbers(classes, 100, 4, classes)
    X = SHAPES[shape](X)
    expected = [binning.mdl_cuts(x, y) for x in X.T]
    assert any(expected)
    assert cuts(X, y) == expected
    assert cuts(np.asfortranarray(X), y) == expected
    assert cuts(sparse.csr_array(X.astype(float)), y) == expected


@pytest.mark.parametrize("classes", [2, 5])
def test_columns_on_either_side_of_paying_for_a_cut(classes):
    rng = np.random.default_rng(classes)
    y = rng.integers(classes, size=60)
    X = rng.normal(size=(60, 80)) + np.outer(y / y.std(), np.linspace(0, 1, 80))
    expected = [binning.mdl_cuts(x, y) for x in X.T]
    assert 10 < sum(map(bool, expected)) < 70
    assert cuts(X, y) == expected
    dense, stored = (
        coded_table(Dataset(own, y), Coding()).codebook.split_gain
        for own in (X, sparse.csr_array(X))
    )
    assert dense == pytest.approx(stored, abs=1e-10)


@pytest.mark.parametrize("seed", range(6))
def test_many_cuts_in_one_column(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 60, 500).astype(float)
    y = np.where(rng.random(500) < 0.05, 0, rng.integers(0, 7, 15)[x.astype(int) // 4])
    expected = binning.mdl_cuts(x, y)
    assert len(expected) > 5
    assert cuts(x[:, None], y) == [expected]


@pytest.mark.parametrize("store", [np.asarray, sparse.csc_array])
def test_whole_weights_count_as_rows(store):
    X, y = numbers(0, gaps=0.2)
    X, weights = X.round(), whole_weights(0, len(y)) - 1
    assert cuts(store(X), y, weights) == cuts(store(X.repeat(weights, axis=0)), y.repeat(weights))


def test_counts_that_chance_explains_are_cut_as_rows():
    x, y = np.arange(24.0) // 2, np.arange(24) % 2
    counts = np.random.default_rng(0).poisson(np.where(y == (x > 6), 30, 12))
    assert cuts(x[:, None], y, counts) == [binning.mdl_cuts(x, y, counts)] == [[6.5]]


def test_copies_buy_no_cuts():
    X, y = numbers(0, gaps=0.2)
    assert cuts(np.tile(X, (3, 1)), np.tile(y, 3)) == [binning.mdl_cuts(x, y) for x in X.T]


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_other_weights_sum_to_the_effective_number_of_rows(unit):
    X, y = numbers(1, columns=5)
    weights = np.random.default_rng(1).uniform(0.2, 2, len(y))
    scaled = weights * weights.sum() / (weights**2).sum()
    assert cuts(X, y, weights * unit) == [binning.mdl_cuts(x, y, scaled) for x in X.T]


def test_more_rows_than_the_table_of_logarithms():
    X, y = numbers(2, 20_000, 1)
    assert cuts(X.round(), y) == [binning.mdl_cuts(X.round()[:, 0], y.tolist())]


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        ("12345678", "00001111", [4.5]),
        ("11223344", "00001111", [2.5]),
        ("12345678", "01010101", []),
    ],
)
def test_cuts_worked_by_hand(x, y, expected):
    assert cuts(digits(x)[:, None], digits(y)) == [expected]


@pytest.mark.parametrize("n_bins", [2, 3, 5, 16, 254])
@pytest.mark.parametrize("shape", ["plain", "ties", "gaps", "infinities", "mostly zero"])
def test_quantile_cuts(shape, n_bins):
    X, y = numbers(3, 101, 4)
    X, weights = SHAPES[shape](X), whole_weights(3, 101)
    for store in (np.asarray, sparse.csc_array):
        for w, rows in [(None, X), (weights, X.repeat(weights, axis=0))]:
            found = coded(store(X), y, w, "auto", n_bins).codebook.cuts()
            assert [c.tolist() for c in found] == [binning.quantile_cuts(x, n_bins) for x in rows.T]


@pytest.mark.parametrize("rows", [1, 2, 63, 64, 65, 1000])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_fast_argsort_sorts(shape, rows):
    lines = np.ascontiguousarray(SHAPES[shape](numbers(4, rows, 3)[0]).T, float)
    values, order, labels = sort_with_order(lines, np.arange(rows, dtype=np.int16))
    np.testing.assert_array_equal(values, np.sort(lines))
    np.testing.assert_array_equal(labels, order)
    assert (np.sort(order) == np.arange(rows)).all()
    np.testing.assert_array_equal(np.take_along_axis(lines, order, 1), np.sort(lines))


@pytest.mark.parametrize(("classes", "decimals", "weighted"), [(2, 2, 0), (3, 1, 1), (7, 2, 0)])
def test_the_search_by_blocks_on_long_columns(classes, decimals, weighted):
    X, y = numbers(classes, 1_100, 2, classes, gaps=0.1)
    X, weights = X.round(decimals), np.arange(len(y)) % 3 + 1 if weighted else None
    for cuts, x in zip(MDLDiscretizer().fit(X, y, weights).cuts_, X.T, strict=True):
        assert len(cuts)
        assert cuts == pytest.approx(binning.mdl_cuts(x, y, weights))


@pytest.mark.parametrize("count", [0, 1, 2, 3, 200])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_guided_search_finds_each_bin(shape, count):
    values = np.ravel(SHAPES[shape](numbers(5, 300, 1)[0])).astype(float)
    extremes = [np.inf, -np.inf, 1.7e308, -1.7e308, 5e-324, 0.0]
    for pool in (values, np.r_[extremes, values], np.r_[extremes[2:], values]):
        edges, asked = np.unique(pool[~np.isnan(pool)][:count]), np.r_[values, extremes, np.nan]
        expected = np.where(np.isnan(asked), len(edges) + 1, np.searchsorted(edges, asked))
        np.testing.assert_array_equal(locate(asked, edges), expected)


@pytest.mark.parametrize("n_classes", [1, 2, 10, 1_000])
@pytest.mark.parametrize("shape", SHAPES)
def test_sorting_keeps_each_value_exactly_and_with_its_class(shape, n_classes):
    values = np.ascontiguousarray(SHAPES[shape](numbers(4, 300, 3)[0]).T, float)
    classes = np.random.default_rng(0).integers(n_classes, size=300, dtype=np.int16)
    rising = np.empty_like(values)
    sorted_classes = sort_with_classes(values, classes, n_classes, rising)
    np.testing.assert_array_equal(rising, np.sort(values))
    for x, found, found_classes in zip(values, rising, sorted_classes, strict=True):
        pairs = [
            sorted((value, label) for value, label in zip(*own, strict=True) if not np.isnan(value))
            for own in ((x, classes), (found, found_classes))
        ]
        assert pairs[0] == pairs[1]


def test_long_columns_are_cut_from_histograms(monkeypatch):
    X, y = numbers(0, 20_000, 3, gaps=0.1)
    X = np.column_stack([X[:, 0], X[:, 1].round(1), X[:, 2].round(), np.arange(len(y))])
    exact = coded_table(Dataset(X, y), Coding()).codebook
    monkeypatch.setattr(number_coding, "MIN_HISTOGRAM_ROWS", len(y))
    found = coded_table(Dataset(X, y), Coding()).codebook
    for j in (1, 2, 3):  # few values, or whole numbers, are still cut exactly
        np.testing.assert_array_equal(found.table(j), exact.table(j))
    assert found.screened.tolist() == exact.screened.tolist()
    assert found.split_gain == pytest.approx(exact.split_gain, rel=0.01)
    cuts = found.cuts()[0]
    assert len(cuts) >= 2
    bins = np.nan_to_num(binning.bins(X[:, 0], cuts), nan=len(cuts) + 1).astype(int)
    np.testing.assert_array_equal(found.table(0).sum(axis=1), np.bincount(bins))
    backwards = coded_table(Dataset(X[::-1], y[::-1]), Coding()).codebook
    np.testing.assert_array_equal(backwards.cuts()[0], cuts)
