"""Drift, made-up rows, row totals and shift: each is named where it is, and not elsewhere."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from featsieve import InfoGain
from featsieve.diagnostics import population_shift
from featsieve.preparation import coded_table
from featsieve.table import Dataset
from featsieve.table.codebook import Coding

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")


def noise(rng, n_rows, n_columns):
    return pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("n")


def warned(X, y, n_features=None, **options):
    return " ".join(InfoGain(n_features).fit(X, y, **options).warnings_)


@pytest.mark.parametrize("n_rows", [600, 20_000])
@pytest.mark.parametrize("as_classes", [False, True])
def test_rolling_means_without_an_order(n_rows, as_classes):
    X = noise(np.random.default_rng(0), n_rows, 9).rolling(20).mean().dropna()
    y = X.pop("n0")
    y = y > 0 if as_classes else y
    assert "drift along the rows" in warned(X, y, 3)
    assert "drift" not in warned(X, y, 3, order=np.arange(len(X)))
    shuffled = X.sample(frac=1, random_state=0)
    assert "drift" not in warned(shuffled, y[shuffled.index], 3)


@pytest.mark.parametrize("n_rows", [100, 20_000])
@pytest.mark.parametrize(
    "shape", [np.cumsum, lambda x: x + np.linspace(0, 4, len(x)), lambda x: x.abs().cumsum()]
)
def test_walks_trends_and_running_totals(shape, n_rows):
    X = noise(np.random.default_rng(0), n_rows, 12).apply(shape)
    assert "drift along the rows" in warned(X, X.pop("n0"))


@pytest.mark.parametrize("by", ["the number", "bands", "the class", "the class, twice", "a column"])
def test_a_sorted_file_does_not_drift(by):
    X = noise(np.random.default_rng(0), 4_000, 6)
    y = X.n0 + X.n1 + X.pop("n2") / 5
    y = y > 0 if "class" in by else y
    key = {"a column": X.n0, "bands": y.round()}.get(by, y)
    rows = np.lexsort((key, X.index % 2 * ("twice" in by)))
    assert not warned(X.iloc[rows], y.iloc[rows])


def test_a_target_that_follows_the_date_of_a_sorted_file():
    X = noise(np.random.default_rng(0), 1_000, 3)
    y = X.n0 + X.pop("n2") + X.index / 300
    assert "'day' drift" in warned(X.assign(day=pd.date_range("2020", periods=1_000)), y, 2)


def test_a_relation_that_holds_from_step_to_step_is_no_drift():
    X = noise(np.random.default_rng(0), 800, 3).cumsum()
    y = X.n0 + X.pop("n2") / 4
    assert "drift" not in warned(X, y, 1)


def oversampled(rng, n_columns, n_rare, n_made):
    """SMOTE: each new row lies between a rare row and one of its five nearest."""
    X = rng.normal(size=(10 * n_rare, n_columns))
    rare = X[:n_rare]
    nearest = np.square(rare[:, None] - rare).sum(axis=2).argsort(axis=1)
    first = rng.integers(n_rare, size=n_made)
    second = nearest[first, rng.integers(1, 6, n_made)]
    made = rare[first] + rng.random((n_made, 1)) * (rare[second] - rare[first])
    return np.r_[X, made], np.r_[np.arange(len(X)) < n_rare, np.ones(n_made, bool)]


@pytest.mark.parametrize("n_columns", [4, 30, 200])
@pytest.mark.parametrize(("n_rare", "n_made"), [(50, 400), (60, 150), (300, 2_400)])
def test_made_up_rows_after_rounding_and_a_split(n_columns, n_rare, n_made):
    rng = np.random.default_rng(0)
    X, y = oversampled(rng, n_columns, n_rare, n_made)
    rows = rng.permutation(len(X))[: len(X) * 4 // 5]
    assert "SMOTE" in warned(X[rows].round(4), y[rows])
    assert "SMOTE" not in warned(X[:-n_made], y[:-n_made])


@pytest.mark.parametrize("n_rows", [50, 100, 1_000])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_columns_that_are_sums_of_a_few_are_not_made_up(n_rows, rank):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, rank)) @ rng.normal(size=(rank, 8))
    twice = np.tile(np.arange(n_rows), 2)
    assert "SMOTE" not in warned(X, X[:, 0] > 0)
    assert "SMOTE" not in warned(X[twice], X[twice, 0] > 0)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("typical_count", [0.5, 100])
def test_counts_whose_totals_differ_by_class(store, typical_count):
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    rates = typical_count * rng.lognormal(size=400) * rng.lognormal(0, 0.2, (60, 1))
    deeper = rng.poisson(rates * (1 + y[:, None]))
    assert "times as large in one class" in warned(store(deeper), y)
    assert "totals" not in warned(store(rng.poisson(rates)), y)
    assert "totals" not in warned(store(deeper / deeper.sum(axis=1, keepdims=True)), y)
    rates[:, :5] *= 1 + 50 * y[:, None]  # a few true differences also change the totals
    assert "totals" not in warned(store(rng.poisson(rates)), y)


def test_estimated_counts_have_totals_but_measurements_have_none():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    rates = 20 * rng.lognormal(size=400) * (1 + y[:, None])
    shared_reads = rng.random(rates.shape) * (rng.random(400) < 0.4)
    assert "about 2.0 times as large" in warned(rng.poisson(rates) + shared_reads, y)
    assert "totals" not in warned((rng.poisson(rates) + shared_reads)[:, :40], y)
    assert "totals" not in warned(rng.gamma(rates), y)
    assert "totals" not in warned(rng.gamma(rates).round(1), y)


def test_totals_that_are_adjusted_for_need_no_warning():
    rng = np.random.default_rng(0)
    y = np.arange(80) % 2
    counts = rng.poisson(rng.lognormal(3, size=50) * rng.lognormal(y / 2, 0.3)[:, None])
    X = np.c_[counts.sum(axis=1), counts]
    assert "totals" in warned(X, y)
    assert "totals" not in " ".join(InfoGain(adjust=[0]).fit(X, y).warnings_)


TIME = np.random.default_rng(0).permutation(2_000)
IS_LATE = TIME >= 1_500
CHANGES = {
    "is empty throughout the latest 25%": lambda x: x.mask(IS_LATE),
    "is empty throughout the latest 3%": lambda x: x.mask(TIME >= 1_940),
    "holds one value throughout the latest 25%": lambda x: x.mask(IS_LATE, 0),
    "has the opposite relation": lambda x: x.mask(IS_LATE, -x),
    "has moved": lambda x: x + IS_LATE,
    "has moved: the": lambda x: x + TIME / 1_200,
}


@pytest.mark.parametrize("words", CHANGES)
@pytest.mark.parametrize("kind", ["number", "classes"])
def test_a_kept_column_that_changes_in_the_latest_rows(words, kind):
    X = noise(np.random.default_rng(1), 2_000, 4)
    y = 2 * X.n0 + X.n1 + X.pop("n3")
    y = y if kind == "number" else pd.qcut(y, 3, labels=list("abc")).astype(str)
    assert not warned(X, y, 2, order=TIME)
    X["n0"] = CHANGES[words](X.n0)
    assert warned(X, y, 2, order=TIME).startswith(f"Column 'n0' {words}")
    assert not warned(X, y, 2)


@pytest.mark.parametrize("n_months", [27, 48, 120])
def test_seasons_and_rare_flags_have_not_changed(n_months):
    rng = np.random.default_rng(0)
    time = np.arange(n_months).repeat(40)
    X = pd.DataFrame({"month": time % 12, "sale": rng.random(len(time)) < 0.02})
    y = np.sin(X.month / 2) + 3 * X.sale + rng.normal(size=len(time))
    assert not warned(X, y, 2, order=time)


def test_shift_is_the_population_stability_index():
    rng = np.random.default_rng(0)
    X = noise(rng, 2_000, 2).assign(label=rng.choice(list("abc"), 2_000), constant=1)
    is_latest = TIME >= 1_600
    X.loc[is_latest, "n0"] += 0.5
    X.loc[is_latest & (X.n1 > 0), "label"] = "a"

    def index(bins):
        earlier, latest = pd.crosstab(is_latest, bins, normalize="index").to_numpy()
        return np.sum((latest - earlier) * np.log(latest / earlier))

    deciles = X.n0[~is_latest].quantile(np.arange(1, 10) / 10)
    shift = population_shift(coded_table(Dataset(X, X.n1, order=TIME), Coding()).statistics())
    assert shift[0] == pytest.approx(index(np.searchsorted(deciles, X.n0)), rel=0.05)
    assert shift[2] == pytest.approx(index(X.label), rel=0.05)
    assert shift[1] < 0.05
    assert np.isnan(shift[3])
    assert population_shift(coded_table(Dataset(X, X.n1), Coding()).statistics()) is None


@pytest.mark.parametrize("words", ["SMOTE", "drift", "is empty throughout", "looks like an ID"])
def test_the_checks_run_on_a_dask_frame(words):
    dask_frame = pytest.importorskip("dask.dataframe")
    rng = np.random.default_rng(0)
    X, y = oversampled(rng, 6, 50, 400)
    X = pd.DataFrame(X).add_prefix("n").assign(y=y)
    options = {}
    if words == "drift":
        X = noise(rng, 900, 6).cumsum().rename(columns={"n0": "y"})
    elif words == "is empty throughout":
        X = X.assign(y=X.n0 > 0, n0=X.n0[:800], time=X.index)
        options = {"order": "time"}
    elif words == "looks like an ID":
        X["patient"] = [f"P{row // 5}" for row in X.index]
    X = dask_frame.from_pandas(X, npartitions=3)
    assert words in warned(X.drop(columns="y"), X["y"], 2, **options)
