"""The target object: its classes and outcomes for each kind, and groups and order beside it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import chi2_contingency

from featsieve import InputError
from featsieve.preparation import coded_table
from featsieve.table import Dataset
from featsieve.table.scheme import Coding
from featsieve.table.screening import SCREEN_NAMES
from featsieve.table.targets import Labels, target_of


def censored(rows=4_000):
    rng = np.random.default_rng(0)
    risk, leaving = rng.integers(2, size=(2, rows))
    event, end = rng.exponential(1 + risk), rng.exponential(0.3 + 3 * leaving).round(1)
    return pd.DataFrame({"t": np.minimum(event, end), "e": event <= end}), risk, leaving


def test_classes_of_a_censored_target_follow_the_risk_and_not_the_censoring():
    y, risk, leaving = censored()
    classes = target_of(y, "survival").classes(Labels(y))
    assert chi2_contingency(pd.crosstab(classes, risk)).pvalue < 1e-10
    assert chi2_contingency(pd.crosstab(classes, leaving)).pvalue > 0.01


def test_forms_of_a_censored_target():
    y = censored(200)[0]
    fields = y[["e", "t"]].to_records(index=False)
    for form, kind in [(fields, "auto"), (y.to_numpy(float), "survival"), (y, "survival")]:
        target = target_of(form, kind)
        assert (target.kind, target.faithful) == ("survival", False)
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
    assert (target.kind, target.faithful, target.n_classes) == ("several", True, 8)
    assert len(set(zip(target.classes(Labels(y)), map(tuple, y), strict=True))) == 8


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame])
def test_labels_and_numbers_together(library):
    rng = np.random.default_rng(0)
    columns = {f"n{j}": rng.normal(size=300) for j in range(12)}
    y = library({"word": rng.choice(["a", "b", "c"], 300), **columns})
    target = target_of(y)
    assert target.are_labels == [True] + [False] * 12
    assert not target.faithful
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
    assert SCREEN_NAMES[named.scheme.screened].tolist() == ["", "used as groups", "used as order"]
    for table in (named, coded_table(Dataset(X, y, groups=who, order=when), Coding())):
        rows = table.provider.part.rows
        assert pd.factorize(rows.units)[0].tolist() == [0, 1, 2, 3] * 2
        np.testing.assert_array_equal(rows.times, when[rows.order])


def test_the_same_row_labels_in_another_order_are_refused():
    X = pd.DataFrame({"x": [0.5, 1.5] * 4})
    with pytest.raises(InputError, match=r"\.loc\[X.index\].*\.to_numpy\(\)"):
        coded_table(Dataset(X, pd.Series([0, 1] * 4)[::-1]), Coding())
