"""How much evidence weights and repeated rows hold."""

import numpy as np
import pandas as pd
import pytest
from core.samples import assert_same_fit, coded, numbers, picked
from scipy import sparse

from featsieve import InfoGain

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")
ROWS = 600
COLUMNS = {
    "numbers": lambda rng: rng.normal(size=(ROWS, 20)),
    "one number": lambda rng: rng.normal(size=(ROWS, 1)),
    "flags": lambda rng: rng.integers(2, size=(ROWS, 50)),
    "few flags": lambda rng: rng.integers(2, size=(ROWS, 3)),
    "some flags": lambda rng: rng.integers(2, size=(ROWS, 8)),
    "dummies": lambda rng: np.eye(10)[rng.integers(10, size=(ROWS, 3))].reshape(ROWS, -1),
    "sparse": lambda rng: sparse.random_array((ROWS, 900), density=0.01, random_state=rng).tocsr(),
}


def evidence(X, y, weights=None):
    return coded(X, y, weights, "auto").codebook.evidence


@pytest.fixture(params=COLUMNS)
def table(request):
    rng = np.random.default_rng(0)
    return COLUMNS[request.param](rng), rng.random(ROWS) < 0.2


def test_independent_rows_count_in_full(table):
    found = evidence(*table)
    assert (found.effective_rows, found.chance_share) == (ROWS, 1)


@pytest.mark.parametrize("copies", [np.tile, np.repeat])
def test_every_row_twice_is_no_more_evidence(table, copies):
    (X, y), twice = table, copies(np.arange(ROWS), 2)
    assert evidence(X[twice], y[twice]).effective_rows == pytest.approx(ROWS, rel=0.1)


@pytest.mark.parametrize("weight", [9, 9.01, 0.3])
def test_class_weights_give_a_difference_of_means_its_own_variance(table, weight):
    X, y = table
    weights = np.where(y, weight, 1)
    share, plain = weights[y].sum() / weights.sum(), y.mean()
    found = evidence(X, y, weights).effective_rows * share * (1 - share)
    assert found == pytest.approx(ROWS * plain * (1 - plain), rel=0.1)


def test_survey_weights_have_kishs_effective_size(table):
    weights = np.random.default_rng(0).integers(500, 3_000, ROWS)
    found = evidence(*table, weights)
    assert found.effective_rows == pytest.approx(weights.sum() ** 2 / (weights @ weights), rel=0.15)
    assert found.chance_share < 0.001


def test_weights_are_repeated_rows(table):
    (X, y), weights = table, np.random.default_rng(0).integers(0, 4, ROWS)
    rows = np.arange(ROWS).repeat(weights)
    weighted, repeated = evidence(X, y, weights), evidence(X[rows], y[rows])
    assert weighted.effective_rows == pytest.approx(repeated.effective_rows)
    assert weighted.chance_share == pytest.approx(repeated.chance_share)


@pytest.mark.parametrize("counts", [[400, 100, 100, 400], [31, 7, 12, 45], [90, 0, 0, 70]])
def test_a_frequency_table_counts_in_full(counts):
    found = evidence(np.array([[0], [0], [1], [1]]), [0, 1, 0, 1], counts)
    assert (found.effective_rows, found.chance_share) == (sum(counts), 1)


def test_few_columns_that_decide_the_target_repeat_by_chance():
    X = np.random.default_rng(0).integers(2, size=(1_000, 4))
    assert evidence(np.c_[X, X[:, :2]], X[:, 0] ^ X[:, 1]).effective_rows == 1_000


@pytest.mark.parametrize("columns", [4, 40])
def test_a_long_table_is_judged_by_a_part_of_it(columns):
    rng = np.random.default_rng(0)
    X, y = rng.integers(5, size=(40_000, columns), dtype=np.int8), rng.integers(2, size=40_000)
    assert evidence(X, y).effective_rows == 40_000
    assert evidence(np.vstack([X, X]), np.append(y, y)).effective_rows == pytest.approx(
        40_000, rel=0.05
    )


@pytest.mark.parametrize("numbered", [np.arange, lambda n: [f"r{i}" for i in range(n)]])
def test_a_row_number_does_not_hide_copies(numbered):
    X, y = numbers(0, 200)
    rows = np.random.default_rng(0).permutation(400) % 200
    assert evidence(pd.DataFrame(X[rows]).assign(row=numbered(400)), y[rows]).effective_rows == 200


def test_copies_change_no_selection(make):
    X, y = numbers(0, 120)
    assert picked(make().fit(np.tile(X, (3, 1)), np.tile(y, 3))) == picked(make().fit(X, y))


def test_copies_give_a_numeric_target_no_more_bins():
    X, _ = numbers(0, 120)
    thrice = np.tile(X, (3, 1))
    assert_same_fit(InfoGain().fit(thrice[:, 1:], thrice[:, 0]), InfoGain().fit(X[:, 1:], X[:, 0]))


def test_a_long_weighted_table_without_twins():
    X, y = numbers(0, 2_000, classes=2)
    weights = np.random.default_rng(0).integers(1, 6, 2_000) * (1 + y)
    weighted, repeated = evidence(X, y, weights), evidence(X.repeat(weights, 0), y.repeat(weights))
    assert weighted.effective_rows == pytest.approx(repeated.effective_rows)
    assert weighted.chance_share == pytest.approx(repeated.chance_share, abs=1e-9)
