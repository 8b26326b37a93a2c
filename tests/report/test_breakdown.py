"""The target against each kept column's bins, checked by filtering the rows with pandas."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from statsmodels.duration.survfunc import SurvfuncRight

from featsieve import InfoGain, Sieve
from featsieve.explanation import breakdown

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")


def table(rows=600):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "signal": rng.integers(900, size=rows) + 0.0,
            "uncut": rng.integers(900, size=rows),
            "colour": rng.choice(["red", "green", "blue"], rows),
            "mostly_zero": (rng.random(rows) < 0.1) * rng.integers(1, 900, rows),
        }
    )
    amount = X["signal"] / 300 + (X["colour"] == "red") + rng.normal(size=rows)
    X.loc[::9, ["signal", "colour"]] = np.nan
    return X, amount.rename("amount")


def fitted(X, y, kind=InfoGain, **fit):
    return kind(X.shape[1], keep=list(range(X.shape[1]))).fit(X, y, **fit)


def rows_in(X, cell):
    values = X[cell.column]
    if cell.bin == "(missing)":
        return values.isna()
    low, _, high = cell.bin.partition(" to ")
    return values == low if low.isalpha() else values.between(float(low), float(high or low))


@pytest.mark.parametrize("kind", ["number", "two classes", "three classes"])
@pytest.mark.parametrize("weighted", [False, True])
def test_each_figure_is_that_of_the_rows_which_its_bin_names(kind, weighted):
    X, y = table()
    y = {
        "number": y,
        "two classes": (y > 2).map({True: "yes", False: "no"}),
        "three classes": pd.cut(y, [-9, 1, 2, 9], labels=list("abc")),
    }[kind]
    weights = pd.Series(np.arange(600) % 3 + 1.0 if weighted else np.ones(600))
    cells = fitted(X, y, sample_weight=weights if weighted else None).breakdown()
    assert list(cells["column"].unique()) == list(X)
    assert (cells.groupby(["column", "measure"])["rows"].sum() == 600).all()
    assert cells.query("column == 'uncut'")["bin"].nunique() == 7
    assert cells.query("column == 'mostly_zero'")["bin"].iloc[0] == "0"
    for cell in cells.itertuples():
        own, truth = rows_in(X, cell), y if kind == "number" else y == cell.measure.split()[-1]
        assert cell.rows == own.sum()
        assert cell.value == pytest.approx(np.average(truth[own], weights=weights[own]))
        assert cell.overall == pytest.approx(np.average(truth, weights=weights))


def test_a_censored_target_shows_the_events_seen_for_each_one_expected():
    X, amount = table()
    y = np.rec.fromarrays([np.arange(600) % 3 > 0, np.exp(-amount).round(2)], names="died,days")
    curve = SurvfuncRight(y.days, y.died)
    expected = (y.days[:, None] >= curve.surv_times) @ (curve.n_events / curve.n_risk)
    for cell in fitted(X, y, Sieve).breakdown().itertuples():
        own = rows_in(X, cell).to_numpy()
        assert cell.value == pytest.approx(y.died[own].sum() / expected[own].sum())


def test_of_several_targets_the_one_that_a_column_tells_most_about_comes_first():
    X, amount = table()
    y = pd.DataFrame({"amount": amount, "large": np.where(X["uncut"] > 450, "yes", "no")})
    cells = fitted(X, y, Sieve).breakdown()
    first = cells.groupby("column")["target"].first()
    assert (first["signal"], first["uncut"]) == ("amount", "large")
    for cell in cells.itertuples():
        truth = amount if cell.target == "amount" else y["large"] == "yes"
        assert cell.value == pytest.approx(truth[rows_in(X, cell)].mean())


@pytest.mark.parametrize(
    ("effect", "view", "highest"),
    [
        (lambda when: when.hour < 3, "by hour of day", "00:00 to 02:59"),
        (lambda when: when.day_of_week == 6, "by weekday", "Sunday"),
        (lambda when: when.month == 2, "by month", "February"),
        (lambda when: when > "2023-11-01", "", "2023-1"),
    ],
)
def test_a_date_is_shown_in_the_way_that_it_matters(effect, view, highest):
    rng = np.random.default_rng(0)
    when = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(4 * 365 * 24, size=900), "h")
    y = 2 * effect(when) + rng.normal(size=900)
    top = fitted(pd.DataFrame({"when": when}), y).breakdown().nlargest(1, "value").iloc[0]
    assert top["view"] == view
    assert top["bin"].startswith(highest)


def test_a_sample_keeps_a_rare_class_whole(monkeypatch):
    monkeypatch.setattr(breakdown, "MIN_ROWS", 5_000)
    monkeypatch.setattr(breakdown, "MAX_ROWS", 5_000)
    X, amount = table(20_000)
    cells = fitted(X, amount > 5).breakdown().query("column == 'colour'")
    assert cells["is_estimate"].all()
    for cell in cells.itertuples():
        assert cell.rows == pytest.approx(rows_in(X, cell).sum(), rel=0.25)
        assert cell.value * cell.rows == pytest.approx((amount > 5)[rows_in(X, cell)].sum(), 0.01)


def test_a_pickle_holds_the_figures_and_no_rows():
    X, y = table(5_000)
    values = X[["uncut", "mostly_zero"]].to_numpy(float)
    saved = pickle.dumps(fitted(values, y))
    assert len(saved) < 2 * 5_000
    expected = fitted(sparse.csr_array(values), y).breakdown()
    pd.testing.assert_frame_equal(pickle.loads(saved).breakdown(), expected)


def test_it_shows_the_table_as_it_was_fitted():
    X, y = table(5_000)
    values = X[["signal", "uncut"]].to_numpy(float, copy=True)
    expected = fitted(values, y).breakdown()
    selector = fitted(values, y)
    values[:] = 0
    pd.testing.assert_frame_equal(selector.breakdown(), expected)


@pytest.mark.parametrize(
    ("values", "first"),
    [
        (np.arange(40) + 2**60, "1,152,921,504,606,846,976 to 1,152,921,504,606,846,983"),
        (1 + np.arange(40) / 1e6, "1 to 1.000007"),
        (np.r_[-np.inf, np.arange(38) / 2, np.inf], "-inf to 3"),
        (pd.to_timedelta(np.arange(40), "h"), "0 days 00:00:00 to 0 days 07:00:00"),
        (np.full(40, np.nan), "(missing)"),
        (np.arange(40) < 30, "True"),
    ],
)
def test_bins_of_awkward_columns_have_names_that_tell_them_apart(values, first):
    X = pd.DataFrame({"x": values, "other": np.arange(40) % 3})
    bins = fitted(X, np.arange(40) % 2).breakdown().query("column == 'x'")["bin"]
    assert bins.iloc[0] == first
    assert bins.is_unique


@pytest.mark.parametrize(
    ("values", "names"),
    [
        (np.arange(1, 41) * 5_115, ["5,115 to 40,920", "168,795 to 204,600"]),
        (np.arange(1981, 2021), ["1981 to 1988", "2013 to 2020"]),
        (np.arange(40) * 25.632, ["0 to 179", "820 to 1,000"]),
    ],
)
def test_the_numbers_of_a_column_are_written_one_way(values, names):
    X = pd.DataFrame({"x": values, "other": np.arange(40) % 3})
    bins = fitted(X, np.arange(40) % 2).breakdown().query("column == 'x'")["bin"]
    assert [bins.iloc[0], bins.iloc[-1]] == names


def test_codes_are_shown_as_labels_but_an_amount_with_common_values_in_ranges():
    rng = np.random.default_rng(0)
    is_fee = rng.random(4_000) < 0.2
    fees = rng.choice(np.arange(10) * 1_111, 4_000)
    X = pd.DataFrame(
        {
            "amount": np.where(is_fee, fees, rng.integers(10_000, size=4_000)),
            "depot": rng.integers(20, size=4_000),
        }
    )
    y = 3 * is_fee + X["depot"] % 2 + rng.normal(size=4_000)
    views = fitted(X, y).breakdown().groupby("column")["view"].first()
    assert views.to_dict() == {"amount": "", "depot": "as labels"}


def test_hours_are_those_of_the_column_s_own_time_zone():
    rng = np.random.default_rng(0)
    start = pd.Timestamp("2024", tz="America/New_York")
    when = start + pd.to_timedelta(rng.integers(365 * 24, size=900), "h")
    y = 3 * (when.hour == 9) + rng.normal(size=900)
    top = fitted(pd.DataFrame({"when": when}), y).breakdown().nlargest(1, "value").iloc[0]
    assert top["bin"] == "09:00 to 11:59"


def test_the_weight_of_evidence_compares_each_bin_s_shares_of_the_classes():
    X, amount = table()
    y = amount + np.arange(600) % 7 > 5
    cells = fitted(X, y).breakdown()
    for cell in cells.itertuples():
        in_bin = rows_in(X, cell)
        assert cell.woe == pytest.approx(np.log(in_bin[y].mean() / in_bin[~y].mean()))
    assert fitted(X, amount).breakdown()["woe"].isna().all()


def test_a_bin_of_one_class_has_a_finite_weight_of_evidence():
    X = pd.DataFrame({"flag": np.arange(100) < 10, "other": np.arange(100) ** 2.5})
    cells = fitted(X, np.arange(100) < 40).breakdown().set_index("bin")
    assert cells.loc["True", "woe"] == pytest.approx(np.log((10 / 40 + 0.5 / 60) / (0.5 / 60)))


def test_the_information_value_sums_the_weights_of_evidence():
    X, amount = table()
    y = amount + np.arange(600) % 7 > 5
    selector = fitted(X, y)
    expected = dict.fromkeys(X, 0.0)
    for cell in selector.breakdown().itertuples():
        in_bin = rows_in(X, cell)
        expected[cell.column] += (in_bin[y].mean() - in_bin[~y].mean()) * cell.woe
    with_dropped = InfoGain(1).fit(X, y).explain()
    assert with_dropped["information_value"].tolist() == pytest.approx(list(expected.values()))
