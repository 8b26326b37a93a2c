"""Sieve's models and their screens, against slow and literal versions."""

import numpy as np
import pytest
from core.samples import numbers, sample_of
from naive import sieve as naive

from featsieve import Sieve
from featsieve.sieve import config
from featsieve.sieve.classifiers import Classifiers
from featsieve.sieve.panel import Pool, Step
from featsieve.sieve.ridge import Ridge
from featsieve.sieve.screen import Screen
from featsieve.sieve.trees import boosted


def few_values(seed, rows, count, classes=2, gaps=0.0):
    """Columns in which each value has its own bin."""
    X, y = numbers(seed, rows, count, classes, gaps)
    return np.rint(2 * X).clip(-4, 5), y


def curved(seed, classes):
    """A sample of an ordered, a gapped, a nominal and a plain column, with unequal masses."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(400, 4))
    X[:, 2] = rng.integers(5, size=400)
    y = X[:, 0] * X[:, 1] + X[:, 0] + 2 * (X[:, 2] % 2) + 0.3 * rng.normal(size=400)
    X[rng.random(400) < 0.1, 1] = np.nan
    y = np.digitize(y, [0.5, 2][: classes - 1]) if classes else y
    return sample_of(X, y, rng.uniform(0.3, 1, 400), categorical=[2])


@pytest.mark.parametrize(
    ("seed", "classes", "gaps"), [(0, 2, 0), (1, 3, 0), (2, 5, 0), (3, 3, 0.2)]
)
def test_the_path_is_the_held_out_information(seed, classes, gaps):
    X, y = few_values(seed, 70, 4, classes, gaps)
    columns = [naive.Column(x, nominal=j == 3) for j, x in enumerate(X.T)]
    expected = [naive.information(columns[:count], y) for count in range(1, 5)]
    X = np.c_[X, np.random.default_rng(seed).random(70)]  # so that no row repeats another
    found = Sieve(4, categorical=[3], keep=[0, 1, 2, 3], target="classes").fit(X, y)
    assert found.path_ == pytest.approx(expected, abs=1e-5)


def test_the_classifiers_hints_are_their_gains():
    X, y = few_values(0, 80, 5, 3)
    columns = [naive.Column(x, nominal=False) for x in X.T]
    judge = Classifiers.of_no_views(sample_of(X, y)).plus(Step((0,)))
    hints = judge.hints(Pool(np.arange(5), np.zeros(5)), np.arange(1, 5), False)
    expected = [naive.information([columns[0], column], y) for column in columns[1:]]
    assert hints[1:] + judge.information == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_ridge_predicts_each_fold_from_the_others(classes):
    sample = curved(0, classes)
    views, response = sample.views, sample.response
    design, penalties = [views.codes[2] == level for level in range(5)], [config.LEVEL_RIDGE] * 5
    for j in (0, 1):
        codes = views.codes[j].astype(int)
        present = codes < views.levels[j] - views.has_gaps[j]
        ranks = [np.mean(np.sign(code - codes[present])) / 2 for code in codes] * present
        design += [views.values[j], ranks * np.sqrt(12), ~present]
        penalties += [config.RIDGE, config.RANK_RIDGE, config.LEVEL_RIDGE]
    folds = np.searchsorted(sample.bounds, np.arange(400), side="right")
    expected = naive.ridge_residuals(
        np.column_stack(design), penalties, response.columns, response.masses, folds
    )
    ridge = Ridge.of_no_views(sample).plus((0, 3)).plus((2,)).plus((1,)).only((0, 1, 2))
    np.testing.assert_allclose(ridge.residuals, expected, atol=1e-7)


@pytest.mark.parametrize(("seed", "classes"), [(0, 0), (1, 2), (2, 3)])
def test_the_trees_are_those_of_the_definition(seed, classes, monkeypatch):
    monkeypatch.setattr(config, "TREES", 4)
    monkeypatch.setattr(config, "DEEPER_FROM", (100,))
    sample = curved(seed, classes)
    columns, rows = sample.response.columns, np.arange(400)
    found = boosted(sample, np.arange(4), columns)
    for low, high in zip(sample.bounds[:-1:2], sample.bounds[2::2], strict=True):
        train = (rows < low) | (rows >= high)
        expected = naive.boosted_residuals(
            sample.views.codes[:4], ["ordered", "gapped", "nominal", "ordered"], columns,
            sample.response.masses, train, 3, 4, config.RATE, 4.0, config.CHANCE, config.SURE_SPLIT,
        )  # fmt: skip
        np.testing.assert_allclose(found[~train], expected[~train], atol=1e-4)
    assert np.mean(found**2) < 0.7 * np.mean(columns**2)


def test_the_screen_gives_the_fall_in_loss_of_least_squares():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 5)) + rng.normal(size=(600, 1))
    X[:, 0] = X[:, 0] > 0
    sample = sample_of(X, X @ [1, 0.5, -0.3, 0.2, 0] + rng.normal(size=600))
    ridge = Ridge.of_no_views(sample).plus((0,))
    values, columns = sample.views.values.T.astype(float), sample.response.columns
    losses = np.array([np.linalg.lstsq(values[:, [0, j]], columns)[1] for j in range(1, 5)])
    expected = (np.linalg.lstsq(values[:, :1], columns)[1] - losses) @ ridge.bits_per_loss / 600
    found = Screen(ridge.terms, np.arange(1, 5)).gains(ridge)
    assert found == pytest.approx(expected, rel=1e-3, abs=1e-6)


def test_taking_a_view_away_is_as_if_it_never_came():
    empty = Classifiers.of_no_views(sample_of(*numbers(0, 90, 4)))
    back = empty.plus(Step((0, 1, 2))).without((1,))
    assert back.information == pytest.approx(empty.plus(Step((0, 2))).information, abs=1e-5)
