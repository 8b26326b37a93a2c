"""The held-out metrics and their errors, against scikit-learn and plain loops."""

from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, r2_score, roc_auc_score

from featsieve.explanation import metrics

ROWS = np.arange(60)


def sample(seed, n_classes=2):
    rng = np.random.default_rng(seed)
    outcomes = np.column_stack([rng.integers(8, size=60), rng.random(60) < 0.6])
    classes = rng.integers(n_classes, size=60)
    return SimpleNamespace(weights=rng.uniform(0.2, 3, 60), classes=classes, outcomes=outcomes)


def predictions(seed, width):
    return np.random.default_rng(seed + 100).random((60, width)).round(1)  # with ties


@pytest.mark.parametrize("seed", range(3))
def test_weighted_scores_equal_those_of_scikit_learn(seed):
    two, three = sample(seed), sample(seed, 3)
    guess = predictions(seed, 3)
    expected = roc_auc_score(two.classes, guess[:, 1], sample_weight=two.weights)
    assert metrics.roc_auc(two, ROWS, guess).value == pytest.approx(expected)
    guess += np.arange(3) / 100  # no ties between classes
    expected = accuracy_score(three.classes, guess.argmax(axis=1), sample_weight=three.weights)
    assert metrics.accuracy(three, ROWS, guess).value == pytest.approx(expected)
    truth = guess[:, :1] + guess[:, 1:2]
    deviations = truth - np.average(truth[:, 0], weights=two.weights)
    expected = r2_score(truth, guess[:, 0], sample_weight=two.weights)
    assert metrics.r_squared(two, ROWS, deviations, guess[:, 1:2]).value == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_concordance_equals_a_count_of_all_pairs(seed):
    rows, risks = sample(seed), predictions(seed, 1)
    time, event = rows.outcomes.T
    right = total = 0
    for i, j in permutations(ROWS, 2):
        if event[i] and (time[i] < time[j] or (time[i] == time[j] and not event[j])):
            weight = rows.weights[i] * rows.weights[j]
            total += weight
            right += weight * ((risks[i, 0] > risks[j, 0]) + (risks[i, 0] == risks[j, 0]) / 2)
    assert metrics.concordance(rows, ROWS, risks).value == pytest.approx(right / total)


@pytest.mark.parametrize("group_size", [1, 3])
def test_the_error_of_an_auc_is_its_spread_over_new_samples(group_size):
    rng = np.random.default_rng(0)
    groups = ROWS // group_size
    rows = SimpleNamespace(weights=np.ones(60), classes=groups % 2)
    scores = []
    for _ in range(300):
        guess = rng.normal(size=(60, 2))[groups] + rows.classes[:, None]
        scores.append(metrics.roc_auc(rows, ROWS, guess))
    spread = np.std([score.value for score in scores])
    error = np.sqrt(np.mean([score.standard_error(groups) ** 2 for score in scores]))
    assert error == pytest.approx(spread, rel=0.12)
