"""How many columns are kept, `keep`, and what `explain` says of it."""

import numpy as np
import pandas as pd
import pytest
from core.samples import explained, mixed, numbers, picked

from featsieve import FCBF, FeatsieveWarning, InfoGain, OptionError, Sieve
from featsieve.picks import Picks


def noise(seed, rows=80, columns=30):
    return np.random.default_rng(seed).normal(size=(rows, columns)), np.arange(rows) % 2


@pytest.mark.parametrize("size", [1, 4, np.int64(9)])
def test_n_features_is_met_exactly(make, size):
    found = make(n_features=size).fit(*mixed())
    assert len(set(found.selected_)) == len(found.selected_) == len(found.path_) == size


def test_more_columns_than_mdl_cuts(make):
    X, y = noise(0, columns=8)
    X[:, 3] += 3 * y
    found = make(n_features=5).fit(X, y)
    assert (len(found.selected_), found.selected_[0]) == (5, 3)


def test_uncut_columns_are_ordered_by_a_finer_score_and_the_reason_says_so():
    y = np.arange(40) // 20
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"none": np.arange(40.0) % 20, "weak": np.arange(40.0) % 20 + 3 * y})
    X["strong"] = rng.random(40) + y
    found = InfoGain(2).fit(X, y)
    assert picked(found) == ["strong", "weak"]
    assert "MDL made no cut" in explained(found)["weak"]


@pytest.mark.parametrize("kind", ["numbers", "levels"])
def test_no_signal_gives_one_column_and_a_warning(make, kind):
    X, y = noise(1)
    with pytest.warns(FeatsieveWarning, match="No column shows a signal"):
        found = make().fit(X if kind == "numbers" else X > 0, y)
    assert len(found.selected_) == int(not found.may_keep_nothing)


def test_a_ranker_keeps_the_columns_with_a_signal_up_to_twenty():
    X, y = noise(2, 200, 60)
    X[:, :5] += 2 * y[:, None]
    assert sorted(InfoGain().fit(X, y).selected_) == [0, 1, 2, 3, 4]
    assert len(InfoGain().fit(X + 2 * y[:, None], y).selected_) == 20


def test_one_column(make):
    X, y = numbers(0, columns=1)
    assert make().fit(X, y).selected_.tolist() == [0]


@pytest.mark.filterwarnings("ignore:No column shows")
def test_two_rows(make):
    assert make(n_features=1).fit([[1.5, 1.5], [1.5, 2.5]], ["no", "yes"]).selected_.tolist() == [1]


def test_a_copy_of_the_target_comes_first(make):
    X, y = numbers(0)
    X[:, 4] = y
    found = make().fit(X, y)
    assert found.scores_.argmax() == 4
    if getattr(found, "augment", None) != "copies":  # its published order is not by relevance
        assert found.selected_[0] == 4


@pytest.mark.parametrize("size", [None, 2, 5])
def test_keep_comes_first_in_the_order_given(make, size):
    found = make(n_features=size, keep=["noise", "flag"]).fit(*mixed())
    assert picked(found)[:2] == ["noise", "flag"]
    assert len(set(found.selected_)) == len(found.selected_) == (size or len(found.selected_))


@pytest.mark.parametrize(
    "keep",
    ["noise", ["noise"] * 2, [11], [-1], np.array([11]), pd.Index(["noise"]), np.arange(12) == 11],
    ids=repr,
)
def test_ways_to_name_a_column(keep):
    assert picked(FCBF(keep=keep).fit(*mixed()))[0] == "noise"


def test_keep_cannot_exceed_n_features(make):
    with pytest.raises(OptionError, match="keep names 2"):
        make(n_features=1, keep=[0, 1]).fit(*numbers(0))


