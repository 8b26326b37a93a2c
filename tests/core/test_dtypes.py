"""Columns of every dtype are read for what they are, and come back as they were."""

import datetime as dt
from decimal import Decimal
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from core.samples import assert_same_fit, numbers

from featsieve import InfoGain

X, Y = numbers(0, 120, 2)
STEPS = (X[:, 0] * 4 + 20).astype(int).tolist()
CODES = [step // 3 % 5 for step in STEPS]
DAY, START = dt.timedelta(1), dt.datetime(2024, 3, 1)
DATES = [START + step * DAY for step in STEPS]
WORDS = ["α", "None", "", "nan", "中"]


def arrow(values, kind=None):
    return pa.array(values).cast(kind) if kind else pa.array(values)


ORDERED_IN_ARROW = {
    **{kind: arrow(STEPS, kind) for kind in ["int8", "uint16", "int64", "uint64", "float32"]},
    "above 2**53": arrow([2**62 + step for step in STEPS]),
    "below -2**53": arrow([-(2**63) + step for step in STEPS]),
    "above 2**63": pa.array([2**64 - 100 + step for step in STEPS], pa.uint64()),
    "infinities": arrow([{min(STEPS): -np.inf, max(STEPS): np.inf}.get(s, s * 1.0) for s in STEPS]),
    "decimal": arrow([Decimal(step) / 100 for step in STEPS]),
    "date": arrow([date.date() for date in DATES]),
    "far dates": arrow([dt.date(1000 + step * 200, 1, 1) for step in STEPS]),
    "timestamp": arrow(DATES),
    "nanoseconds": arrow(DATES, pa.timestamp("ns")),
    "time zone": arrow(DATES, pa.timestamp("ms", "Europe/Berlin")),
    "duration": arrow([step * DAY for step in STEPS]),
    "time of day": arrow([dt.time(9, step) for step in STEPS]),
}
NOMINAL_IN_ARROW = {
    "string": arrow([WORDS[code] for code in CODES]),
    "large string": arrow([WORDS[code] for code in CODES], pa.large_string()),
    "string view": arrow([WORDS[code] for code in CODES], pa.string_view()),
    "binary": arrow([bytes([200 + code]) for code in CODES]),
    "dictionary": arrow([WORDS[code] for code in CODES]).dictionary_encode(),
    "dictionary of numbers": arrow(CODES).dictionary_encode(),
    "list": arrow([[1] * code for code in CODES]),
    "struct": arrow([{"code": code} for code in CODES]),
}
ORDERED_IN_PANDAS = {
    **{str(kind): pd.Series(STEPS, dtype=kind) for kind in ["Int8", "UInt64", "Float32", object]},
    "float16": pd.Series(STEPS, dtype=np.float16),
    "long double": pd.Series(STEPS, dtype=np.longdouble),
    "sparse with gaps": pd.Series(STEPS, dtype=pd.SparseDtype(float)),
    "sparse with a filler": pd.Series(STEPS, dtype=pd.SparseDtype(int, 24)),
    "above 2**64": pd.Series([step * 10**30 for step in STEPS]),
    "decimals": pd.Series([Decimal(step) / 100 for step in STEPS]),
    "decimals and floats": pd.Series([Decimal(s) if s % 2 else float(s) for s in STEPS]),
    "date objects": pd.Series([date.date() for date in DATES]),
    "datetime objects": pd.Series(DATES, dtype=object),
    "many time zones": pd.Series(
        [d.replace(tzinfo=dt.timezone(dt.timedelta(hours=d.day % 3))) for d in DATES]
    ),
    "timedelta objects": pd.Series([step * DAY for step in STEPS], dtype=object),
    "periods": pd.Series(DATES).dt.to_period("D"),
}
NOMINAL_IN_PANDAS = {
    **{
        str(kind): pd.Series([WORDS[code] for code in CODES], dtype=kind)
        for kind in [object, "string[python]", "string[pyarrow]", "category"]
    },
    "numbers and words": pd.Series([[1, "1", 2.5, "x", (1, 2)][code] for code in CODES]),
    "sets": pd.Series([{code} for code in CODES]),
    "intervals": pd.Series([pd.Interval(code, code + 1) for code in CODES]),
    "ordered category": pd.Series(pd.Categorical(CODES, ordered=True)),
    "many unused levels": pd.Series(pd.Categorical(CODES, range(999, -1, -1))),
}
GAPS = np.arange(len(Y)) % 9 == 0
BUILDERS = {
    "arrow": lambda column: pa.table({"x": column, "other": X[:, 1]}),
    "polars": lambda column: pl.DataFrame({"x": pl.from_arrow(column), "other": X[:, 1]}),
    "arrow-backed pandas": lambda column: pd.DataFrame(
        {"x": pd.arrays.ArrowExtensionArray(column), "other": X[:, 1]}
    ),
}
NOT_HELD = [("string view", "arrow-backed pandas"), ("dictionary of numbers", "polars")]


def assert_read_as(frame, nominal, gaps):
    plain = np.column_stack([CODES if nominal else STEPS, X[:, 1]])
    plain[GAPS & gaps, 0] = np.nan
    found = InfoGain(1, keep=["x"]).fit(frame, Y)
    assert_same_fit(found, InfoGain(1, keep=[0], categorical=[0] * nominal).fit(plain, Y))
    assert found.transform(frame)["x"].equals(frame["x"])


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize(
    ("name", "library"),
    [c for c in product(ORDERED_IN_ARROW | NOMINAL_IN_ARROW, BUILDERS) if c not in NOT_HELD],
)
def test_arrow_types(name, library, gaps):
    column = (ORDERED_IN_ARROW | NOMINAL_IN_ARROW)[name]
    if gaps:
        values = [None if gap else v for v, gap in zip(column.to_pylist(), GAPS, strict=True)]
        column = pa.array(values, column.type)
    assert_read_as(BUILDERS[library](column), name in NOMINAL_IN_ARROW, gaps)


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("name", ORDERED_IN_PANDAS | NOMINAL_IN_PANDAS)
def test_pandas_dtypes(name, gaps):
    column = (ORDERED_IN_PANDAS | NOMINAL_IN_PANDAS)[name]
    frame = pd.DataFrame({"x": column[~(GAPS & gaps)], "other": pd.Series(X[:, 1])})
    assert_read_as(frame, name in NOMINAL_IN_PANDAS, gaps)


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(WORDS), pl.Object])
def test_polars_levels(dtype):
    column = pl.Series([WORDS[code] for code in CODES], dtype=dtype)
    found = InfoGain().fit(pl.DataFrame({"x": column}), Y)
    assert_same_fit(found, InfoGain(categorical="all").fit(np.c_[CODES], Y))


