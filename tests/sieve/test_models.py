"""Sieve's models and features, against slow and literal versions."""

import numpy as np
import pytest
from core.samples import numbers
from naive import sieve as naive
from scipy.stats import chi2

from featsieve import Sieve
from featsieve.preparation import coded_table
from featsieve.sample import draw_sample, encode
from featsieve.sample.features import from_numbers
from featsieve.sieve import settings
from featsieve.sieve.encodings import out_of_fold_means
from featsieve.sieve.held_out import NestedModels, fold_splits
from featsieve.sieve.models.boosting import Booster
from featsieve.sieve.models.least_squares import (
    Ridge,
    forward_selection,
    linear_terms,
    noise_to_signal,
)
from featsieve.sieve.problem import Problem
from featsieve.table import Dataset
from featsieve.table.codebook import Coding


def mixed_problem(seed, n_classes):
    """A plain, a gapped, a nominal and a mostly zero column, with unequal weights."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(400, 4))
    X[:, 2] = rng.integers(5, size=400)
    X[:, 3] *= rng.random(400) < 0.15
    y = X[:, 0] * X[:, 1] + X[:, 0] + 2 * (X[:, 2] % 2) + 2 * X[:, 3] + 0.3 * rng.normal(size=400)
    X[rng.random(400) < 0.1, 1] = np.nan
    y = np.digitize(y, [0.5, 2][: n_classes - 1]) if n_classes else y
    data = Dataset(X, y, rng.uniform(0.3, 1, 400))
    stats = coded_table(data, Coding(categorical=[2])).statistics()
    sample = draw_sample(stats, np.arange(4), 1_000, 0)
    return Problem.of(sample, encode(sample, np.arange(4)))


@pytest.mark.parametrize(
    ("seed", "n_classes", "gaps"), [(0, 2, 0), (1, 3, 0), (2, 5, 0), (3, 3, 0.2)]
)
def test_a_short_table_s_path_is_the_leave_one_out_information(seed, n_classes, gaps):
    X, y = numbers(seed, 70, 4, n_classes, gaps)
    X = np.rint(1.5 * X).clip(-2, 3)  # so that each value has its own bin
    columns = [naive.Column(x, nominal=j == 3) for j, x in enumerate(X.T)]
    expected = [naive.information(columns[:count], y) for count in range(1, 5)]
    X = np.c_[X, np.random.default_rng(seed).random(70)]  # so that no row repeats another
    found = Sieve(4, categorical=[3], keep=[0, 1, 2, 3], target="classes").fit(X, y)
    assert found.path_ == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_level_sums_with_and_without_a_skipped_mode(n_classes):
    problem = mixed_problem(0, n_classes)
    features = problem.features
    matrix = np.tile(problem.targets, 2)
    expected = [
        matrix[codes == level].sum(axis=0)
        for codes, n_levels in zip(features.codes, features.n_levels, strict=True)
        for level in range(n_levels)
    ]
    np.testing.assert_allclose(features.level_sums(matrix), expected, atol=1e-3)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_nested_ridges_equal_separate_fits(n_classes):
    problem = mixed_problem(1, n_classes)
    order = [2, 0, 3, 1]
    models = NestedModels(problem, order, [0, 1, 3, 4])
    folds = problem.sample.folds
    for size, found in zip(models.sizes, models.linear_residuals(fold_splits(folds)), strict=True):
        design = linear_terms(problem.features, np.array(order[:size], int))[0].T.astype(float)
        penalties = models.penalties[: design.shape[1]]
        expected = naive.ridge_residuals(design, penalties, problem.targets, problem.weights, folds)
        np.testing.assert_allclose(found, expected, atol=2e-3)


@pytest.mark.parametrize("seed", range(3))
def test_forward_selection_and_backward_losses(seed):
    rng = np.random.default_rng(seed)
    design = rng.normal(size=(60, 8)) @ rng.normal(size=(8, 8))
    targets = design @ rng.normal(size=(8, 2)) + 5 * rng.normal(size=(60, 2))
    gram, moments, penalties = design.T @ design, design.T @ targets, np.full(8, 2.0)
    picks, _ = forward_selection(gram, moments, penalties, n_forced=0)
    assert picks.tolist() == naive.forward_selection(design, targets, 2.0)

    def loss(terms):
        return naive.ridge(design[:, terms], targets, penalties[terms])[1]

    ridge = Ridge.fit(gram, moments, penalties)
    ridge.remove(np.array([1, 6]))
    expected = loss([0, 2, 7]) - loss([0, 2, 3, 4, 5, 7])
    assert ridge.loss_without(np.array([3, 4, 5])) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(("n_rows", "n_terms"), [(2_000, 100), (300, 600)])
@pytest.mark.parametrize("ratio", [0.2, 1.0])
def test_the_marginal_likelihood_finds_the_noise(n_rows, n_terms, ratio):
    rng = np.random.default_rng(0)
    terms = rng.normal(size=(n_terms, n_rows))
    signal = terms.T @ rng.normal(size=(n_terms, 4)) / np.sqrt(n_terms)
    targets = signal + np.sqrt(ratio) * rng.normal(size=signal.shape)
    found = noise_to_signal(
        terms - terms.mean(axis=1, keepdims=True), targets - targets.mean(axis=0)
    )
    assert ratio / 2.2 < found < ratio * 2.2


@pytest.mark.parametrize("seed", range(4))
def test_noise_among_far_more_terms_than_rows_is_not_taken_for_signal(seed):
    table = np.random.default_rng(seed).normal(size=(2_001, 80))
    table -= table.mean(axis=1, keepdims=True)
    assert noise_to_signal(table[1:], table[:1].T) > 0.1


@pytest.mark.parametrize(("seed", "n_classes"), [(0, 0), (1, 2), (2, 3)])
@pytest.mark.parametrize("holds_out", [False, True])
def test_boosting_equals_trees_grown_by_trying_every_split(seed, n_classes, holds_out, monkeypatch):
    monkeypatch.setattr(settings, "N_TREES", 4)
    problem = mixed_problem(seed, n_classes)
    train = problem.sample.folds >= holds_out
    found = problem.booster(np.arange(4)).fit(problem.targets, train)
    residuals, gains = naive.boost(
        problem.features.codes, ["plain", "gaps", "nominal", "plain"], problem.targets,
        problem.weights, train, 2, 4, settings.LEARNING_RATE, settings.MIN_LEAF_ROWS,
        chi2.isf(1 / (problem.features.n_levels - 1).sum(), problem.targets.shape[1]),
    )  # fmt: skip
    assert np.count_nonzero(gains) > 1
    np.testing.assert_allclose(found.gains, gains, rtol=1e-3)
    np.testing.assert_allclose(found.residuals, residuals, atol=1e-4)


@pytest.mark.parametrize("only_earlier", [False, True])
def test_a_label_s_mean_comes_from_the_other_folds(only_earlier):
    rng = np.random.default_rng(0)
    labels, folds = rng.integers(30, size=3_000), rng.integers(5, size=3_000)
    values = rng.normal(size=30)[labels] + 0.01 * rng.normal(size=3_000)
    values += (folds == 4) * 0.1
    found = out_of_fold_means(labels, values[:, None], np.ones(3_000), folds, only_earlier)[:, 0]
    for row in range(40):
        others = folds < folds[row] if only_earlier else folds != folds[row]
        seen = values[others & (labels == labels[row])]
        assert abs(found[row]) == pytest.approx(abs(seen.mean()) if len(seen) else 0, abs=2e-3)


def test_trees_learn_a_signal_that_lies_only_in_the_gaps():
    for seed in range(150):
        rng = np.random.default_rng(seed)
        is_gap = rng.random(200) < 0.3
        features = from_numbers(0, np.where(is_gap, np.nan, rng.normal(size=200)), "")
        targets = (is_gap - is_gap.mean() + 0.1 * rng.normal(size=200))[:, None]
        fit = Booster(features, np.arange(1), np.ones(200), np.arange(200)).fit(targets)
        assert fit.residuals.std() < 0.15
