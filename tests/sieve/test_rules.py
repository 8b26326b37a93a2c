"""A table for each of Sieve's rules, on which it is needed. benchmarks/ablation.py checks that."""

import numpy as np
import pandas as pd
import pytest

from featsieve import Sieve

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")


def kept(X, y, size=None, **fit):
    return sorted(Sieve(size).fit(X, y, **fit).selected_.tolist())


def tables(n_rows, n_columns, count=3):
    for seed in range(count):
        rng = np.random.default_rng(seed)
        yield rng, rng.normal(size=(n_rows, n_columns))


def test_trees_rank_a_curve_above_weak_lines():
    for rng, X in tables(1_000, 10):
        y = np.cos(3 * X[:, 9]) + 0.2 * X[:, :4].sum(axis=1) + 0.5 * rng.normal(size=1_000)
        assert kept(X, y, 1) == [9]


def test_a_near_copy_does_not_rank_above_a_weak_column():
    for rng, X in tables(3_000, 6):
        y = 3 * X[:, 0] + 0.3 * X[:, 1] + rng.normal(size=3_000)
        X[:, 5] = X[:, 0] + 0.03 * X[:, 5]
        assert 1 in kept(X, y, 2)


def test_codes_are_read_as_labels():
    for rng, X in tables(3_000, 4):
        codes = rng.integers(400, size=3_000)
        y = rng.normal(size=400)[codes] + 0.6 * X[:, 0] + rng.normal(size=3_000)
        assert kept(np.c_[X, 7 * codes], y, 1) == [4]


def test_a_pure_product_is_found():
    for rng, X in tables(800, 60):
        assert kept(X, X[:, 7] * X[:, 30] + rng.normal(size=800)) == [7, 30]


def test_shrinkage_lets_as_many_columns_as_rows_predict():
    for rng, X in tables(150, 60):
        X += rng.normal(size=(150, 1))
        y = X.mean(axis=1) + rng.normal(size=150)
        assert Sieve().fit(X, y).validation_.all > 0.3


def test_a_proxy_of_hundreds_of_sites_is_not_kept():
    for rng, X in tables(2_000, 6):
        site = rng.integers(400, size=2_000)
        effect = 2 * rng.normal(size=400)[site]
        X[:, 1:4] += effect[:, None]
        table = pd.DataFrame(X).add_prefix("x").assign(site=pd.Categorical(site))
        y = effect + 0.2 * X[:, 0] + rng.normal(size=2_000)
        assert Sieve(adjust=["site"]).fit(table, y).selected_.tolist() == [0]


def test_trees_add_a_small_step_to_a_steep_line():
    for rng, X in tables(3_000, 5):
        y = 4 * X[:, 0] + 4 * X[:, 1] + 1.2 * (np.abs(X[:, 2]) > 0.7) + rng.normal(size=3_000)
        assert kept(X, y) == [0, 1, 2]


def test_classes_that_lie_far_apart_are_fully_explained():
    for rng, X in tables(2_400, 40, 1):
        y = np.arange(2_400) % 20
        X += 1.5 * rng.normal(size=(20, 40))[y]
        sieve = Sieve().fit(X, y.astype(str))
        assert sieve.path_[-1] > 0.95 * np.log2(20)
        assert len(sieve.selected_) <= 25


def test_the_luckiest_of_many_columns_are_not_kept():
    for rng, X in tables(400, 500):
        assert len(kept(X, X[:, 0] + X[:, 1] + 2 * rng.normal(size=400))) <= 3


def test_noise_that_fits_a_short_table_together_is_not_kept():
    for rng, X in tables(200, 2_000):
        y = X[:, :5].sum(axis=1) + 1.7 * rng.normal(size=200)
        assert len(kept(X, y)) <= 8


def test_half_as_many_lucky_flags_as_rows_are_not_kept():
    for rng, X in tables(600, 2_000):
        X = rng.uniform(0.8, 2, 2_000) < X
        signal = X[:, :40] / X[:, :40].std(axis=0) @ rng.choice([-1, 1], 40)
        assert len(kept(X, 1.3 * signal / signal.std() + rng.normal(size=600))) < 80


def test_many_columns_that_are_each_too_weak_to_be_sure_are_kept():
    sizes = []
    for rng, X in tables(150, 50):
        sizes.append(len(kept(X, X[:, :40].sum(axis=1) + 4 * rng.normal(size=150))))
    assert min(sizes) >= 12


def test_lucky_splits_among_many_columns_do_not_outrank_true_risks():
    found = 0
    for rng, X in tables(300, 5_000):
        life = rng.exponential(np.exp(-0.4 * X[:, :10].sum(axis=1)))
        end = rng.exponential(2, 300)
        y = pd.DataFrame({"time": np.minimum(life, end), "event": life <= end})
        found += np.isin(kept(X, y, 10), range(10)).sum()
    assert found >= 17


def test_weak_columns_with_clear_trends_are_not_charged_for_luck():
    for rng, X in tables(2_400, 300, 1):
        y = np.arange(2_400) % 40
        X[:, :80] += 0.2 * rng.normal(size=(40, 80))[y]
        assert np.isin(kept(X, y.astype(str)), range(80)).sum() >= 49


def test_columns_that_only_tell_groups_apart_are_seldom_kept():
    sizes = []
    for rng, X in tables(1_200, 30, 6):
        groups = np.arange(1_200) // 40
        X[:, 1:] = 0.3 * X[:, 1:] + rng.normal(size=(30, 29))[groups]
        y = 0.6 * X[:, 0] + rng.normal(size=30)[groups] + 0.5 * rng.normal(size=1_200)
        sizes.append(len(kept(X, y, groups=groups)))
    assert np.median(sizes) <= 3


def test_few_rows_of_many_classes_keep_their_many_weak_columns():
    for rng, X in tables(120, 200):
        y = np.arange(120) % 10
        X[:, :20] += 0.8 * rng.normal(size=(10, 20))[y]
        assert np.isin(kept(X, y.astype(str)), range(20)).sum() >= 12


def test_a_short_table_does_not_count_a_copy_twice():
    for _, X in tables(200, 5):
        y = np.arange(200) % 2
        X[:, 0] += 2 * y
        X[:, 1] = X[:, 0] + 0.05 * X[:, 1]
        assert not {0, 1} <= set(kept(X, y))


def test_columns_that_are_sure_only_within_pairs_are_not_charged_for_luck():
    person = np.arange(60) // 2
    is_after = np.arange(60) % 2
    counts = []
    for rng, X in tables(60, 200, 6):
        X += 3 * rng.normal(size=(30, 200))[person]
        X[:, :5] += 2 * is_after[:, None]
        found = kept(X, is_after, groups=person)
        assert max(found) < 5
        counts.append(len(found))
    assert np.mean(counts) >= 3
