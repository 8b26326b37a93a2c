"""Columns that hold the answer are named, and honest strong ones are not."""

import warnings

import numpy as np
import pandas as pd
import pytest
from core.samples import explained, table_t
from sklearn.datasets import load_iris

from featsieve import FeatsieveWarning, InfoGain, Sieve
from featsieve.catalog import METHODS, make_selector

ROWS = 1_000
rng = np.random.default_rng(0)
HONEST = pd.DataFrame(rng.normal(size=(ROWS, 5))).add_prefix("x")
AMOUNT = (HONEST.x0 + HONEST.x1 + rng.normal(size=ROWS)).to_numpy()
FLAG, SOME, PAID = AMOUNT > 0.8, rng.random(ROWS), rng.lognormal(size=ROWS)
GRADE = np.array(list("abc"))[np.digitize(AMOUNT, [-1, 1])]
LEAKS = {
    "a copy": (FLAG, FLAG),
    "a copy in words": (GRADE, np.char.upper(GRADE)),
    "a copy with a few mistakes": (FLAG, FLAG ^ (SOME < 0.01)),
    "the number that the classes were cut from": (FLAG, AMOUNT),
    "filled in after the outcome": (FLAG, np.where(FLAG, PAID, np.nan)),
    "filled in for some of one class": (FLAG, np.where(FLAG & (SOME < 0.4), PAID, np.nan)),
    "text for one class of three": (GRADE, np.where(GRADE == "a", "closed", None)),
    "wiped for some of one class": (FLAG, np.where(FLAG & (SOME < 0.6), np.nan, PAID)),
    "zero until the outcome": (FLAG, PAID * FLAG * (SOME < 0.6)),
    "a number in other units": (AMOUNT, np.exp(AMOUNT)),
    "a number, a little blurred": (AMOUNT, AMOUNT + 0.15 * rng.normal(size=ROWS)),
    "filled in above a level": (AMOUNT, np.where(AMOUNT > 1, PAID, np.nan)),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_is_named_first(kind):
    y, column = LEAKS[kind]
    with pytest.warns(FeatsieveWarning) as caught:
        found = InfoGain(9).fit(HONEST.assign(late=column), y)
    assert found.leaks_.tolist() == [5]
    assert found.warnings_[0].startswith("Column 'late' is a probable leak")
    assert [str(warning.message) for warning in caught] == found.warnings_
    assert explained(found, "remark")["late"].startswith("probable leak")


@pytest.mark.parametrize("kind", ["filled in after the outcome", "a copy"])
@pytest.mark.parametrize("method", METHODS)
def test_every_selector_checks(method, kind):
    y, column = LEAKS[kind]
    with pytest.warns(FeatsieveWarning, match="'late' is a probable leak"):
        assert make_selector(method).fit(HONEST.assign(late=column), y).leaks_.tolist() == [5]


@pytest.mark.parametrize(
    "options", [{"missing": "fill"}, {"missing": "ignore"}, {"binning": "quantile"}]
)
@pytest.mark.parametrize(
    "kind", ["a copy", "filled in after the outcome", "the number that the classes were cut from"]
)
def test_the_check_does_not_depend_on_how_columns_are_counted(kind, options):
    y, column = LEAKS[kind]
    with pytest.warns(FeatsieveWarning, match="'late' is a probable leak"):
        InfoGain(**options).fit(HONEST.assign(late=column), y)


@pytest.mark.parametrize("classes", [2, 7])
def test_a_clock_or_a_counter_in_a_sorted_file(classes):
    counter = np.r_[0, np.arange(139)]
    X = pd.DataFrame({"counter": counter, "at": pd.date_range("2024", periods=140, freq="h")})
    with pytest.warns(FeatsieveWarning, match="probable leak"):
        found = InfoGain().fit(X, np.arange(classes).repeat(140 // classes))
    assert sorted(found.leaks_) == [0, 1]


def test_many_leaks_make_few_warnings():
    X = pd.DataFrame({f"copy{j}": FLAG for j in range(30)})
    with pytest.warns(FeatsieveWarning):
        found = InfoGain().fit(X, FLAG)
    assert (len(found.leaks_), len(found.warnings_)) == (30, 3)
    assert found.warnings_[-1].endswith("'copy12' and 17 more.")


def test_strong_honest_columns_are_no_leaks():
    X = HONEST.assign(
        strong=AMOUNT + 0.6 * np.random.default_rng(1).normal(size=ROWS),
        more_often_empty=np.where(np.where(FLAG, 0.7, 0.2) > SOME, np.nan, PAID),
    )
    both = (HONEST.x0 > 0) & (HONEST.x1 > 0)
    with warnings.catch_warnings(action="error"):
        for table, y in [(X, FLAG), (X, GRADE), (X, AMOUNT), (HONEST, both), table_t(100)]:
            assert not len(InfoGain().fit(table, y).leaks_)


@pytest.mark.parametrize("kind", ["none", "time", "event", "cause", "one of several"])
def test_a_leak_of_one_outcome_of_a_compound_target(kind):
    ends, visits = np.exp(AMOUNT), 2 * PAID
    y = pd.DataFrame({"time": np.minimum(ends, visits), "event": ends < visits})
    leaks = {
        "none": SOME,
        "time": 30 * y.time,
        "event": y.event,
        "cause": np.where(y.event, np.where(SOME < 0.5, "heart", "lung"), None),
        "one of several": np.log(PAID),
    }
    X, target = HONEST.assign(late=leaks[kind]), "survival"
    if kind == "one of several":
        y, target = pd.DataFrame({"a": AMOUNT, "b": PAID, "c": GRADE}), "auto"
    with warnings.catch_warnings(action="ignore"):
        assert Sieve(1, target=target).fit(X, y).leaks_.tolist() == [5] * (kind != "none")


def leaks(X, y, **options):
    with warnings.catch_warnings(action="ignore"):
        return X.columns[InfoGain().fit(X, y, **options).leaks_].tolist()


def test_the_warning_states_what_was_measured():
    y, column = LEAKS["filled in for some of one class"]
    with pytest.warns(FeatsieveWarning) as caught:
        InfoGain().fit(HONEST.assign(late=column, copy=y), y)
    assert "alone it removes 100% of the target's entropy" in str(caught[0].message)
    assert f"filled in {np.isfinite(column[y]).mean():.0%} of the rows" in str(caught[1].message)


def test_iris_has_no_leak():
    assert not leaks(*load_iris(return_X_y=True, as_frame=True))


@pytest.mark.parametrize("n_series", [1, 12])
@pytest.mark.parametrize("with_groups", [False, True])
@pytest.mark.parametrize("shape", ["walk", "weekly", "state"])
def test_with_an_order_a_lag_is_no_leak_and_a_copy_is(n_series, with_groups, shape):
    rng = np.random.default_rng(0)
    steps = pd.DataFrame(rng.normal(size=(700, n_series)))
    wide = {
        "walk": steps.cumsum() + 50 * np.arange(n_series),
        "weekly": steps.add(20 * (steps.index % 7), axis=0),
        "state": (steps > 2.4).cumsum() % 2,
    }[shape]
    columns = {
        "lag": wide.shift(1),
        "week ago": wide.shift(7),
        "mean": wide.shift(1).rolling(7).mean(),
        "copy": 3 * wide,
    }
    X = pd.DataFrame({name: own.to_numpy().ravel() for name, own in columns.items()})
    time, series = np.divmod(X.index, n_series)
    y = wide.to_numpy().ravel()
    assert len(leaks(X, y)) > 1
    assert leaks(X, y, order=time, groups=series if with_groups else None) == ["copy"]


def test_a_word_that_one_class_alone_uses_is_no_leak():
    rng = np.random.default_rng(0)
    words = pd.DataFrame(rng.random((ROWS, 30)) * (rng.random((ROWS, 30)) < 0.1)).add_prefix("w")
    assert not leaks(words.assign(goal=LEAKS["zero until the outcome"][1]), FLAG)
