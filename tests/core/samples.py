"""Seeded tables for the tests of the core."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from featsieve.information.statistics import Statistics
from featsieve.preparation import coded_table
from featsieve.table import Dataset
from featsieve.table.codebook import Coding
from featsieve.table.columns import column_names

POLICIES = ["category", "ignore", "fill", "entropy"]
LIBRARIES = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "arrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
}


def digits(text):
    return np.array([int(digit) for digit in text])


def table_t(repeats=1):
    """I(a; y) = I(b; y) = 0.5488 bits and I(z; y) = 0. Together a and b decide y."""
    columns = {"a": "00011111", "b": "00101111", "z": "01010101"}
    frame = pd.DataFrame({name: digits(text * repeats) for name, text in columns.items()})
    return frame.astype("category"), digits("00001111" * repeats)


def numbers(seed, rows=90, columns=10, classes=3, gaps=0.0):
    """Noisy views of four hidden factors, each of which depends on the class."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(rows) % classes
    centres = np.array([rng.permutation(classes) for _ in range(4)]).T * 3 / classes
    factors = centres[y] + rng.normal(size=(rows, 4)) * 0.8
    noise = rng.normal(size=(rows, columns)) * rng.uniform(0.1, 1.0, columns)
    X = factors[:, rng.permutation(columns) % 4] + noise
    X[rng.random(X.shape) < gaps * rng.random(columns)] = np.nan
    return X, y


def levels(seed, rows=90, columns=10, classes=3, gaps=0.0):
    """The same, as two to five levels a column."""
    X, y = numbers(seed, rows, columns, classes, gaps)
    return np.floor(X).clip(0, 1 + np.arange(columns) % 4), y


def mixed(seed=0, rows=150):
    """One column of each kind, with gaps, an infinity, and three columns that cannot help."""
    X, y = numbers(seed, rows)
    rng = np.random.default_rng(seed)
    words = np.array(["low", "mid", "high", "top"])[np.floor(X).clip(0, 3).astype(int)]
    frame = pd.DataFrame(
        {
            "id": [f"case-{i}" for i in rng.permutation(rows)],
            "float": X[:, 0],
            "text": words[:, 1],
            "count": (X[:, 2] * 3).astype(int),
            "flag": X[:, 3] > 1,
            "constant": 7,
            "grade": pd.Categorical(words[:, 4]),
            "date": pd.to_datetime((X[:, 5] * 30).astype(int), unit="D"),
            "wait": pd.to_timedelta((X[:, 6] * 30).astype(int), unit="s"),
            "single": X[:, 7].astype(np.float32),
            "empty": np.nan,
            "noise": rng.normal(size=rows),
        }
    )
    for share, name in enumerate(["float", "text", "grade", "date"], 1):
        frame[name] = frame[name].mask(rng.random(rows) < share / 30)
    frame.loc[3, "single"] = np.inf
    return frame, np.array(["cat", "dog", "eel"])[y]


def whole_weights(seed, rows):
    return np.random.default_rng(seed).integers(1, 4, rows)


def coded(X, y, weights=None, categorical="all", n_bins=0):
    return coded_table(Dataset(X, y, weights), Coding(categorical, n_bins))


def statistics(X, y, weights=None, missing="category"):
    table = coded(X, y, weights)
    return Statistics(table.codebook, table.provider, missing)


def picked(fitted):
    """The names of the kept columns, in the order picked."""
    names = column_names(fitted._header, fitted.n_features_in_)  # `explain` would fit five folds
    return [names[column] for column in fitted.selected_]


def explained(fitted, field="reason"):
    return fitted.explain().set_index("column")[field]


def assert_same_fit(one, other):
    assert one.selected_.tolist() == other.selected_.tolist()
    np.testing.assert_allclose(one.scores_, other.scores_, atol=1e-9)
    np.testing.assert_allclose(one.path_, other.path_, atol=1e-6)
