"""The parts of the score test, against the classical tests and against naive references."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from naive import score_test as naive
from scipy import stats

from featsieve import inference
from featsieve.inference import pvalues
from featsieve.inference.counts import CountTest, bound_log_p
from featsieve.inference.regression import StratifiedRegression
from featsieve.inference.responses import target_responses
from featsieve.inference.score_test import Scores, ScoreTest
from featsieve.inference.shapes import Shape, ShapeTests
from featsieve.inference.shuffles import ShuffleTest
from featsieve.inference.timeline import Smoother
from featsieve.kernels.shuffles import write_deviances
from featsieve.preparation import coded_table
from featsieve.sample import draw_sample, encode
from featsieve.sample.features import from_labels
from featsieve.table import Dataset
from featsieve.table.codebook import Coding


def prepared(X, y, coding=None, **roles):
    """The sample, its features, and the score test of each response."""
    table = coded_table(Dataset(X, y, **roles), coding or Coding()).plain_statistics()
    sample = draw_sample(table, np.arange(X.shape[1]), len(X), seed=0)
    features = encode(sample, np.flatnonzero(table.codebook.usable))
    design, responses = target_responses(sample, inference.StudyDesign.within_groups(sample))
    return sample, features, [ScoreTest(design, response) for response in responses]


def test_a_trend_is_the_t_test_and_labels_are_pearsons_test():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    X = np.c_[rng.uniform(size=400) + 0.1 * y, (rng.integers(5, size=400) + y).clip(max=4)]
    log_p = ShapeTests(*prepared(X, y, Coding(categorical=[1]))[1:]).log_p[0]
    table = stats.contingency.crosstab(X[:, 1], y).count
    assert log_p[Shape.VALUE, 0] == pytest.approx(np.log(stats.pearsonr(X[:, 0], y)[1]), rel=1e-3)
    assert log_p[Shape.ALL_LABELS, 1] == pytest.approx(
        np.log(stats.chi2_contingency(table).pvalue), rel=0.01
    )


def test_within_pairs_it_is_the_paired_t_test():
    rng = np.random.default_rng(0)
    person, y = np.arange(20).repeat(2), np.tile([0, 1], 20)
    X = rng.normal(size=(40, 3)) + 5 * rng.uniform(size=(20, 3))[person] + y[:, None]
    log_p = ShapeTests(*prepared(X, y, groups=person)[1:]).log_p[0, Shape.VALUE]
    assert log_p == pytest.approx(np.log(stats.ttest_rel(X[::2], X[1::2]).pvalue), rel=1e-3)


@pytest.mark.parametrize("target", ["number", "classes"])
def test_the_sums_by_level_give_what_scores_built_row_by_row_give(target):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=900), "b": rng.poisson(2, 900)})
    X["c"] = rng.choice(list("pqrs"), 900)
    y = X.a + X.a**2 + X.b + (X.c == "q") + rng.normal(size=900)
    X.loc[y + rng.normal(size=900) > 5, "a"] = np.nan
    sample, features, tests = prepared(X, y if target == "number" else pd.qcut(y, 3).astype(str))
    fast = ShapeTests(features, tests).log_p
    for test in tests:
        test.is_exchangeable = False
    slow = ShapeTests(features, tests).log_p
    both = (fast < 0) & (slow < 0)
    assert both[:, [Shape.RANK, Shape.GAPS, Shape.ALL_LABELS]].sum() >= 4
    assert fast[both] == pytest.approx(slow[both], rel=0.02, abs=0.01)

    tail = features.ranks[features.starts[0] + features.codes[0]] > 0.95
    is_present = ~np.isnan(X.a.to_numpy()[sample.rows])
    score = (tail - tail[is_present].mean()) * is_present
    powers = np.array([[np.sum(score**k)] for k in (2, 3, 4)])
    statistic = tests[0].shuffled(score[None] @ tests[0].residuals, powers)
    assert fast[0, Shape.HIGH_TAIL, 0] == pytest.approx(tests[0].log_p(statistic)[0], rel=1e-3)


SKEWED = {
    "rare class, long tail": lambda r: (r.lognormal(size=200), np.arange(200) < 10),
    "rare class, rare flag": lambda r: (np.arange(200) < 12, np.arange(200) < 10),
    "two long tails": lambda r: (r.lognormal(size=200), r.lognormal(size=200)),
    "heavy on both sides": lambda r: (r.standard_t(3, 200), r.standard_t(3, 200)),
}


@pytest.mark.parametrize("kind", SKEWED)
def test_far_out_the_p_values_hold_under_real_shuffles(kind):
    rng = np.random.default_rng(0)
    x, r = (values - np.mean(values) for values in SKEWED[kind](rng))
    r = r / r.std()
    sums = naive.shuffled_sums(x, r, 40_000, rng)
    test = ShuffleTest(r[:, None], np.ones(200), 199, False)
    powers = np.array([np.full(len(sums), np.sum(x**k)) for k in (2, 3, 4)])
    log_p = test.log_p(test.shuffled(sums[:, None], powers))
    assert np.mean(log_p < np.log(1e-3)) < 1.5e-3
    assert 0.002 < np.mean(log_p < np.log(0.02)) < 0.025


@pytest.mark.parametrize(("skewness", "kurtosis"), [(0, 0.3), (0.4, 0.2), (0.5, 0.25)])
def test_the_deviance_is_the_saddlepoint_approximation(skewness, kurtosis):
    sums = np.array([[8.0, -6.0, 2.0]])  # with a variance of 4
    cumulants = np.array([4, 8 * skewness, 16 * kurtosis]).repeat(3).reshape(3, 1, 3)
    found = np.empty((1, 3))
    write_deviances(sums, np.ones((3, 1)), cumulants, np.empty((3, 2), np.int32), found)
    rising = naive.deviance(4.0, skewness, kurtosis)
    assert found[0, 0] == pytest.approx(rising)
    assert found[0, 2] == 1
    if skewness**2 < kurtosis:  # else no step goes down
        assert found[0, 1] == pytest.approx(min(naive.deviance(-3.0, skewness, kurtosis), 9))


def test_the_sums_of_powers_of_scores():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(5_000, 7))
    factors = rng.random((3, 2, 5_000), np.float32)
    expected = [(factors[power - 2] @ values**power).T for power in (2, 3, 4)]
    assert Scores(values).sum_powers(factors) == pytest.approx(np.array(expected), abs=0.01)


@pytest.mark.parametrize("roles", [{}, {"sample_weight": np.arange(300) % 7 + 0.5}])
def test_a_feature_has_the_same_tests_beside_others_as_alone(roles):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 12))).add_prefix("number")
    X["count"] = rng.poisson(3, 300)
    X.loc[:40, ["number3", "number4"]] = np.nan
    for j, n_labels in enumerate([2, 3, 3, 3, 6]):
        X[f"label{j}"] = rng.choice(list("abcdef")[:n_labels], 300)
    y = X.number0 + X.number1**2 + (X.label2 == "a") + rng.normal(size=300)
    _, features, tests = prepared(X, pd.qcut(y, 6).astype(str), **roles)
    assert len(features.profiles()[0]) < len(features) / 2
    together = ShapeTests(features, tests).log_p
    for j in range(len(features)):
        alone = ShapeTests(features[j : j + 1], tests).log_p
        assert alone[:, :, 0] == pytest.approx(together[:, :, j], rel=1e-3, abs=1e-3)


def test_labels_get_levels_by_falling_count_and_then_by_their_first_row():
    labels = np.random.default_rng(0).zipf(1.3, 2_000) * 0.5
    labels[::9] = np.nan
    commonest = [label for label, _ in Counter(labels[labels > 0]).most_common(63)]
    expected = [commonest.index(x) if x in commonest else 63 + np.isnan(x) for x in labels]
    assert from_labels(0, labels, "").codes[0].tolist() == expected


def test_q_values_are_those_of_benjamini_and_hochberg():
    p = np.random.default_rng(0).random(50) ** 4
    expected = stats.false_discovery_control(np.append(p, np.ones(30)))[:50]
    assert pvalues.q_values(np.log(p), 80) == pytest.approx(expected)


def test_the_harmonic_mean_of_independent_p_values_is_a_p_value():
    log_p = np.log(np.random.default_rng(0).random((6, 100_000)))
    joined = pvalues.combine(log_p, np.full((6, 1), 1 / 6))
    assert np.mean(joined < np.log(0.05)) == pytest.approx(0.05, abs=0.006)
    assert pvalues.combine(log_p[:1], np.ones((1, 1))) == pytest.approx(log_p[0])


def test_p_values_too_small_for_a_float_keep_their_order():
    statistics = np.array([1e3, 2e3, 4e3, 8e3])
    assert (np.diff(pvalues.chi2_log_p(statistics, 3)) < 0).all()
    assert (np.diff(pvalues.beta_log_p(statistics, 3, 10_000)) < 0).all()


def test_the_best_step_is_the_jump_that_least_squares_finds_clearest():
    rng = np.random.default_rng(0)
    x = rng.normal(size=120)
    regression = StratifiedRegression(np.zeros(120, int), x[:, None], np.ones(120))
    left = regression.residuals((3 * (x > 0.4) + rng.normal(size=120))[:, None])
    cuts = np.sort(x)[5:-5]
    jumps = naive.residuals(1.0 * (x[:, None] > cuts), [x])
    z = np.abs(left[:, 0] @ jumps) / np.linalg.norm(jumps, axis=0) / left.std()
    assert regression.best_step(x, left) == pytest.approx((cuts[z.argmax()], z.max()), rel=1e-4)


def test_the_regression_is_least_squares_on_indicators_and_covariates():
    rng = np.random.default_rng(0)
    strata, weights = np.arange(90) % 7, rng.lognormal(size=90)
    covariates, values = rng.normal(size=(2, 90, 3))
    regression = StratifiedRegression(strata, np.c_[covariates, covariates[:, 0], strata], weights)
    expected = naive.residuals(values, [covariates, np.eye(7)[strata]], weights)
    assert regression.residuals(values) == pytest.approx(expected, abs=1e-5)
    assert regression.leverage.sum() == pytest.approx(10)


@pytest.mark.parametrize("rate", [0, 0.3, 1])
def test_the_forecast_errors_of_exponential_smoothing(rate):
    rng = np.random.default_rng(0)
    times, series, values = rng.integers(15, size=80), rng.integers(3, size=80), rng.random(80)
    found = Smoother(times, series).forecast_errors(values[:, None], rate)[:, 0]
    assert found == pytest.approx(naive.forecast_errors(values, times, series, rate), abs=1e-6)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_the_counts_give_the_test_that_the_rows_give(n_classes):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=300)
    copied = rng.random((300, 100)) < np.linspace(0, 0.6, 100)
    X = np.where(copied, y[:, None], rng.integers(4, size=(300, 100)))
    y = np.array(list("abcde"))[y]
    sample, features, tests = prepared(X, y, Coding("all"))
    by_shape = ShapeTests(features, tests).log_p[0, [Shape.ALL_LABELS, Shape.ONE_LABEL]]
    by_rows = pvalues.combine(by_shape, np.array([[7], [2]]) / 9)
    by_counts = CountTest(sample.codebook).log_p(np.arange(100))
    assert by_counts == pytest.approx(by_rows, rel=0.01, abs=0.01)

    table = coded_table(Dataset(X, y), Coding("all")).statistics()
    bounds = np.array([bound_log_p(table.codebook, j, table.relevance[j]) for j in range(100)])
    assert bounds.min() < -20
    assert (by_counts[bounds < -7] < -7).all()
    assert [table.count_signals(most) for most in (3, 500)] == [3, table.has_signal.sum()]
