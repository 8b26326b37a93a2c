"""Tests of chance: their parts against SciPy and enumeration, and their rate on noise."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from core.samples import coded, explained
from scipy import stats

from featsieve import InfoGain
from featsieve.information.chance import mean_g
from featsieve.table.evidence.tails import log_tail

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")
CALIBRATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "calibration.py"))
QUICK = [cell for cell in CALIBRATION["CELLS"] if cell.rows * cell.columns <= 30_000]


def test_noise_passes_no_more_often_than_promised():
    """Each cell is too short to judge but for a gross fault, so they are also judged together."""
    runs, too_many = 8, CALIBRATION["is_too_many"]
    counts = {str(cell): CALIBRATION["unwarned"](cell, [InfoGain], runs)[0] for cell in QUICK}
    assert not [name for name, count in counts.items() if count > 3]
    assert not too_many(sum(counts.values()), runs * len(counts))


@pytest.mark.parametrize("freedom", [1, 2, 7, 40, np.arange(400) % 9 + 1, 2.5])
def test_the_tail_of_chi_squared(freedom):
    statistic = np.linspace(0, 30, 400) ** 2
    assert log_tail(freedom, statistic) == pytest.approx(stats.chi2.logsf(statistic, freedom))


@pytest.mark.parametrize("size", [1, 2, 3, 7, 30, 200])
@pytest.mark.parametrize("prior", [[0.5, 0.5], [0.02, 0.98], [0.1, 0.3, 0.6]])
def test_the_mean_of_g(prior, size):
    counts = np.arange(1, size + 1)
    terms = [stats.binom.pmf(counts, size, p) @ (counts * np.log(counts / size / p)) for p in prior]
    assert mean_g(np.array([size]), np.array(prior))[0] == pytest.approx(2 * sum(terms), abs=0.02)


@pytest.mark.parametrize("decimals", [1, 12])
def test_the_rank_tests_are_those_of_kruskal_and_wallis_and_of_spearman(decimals):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=200)
    x = np.where(rng.random(200) < 0.1, np.nan, (y / 3 + rng.normal(size=200)).round(decimals))
    trends, seen = coded(x[:, None], y, categorical="auto").scheme.trends, ~np.isnan(x)
    n, samples = seen.sum(), [x[seen & (y == label)] for label in range(3)]
    assert trends.between[0] == pytest.approx(stats.kruskal(*samples).statistic * n / (n - 1))
    assert trends.linear[0] == pytest.approx(
        n * stats.pearsonr(stats.rankdata(x[seen]), y[seen])[0] ** 2
    )


@pytest.mark.parametrize("target", [lambda y: y, lambda y: y > 0, lambda y: y.round().clip(-4, 4)])
@pytest.mark.parametrize("column", [lambda x: x, lambda x: x > 0])
def test_a_weak_trend_that_a_t_test_finds_is_a_signal(column, target):
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.normal(size=(5_000, 20))).apply(column)
    y = target(0.09 * (X[0] - X[0].mean()) / X[0].std() + rng.normal(size=5_000))
    assert 1e-12 < stats.linregress(X[0] * 1.0, y * 1.0).pvalue < 2e-5
    assert explained(InfoGain().fit(X, y), "q_value")[0] < 0.01


@pytest.mark.parametrize("classes", [2, 5])
def test_the_quick_test_for_a_signal_agrees_with_the_q_values(classes):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=300)
    X = np.where(
        rng.random((300, 200)) < np.linspace(0, 0.4, 200),
        y[:, None],
        rng.integers(4, size=(300, 200)),
    )
    found = coded(X, y).statistics()
    assert 20 < found.has_signal.sum() < 180
    assert found.has_signal.tolist() == (found.q_values <= 0.05).tolist()
