"""The rough-set reduct against the naive version."""

import numpy as np
import pytest
from core.samples import levels, whole_weights
from naive import reducts
from naive.information import Table
from scipy import sparse
from sklearn.datasets import load_wine

from featsieve import SUP, CCAReduct, RoughSetReduct

# Few columns leave rows unresolved and give a core; many make every significance 0.
SHAPES = [(150, 5, 0.0), (100, 9, 0.2), (40, 25, 0.1)]


@pytest.mark.parametrize("prune", [False, True])
@pytest.mark.parametrize("tolerance", [0, 0.15])
@pytest.mark.parametrize("search", ["significance", "greedy"])
@pytest.mark.parametrize(("rows", "columns", "gaps"), SHAPES)
def test_the_reduct(rows, columns, gaps, search, tolerance, prune):
    X, y = levels(rows, rows, columns, gaps=gaps)
    options = {"search": search, "tolerance": tolerance, "prune": prune}
    found, table = RoughSetReduct(categorical="all", **options).fit(X, y), Table(X, y)
    expected = reducts.reduct(table, table.varying, **options)
    assert found.selected_.tolist() == expected
    assert found.dependency_ == pytest.approx(reducts.dependency(table, expected))


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("rows", "columns", "gaps"), SHAPES)
def test_significance_and_the_core(rows, columns, gaps, weighted, store):
    X, y = levels(columns, rows, columns, gaps=gaps)
    weights = whole_weights(0, rows) if weighted else None
    found, table = RoughSetReduct(categorical="all").fit(store(X), y, weights), Table(X, y, weights)
    expected = [reducts.significance(table, range(columns), j) for j in range(columns)]
    assert found.significance_ == pytest.approx(expected, abs=1e-12)
    assert found.core_.tolist() == [j for j in range(columns) if expected[j] > 1e-10]
    assert found.selected_.tolist() == reducts.reduct(table, table.varying)


@pytest.mark.parametrize("seed", range(5))
def test_no_column_of_a_pruned_reduct_can_go(seed):
    X, y = levels(seed, 60, 15)
    found, table = RoughSetReduct(categorical="all", prune=True).fit(X, y), Table(X, y)
    assert all(reducts.significance(table, found.selected_, j) > 0 for j in found.selected_)
    assert set(found.core_) <= set(found.selected_)


def test_a_pruned_reduct_reports_the_dependency_after_pruning():
    X, y = load_wine(return_X_y=True)
    whole = RoughSetReduct(tolerance=0.1).fit(X, y)
    pruned = RoughSetReduct(tolerance=0.1, prune=True).fit(X, y)
    assert pruned.dependency_ < whole.dependency_
    assert f"resolve {pruned.dependency_:.1%} of the rows" in pruned.stop_


@pytest.mark.parametrize("size", [1, 3, 14])
def test_the_dependency_is_that_of_the_kept_columns(size):
    X, y = levels(0, 60, 15)
    found = RoughSetReduct(size, categorical="all").fit(X, y)
    assert found.dependency_ == pytest.approx(reducts.dependency(Table(X, y), found.selected_))


def test_it_finds_columns_that_matter_only_together():
    X = np.random.default_rng(0).integers(0, 2, (200, 6)).astype(bool)
    assert sorted(RoughSetReduct().fit(X, X[:, 1] ^ X[:, 4]).selected_) == [1, 4]


def flags_beside_noise(n_noise, seed=0):
    """Six 0/1 columns that drive a noisy class, and then 0/1 columns of noise."""
    rng = np.random.default_rng(seed)
    X = rng.integers(2, size=(1_000, 6 + n_noise))
    return X, 2 * (X[:, :6].sum(axis=1) - 3) + rng.logistic(size=len(X)) > 0


@pytest.mark.parametrize("form", [int, float, bool, str, sparse.csr_array])
@pytest.mark.parametrize("selector", [SUP, RoughSetReduct, CCAReduct])
def test_many_flags_of_noise_are_no_candidates(selector, form):
    X, y = flags_beside_noise(300)
    kept = set(selector().fit(form(X) if form is sparse.csr_array else X.astype(form), y).selected_)
    assert kept >= set(range(6))
    assert len(kept) <= 8  # a false discovery or two


def test_a_flag_of_noise_can_be_kept_on_request():
    X, y = flags_beside_noise(300)
    found = RoughSetReduct(keep=[99]).fit(X, y)
    assert found.selected_[0] == 99
    assert found.dependency_ == pytest.approx(reducts.dependency(Table(X, y), found.selected_))


def test_columns_that_matter_only_together_stay_beside_one_with_a_signal():
    X = np.random.default_rng(0).integers(0, 2, (600, 10)).astype(bool)
    y = (X[:, 1] ^ X[:, 4]) | X[:, 7]
    assert sorted(RoughSetReduct().fit(X, y).selected_) == [1, 4, 7]
