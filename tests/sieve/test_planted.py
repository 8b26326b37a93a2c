"""Sieve on planted problems."""

import numpy as np
import pandas as pd
import pytest
from core.samples import numbers
from scipy import sparse

from featsieve import FeatsieveWarning, Sieve

SEEDS = range(2)


def picks(X, y, **options):
    return Sieve(**options).fit(X, y).selected_.tolist()


def draw(rng, logits):
    return rng.random(len(logits)) < 1 / (1 + np.exp(-np.asarray(logits)))


@pytest.fixture(params=SEEDS)
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture(params=["number", "classes"])
def observe(request, rng):
    """Makes a target of either kind from its mean, or its log odds."""
    if request.param == "classes":
        return lambda signal: draw(rng, signal)
    return lambda signal: signal + 1.5 * rng.normal(size=len(signal))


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


@pytest.mark.parametrize("n_classes", [0, 3])
def test_every_size_is_a_beginning_of_one_ranking(n_classes):
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=(300, 29)), np.ones(300)]
    y = X[:, :4] @ [2, 2, 1, 1] + rng.normal(size=300)
    y = np.digitize(y, [-1, 1]) if n_classes else y
    own = Sieve().fit(X, y)
    assert sorted(own.ranked_) == list(range(29))
    assert own.ranked_[: len(own.selected_)].tolist() == own.selected_.tolist()
    assert (np.diff(own.path_) > 0).all()
    assert "held-out" in own.stop_
    for size in (2, 12, 29):
        asked = Sieve(size).fit(X, y)
        assert asked.selected_.tolist() == own.ranked_[:size].tolist()
        assert np.isfinite(asked.path_).sum() == size


def test_many_small_gains_count_as_far_as_the_tolerance_says():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8_000, 150))
    weights = np.r_[np.arange(1, 101) ** -0.7, np.zeros(50)]
    y = X @ weights + rng.normal(size=8_000)

    def information(kept):
        total = weights @ weights + 1
        return np.log(total / (total - weights[kept] @ weights[kept]))

    for tolerance in (0.01, 0.1, 0.3):
        fitted = Sieve(tolerance=tolerance).fit(X, y)
        lost = 1 - information(fitted.selected_) / information(slice(None))
        assert lost == pytest.approx(tolerance, abs=0.04)
        assert f"tolerance={tolerance}" in fitted.stop_


@pytest.mark.parametrize("n_rows", [600, 3_000])
@pytest.mark.parametrize("limit", [0.3, 0.7])
def test_no_two_kept_columns_are_more_alike_than_the_limit(rng, observe, n_rows, limit):
    X = rng.normal(size=(n_rows, 12)) + rng.normal(size=(n_rows, 3)).repeat(4, axis=1) * 1.7
    y = observe(X.sum(axis=1) / 4)
    assert len(picks(X, y)) > 3
    kept = picks(X, y, max_correlation=limit)
    assert sorted(np.array(kept) // 4) == [0, 1, 2]
    with pytest.warns(FeatsieveWarning, match="too like a kept one"):
        assert picks(X, y, n_features=5, max_correlation=limit) == kept


def test_rare_flags_of_a_sparse_table_add_up():
    X = sparse.random(4_000, 5_000, 0.003, "csr", random_state=np.random.default_rng(0))
    kept = picks(X, np.asarray(X[:, :30].sum(axis=1)).ravel() > 0)
    assert len(set(kept) & set(range(30))) >= 26
    assert len(kept) <= 32


def test_a_near_copy_of_a_kept_column_is_left_out(rng):
    X = rng.normal(size=(3_000, 6))
    y = np.exp(X[:, 0]) * (X[:, 1] > 0) + 0.3 * X[:, 2] + 0.3 * rng.normal(size=3_000)
    X[:, 5] = (1.6 * X[:, 0]).round(1)
    assert sorted(np.array(picks(X, y)) % 5) == [0, 1, 2]


def test_many_labels_of_noise_rank_after_a_weak_number(rng):
    X = pd.DataFrame({j: rng.integers(50, size=6_000) for j in range(5)}).astype("category")
    X[5], X[6] = rng.normal(size=(2, 6_000))
    assert picks(X, draw(rng, 1.2 * X[5] + 0.25 * X[6] - 3.5), n_features=2) == [5, 6]


def test_in_time_order_a_season_is_kept_and_drift_is_not(rng):
    time = np.arange(120).repeat(25)
    X = np.c_[rng.normal(size=3_000), time % 12, rng.normal(size=(120, 6)).cumsum(axis=0)[time]]
    y = X[:, 0] + np.sin(np.pi * X[:, 1] / 6) + 0.1 * rng.normal(size=120).cumsum()[time]
    assert sorted(Sieve().fit(X, y + rng.normal(size=3_000), order=time).selected_) == [0, 1]


def test_a_sampled_fit_ignores_row_order_and_counts_weights_as_rows():
    X, y = numbers(1, 1_500, 12)
    rng = np.random.default_rng(0)
    order, weights = rng.permutation(len(y)), rng.integers(1, 4, len(y))
    np.testing.assert_allclose(Sieve().fit(X[order], y[order]).path_, Sieve().fit(X, y).path_, 1e-5)
    repeated = Sieve().fit(X.repeat(weights, axis=0), y.repeat(weights))
    np.testing.assert_allclose(Sieve().fit(X, y, weights).path_, repeated.path_, rtol=1e-6)


def test_a_numeric_target_with_a_curved_effect():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_000, 50))
    assert sorted(picks(X, X[:, 3] ** 2 + X[:, 8] + 0.3 * rng.normal(size=1_000))) == [3, 8]


