"""AllRelevant finds each kind of relation, and holds its rate."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from featsieve import AllRelevant, FeatsieveWarning

pytestmark = pytest.mark.filterwarnings("ignore:No column shows a signal")


def found(X, y, **options):
    return AllRelevant(**options).fit(X, y).get_support(indices=True).tolist()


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
    alarms = sum(bool(found(*NOISE[kind](np.random.default_rng(seed)))) for seed in range(40))
    assert alarms <= stats.binom.ppf(0.99, 40, 0.05)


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


def test_it_finds_a_change_of_spread_and_codes_held_as_integers():
    rng = np.random.default_rng(0)
    X, area = rng.normal(size=(3_000, 10)), rng.integers(600, size=3_000)
    X[:, 1] = rng.choice(90_000, 600, replace=False)[area]
    y = np.exp(0.2 * X[:, 0]) * rng.normal(size=3_000) + 0.5 * rng.normal(size=600)[area]
    told = AllRelevant(fdr=0.001).fit(X, y).explain().query("kept")
    assert told["remark"].tolist() == ["in the target's spread", "read as labels"]


def test_it_finds_xor_among_500_columns():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(1_000, 500))
    y = X[:, 7] ^ X[:, 300] ^ (rng.random(1_000) < 0.3)
    assert found(X, y, fdr=0.005) == [7, 300]


def test_it_finds_a_slope_that_differs_by_category():
    rng = np.random.default_rng(0)
    X, kind = pd.DataFrame(rng.normal(size=(1_200, 30))), rng.integers(20, size=1_200)
    y = 0.4 * (-1) ** kind * X[3] + rng.normal(size=1_200)
    X[30] = pd.Categorical(kind)
    assert found(X, y, fdr=0.005) == [3, 30]


def test_columns_that_do_not_fit_in_the_sample_are_tested_on_their_counts(monkeypatch):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=1_000)
    X = rng.random((1_000, 300)) < 0.03 + 0.15 * np.outer(y, np.arange(300) < 40)
    monkeypatch.setattr("featsieve.inference.table.SAMPLE_CELLS", 10_000)
    told = AllRelevant(fdr=0.001).fit(sparse.csr_array(X * 1.0), y).explain().query("kept")
    assert told.index.tolist() == list(range(40))
    assert set(told["direction"]) == {"rises"}


@pytest.mark.parametrize("design", ["sample_weight", "groups"])
def test_columns_whose_counts_allow_no_test_are_tested_in_batches(monkeypatch, design):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=1_000)
    X = sparse.csr_array(
        1.0 * (rng.random((1_000, 300)) < 0.03 + np.outer(y, np.arange(300) < 90) / 4)
    )
    given = {"sample_weight": rng.uniform(0.5, 2, 1_000), "groups": np.arange(1_000) // 10}

    def fit(n_cells):
        monkeypatch.setattr("featsieve.inference.table.SAMPLE_CELLS", n_cells)
        return AllRelevant(fdr=0.001).fit(X, y, **{design: given[design]})

    selector = fit(40_000)
    assert sorted(selector.selected_) == list(range(90))
    assert not selector.warnings_
    with pytest.warns(UserWarning, match="Only the 80 most relevant of the 300"):
        assert len(fit(10_000).selected_) == 80


def test_keeping_nothing_of_a_polars_frame_gives_all_rows_and_no_columns():
    polars = pytest.importorskip("polars")
    rng = np.random.default_rng(0)
    X = polars.DataFrame(rng.normal(size=(200, 5)))
    selector = AllRelevant(fdr=0.001).set_output(transform="pandas")
    assert selector.fit_transform(X, rng.normal(size=200)).shape == (200, 0)
