"""A column's gain holds beyond chance, and beyond the drift that it shares with the target."""

from unittest.mock import Mock

import numpy as np
import pytest

from featsieve import Sieve
from featsieve.explanation.gains import chi_squared
from featsieve.explanation.metrics import Ratio

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")

TIME = np.arange(400)


def drifting(seed):
    """Ten columns and a target that share nothing but a linear trend."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(400, 10)) + np.outer(TIME / 50, rng.normal(size=10))
    return X, TIME / 100 + rng.normal(size=400)


@pytest.mark.parametrize("seed", range(3))
def test_a_shared_trend_gains_nothing(seed):
    X, y = drifting(seed)
    for target in (y, y > 2):
        told = Sieve(2).fit(X, target, order=TIME).explain()
        assert told["gain"][told["kept"]].tolist() == [0, 0]


@pytest.mark.parametrize("seed", range(3))
def test_a_drifting_cause_gains_its_own_bits_and_needs_no_clock(seed):
    X, y = drifting(seed)
    cause = np.random.default_rng(seed + 50).normal(size=400)
    X[:, 0] = cause + TIME / 100
    gains = Sieve(2).fit(X, y + cause, order=TIME).explain()["gain"].fillna(0)
    assert gains[0] == pytest.approx(0.5, abs=0.12)  # half of the variance that the trend leaves
    assert not gains[1:].any()


def test_a_season_that_returns_gains_beside_a_trend():
    X, y = drifting(0)
    X[:, 0] = TIME % 50
    y += np.sqrt(2) * np.sin(2 * np.pi * TIME / 50)
    gains = Sieve(2).fit(X, y, order=TIME).explain()["gain"]
    assert 0.25 < gains[0] < 0.5  # the true curve gains 0.5, and the ridge cannot follow it


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_gain_on_a_single_row_is_within_chance():
    sample = Mock(groups=None, times=None, __len__=lambda _: 13)
    gain = Ratio(rows=np.array([12]), numerators=np.array([9.0]), denominators=np.ones(1))
    assert chi_squared(gain, sample) == 0


@pytest.mark.parametrize("seed", [9516, 9517, 9547, 9565])
def test_the_luckiest_column_of_a_skewed_weighted_table_adds_nothing(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1_500, 60))
    y = rng.lognormal(size=1_500)
    weights = np.where(X[:, 0] > 0.5, 5e4, 1e4) * rng.lognormal(0, 0.5, 1_500)
    reasons = Sieve().fit(X, y, sample_weight=weights).explain()["reason"]
    assert "adds information" not in reasons.tolist()
