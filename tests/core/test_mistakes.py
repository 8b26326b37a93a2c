"""A user's mistake gives an error that names its cause."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from core.samples import LIBRARIES, mixed, numbers
from sklearn.exceptions import NotFittedError

from featsieve import FCBF, CCAFusion, InputError, OptionError
from featsieve.catalog import make_selector

X, Y = numbers(0, 30, 3)
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])
BAD_DATA = {
    "one class": (X, ["same"] * 30, "only one class, 'same'"),
    "one class and gaps": (X, [1.0, np.nan] * 15, "only one class"),
    "no target": (X, None, "target y is None"),
    "only gaps in the target": (X, [None] * 30, "No row has"),
    "a name as the target": (FRAME, "a", "one column"),
    "lengths": (X, Y[1:], "30 rows and y has 29"),
    "one row": (X[:1], Y[:1], "one class"),
    "no rows": (X[:0], Y[:0], "no rows"),
    **{f"no rows, {name}": (f(FRAME[:0]), Y[:0], "no rows") for name, f in LIBRARIES.items()},
    "no columns": (FRAME[[]], Y, "0 feature"),
    "duplicate names": (FRAME[["a", "b", "a"]], Y, "duplicate column names, such as 'a'"),
    "duplicate names, arrow": (pa.table(list(X.T), list("aba")), Y, "duplicate column names"),
    "one dimension": (X[:, 0], Y, "Reshape"),
    "a series": (FRAME["a"], Y, "Reshape"),
    "three dimensions": (X[:, :, None], Y, "rows and columns"),
    "a file name": ("table.csv", Y, "rows and columns"),
    "ragged": ([[1, 2], [3]], [0, 1], "differ in length"),
    "complex": (FRAME.assign(b=1j), Y, "Complex.*'b'"),
    "lazy": (pl.from_pandas(FRAME).lazy(), Y, "Collect"),
}


@pytest.mark.parametrize("case", BAD_DATA)
def test_bad_data(make, case):
    table, y, message = BAD_DATA[case]
    with pytest.raises(InputError, match=message):
        make().fit(table, y)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1] * 29, "29 values"),
        ([-1] + [1] * 29, "row 0 has -1"),
        ([1] * 29 + [np.nan], "row 29 has nan"),
        ([np.inf] * 30, "finite"),
        (["heavy"] * 30, "numbers"),
        ([0] * 30, "weight above zero"),
        (X, "one column"),
        (Y == 0, "one class"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(InputError, match=message):
        FCBF().fit(X, Y, weights)


BAD_SHARED_OPTIONS = {
    "n_features": [0, -1, 1.5, "2", True],
    "categorical": ["a", ["no"], [3], [1.5]],
    "binning": ["equal", None],
    "n_bins": [1, 255, None],
    "missing": ["drop", np.nan, ["fill"]],
    "target": ["regression"],
    "keep": [["no"], [3], [-4], [[0]], [True, False]],
    "n_jobs": [0, 1.5, "all"],
}


@pytest.mark.parametrize("option", BAD_SHARED_OPTIONS)
def test_bad_shared_options(make, option):
    for value in BAD_SHARED_OPTIONS[option]:
        with pytest.raises(OptionError, match=option):
            make(**{option: value}).fit(FRAME, Y)


@pytest.mark.parametrize(
    ("method", "option", "value"),
    [
        ("mrmr", "form", "ratio"),
        ("fcbf", "min_relevance", -0.1),
        ("cfs", "locally_predictive", "yes"),
        ("su-p", "threshold", "mean"),
        ("su-p", "threshold", np.nan),
        ("su-p", "correlation", "spearman"),
        ("rmfs", "augment", "columns"),
        ("rmfs", "refine", "no"),
        ("rmfs", "min_gain", 2),
        ("reduct", "search", "best"),
        ("reduct", "tolerance", -1),
        ("reduct", "prune", None),
        ("cca-reduct", "granularity", 0.5),
        ("cca-reduct", "ridge", -1),
        ("cca-reduct", "ridge", np.inf),
        ("cca-reduct", "min_correlation", 2),
        ("relieff", "n_neighbors", 0),
        ("relieff", "n_probes", 0),
        ("relieff", "random_state", "seed"),
        ("ig", "no_such_option", 1),
    ],
)
def test_bad_own_options(method, option, value):
    with pytest.raises(OptionError, match=option):
        make_selector(method, **{option: value}).fit(X, Y)


def test_a_near_miss_gets_a_suggestion():
    with pytest.raises(OptionError, match="Did you mean 'grade'"):
        FCBF(keep=["Grades"]).fit(*mixed())
    with pytest.raises(OptionError, match="Did you mean 'mrmr'"):
        make_selector("mRMR")


@pytest.mark.parametrize("kind", [FCBF, CCAFusion])
def test_use_before_fit(kind):
    with pytest.raises(NotFittedError):
        kind().transform(X)
    with pytest.raises(NotFittedError):
        kind().explain()
