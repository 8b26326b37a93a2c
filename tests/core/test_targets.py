"""Targets and weights of every kind."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from core.samples import assert_same_fit, mixed, numbers, whole_weights

from featsieve import FeatsieveWarning, InfoGain, InputError, LimitError

WORDS = np.array(["cat", "dog", "eel"])
FORMS = {
    "list": lambda y: y.tolist(),
    "tuple of words": lambda y: tuple(WORDS[y].tolist()),
    "bytes": lambda y: WORDS.astype("S")[y],
    "mixed objects": lambda y: np.array([1, "1", 2.5], object)[y],
    "floats": lambda y: y * 1.0,
    "float16": lambda y: y.astype(np.float16),
    "big-endian": lambda y: (y - 1).astype(">i4"),
    "negative": lambda y: y - 1,
    "uint64": lambda y: y.astype(np.uint64) + 2**63,
    "column": lambda y: y[:, None],
    "list of lists": lambda y: y[:, None].tolist(),
    "shuffled index": lambda y: pd.Series(y, np.arange(len(y))[::-1]),
    "frame": lambda y: pd.DataFrame({"y": y}),
    "index": lambda y: pd.Index(WORDS[y]),
    "unused level": lambda y: pd.Categorical(y, [5, 2, 1, 0]),
    "nullable": lambda y: pd.array(y, "Int8"),
    "arrow-backed": lambda y: pd.Series(WORDS[y], dtype="string[pyarrow]"),
    "sparse": lambda y: pd.Series(y, dtype="Sparse[int]"),
    "sparse array": lambda y: pd.arrays.SparseArray(y),
    "intervals": lambda y: pd.cut(y, 3),
    "polars": lambda y: pl.Series(WORDS[y]),
    "polars enum": lambda y: pl.Series(WORDS[y]).cast(pl.Enum(WORDS.tolist())),
    "polars frame": lambda y: pl.DataFrame({"y": y}),
    "arrow": lambda y: pa.array(WORDS[y]),
    "arrow chunks": lambda y: pa.chunked_array([y[:9], y[9:]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_classes(form):
    X, y = numbers(0)
    found = InfoGain().fit(X, FORMS[form](y))
    assert found.target_kind_ == "classes"
    assert_same_fit(found, InfoGain().fit(X, y))


def test_rows_without_a_target_are_left_out_and_counted(make):
    X, y = mixed()
    with pytest.warns(FeatsieveWarning, match="7 rows have a missing target"):
        found = make().fit(X, [*[None] * 7, *y[7:]])
    assert_same_fit(found, make().fit(X[7:], y[7:]))


@pytest.mark.parametrize(
    "blank",
    [
        lambda y: np.array([np.nan, *y[1:]]),
        lambda y: [np.nan, *WORDS[y[1:]].tolist()],
        lambda y: pd.array([pd.NA, *y[1:]], "Int64"),
        lambda y: pd.Categorical([None, *y[1:]]),
        lambda y: pl.Series([None, *y[1:].tolist()]),
        lambda y: pa.array([None, *y[1:].tolist()]),
        lambda y: np.ma.masked_array(y, np.arange(len(y)) == 0),
    ],
)
def test_forms_of_a_gap_in_the_target(blank):
    X, y = numbers(0)
    with pytest.warns(FeatsieveWarning, match="1 row has a missing target"):
        found = InfoGain().fit(X, blank(y))
    assert_same_fit(found, InfoGain().fit(X[1:], y[1:]))


def test_a_class_of_one_row_does_not_lift_noise(make):
    X, y = numbers(0, 200, 4, classes=2)
    X = np.hstack([np.random.default_rng(0).normal(size=(200, 20)), X])
    y[0] = 2
    assert make().fit(X, y).selected_.min() >= 20


@pytest.mark.parametrize(
    "quantity",
    [
        lambda x: x,
        lambda x: (x * 1000).astype(int),
        lambda x: np.where(x == x.max(), np.inf, x),
        lambda x: pd.to_datetime(x, unit="D"),
    ],
    ids=["floats", "integers", "infinity", "dates"],
)
def test_a_quantity_as_the_target(make, quantity):
    X = np.random.default_rng(0).normal(size=(200, 6))
    found = make().fit(X, quantity(X[:, 4] + X[:, 0] / 10))
    assert (found.selected_[0], found.target_kind_) == (4, "numeric")


def test_the_kind_of_target_can_be_chosen():
    X, y = numbers(0)
    assert InfoGain(target="numeric").fit(X, y).target_kind_ == "numeric"
    assert_same_fit(InfoGain(target="classes").fit(X, y / 7), InfoGain().fit(X, y))
    with pytest.raises(InputError, match="target='classes'"):
        InfoGain(target="numeric").fit(X, WORDS[y])


@pytest.mark.parametrize("classes", [127, 128, 129, 300])
def test_many_classes(classes):
    y = np.arange(classes * 4) % classes
    found = InfoGain().fit((y < 64)[:, None], y)
    share = 64 / classes
    assert found.scores_[0] == pytest.approx(
        -np.dot([share, 1 - share], np.log2([share, 1 - share]))
    )


def test_too_many_classes():
    with pytest.raises(LimitError, match="1,001 classes"):
        InfoGain().fit(numbers(0, 1001)[0], [f"c{i}" for i in range(1001)])


@pytest.mark.parametrize("missing", ["category", "entropy"])
def test_whole_weights_count_as_rows(make, missing):
    X, y = mixed()
    X, weights = X.drop(columns="id"), whole_weights(0, len(y)) - 1
    repeated = make(missing=missing).fit(X.loc[X.index.repeat(weights)], y.repeat(weights))
    assert_same_fit(make(missing=missing).fit(X, y, weights), repeated)


def test_the_unit_of_other_weights_is_irrelevant(make):
    X, y = mixed()
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    assert_same_fit(make().fit(X, y, weights / weights.sum()), make().fit(X, y, weights * 1000))


def test_survey_weights_do_not_make_noise_a_signal():
    X, y = numbers(0, 400, 1)
    rng = np.random.default_rng(0)
    found = InfoGain().fit(np.c_[X, rng.normal(size=400)], y, rng.integers(500, 3000, 400))
    assert found.scores_[0] > 0 == found.scores_[1]


def test_equal_fractions_are_no_weights(make):
    X, y = mixed()
    assert_same_fit(make().fit(X, y, np.full(len(y), 1 / len(y))), make().fit(X, y))


@pytest.mark.parametrize("form", [list, pd.Series, pl.Series, pa.array, np.uint8, np.float32])
def test_forms_of_weights(form):
    X, y = numbers(0)
    weights = whole_weights(0, len(y))
    assert_same_fit(InfoGain().fit(X, y, form(weights)), InfoGain().fit(X, y, weights))


def test_a_class_without_weight_is_no_class(make):
    X, y = numbers(0)
    assert_same_fit(make().fit(X, y, y > 0), make().fit(X[y > 0], y[y > 0]))


def test_a_target_with_a_class_for_every_row_is_refused():
    X, y = numbers(0)
    with pytest.raises(ValueError, match="identifier"):
        InfoGain().fit(X, [f"case {i}" for i in range(len(y))])