def test_it_keeps_small_terms_beside_large_ones(rng):
    X = rng.normal(size=(1_000, 12))
    assert picks(X, X[:, :4] @ [30, 5, 1, 0.3] + 0.5 * rng.normal(size=1_000)) == [0, 1, 2, 3]


@pytest.mark.parametrize("rows", [800, 4_000])
def test_the_difference_of_near_copies_can_be_all_the_signal(rng, observe, rows):
    X = rng.normal(size=(rows, 20))
    y = observe(2 * X[:, 7])
    X[:, 7] = X[:, 3] + 0.02 * X[:, 7]
    assert sorted(picks(X, y)) == [3, 7]


@pytest.mark.parametrize("rows", [900, 5_000])
@pytest.mark.parametrize("code", [-9, 0.5, 999])
def test_a_special_code_is_seen_wherever_it_lies(rng, observe, rows, code):
    X, special = rng.normal(size=(rows, 6)), rng.random(rows) < 0.04
    y = observe(X[:, 0] - 1 + 6 * special)
    X[special, 1] = code
    told = Sieve().fit(X, y).explain()
    assert sorted(told["rank"][:2]) == [1, 2]
    assert told["gain"][1] > 10 * told["gain"][2:].fillna(0).max()


def test_a_column_that_matters_only_through_a_kept_one(rng, observe):
    X = rng.normal(size=(4_000, 15))
    y = observe(X[:, :4] @ [1.5, 1, 1, 1] + X[:, 0] * X[:, 9])
    assert sorted(picks(X, y)[:5]) == [0, 1, 2, 3, 9]


def test_a_product_beside_strong_main_effects(rng):
    X = rng.normal(size=(2_000, 40))
    y = 8 * X[:, 0] + X[:, 20] * X[:, 30] + rng.normal(size=2_000)
    assert sorted(picks(X, y)) == [0, 20, 30]


@pytest.mark.parametrize("rows", [1_200, 4_000])
def test_a_noisy_sum_does_not_hide_its_parts(rng, observe, rows):
    X = rng.normal(size=(rows, 8))
    y = observe(2 * (X[:, 1] + X[:, 2]))
    X[:, 0] = X[:, 1] + X[:, 2] + 0.8 * X[:, 0]
    assert {1, 2} <= set(picks(X, y)) <= {0, 1, 2}