@pytest.mark.parametrize("dtype", [object, "boolean", "bool[pyarrow]"])
def test_booleans_with_gaps(dtype):
    flags = pd.Series(np.where(GAPS, None, X[:, 0] > 1), dtype=dtype)
    expected = InfoGain(categorical="all").fit(np.c_[np.where(GAPS, np.nan, X[:, 0] > 1)], Y)
    assert_same_fit(InfoGain().fit(flags.to_frame(), Y), expected)


def test_nan_and_null_are_one_gap():
    values = [[None, np.nan][i % 2] if GAPS[i] else float(c) for i, c in enumerate(CODES)]
    expected = InfoGain(categorical="all").fit(np.array([values], float).T, Y)
    for build in BUILDERS.values():
        found = InfoGain(categorical=["x"]).fit(build(pa.array(values)), Y)
        assert found.scores_[0] == pytest.approx(expected.scores_[0])


@pytest.mark.parametrize(
    "values",
    [
        np.array([-128, -1, 0, 1, 125], np.int8),
        np.array([-100, -1, 0, 1, 100], np.int8),
        np.array([0, 1, 253, 254, 255], np.uint8),
        np.arange(5, dtype=np.uint64) + np.uint64(2**63),
        np.array([0.5, 1.5, 2.5, 2.75, 3]),
        np.array([0.5, 1.5, 2.5, 2.75, 3], np.float16),
        np.array([-1, 0, 1e-20, 2e-20, 1]),
        np.array([-np.inf, -1, 0, 1, np.inf]),
    ],
    ids=repr,
)
def test_any_numbers_as_categories(values):
    found = InfoGain(categorical="all").fit(np.c_[values[CODES]], Y)
    assert_same_fit(found, InfoGain(categorical="all").fit(np.c_[CODES], Y))


@pytest.mark.parametrize("scale", [1e-300, 1e-20, 1e20, 1e300])
def test_the_unit_of_a_column_is_irrelevant(make, scale):
    table, y = numbers(1)
    assert_same_fit(make().fit(table * scale, y), make().fit(table, y))


def test_every_selector_takes_every_dtype(make):
    frame = pa.table(ORDERED_IN_ARROW | NOMINAL_IN_ARROW).to_pandas()
    frame = frame.join(pd.DataFrame(ORDERED_IN_PANDAS).add_suffix(" 2"))
    found = make(n_features=3).fit(frame.join(pd.DataFrame(NOMINAL_IN_PANDAS).add_suffix(" 3")), Y)
    assert np.isfinite(found.scores_).all()
    assert found.scores_[: len(ORDERED_IN_ARROW)].min() > 0
