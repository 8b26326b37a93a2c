"""The target object: its classes and outcomes for each kind, and groups and order beside it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import chi2_contingency

from featsieve import InfoGain, InputError
from featsieve.preparation import coded_table
from featsieve.table import Dataset, target_kind
from featsieve.table.codebook import Coding
from featsieve.table.screening import SCREEN_NAMES
from featsieve.table.targets import Labels, target_of


def censored(rows=4_000):
    rng = np.random.default_rng(0)
    risk, leaving = rng.integers(2, size=(2, rows))
    event, end = rng.exponential(1 + risk), rng.exponential(0.3 + 3 * leaving).round(1)
    return pd.DataFrame({"t": np.minimum(event, end), "e": event <= end}), risk, leaving


def classes_in_fit(X, y):
    rows = coded_table(Dataset(X, y), Coding(target="survival")).provider.part.rows
    return rows.classes[np.argsort(rows.order)]


def test_classes_of_a_censored_target_follow_the_risk_and_not_the_censoring():
    y, risk, leaving = censored()
    X = np.random.default_rng(1).normal(size=(len(y), 1))
    classes = classes_in_fit(X, y)
    order = np.random.default_rng(2).permutation(len(y))
    np.testing.assert_array_equal(classes_in_fit(X[order], y.iloc[order]), classes[order])
    assert chi2_contingency(pd.crosstab(classes, risk)).pvalue < 1e-10
    assert chi2_contingency(pd.crosstab(classes, leaving)).pvalue > 0.01


def test_forms_of_a_censored_target():
    y = censored(200)[0]
    fields = y[["e", "t"]].to_records(index=False)
    for form, kind in [(fields, "auto"), (y.to_numpy(float), "survival"), (y, "survival")]:
        target = target_of(form, kind)
        assert (target.kind, target.classes_suffice) == ("survival", False)
        np.testing.assert_array_equal(target.outcomes(Labels(form)), y.to_numpy(float))


def test_the_survival_curve():
    target = target_of([[1, 1], [2, 0], [3, 1], [3, 1], [4, 0]], "survival")
    assert target.survival == pytest.approx([0.8, 0.8, 0.8 / 3, 0.8 / 3])
    assert target.hazard == pytest.approx([0.2, 0.2, 0.2 + 2 / 3, 0.2 + 2 / 3])


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        ([1.0, 2.0, 3.0], "two columns"),
        ([[3, 1], [4, 2], [5, 2]], "true or 1"),
        ([[3, 0], [4, 0], [5, 0]], "Every time is censored"),
    ],
)
def test_mistakes_in_a_censored_target(y, cause):
    with pytest.raises(InputError, match=cause):
        target_of(y, "survival")


def test_few_combinations_of_labels_are_faithful_classes():
    y = np.random.default_rng(0).integers(2, size=(200, 3))
    target = target_of(y)
    assert (target.kind, target.classes_suffice, target.n_classes) == ("several", True, 8)
    assert len(set(zip(target.classes(Labels(y)), map(tuple, y), strict=True))) == 8


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame])
def test_labels_and_numbers_together(library):
    rng = np.random.default_rng(0)
    columns = {f"n{j}": rng.normal(size=300) for j in range(12)}
    y = library({"word": rng.choice(["a", "b", "c"], 300), **columns})
    target = target_of(y)
    assert target.are_labels == [True] + [False] * 12
    assert not target.classes_suffice
    rows = target.rows(Labels(y))
    assert target.n_classes == 8
    assert rows.class_weights.min() > 15
    np.testing.assert_array_equal(rows.outcomes[:, 1], columns["n0"][rows.order])


def test_whole_numbers_as_classes_keep_their_values():
    y = np.array([30, 10, 20] * 9)
    target = target_of(y)
    assert target.numbers[target.classes(Labels(y))].tolist() == y.tolist()
    assert target_of(y, "classes").numbers is None


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame])
def test_groups_and_order_by_name_or_as_arrays(library):
    who, when = list("aabbccdd"), np.array([5, 3, 1, 2, 8, 7, 6, 4]) / 2
    X, y = library({"x": [0.5, 1.5] * 4, "who": who, "when": when}), [0, 1] * 4
    named = coded_table(Dataset(X, y, groups="who", order="when"), Coding())
    assert SCREEN_NAMES[named.codebook.screened].tolist() == ["", "used as groups", "used as order"]
    for table in (named, coded_table(Dataset(X, y, groups=who, order=when), Coding())):
        rows = table.provider.part.rows
        assert pd.factorize(rows.groups)[0].tolist() == [0, 1, 2, 3] * 2
        np.testing.assert_array_equal(rows.times, when[rows.order])


def test_the_same_row_labels_in_another_order_are_refused():
    X = pd.DataFrame({"x": [0.5, 1.5] * 4})
    with pytest.raises(InputError, match=r"\.loc\[X.index\].*\.to_numpy\(\)"):
        coded_table(Dataset(X, pd.Series([0, 1] * 4)[::-1]), Coding())


COUNTS = {
    "rare": lambda rng, rate: rng.poisson(0.6 * rate),
    "common": lambda rng, rate: rng.poisson(10 * rate),
    "large": lambda rng, rate: rng.poisson(200 * rate),
    "extra zeros": lambda rng, rate: rng.poisson(4 * rate) * rng.integers(2, size=len(rate)),
    "overdispersed": lambda rng, rate: rng.negative_binomial(1, 1 / (1 + 2 * rate)),
    "unrelated": lambda rng, rate: rng.poisson(2, len(rate)),
    "a scale in tens": lambda rng, rate: 10 * np.minimum(rng.poisson(3 * rate), 5),
}


@pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")
@pytest.mark.parametrize("rows", [200, 3_000])
@pytest.mark.parametrize("name", COUNTS)
def test_a_count_is_a_number(name, rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 5))
    y = COUNTS[name](rng, np.exp(0.5 * X[:, 0]))
    assert target_kind(y) == InfoGain().fit(X, y).target_kind_ == "numeric"
    assert InfoGain(target="classes").fit(X, y).target_kind_ == "classes"


@pytest.mark.parametrize(
    "sizes",
    [
        [30] * 26,
        [4, 60, 2, 25, 50, 1, 40, 3],
        [900, 70, 3],
        [13, 13, 13, 1],
        [400, 200, 90, 50],
        [150, 80, 40, 20, 6, 2],
    ],
)
def test_numbered_classes_stay_classes_even_if_they_thin_out_as_a_count_does(sizes):
    rng = np.random.default_rng(0)
    y = np.arange(len(sizes)).repeat(sizes)
    X = rng.normal(size=(len(sizes), 20))[y] + rng.normal(size=(len(y), 20))
    assert InfoGain().fit(X, y).target_kind_ == "classes"


@pytest.mark.parametrize("seed", range(3))
def test_a_short_wide_table_shows_that_classes_numbered_by_size_have_no_order(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(8).repeat([40, 10, 9, 8, 6, 5, 2, 2])
    X = rng.normal(size=(8, 500))[y] + rng.normal(size=(len(y), 500))
    assert InfoGain().fit(X, y).target_kind_ == "classes"


def test_an_ordered_category_has_heights_in_its_own_order():
    grades = ["none", "mild", "unused", "grave"]
    y = pd.Series(pd.Categorical(["grave", "none", "mild"] * 4, grades, ordered=True))
    target = target_of(y)
    assert target.is_ordinal
    assert target.heights[target.classes(Labels(y))][:3].tolist() == [2, 0, 1]
    assert target_of(y.cat.as_unordered()).heights is None


@pytest.mark.parametrize("names", [("time", "event"), ("OS_months", "vitalStatus")])
def test_columns_named_as_a_time_and_an_event_are_survival(names):
    y = censored(200)[0].set_axis(names, axis=1)
    assert target_kind(y) == target_kind(y.iloc[:, ::-1]) == "survival"
    assert target_kind(y.to_numpy(float)) == "several"


@pytest.mark.parametrize("names", [("time", "censored"), ("tenure", "churn"), ("t", "event")])
def test_columns_that_may_be_a_time_and_an_event_are_refused(names):
    with pytest.raises(InputError, match="survival"):
        target_kind(censored(200)[0].set_axis(names, axis=1))


def test_amounts_held_as_text_are_a_number_but_codes_are_not():
    assert target_kind([f"{i % 30 / 4}" for i in range(300)]) == "numeric"
    assert target_kind([f"{i % 60 + 100}" for i in range(300)]) == "classes"


@pytest.mark.parametrize("role", ["groups", "order"])
def test_groups_or_order_with_one_value_are_as_none(role):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 3))).add_prefix("x").assign(one=1)
    y = X["x0"] + rng.normal(size=200) > 0
    expected = InfoGain().fit(X, y).explain()
    for given in ("one", np.ones(200)):
        pd.testing.assert_frame_equal(InfoGain().fit(X, y, **{role: given}).explain(), expected)
