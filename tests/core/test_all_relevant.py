"""AllRelevant finds each kind of relation, and holds its rate."""

import numpy as np
import pandas as pd
import pytest
from core.samples import sample_of
from scipy import stats

from featsieve import AllRelevant, FeatsieveWarning
from featsieve.inference.sample import shapes

pytestmark = pytest.mark.filterwarnings("ignore:No column shows a signal")


def found(X, y, fit=(), **options):
    return AllRelevant(**options).fit(X, y, **dict(fit)).get_support(indices=True).tolist()


def test_it_finds_each_shape_and_says_which():
    rng = np.random.default_rng(0)
    X, gaps = rng.normal(size=(3_000, 30)), rng.random(3_000) < 0.2
    y = X[:, 0] + X[:, 1] ** 2 + 2.5 * (X[:, 2] > 1.75) + gaps + X[:, 4] * X[:, 5]
    X[gaps, 3], X[:, 6] = np.nan, -X[:, 0]
    told = AllRelevant(fdr=0.001).fit(X, y + rng.normal(size=3_000)).explain()
    assert told.index[told["kept"]].tolist() == list(range(7))
    assert told["remark"][:4].tolist() == [
        "", "by a curve", "in its highest values", "through its gaps",
    ]  # fmt: skip
    assert told["related_to"][4:6].tolist() == ["x5", "x4"]
    assert told["direction"][[0, 1, 6]].tolist() == ["rises", "", "falls"]
    assert (told["kept"] == (told["q_value"] <= 0.001)).all()


def test_it_finds_a_column_that_only_makes_the_target_s_extremes():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2_000, 20))
    y = rng.normal(size=2_000) + 30 * (X[:, 4] > 1) * (rng.random(2_000) < 0.1)
    assert 4 in found(X, y, fdr=0.01)


def test_on_noise_it_keeps_nothing():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 20))).add_prefix("x")
    with pytest.warns(FeatsieveWarning, match="none is kept"):
        fitted = AllRelevant().fit(X, rng.normal(size=200))
    assert fitted.transform(X).shape == (200, 0)
    assert (fitted.explain()["reason"] == "no signal").all()


NOISE = {
    "rare class, sparse columns": lambda r: (
        r.exponential(size=(800, 30)) * (r.random((800, 30)) < 0.05),
        r.random(800) < 0.03,
    ),
    "many levels and classes": lambda r: (
        pd.DataFrame(r.integers(20, size=(300, 15))).astype("category"),
        r.integers(12, size=300).astype(str),
    ),
    "long tails, rare flags": lambda r: (r.random((300, 40)) < 0.03, r.standard_t(2, size=300)),
    "few rows": lambda r: (r.normal(size=(20, 100)), r.lognormal(size=20)),
}


@pytest.mark.parametrize("kind", NOISE)
def test_noise_is_rarely_a_discovery(kind):
    alarms = sum(bool(found(*NOISE[kind](np.random.default_rng(seed)))) for seed in range(60))
    assert alarms <= stats.binom.ppf(0.99, 60, 0.05)


def test_the_share_of_false_discoveries_follows_fdr():
    shares = []
    for seed in range(30):
        rng, y = np.random.default_rng(seed), np.arange(100) % 2
        X = rng.normal(size=(100, 200))
        X[:, :20] += np.outer(y, rng.choice([-1, 1], 20))
        kept = np.array(found(X, y, fdr=0.2))
        assert np.count_nonzero(kept < 20) >= 17
        shares.append(np.mean(kept >= 20))
    assert 0.1 < np.mean(shares) < 0.23


def test_the_tests_of_a_trend_and_of_levels_are_the_classical_ones():
    rng = np.random.default_rng(0)
    X, y = rng.integers(5, size=(400, 2)), np.arange(400) % 2
    X[y == 1] = (X[y == 1] + (rng.random((200, 2)) < 0.8)).clip(max=4)
    X = np.c_[X, rng.random(400)]
    sample = sample_of(X, y, categorical=[1])
    effects = sample.response.effects(sample.response.columns)
    log_p = shapes.ShapeTests(sample, effects, np.ones(len(sample.views))).log_p[shapes.TREND]
    scores = stats.norm.ppf((stats.rankdata(X[:, 0]) - 0.5) / 400)
    table = stats.contingency.crosstab(X[:, 1], y).count
    expected = stats.pearsonr(scores, y).pvalue, stats.chi2_contingency(table).pvalue
    assert log_p[:2] == pytest.approx(np.log(expected), rel=0.01)


def test_it_allows_for_batches_groups_and_time():
    rng = np.random.default_rng(0)
    X, batch = rng.normal(size=(600, 12)), rng.integers(30, size=600)
    y = rng.normal(size=30)[batch] * 2 + rng.normal(size=600)
    X[:, :6] += (np.bincount(batch, y) / np.bincount(batch))[batch, None]
    X[:, 7] += y / 2
    assert found(X, y) == [0, 1, 2, 3, 4, 5, 7]
    assert found(np.c_[X, batch], y, adjust=[12], categorical=[12]) == [7]

    X, y = rng.normal(size=(30, 12))[batch] + X / 9, rng.normal(size=30)[batch]
    assert len(found(X, y)) > 5
    assert found(X, y, {"groups": batch}, fdr=0.01) == []

    steps = rng.normal(size=(600, 12))
    X, y = steps.cumsum(axis=0), (steps[:, 3] + rng.normal(size=600)).cumsum()
    assert found(X, y, {"order": np.arange(600)}, fdr=0.01) == [3]
