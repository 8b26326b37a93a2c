"""Counts and information against the naive versions."""

from itertools import product

import numpy as np
import pytest
from core.samples import POLICIES, coded, levels, statistics, whole_weights
from naive.information import Table
from scipy import sparse

from featsieve.information.candidates import Candidates
from featsieve.preparation import coded_table
from featsieve.table import Dataset
from featsieve.table.codebook import Coding

STORES = {
    "bytes by row": lambda X: np.ascontiguousarray(X, np.int8),
    "bytes by column": lambda X: np.asfortranarray(X, np.uint8),
    "strided": lambda X: X.astype(np.int8).repeat(2, axis=1)[:, ::2],
    "floats": lambda X: X.astype(float),
    "sparse": sparse.csr_array,
}


def all_pairs(count):
    return tuple(np.array(side) for side in zip(*product(range(count), repeat=2), strict=True))


def assert_counts(X, stored, y, weights=None):
    """Compare the cells that are not empty, in order, as a level may be unused."""
    part = coded(stored, y, weights).provider.part
    first, second = all_pairs(X.shape[1])
    for by_class in (False, True):
        expected = []
        for a, b in zip(first, second, strict=True):
            cells = (X[:, a] * 1000 + X[:, b]) * 1000 + y * by_class
            expected += np.bincount(np.unique(cells, return_inverse=True)[1], weights).tolist()
        counts = part.count(first, second, by_class)
        assert counts[counts != 0].tolist() == expected


@pytest.mark.parametrize("rows", [2, 15, 16, 17, 63, 64, 65, 127, 128, 129, 193])
@pytest.mark.parametrize("store", STORES)
def test_pair_counts_at_awkward_heights(store, rows):
    rng = np.random.default_rng(rows)
    X = rng.integers(0, [1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 10, 16, 17, 18, 19, 32], (rows, 17))
    assert_counts(X, STORES[store](X), rng.permutation(rows) % 2)


@pytest.mark.parametrize("columns", [1, 15, 16, 17, 33])
def test_pair_counts_at_awkward_widths(columns):
    rng = np.random.default_rng(columns)
    X = rng.integers(0, 3, (70, columns))
    assert_counts(X, STORES["bytes by row"](X), rng.integers(0, 3, 70))


@pytest.mark.parametrize(("rows", "columns"), [(16, 1_100), (2_000, 1_030), (4_100, 270)])
def test_tables_that_are_transposed_in_several_jobs(rows, columns):
    rng = np.random.default_rng(rows)
    X, y = rng.integers(3, size=(rows, columns), dtype=np.int8), rng.permutation(rows) % 2
    part = coded(X, y).provider.part
    assert (part.codes == X[part.rows.order].T).all()


@pytest.mark.parametrize("sizes", [(20, 9), (1, 63, 64, 65, 128)])
@pytest.mark.parametrize("packs_at_once", [True, False])
def test_candidates_in_panels(sizes, packs_at_once):
    rng = np.random.default_rng(len(sizes))
    y = rng.permutation(np.arange(len(sizes)).repeat(sizes))
    X = rng.integers(0, np.tile([2, 3, 5, 7, 17, 4, 2, 20], 12), (len(y), 96)).astype(float)
    X[::5, 1] = np.nan
    stats = coded_table(Dataset(X, y), Coding("all", counts_pairs=packs_at_once)).statistics()
    naive, columns = Table(X, y), rng.permutation(stats.scorable)
    candidates = Candidates(stats, columns)
    assert candidates.use_panels
    for pick in (0, 1, 4, 7):  # the last has too many levels for bit sets
        joint, su = ([measure(j, pick) for j in columns] for measure in (naive.joint, naive.su))
        mutual = [naive.mutual(j, pick) for j in columns]
        assert candidates.mutual(pick) == pytest.approx(mutual, abs=1e-12)
        assert candidates.joint(pick) == pytest.approx(joint, abs=1e-12)
        assert candidates.uncertainty(pick) == pytest.approx(su, abs=1e-12)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("store", STORES)
def test_pair_counts_with_classes_around_one_word(store, weighted):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(5).repeat([1, 63, 64, 65, 128]))
    X = rng.integers(0, [2, 3, 5, 17, 18, 32], (len(y), 6))
    assert_counts(X, STORES[store](X), y, whole_weights(0, len(y)) if weighted else None)


@pytest.mark.parametrize("store", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("count", [2, 17, 18, 128, 129, 253, 254, 255, 256, 300])
def test_a_column_of_many_levels_that_decides_the_class(count, gaps, store):
    x = np.arange(count * 8.0) % count
    y = (x % 2).astype(int)
    X = np.column_stack([x, x % 3, y])
    if gaps:
        X[:4, 0] = np.nan
    rows = np.arange(len(y))  # as groups, or the column would be taken for an ID
    stats = coded_table(Dataset(store(X), y, groups=rows), Coding("all")).statistics()
    table = Table(X, y)
    assert stats.relevance[0] == pytest.approx(table.mutual(0))
    assert stats.mutual(np.array([0]), 2)[0] == pytest.approx(table.mutual(0, 2))
    if count <= 32:  # more levels, with so few rows each, are merged
        assert stats.mutual(np.array([0]), 1)[0] == pytest.approx(table.mutual(0, 1))


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("missing", POLICIES)
def test_every_measure_under_every_policy(missing, weighted, store):
    X, y = levels(5, 70, 6, gaps=0.5)
    X[:, 0] = np.nan_to_num(X[:, 0])
    weights = whole_weights(5, 70) if weighted else None
    stats, table = statistics(store(X), y, weights, missing), Table(X, y, weights, missing)
    assert stats.relevance == pytest.approx([table.mutual(j) for j in range(6)])
    assert stats.su == pytest.approx([table.su(j) for j in range(6)])
    first, second = all_pairs(6)
    first, second = first[first != second], second[first != second]
    for fast, slow in [
        (stats.mutual, table.mutual),
        (stats.uncertainty, table.su),
        (stats.joint, table.joint),
        (stats.conditional, table.conditional),
    ]:
        assert fast(first, second) == pytest.approx(list(map(slow, first, second)), abs=1e-12)


@pytest.mark.parametrize("missing", ["fill", "entropy"])
def test_levels_that_tie_for_the_mode_share_a_gap(missing):
    X = np.array([[0, 0, 1, 1, 2, np.nan, np.nan], [0, 0, 0, 1, 1, 1, np.nan]]).T
    y = np.array([0, 0, 1, 1, 1, 0, 0])
    expected = [Table(X, y, missing=missing).mutual(j) for j in range(2)]
    for renamed in (X, 2 - X):
        assert statistics(renamed, y, missing=missing).relevance == pytest.approx(expected)


def test_columns_that_are_never_present_together_share_nothing():
    X = np.array([[0, 1, 0, 1, *[np.nan] * 4], [*[np.nan] * 4, 0, 1, 0, 1]]).T
    stats = statistics(X, np.arange(8) % 2, missing="ignore")
    assert stats.relevance.tolist() == [0.5, 0.5]
    for measure in (stats.mutual, stats.uncertainty, stats.joint, stats.conditional):
        assert measure(np.array([0]), 1).tolist() == [0]


def test_bit_sets_are_packed_when_first_needed():
    X, y = levels(0, 300)
    late = coded_table(Dataset(X, y), Coding("all", counts_pairs=False)).statistics()
    assert not late.provider.part._bits.size
    assert late.joint(np.arange(9), 9) == pytest.approx(statistics(X, y).joint(np.arange(9), 9))
    assert late.provider.part._bits.size