def test_explain_agrees_with_the_fitted_attributes(make):
    X, y = mixed()
    found = make().fit(X, y)
    table, related = found.explain(), ["redundant", "displaced", "informative as a pair"]
    assert table["column"].tolist() == list(X)
    assert table["kept"].tolist() == found.get_support().tolist()
    assert table["rank"].dropna().sort_values().index.tolist() == found.selected_.tolist()
    np.testing.assert_array_equal(table["score"][found.selected_], found.path_)
    np.testing.assert_array_equal(table["relevance"], found.scores_)
    np.testing.assert_allclose(table["missing_share"], X.isna().mean())
    assert table["related_to"].notna().tolist() == table["reason"].isin(related).tolist()
    assert set(table["related_to"].dropna()) <= set(picked(found))
    assert found.stop_.endswith(".")


def test_explain_does_not_read_the_callers_table_again(make):
    X, y = numbers(0)
    expected, found = make().fit(X, y).explain(), make().fit(X, y)
    X[:] = 0
    pd.testing.assert_frame_equal(found.explain(), expected)


def test_progress_goes_to_standard_error_and_only_on_request(capsys):
    Sieve().fit(*numbers(0))
    assert capsys.readouterr() == ("", "")
    Sieve(verbose=True).fit(*numbers(0))
    out, err = capsys.readouterr()
    assert not out
    assert "[Sieve]" in err


@pytest.mark.parametrize(
    ("share", "count"), [(0.29, 29), (np.float32(0.29), 29), (0.255, 25), (1e-9, 1), (1.0, 100)]
)
def test_a_share_is_of_the_usable_columns_and_is_rounded_down(share, count):
    X, y = noise(0, columns=120)
    X[:, 0] += 2 * y
    X[:, 100:] = 0
    found = InfoGain(share).fit(X, y)
    assert len(found.selected_) == count
    assert not found.warnings_


def test_a_share_gives_the_picks_of_its_count(make):
    X, y = numbers(0, columns=8)
    assert picked(make(n_features=0.5).fit(X, y)) == picked(make(n_features=4).fit(X, y))


def test_a_cap_cuts_the_own_size_and_never_pads_it(make):
    X, y = mixed()
    own = make().fit(X, y)
    loose = make(max_features=1_000).fit(X, y)
    assert picked(loose) == picked(own)
    assert (loose.stop_, loose.warnings_) == (own.stop_, own.warnings_)
    assert picked(make(max_features=1).fit(X, y)) == picked(own)[:1]


def test_a_cap_says_that_it_set_the_size():
    for options in ({}, {"n_features": 0.5}):
        found = InfoGain(max_features=2, **options).fit(*mixed())
        assert len(found.selected_) == 2
        assert found.stop_ == "The size was limited by max_features=2."


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *[({"n_features": bad}, "a share of") for bad in (0, 0.0, 1.5, 2.0, np.nan, "25%", True)],
        *[({"max_features": bad}, "max_features must be a whole") for bad in (0, 0.5, "3")],
        ({"n_features": 3, "max_features": 2}, "more than the 2 that max_features allows"),
        ({"max_features": 1, "keep": [0, 1]}, "max_features is 1, but keep names 2"),
        ({"n_features": 0.2, "keep": [0, 1]}, "or 1 of the 8 usable columns, but keep names 2"),
    ],
    ids=str,
)
def test_sizes_that_make_no_sense(options, message):
    with pytest.raises(OptionError, match=message):
        InfoGain(**options).fit(*numbers(0, columns=8))


def test_a_method_that_may_not_be_topped_up_keeps_fewer_and_says_why():
    class Constrained(InfoGain):
        def _select(self, stats, request):
            return Picks([3], [1.0], shortfall="The rest are alike.", ranking=np.array([2, 3, 0]))

    with pytest.warns(FeatsieveWarning, match="is 3, but only 1 column is kept. The rest are"):
        found = Constrained(3).fit(*numbers(0, columns=5))
    assert found.selected_.tolist() == [3]
    assert found.ranked_.tolist() == [3, 2, 0, 1, 4]
