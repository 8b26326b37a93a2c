"""What `MDLDiscretizer.transform` returns."""

import numpy as np
import pandas as pd
import pytest
from core.samples import LIBRARIES, digits, mixed, numbers
from naive import binning
from scipy import sparse

from featsieve import InputError, MDLDiscretizer

Y = digits("00001111")


def test_bins_with_gaps_left_as_they_are():
    X, y = numbers(0, gaps=0.2)
    np.testing.assert_array_equal(MDLDiscretizer().fit_transform(X, y), binning.discretize(X, y))


def test_a_value_equal_to_a_cut_goes_below_and_new_extremes_go_to_the_ends():
    fitted = MDLDiscretizer().fit(digits("12345678")[:, None], Y)
    assert fitted.transform(np.c_[[-np.inf, 4.5, 4.51, 1e9]]).ravel().tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("store", [sparse.csr_array, sparse.csc_matrix])
def test_sparse_bins_count_from_the_bin_of_zero(store):
    X, y = numbers(1, gaps=0.2)
    X = X.round() - 1
    fitted = MDLDiscretizer().fit(store(X), y)
    out, zero = fitted.transform(store(X)), fitted.transform(np.zeros((1, X.shape[1])))
    assert type(out) is store
    np.testing.assert_array_equal(out.toarray(), binning.discretize(X, y) - zero)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_mixed_frame(library):
    frame, y = mixed()
    X = LIBRARIES[library](frame)
    out = MDLDiscretizer().fit_transform(X, y)
    assert type(out) is type(X)
    for name in ["id", "text", "flag", "grade"]:
        assert out[name].equals(X[name])
    days = (frame["date"] - frame["date"].min()).dt.days
    expected = binning.discretize(np.c_[frame["float"], days], y)
    np.testing.assert_array_equal(np.c_[out["float"], out["date"]], expected)


def test_dates_are_cut_in_seconds_whatever_their_unit_or_zone():
    dates = pd.DataFrame({"date": pd.to_datetime(np.arange(8), unit="D", utc=True)})
    fitted = MDLDiscretizer().fit(dates, Y)
    assert fitted.cuts_[0].tolist() == [3.5 * 86400]
    moved = dates.astype("datetime64[ms, Asia/Tokyo]")
    assert fitted.transform(moved)["date"].tolist() == Y.tolist()


def test_integers_above_2_to_the_53():
    X = (2**62 + digits("11223344"))[:, None]
    fitted = MDLDiscretizer().fit(X, Y)
    assert fitted.transform(X).ravel().tolist() == Y.tolist()
    assert fitted.transform(X[4:]).ravel().tolist() == Y[4:].tolist()


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_frame_without_numbers_comes_back_as_it_is(library):
    frame, y = mixed()
    X = LIBRARIES[library](frame[["text", "flag"]])
    assert MDLDiscretizer().fit_transform(X, y).equals(X)


def test_words_where_numbers_were():
    frame, y = mixed()
    with pytest.raises(InputError, match="'count' held numbers"):
        MDLDiscretizer().fit(frame, y).transform(frame.assign(count="many"))
