"""RMFS against naive versions that build every matrix in full."""

import numpy as np
import pytest
from core.samples import POLICIES, levels
from naive import rmfs
from naive.information import Table
from scipy import sparse

from featsieve import RMFS

SHAPES = [(200, 12, 2), (120, 30, 4), (40, 70, 3)]


def padded(values, length):
    return np.pad(values, (0, length - len(values)))


@pytest.mark.parametrize("missing", POLICIES)
@pytest.mark.parametrize(("rows", "columns", "classes"), [(91, 30, 2), (120, 40, 5), (40, 70, 3)])
def test_as_published(rows, columns, classes, missing):
    X, y = levels(rows, rows, columns, classes, gaps=0.2)
    picks, eigenvalues, edge = rmfs.published(Table(X, y, missing=missing))
    found = RMFS(augment="copies", categorical="all", missing=missing).fit(X, y)
    assert found.selected_.tolist() == picks
    assert padded(found.eigenvalues_, len(eigenvalues)) == pytest.approx(eigenvalues, abs=1e-9)
    assert found.noise_edge_ == pytest.approx(edge)
    assert found.rank_ == len(picks) <= classes


@pytest.mark.parametrize("missing", POLICIES)
@pytest.mark.parametrize(("rows", "columns", "classes"), SHAPES)
def test_the_spectrum_of_rows(rows, columns, classes, missing):
    X, y = levels(rows, rows, columns, classes, gaps=0.2)
    table = Table(X, y, missing=missing)
    _, eigenvalues, edge, rank = rmfs.denoised_correlations(table, rmfs.informative(table))
    found = RMFS(categorical="all", missing=missing).fit(X, y)
    assert padded(found.eigenvalues_, len(eigenvalues)) == pytest.approx(eigenvalues, abs=1e-9)
    assert (found.noise_edge_, found.rank_) == pytest.approx((edge, rank))


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("options", [{}, {"min_gain": 0.1}, {"n_features": 9}])
@pytest.mark.parametrize(("rows", "columns", "classes"), SHAPES)
def test_the_picks_by_rows(rows, columns, classes, options, store):
    X, y = levels(columns, rows, columns, classes, gaps=0.2)
    found = RMFS(categorical="all", **options).fit(store(X), y)
    picks, gains = rmfs.by_rows(Table(X, y, missing="entropy"), found.min_gain, found.n_features)
    assert found.selected_.tolist() == picks
    assert found.path_ == pytest.approx(gains)


@pytest.mark.parametrize("size", [None, 3])
@pytest.mark.parametrize(("rows", "columns", "classes"), SHAPES)
def test_the_refinement(rows, columns, classes, size):
    X, y = levels(columns, rows, columns, classes, gaps=0.2)
    found = RMFS(size, categorical="all", refine=True).fit(X, y)
    expected = rmfs.refined(Table(X, y, missing="entropy"), found.min_gain, size)
    assert found.selected_.tolist() == expected


def test_most_of_a_noisy_spectrum_lies_under_the_edge():
    found = RMFS(categorical="all").fit(*levels(0, 400, 80))
    assert 1 <= found.rank_ <= 20