@pytest.mark.parametrize(
    ("part", "remark"), [("hour", "hour of day"), ("day_of_week", "weekday"), ("month", "month")]
)
def test_a_date_is_read_through_its_parts(rng, observe, part, remark):
    X = pd.DataFrame(rng.normal(size=(3_000, 3)), columns=list("abc"))
    X["when"] = pd.Timestamp("1965") + pd.to_timedelta(rng.integers(1e9, size=3_000), unit="s")
    fitted = Sieve().fit(X, observe(X["a"] + 2 * (getattr(X["when"].dt, part) % 3 == 0)))
    assert list(fitted.get_feature_names_out()) == ["a", "when"]
    assert fitted.explain()["remark"].tolist() == ["", "", "", f"through its {remark}"]


@pytest.mark.parametrize("count", [12, 150])
def test_whole_numbers_are_labels_only_if_they_behave_so(rng, observe, count):
    X = rng.integers(count, size=(3_000, 4)) * 37
    effects = rng.permutation(np.linspace(-2, 2, count))
    fitted = Sieve().fit(X, observe(effects[X[:, 0] // 37] + np.sin(X[:, 1] / count / 8)))
    assert sorted(fitted.selected_) == [0, 1]
    assert fitted.explain()["remark"].tolist() == ["read as labels", "", "", ""]


def test_new_rows_confirm_what_many_levels_are_worth(rng):
    effects = rng.normal(size=2_000)
    levels, new_levels = rng.integers(2_000, size=(2, 6_000))
    y, new_y = (effects[own] + rng.normal(size=6_000) for own in (levels, new_levels))
    means = np.bincount(levels, y, 2_000) / (np.bincount(levels, minlength=2_000) + 1)
    confirmed = np.log2(new_y.var() / np.mean((new_y - means[new_levels]) ** 2)) / 2
    claimed = Sieve().fit(pd.DataFrame({"zip": levels.astype(str)}), y).path_[0]
    assert 0.75 * confirmed < claimed < 1.1 * confirmed


@pytest.mark.filterwarnings("ignore:No column shows")
def test_the_mean_of_a_level_does_not_give_a_row_away(rng):
    X = pd.DataFrame(rng.integers(100, size=(3_000, 10))).astype("category")
    assert Sieve(3).fit(X, rng.normal(size=3_000)).path_.max() < 0.005


def test_a_count_is_a_number_and_numbered_labels_are_classes(rng):
    X = rng.normal(size=(600, 10))
    counts = rng.poisson(np.exp(1.2 + 0.4 * X[:, 0] + 0.3 * X[:, 1]))
    assert Sieve().fit(X, counts).target_kind_ == "numeric"
    assert Sieve(target="classes").fit(X, counts).target_kind_ == "classes"
    for labels in (np.arange(10), np.arange(60) + 1):
        classes = rng.integers(len(labels), size=600)
        moved = X + 2 * rng.normal(size=(len(labels), 10))[classes]
        assert Sieve(2).fit(moved, labels[classes]).target_kind_ == "classes"


def test_the_path_of_a_number_is_in_bits(rng):
    X = rng.normal(size=(5_000, 4))
    y = X[:, :2] @ [2, 1] + rng.normal(size=5_000)
    fitted = Sieve().fit(X, y)
    assert fitted.path_ == pytest.approx(np.log2([3, 6]) / 2, abs=0.06)
    assert fitted.explained_ == pytest.approx(5 / 6, abs=0.02)
    assert fitted.explain()["direction"].tolist()[:2] == ["rises", "rises"]
    assert Sieve(min_gain=0.6).fit(X, y).selected_.tolist() == [0]


def test_the_size_of_a_rare_claim_counts(rng):
    X = rng.normal(size=(5_000, 20))
    y = (X[:, 0] + rng.normal(size=5_000) > 2.4) * np.exp(X[:, 1] + rng.normal(size=5_000))
    found = picks(X, y)
    assert found[:2] == [0, 1]
    assert len(found) <= 3


def test_two_values_are_the_same_as_numbers_or_booleans(rng):
    X = rng.random((300, 6)) < 0.3
    y = draw(rng, X @ [3, 2, 2, 0, 0, 0] - 2)
    np.testing.assert_allclose(Sieve().fit(X * 1.0, y).path_, Sieve().fit(X, y).path_, 1e-5)


@pytest.mark.parametrize("missing", ["category", "fill"])
def test_columns_of_one_value_and_gaps_or_of_gaps_alone(rng, missing):
    X = rng.normal(size=(300, 5))
    X[:, 1], X[:, 2] = np.where(rng.random(300) < 0.5, 7, np.nan), np.nan
    y = X[:, 0] + 3 * np.isnan(X[:, 1]) + 0.1 * rng.normal(size=300)
    fitted = Sieve(missing=missing, adjust=[2]).fit(X, y)
    assert fitted.get_support()[:3].tolist() == [True, missing == "category", False]
    assert np.isfinite(fitted.path_).all()


def test_a_wild_value_does_not_hide_the_signal(rng):
    X = rng.normal(size=(1_000, 6))
    y = X[:, 0] + 0.5 * X[:, 1] + rng.normal(size=1_000)
    y[0], X[1, 0], X[2, 1] = 1e12, 1e300, -np.inf
    assert picks(X, y)[:2] == [0, 1]


def test_a_narrow_table_gives_enough_rows_for_a_weak_signal():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120_000, 8)).astype(np.float32)
    assert sorted(picks(X, 0.02 * X[:, :4].sum(axis=1) + rng.normal(size=len(X)))) == [0, 1, 2, 3]


def test_a_censored_target_ignores_what_only_drives_the_censoring(rng):
    X = rng.normal(size=(1_500, 12))
    life, end = rng.exponential(np.exp([X[:, :2] @ [-0.7, 0.5], 1.5 * X[:, 5]]))
    y = np.rec.fromarrays([life <= end, np.minimum(life, end)], names="event,time")
    fitted = Sieve().fit(X, y)
    assert (fitted.selected_[:2].tolist(), fitted.target_kind_) == ([0, 1], "survival")
    assert fitted.explain()["reason"][5] == "no signal"
    assert fitted.explain()["direction"].tolist()[:2] == ["falls", "rises"]


def test_several_targets_each_get_their_columns(rng):
    X = rng.normal(size=(1_000, 20))
    y = {"size": X[:, 3] ** 2 + X[:, 0] / 2, "flag": draw(rng, 2 * X[:, 8])}
    y["kind"] = np.array(list("abc"))[np.digitize(X[:, 15] + rng.normal(size=1_000), [-1, 1])]
    assert sorted(picks(X, pd.DataFrame(y))) == [0, 3, 8, 15]


def test_a_set_is_judged_as_one(rng, observe):
    X, kind = rng.normal(size=(3_000, 12)), rng.integers(6, size=3_000)
    X[:, 6:] = np.eye(6)[kind]
    y, dummies = observe(X[:, 0] + 0.5 * X[:, 1] + 3 * (kind == 2)), [list(range(6, 12))]
    assert sorted(picks(X, y, together=dummies)) == [0, 1, *dummies[0]]
    assert picks(X, y, together=dummies, n_features=2) == [0, 1]


@pytest.mark.parametrize("kind", [int, str])
def test_a_column_that_acts_only_with_an_adjusted_one(rng, kind):
    X = pd.DataFrame(rng.normal(size=(2_000, 10))).add_prefix("x")
    arm = rng.integers(2, size=2_000)
    y = X.x1 * (2 * arm - 1) + rng.normal(size=2_000)
    found = Sieve(adjust=["arm"]).fit(X.assign(arm=arm.astype(kind)), y)
    assert found.selected_.tolist() == [1]
    assert found.validation_.kept == pytest.approx(1 / 2, abs=0.06)


def test_proxies_of_two_adjusted_columns_that_interact_show_no_signal(rng):
    a, b, noise = rng.normal(size=(3, 1_000))
    proxies = np.c_[a, b, a, b] + rng.normal(size=(1_000, 4)) / 2
    with pytest.warns(FeatsieveWarning, match="No column shows a signal"):
        Sieve(adjust=[0, 1]).fit(np.c_[a, b, proxies], a * b + a**2 + noise)
