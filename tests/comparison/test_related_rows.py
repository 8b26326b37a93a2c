"""Groups, copies, time, adjusted columns and leaks: nothing may flatter the scores unnoticed."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import VarianceThreshold
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_score

from featsieve import FeatsieveWarning, InfoGain, OptionError, compare

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")
NEAREST = {"methods": "ig", "classifiers": "1nn", "cv": 5}


def noise(rows, columns=8, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("n")


def baseline(result):
    return result.summary()["score"].iloc[0]


def ever_kept(result):
    names = result.column_names["the table"]
    return {names[column] for kept in result.selections["kept"] for column in kept}


@pytest.fixture
def visits():
    """Sixty people with five visits each. No column says anything about a new person."""
    person = np.random.default_rng(0).permutation(np.arange(60).repeat(5))
    return noise(300) / 9 + noise(60, seed=1).to_numpy()[person], person % 2, person


def test_groups_by_name_by_value_and_unasked_give_the_same_honest_scores(visits):
    X, y, person = visits
    named = X.assign(patient=[f"P{number:02}" for number in person])
    assert baseline(compare(X, y, **NEAREST)) > 0.95
    by_value = compare(X, y, groups=person, **NEAREST)
    by_name = compare(named, y, groups="patient", **NEAREST)
    with pytest.warns(FeatsieveWarning, match="patient"):
        unasked = compare(named, y, **NEAREST)
    for result in (by_value, by_name, unasked):
        assert baseline(result) < 0.68
        assert "patient" not in ever_kept(result)
    assert "patient" in repr(unasked).splitlines()[0]


def test_a_repeated_id_makes_groups_also_where_the_target_varies_within_it(visits):
    X, _, person = visits
    y = noise(60, 1, seed=2)["n0"].to_numpy()[person] + 0.4 * noise(300, 1, seed=3)["n0"]
    assert baseline(compare(X, y, **NEAREST)) > 0.6
    with pytest.warns(FeatsieveWarning, match="patient_id"):
        result = compare(X.assign(patient_id=person + 100), y, **NEAREST)
    assert (result.summary()["score"] < 0.05).all()


@pytest.mark.parametrize("copies", ["all twice", "one class oversampled", "with a new ID each"])
def test_copies_of_a_row_stay_on_one_side(copies):
    rng, y = np.random.default_rng(0), np.arange(200) < 50
    extra = rng.choice(50, 100) if copies == "one class oversampled" else np.arange(200)
    rows = np.r_[np.arange(200), extra]
    X, y = noise(200).iloc[rows], y[rows]
    if copies == "with a new ID each":
        X = X.assign(code=[f"R{number}" for number in range(400)])
    how = {**NEAREST, "scoring": "balanced_accuracy"}
    result = compare(X, y, **how)
    assert baseline(result) < 0.6
    assert any("opies" in note for note in result.notes)
    own_folds = compare(X, y, **how | {"cv": KFold(5, shuffle=True, random_state=0)})
    assert baseline(own_folds) > 0.8
    assert any("both sides" in warning for warning in own_folds.warnings)


def test_rows_that_are_alike_by_chance_are_not_copies():
    X = np.random.default_rng(0).integers(2, size=(300, 2))
    result = compare(X, X[:, 0] ^ X[:, 1], **NEAREST)
    assert baseline(result) == 1
    assert not any("opies" in note for note in result.notes)


def test_groups_and_order_reach_the_selectors(visits, monkeypatch):
    X, y, person = visits
    seen, fit = [], InfoGain.fit
    monkeypatch.setattr(InfoGain, "fit", lambda own, data: seen.append(data) or fit(own, data))
    compare(X, y, groups=person, order=np.arange(300), **NEAREST)
    assert len(seen) == 5
    for data in seen:
        assert np.array_equal(data.order, data.X.index)
        assert np.array_equal(pd.factorize(data.groups)[0], pd.factorize(person[data.X.index])[0])


def test_with_order_the_scores_are_those_of_a_time_series_split():
    X = noise(203, 3).cumsum()
    y, shuffled = X["n0"] + noise(203, 1, seed=1)["n0"], np.random.default_rng(0).permutation(203)
    dated = X.assign(day=pd.date_range("2020", periods=203)).iloc[shuffled]
    how = {"methods": VarianceThreshold(), "classifiers": LinearRegression(), "cv": 4}
    result = compare(dated, y.iloc[shuffled], order="day", **how)
    expected = cross_val_score(LinearRegression(), X, y, cv=TimeSeriesSplit(4))
    assert result.scores["score"].tolist() == pytest.approx(expected.repeat(2))
    assert "day" not in ever_kept(result)


@pytest.mark.parametrize("is_panel", [True, False])
def test_a_panel_is_scored_on_later_rows_of_the_same_series(is_panel):
    """A shop's level helps to forecast its sales. A person's one label must not be given away."""
    series, day = np.tile(np.arange(20), 30), np.arange(30).repeat(20)
    X = noise(600, 3).assign(level=noise(20, 1, seed=1)["n0"].to_numpy()[series])
    y = noise(20, 1, seed=2)["n0"].to_numpy()[series] + is_panel * 0.2 * X["n0"]
    how = {"methods": VarianceThreshold(), "classifiers": "cart", "cv": 5}
    result = compare(X, y, groups=series, order=day, **how)
    assert result.folds["test_rows"].tolist() == [100 if is_panel else 50] * 5
    assert baseline(result) > 0.8 if is_panel else baseline(result) < 0
    if is_panel:
        own_folds = compare(X, y, groups=series, order=day, **how | {"cv": TimeSeriesSplit(5)})
        assert own_folds.scores.equals(result.scores)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": "n0", "repeats": 2}, "one way to draw"),
        ({"order": "n0", "cv": KFold(2)}, "later rows than"),
        ({"order": np.zeros(300)}, "too few different times"),
        ({"groups": "n9"}, "names no column"),
        ({"groups": np.zeros(300)}, "one side"),
    ],
)
def test_folds_that_cannot_be_honest_are_refused(visits, options, message):
    with pytest.raises(OptionError, match=message):
        compare(*visits[:2], **NEAREST | options)


def test_a_selection_must_beat_the_adjusted_columns_alone():
    rng = np.random.default_rng(0)
    batch = rng.integers(2, size=400)
    y = rng.random(400) < 0.2 + 0.6 * batch
    X = (noise(400) + 2 * batch[:, None]).assign(batch=np.where(batch, "B", "A"))
    how = {"methods": ["ig", InfoGain(1)], "classifiers": ["nb", "linear"], "cv": 4}
    result = compare(X, y, adjust=["batch"], **how)
    assert result.verdict().startswith("No selection clearly beats adjustment alone")
    assert result.guesses("the table").mean() == pytest.approx(np.mean(y == batch))
    assert "batch" not in ever_kept(result)
    marked = compare(X.assign(marker=2 * y + rng.normal(size=400)), y, adjust=["batch"], **how)
    assert set(marked.frequency().query("share == 1")["column"]) == {"marker"}
    assert "leads the selectors" in marked.verdict()


def test_a_set_stays_together_at_every_size():
    X = noise(300)
    y = 2 * X["n0"] + X["n1"] + noise(300, seed=1)["n0"] > 0
    result = compare(X, y, n_features=[1, 2, 3], together=[["n0", "n7"]], **NEAREST)
    kept = [set(own) for own in result.selections["kept"]]
    assert all((0 in own) == (7 in own) for own in kept)
    assert {0, 1, 7} in kept


def test_a_leak_comes_first_wherever_the_result_is_shown():
    X = noise(400)
    y = X["n0"] + noise(400, seed=1)["n0"] > 0
    with pytest.warns(FeatsieveWarning, match="paid"):
        result = compare(X.assign(paid=X["n1"].where(y)), y, **NEAREST)
    assert result.leaks == {"the table": ["paid"]}
    assert result.verdict().startswith("paid is a probable leak")
    assert "paid" in repr(result).splitlines()[0]
    assert sum("paid" in note for note in result.notes) == 1
    for html in (result.to_html(), result._repr_html_()):
        assert html.index("paid") < html.index("<h1>")
    assert compare(X, y, **NEAREST).warnings == []
