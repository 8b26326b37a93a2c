"""Sieve against its definition, and on planted problems."""

import numpy as np
import pytest
from core.samples import numbers
from naive import sieve as naive
from scipy import stats

from featsieve import FeatsieveWarning, Sieve
from featsieve.algorithms.picks import Request
from featsieve.algorithms.sieve.candidates import Candidates
from featsieve.statistics.information import Statistics
from featsieve.statistics.source import coded_table
from featsieve.table import Dataset
from featsieve.table.scheme import Coding

SEEDS = range(3)


def both_codings(X, y):
    table = coded_table(Dataset(X, y), Coding(fine_bins=12))
    return [Statistics(coded.scheme, coded.provider, "category") for coded in (table, table.fine)]


def picks(X, y, **options):
    return Sieve(**options).fit(X, y).selected_.tolist()


@pytest.mark.parametrize(
    ("seed", "classes", "gaps"), [(0, 2, 0), (1, 3, 0), (2, 5, 0), (3, 3, 0.2)]
)
def test_the_path_is_the_held_out_information(seed, classes, gaps):
    X, y = numbers(seed, 70, 4, classes, gaps)
    X[:, 3] = np.floor(X[:, 3]).clip(0, 2)
    columns = [naive.Column(x, nominal=j == 3) for j, x in enumerate(X.T)]
    expected = [naive.information(columns[:count], y) for count in range(1, 5)]
    found = Sieve(categorical=[3], keep=[0, 1, 2, 3]).fit(X, y)
    assert found.path_ == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", SEEDS)
def test_each_pick_gives_the_most_information(seed):
    rng, y = np.random.default_rng(seed), np.arange(90) % 3
    X = rng.normal(size=(90, 5)) + np.array([rng.permutation(3) for _ in range(5)]).T[y]
    columns, chosen = [naive.Column(x, nominal=False) for x in X.T], []
    for _ in range(3):
        others = [j for j in range(5) if j not in chosen]
        values = [naive.information([columns[i] for i in [*chosen, j]], y) for j in others]
        chosen.append(others[np.argmax(values)])
    assert picks(X, y, n_features=3) == chosen


def test_pairs_are_found_exactly_when_their_interaction_beats_chance():
    outcomes = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(300, 4))
        y = ((X[:, 0] * X[:, 1] > 0) ^ (rng.random(300) < 0.385)).astype(int)
        statistic = naive.interaction(*(naive.Column(x, False) for x in X.T[:2]), y)
        expected = stats.chi2.sf(statistic, 1) * 6 < 0.005
        assert (len(Candidates(*both_codings(X, y), Request(None, []), 0).pairs) == 1) == expected
        outcomes.append(expected)
    assert 2 < sum(outcomes) < 10


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("binary", [False, True])
def test_it_finds_an_xor_among_noise(seed, binary):
    X = np.random.default_rng(seed).normal(size=(2_000, 502))
    y = (X[:, 17] > 0) ^ (X[:, 400] > 0)
    fitted = Sieve().fit((X > 0).astype(int) if binary else X, y)
    assert sorted(fitted.selected_) == [17, 400]
    told = fitted.explain().loc[17]
    assert (told["reason"], told["related_to"]) == ("informative as a pair", "x400")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("copies", [500, 1_500])
def test_it_finds_a_weak_signal_beside_near_copies_of_a_strong_one(seed, copies):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=1_500)
    strong, weak = 2 * y + rng.normal(size=len(y)), 0.6 * y + rng.normal(size=len(y))
    found = picks(np.c_[strong[:, None] + 0.1 * rng.normal(size=(len(y), copies)), weak], y)
    assert found[1:] == [copies]


@pytest.mark.parametrize("seed", SEEDS)
def test_it_finds_a_column_whose_gaps_carry_the_signal(seed):
    rng = np.random.default_rng(seed)
    y, X = rng.integers(2, size=1_000), rng.normal(size=(1_000, 100))
    X[:, 1:][rng.random((1_000, 99)) < 0.3] = np.nan
    X[rng.random(1_000) < 0.15 + 0.3 * y, 0] = np.nan
    assert picks(X, y) == [0]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("rows", "share"), [(2_000, 0.02), (40_000, 0.002)])
def test_it_finds_the_signal_of_a_rare_class(seed, rows, share):
    rng = np.random.default_rng(seed)
    y, X = rng.random(rows) < share, rng.normal(size=(rows, 60))
    X[:, [5, 9]] += 1.5 * y[:, None]
    found = picks(X, y)
    assert sorted(found[:2]) == [5, 9]
    assert len(found) <= 3


@pytest.mark.parametrize("seed", range(10, 15))
@pytest.mark.parametrize("shape", [(60, 5_000), (5_000, 60)])
def test_on_noise_it_warns_and_keeps_one_column(seed, shape):
    X = np.random.default_rng(seed).normal(size=shape)
    with pytest.warns(FeatsieveWarning, match="No column shows a signal"):
        assert len(picks(X, np.arange(len(X)) % 2)) == 1


def test_n_features_cuts_or_extends_the_same_path():
    X, y = numbers(0, 300, 30)
    own = Sieve().fit(X, y)
    size = len(own.selected_)
    assert size > 2
    assert (np.diff(own.path_) > 0).all()
    assert "must add" in own.stop_
    for wanted in (2, size + 3):
        asked, shared = Sieve(wanted).fit(X, y), min(wanted, size)
        assert len(asked.selected_) == len(asked.path_) == wanted
        np.testing.assert_array_equal(asked.selected_[:shared], own.selected_[:shared])
        np.testing.assert_array_equal(asked.path_[:shared], own.path_[:shared])


def test_a_sampled_fit_ignores_row_order_and_counts_weights_as_rows():
    X, y = numbers(1, 1_500, 12)
    rng = np.random.default_rng(0)
    order, weights = rng.permutation(len(y)), rng.integers(1, 4, len(y))
    np.testing.assert_allclose(Sieve().fit(X[order], y[order]).path_, Sieve().fit(X, y).path_)
    repeated = Sieve().fit(X.repeat(weights, axis=0), y.repeat(weights))
    np.testing.assert_allclose(Sieve().fit(X, y, weights).path_, repeated.path_, rtol=1e-6)


def test_a_numeric_target_with_a_curved_effect():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_000, 50))
    assert sorted(picks(X, X[:, 3] ** 2 + X[:, 8] + 0.3 * rng.normal(size=1_000))) == [3, 8]
