"""The statistics against independent libraries and published tables."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.inter_rater import fleiss_kappa
from statsmodels.stats.multitest import multipletests

from featsieve.comparison.significance import Friedman, corrected_t_test, friedman, holm, stability


def tied_scores(seed, tables=12, methods=5):
    rng = np.random.default_rng(seed)
    return (rng.normal(0.8, 0.03, (tables, methods)) + 0.01 * np.arange(methods)).round(2)


@pytest.mark.parametrize("repeats", [1, 3])
def test_corrected_t_test_equals_baycomp(repeats):
    baycomp = pytest.importorskip("baycomp")
    first, second = np.random.default_rng(repeats).normal([[0.8], [0.83]], 0.03, (2, 10 * repeats))
    expected = 2 * min(baycomp.two_on_single(first, second, runs=repeats))
    assert corrected_t_test(second - first, 1 / 9)[1] == pytest.approx(expected)


def test_corrected_t_test_is_the_paired_test_with_a_wider_error():
    gains = np.random.default_rng(0).normal(0.01, 0.02, 10)
    paired = stats.ttest_1samp(gains, 0)
    assert corrected_t_test(gains, 0) == pytest.approx((paired.statistic, paired.pvalue))
    assert corrected_t_test(gains, 1 / 9)[0] == pytest.approx(paired.statistic / np.sqrt(19 / 9))


def test_corrected_t_test_at_its_edges():
    assert corrected_t_test([0.1 + 0.2 - 0.3] * 5, 0.25) == (0, 1)
    assert np.isnan(corrected_t_test([0.1], 0.25)).all()
    assert np.isnan(corrected_t_test([0.1, np.nan, 0.2], 0.25)).all()


def test_holm_equals_statsmodels_and_skips_gaps():
    p = np.random.default_rng(0).uniform(0, 0.3, 9)
    adjusted = holm(np.insert(p, 3, np.nan))
    assert np.isnan(adjusted[3])
    assert np.delete(adjusted, 3) == pytest.approx(multipletests(p, method="holm")[1])


@pytest.mark.parametrize("seed", range(3))
def test_friedman_equals_scipy_with_ties(seed):
    scores = tied_scores(seed)
    ours, theirs = friedman(scores, "abcde"), stats.friedmanchisquare(*scores.T)
    assert (ours.statistic, ours.p_value) == pytest.approx((theirs.statistic, theirs.pvalue))


def test_nemenyi_equals_scikit_posthocs():
    posthocs = pytest.importorskip("scikit_posthocs")
    scores = tied_scores(0)
    test = friedman(scores, "abcde")
    ours = [[test.nemenyi(a, b) for a in "abcde"] for b in "abcde"]
    np.testing.assert_allclose(ours, posthocs.posthoc_nemenyi_friedman(scores), atol=1e-9)


@pytest.mark.parametrize(("methods", "q"), [(2, 1.960), (4, 2.569), (10, 3.164)])
def test_critical_difference_equals_the_tabled_values(methods, q):
    test = friedman(tied_scores(0, 14, methods), "abcdefghij"[:methods])
    expected = q * np.sqrt(methods * (methods + 1) / (6 * 14))
    assert test.critical_difference == pytest.approx(expected, rel=1e-3)


def test_the_highest_score_ranks_first_and_equal_methods_do_not_differ():
    assert friedman(np.array([[0.1, 0.9], [0.2, 0.8]]), "ab").ranks == {"b": 1, "a": 2}
    assert friedman(np.ones((4, 3)), "abc").p_value == 1


def test_groups_are_the_longest_runs_within_the_critical_difference():
    ranks = {"a": 1.0, "b": 1.8, "c": 2.6, "d": 2.7, "e": 5.0}
    assert Friedman(ranks, 9, 20, 0.001, 1.0).groups() == [["a", "b"], ["b", "c", "d"]]
    assert Friedman(ranks, 9, 2, 0.4, 1.0).groups() == [list(ranks)]


@pytest.mark.parametrize("seed", range(3))
def test_stability_equals_fleiss_kappa(seed):
    rng = np.random.default_rng(seed)
    kept = rng.random((10, 40)) < rng.beta(0.5, 1, 40)
    votes = np.column_stack([kept.sum(axis=0), (~kept).sum(axis=0)])
    assert stability([np.flatnonzero(row) for row in kept], 40) == pytest.approx(
        fleiss_kappa(votes)
    )


def test_stability_at_its_edges():
    assert stability([np.array([1, 3])] * 4, 9) == 1
    assert np.isnan(stability([np.arange(9)] * 4, 9))
    assert np.isnan(stability([np.array([1])], 9))


def test_equal_differences_are_only_as_sure_as_their_signs():
    for n in (2, 10):
        assert corrected_t_test([0.1] * n, 0.5)[1] == pytest.approx(stats.binomtest(n, n).pvalue)
