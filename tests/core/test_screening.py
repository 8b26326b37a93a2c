"""Columns that cannot help: constant, empty, identifiers and many levels of noise."""

import numpy as np
import pandas as pd
import pytest
from core.samples import LIBRARIES, explained, numbers, picked, table_t
from scipy import sparse

from featsieve import MRMR, FeatsieveWarning, InfoGain, InputError

ROWS = 120
SHUFFLED = np.random.default_rng(0).permutation(ROWS)
USELESS = {
    "one number": (np.full(ROWS, 2.5), "constant"),
    "one word": (["same"] * ROWS, "constant"),
    "one level of two": (pd.Categorical(["a"] * ROWS, ["a", "b"]), "constant"),
    "always true": (np.ones(ROWS, bool), "constant"),
    "always infinite": (np.full(ROWS, np.inf), "constant"),
    "no number": (np.full(ROWS, np.nan), "empty"),
    "no integer": (pd.array([None] * ROWS, "Int64"), "empty"),
    "no word": (pd.array([None] * ROWS, "string"), "empty"),
    "no date": (pd.to_datetime([None] * ROWS), "empty"),
    "nothing": ([None] * ROWS, "empty"),
    "text id": ([f"p{i:03}" for i in SHUFFLED], "identifier"),
    "shuffled id": (SHUFFLED + 1000, "identifier"),
    "row number": (np.arange(ROWS), "identifier"),
    "row number as floats": (np.arange(ROWS) + 1.0, "identifier"),
    "row number above 2**53": (np.arange(ROWS) + 2**60, "identifier"),
}


def sorted_by_class():
    X, y = numbers(0, ROWS, 6)
    order = np.argsort(y, kind="stable")
    return pd.DataFrame(X[order], columns=list("abcdef")), y[order]


def useless():
    return pd.DataFrame({name: values for name, (values, _) in USELESS.items()})


@pytest.mark.parametrize("library", LIBRARIES)
def test_useless_columns_are_named_and_change_nothing(make, library):
    X, y = sorted_by_class()
    plain = make().fit(X, y)
    found = make().fit(LIBRARIES[library](useless().join(X)), y)
    assert explained(found)[list(USELESS)].to_dict() == {k: why for k, (_, why) in USELESS.items()}
    assert picked(found) == picked(plain)
    assert not found.scores_[: len(USELESS)].any()
    assert found.scores_[len(USELESS) :] == pytest.approx(plain.scores_)


def test_useless_columns_do_not_make_up_the_numbers(make):
    X, y = sorted_by_class()
    with pytest.warns(FeatsieveWarning, match="only 6 columns are usable"):
        found = make(n_features=8).fit(X.join(useless()), y)
    assert sorted(picked(found)) == list(X)


@pytest.mark.parametrize("name", ["text id", "row number", "one word", "nothing"])
def test_keep_overrides_screening(make, name):
    X, y = sorted_by_class()
    found = make(n_features=3, keep=[name]).fit(X.join(useless()), y)
    assert picked(found) == [name, *picked(make(n_features=2).fit(X, y))]
    assert explained(found)[name] == "named in keep"


def test_a_table_of_useless_columns_is_refused(make):
    with pytest.raises(InputError, match="constant, empty or an identifier"):
        make().fit(useless(), SHUFFLED % 2)
    with pytest.raises(InputError, match="constant, empty or an identifier"):
        make().fit(sparse.csr_array((ROWS, 3)), SHUFFLED % 2)


@pytest.mark.filterwarnings("ignore:No column shows")
@pytest.mark.parametrize("size", [None, 1])
def test_keep_is_the_way_out_of_that(make, size):
    found = make(n_features=size, keep=["text id"]).fit(useless(), SHUFFLED % 2)
    assert picked(found) == ["text id"]


def test_a_measurement_in_whole_numbers_is_no_identifier():
    X, y = numbers(0, ROWS, 6)
    salaries = (X * 1e6).astype(int)
    assert InfoGain().fit(salaries, y).scores_ == pytest.approx(InfoGain().fit(X, y).scores_)


@pytest.mark.parametrize("count", [100, 250, 400])
def test_noise_with_hundreds_of_levels_is_never_ahead_of_a_signal(make, count):
    rng = np.random.default_rng(count)
    y = rng.integers(0, 2, 600)
    X = pd.DataFrame({"noise": rng.integers(0, count, 600), "weak": y ^ (rng.random(600) < 0.35)})
    assert picked(make().fit("t" + X.astype(str), y)) == ["weak"]


@pytest.mark.parametrize("count", [100, 400])
def test_a_signal_with_hundreds_of_levels_is_found(make, count):
    rng = np.random.default_rng(count)
    X = pd.DataFrame({"coin": rng.integers(0, 2, 2000), "town": rng.integers(0, count, 2000)})
    assert picked(make(n_features=1).fit("t" + X.astype(str), X["town"] % 2)) == ["town"]


def assert_zeros_change_nothing(make, count):
    X, y = table_t(5)
    X = X.to_numpy(bool)
    wide = sparse.hstack([sparse.csr_array(X), sparse.csr_array((40, count), dtype=bool)], "csr")
    found = make(n_features=2).fit(wide, y)
    assert found.selected_.tolist() == make(n_features=2).fit(X, y).selected_.tolist()
    assert sparse.issparse(found.transform(wide))


def test_columns_of_zeros_change_nothing(make):
    assert_zeros_change_nothing(make, 10_000)


def test_nor_do_a_million():
    assert_zeros_change_nothing(MRMR, 1_000_000)


def test_the_row_number_of_a_file_sorted_roughly_by_a_number_is_left_out_and_named():
    X, _ = numbers(0, 300, 3)
    y = X[:, 0] + X[:, 1]
    rows = np.argsort(y.round(), kind="stable")
    table = pd.DataFrame(X[rows], columns=list("abc")).assign(row=np.arange(300))
    with pytest.warns(FeatsieveWarning, match="'row' .* looks like a row counter"):
        assert explained(InfoGain().fit(table, y[rows]))["row"] == "identifier"
