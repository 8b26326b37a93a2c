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
    _, eigenvalues, _, used = rmfs.denoised_correlations(table, rmfs.informative(table))
    found = RMFS(categorical="all", missing=missing).fit(X, y)
    assert padded(found.eigenvalues_, len(eigenvalues)) == pytest.approx(eigenvalues, abs=1e-9)
    assert found.n_components_ == used
    assert found.rank_ == (eigenvalues > found.noise_edge_).sum()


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


@pytest.mark.parametrize("rarer", [0.5, 0.1])
@pytest.mark.parametrize("strength", [0.0, 0.3])
@pytest.mark.filterwarnings("ignore:No column shows")
def test_the_edge_is_what_unrelated_columns_give(rarer, strength):
    rng = np.random.default_rng(0)
    y = rng.random(1_500) < rarer
    shared = rng.normal(size=(1_500, 1)) * strength
    X = (rng.normal(size=(1_500, 150)) + shared * (1 + y[:, None]) > 0).astype(int)
    found = RMFS(categorical="all").fit(X, y)
    noise = RMFS(categorical="all").fit(rng.permuted(X, axis=0), y)
    assert found.noise_edge_ == pytest.approx(noise.eigenvalues_[0], rel=0.1)
    assert (found.eigenvalues_[0] > 1.2 * found.noise_edge_) == bool(strength)


def test_the_output_says_which_form_is_the_published_one():
    X, y = levels(0, 200, 12)
    for options in ({}, {"n_features": 3}, {"refine": True}):
        assert "the published method is augment='copies'" in RMFS(**options).fit(X, y).stop_
    assert "changed" not in RMFS(augment="copies").fit(X, y).stop_
