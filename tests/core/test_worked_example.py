"""Table T, whose answers can be worked by hand."""

import numpy as np
import pandas as pd
import pytest
from core.samples import LIBRARIES, digits, explained, picked, table_t

from featsieve import CFS, CMIM, MRMR, InfoGain, RoughSetReduct, SymmetricUncertainty

pytestmark = pytest.mark.filterwarnings("ignore:No column shows")
A = digits("00011111")


def near(expected):
    return pytest.approx(expected, abs=5e-5)


def with_copy(repeats=1):
    X, y = table_t(repeats)
    return X.assign(copy=X["a"]), y


def test_relevance():
    assert InfoGain().fit(*table_t()).scores_ == near([0.5488, 0.5488, 0])
    assert SymmetricUncertainty().fit(*table_t()).scores_ == near([0.5616, 0.5616, 0])


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(
    "a",
    [np.array(["no", "yes"])[A], A == 1, pd.Categorical.from_codes(A * 2, ["no", "never", "yes"])],
    ids=["text", "boolean", "unused level"],
)
def test_the_spelling_of_levels(a, library):
    X, y = table_t()
    assert InfoGain().fit(LIBRARIES[library](X.assign(a=a)), y).scores_[0] == near(0.5488)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(
    ("gap", "dtype"),
    [(np.nan, float), (None, object), (pd.NA, object), (pd.NA, "Int64"), (None, "int8[pyarrow]")],
)
def test_the_spelling_of_a_gap(gap, dtype, library):
    X, y = table_t()
    X["z"] = pd.Series([gap, 1, 0, 1, 0, 1, 0, 1], dtype=dtype)
    found = InfoGain(categorical="all").fit(LIBRARIES[library](X), y)
    assert found.scores_ == near([0.5488, 0.5488, 0.1556])
    assert explained(found, "missing_share").tolist() == [0, 0, 1 / 8]


@pytest.mark.parametrize(("second", "score"), [("b", 0.3899), ("z", -0.0488), ("copy", -0.4056)])
def test_the_second_step_of_mrmr(second, score):
    X, y = with_copy()
    assert MRMR(2).fit(X[["a", second]], y).path_ == near([0.5488, score])


def test_mrmr_calls_a_copy_redundant():
    found = MRMR(2).fit(*with_copy())
    assert picked(found) == ["a", "b"]
    assert explained(found)["copy"] == "redundant"
    assert explained(found, "related_to")["copy"] == "a"


def test_cmim():
    assert CMIM(2).fit(*table_t()).path_ == near([0.5488, 0.4512])


def test_cfs():
    found = CFS().fit(*table_t())
    assert (picked(found), found.merit_) == (["a", "b"], near(0.7354))


def test_the_reduct():
    found = RoughSetReduct().fit(*table_t())
    assert (picked(found), found.path_.tolist(), found.dependency_) == (["a", "b"], [0.375, 1], 1)


def test_weights():
    found = InfoGain().fit(*table_t(), sample_weight=digits("21131111"))
    assert found.scores_[:2] == near([0.3187, 0.6175])


def test_a_kept_column_counts_as_chosen(make):
    assert picked(make(n_features=2, keep=["a"]).fit(*with_copy())) == ["a", "b"]


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_continuous_target_is_binned(make, library):
    X, y = table_t()
    X = LIBRARIES[library](pd.DataFrame({"z": X["z"], "y": pd.Categorical(y)}))
    found = make(n_features=1).fit(X, np.arange(1, 9) / 10)
    assert (picked(found), found.target_kind_) == (["y"], "numeric")
