"""Numbers and dates that a frame holds as text are typed as the cells of a file are."""

import datetime
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from featsieve import FeatsieveWarning, InfoGain
from featsieve.table import describe, read_columns
from featsieve.table.calendar import calendar_parts
from featsieve.table.text import scan_text

CONTAINERS = {
    "pandas": lambda frame: frame,
    "objects": lambda frame: frame.astype(object),
    "arrow dtypes": lambda frame: frame.astype(pd.ArrowDtype(pa.string())),
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "array": lambda frame: frame.to_numpy(object),
}
AMOUNTS = np.random.default_rng(0).normal(2000, 500, 300).round(2)
NOISE = np.random.default_rng(1).normal(0, 300, 300)


def first_column(cells, **options):
    columns = read_columns(pd.DataFrame({"x": cells}), **options)
    return columns, columns.floats([0])[:, 0]


@pytest.mark.parametrize("n_rows", [200, 5000])
@pytest.mark.parametrize("container", CONTAINERS)
def test_numbers_and_dates_are_read_as_such(container, n_rows):
    rng = np.random.default_rng(0)
    typed = pd.DataFrame(
        {
            "amount": rng.normal(size=n_rows).round(6),
            "count": rng.integers(10**6, size=n_rows),
            "seen": pd.to_datetime(rng.integers(10**9, size=n_rows), unit="s"),
        }
    )
    X = CONTAINERS[container](typed.astype(str))
    assert describe(X)["kind"].tolist() == ["number", "number", "date"]
    assert (read_columns(X).floats(range(3)) == read_columns(typed).floats(range(3))).all()


@pytest.mark.parametrize("spell", ["{:,.2f}", "${:,.2f}", " {} ", "{} kg", "{:e}"])
def test_numbers_as_people_write_them(spell):
    columns, values = first_column([*map(spell.format, AMOUNTS), "NA", None])
    np.testing.assert_array_equal(values, [*AMOUNTS, np.nan, np.nan])
    assert not columns.warnings


def test_the_best_column_is_kept_and_transform_leaves_it_as_it_is():
    X = pd.DataFrame({"noise": AMOUNTS[::-1], "dose": [*AMOUNTS[:-1], "<0.5"]})
    with pytest.warns(FeatsieveWarning, match="'<0.5' in column 'dose'.* missing"):
        kept = InfoGain(n_features=1).fit_transform(X, AMOUNTS + NOISE > 2000)
    assert np.asarray(kept)[:, 0].tolist() == X["dose"].tolist()


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"the parcel came {n} days late" for n in range(300)], "'x' holds free text"),
        ([f"~{amount}" for amount in AMOUNTS], "'x' holds text such as '~"),
        ([f"{n}mg" for n in range(300)], "'x' holds text such as '0mg'"),
        ([f"{a} {'kg' if a > 2000 else 'lb'}" for a in AMOUNTS], "'x' holds text such as"),
        ([f"<{a}" if n % 4 == 0 else a for n, a in enumerate(AMOUNTS)], "'<.* in column 'x'"),
        ([f"0{1 + n % 9}/0{1 + n // 9 % 9}/2024" for n in range(300)], "two ways"),
        (["250.1", "250.10", "401.9"] * 100, "'x' holds numbers that look like codes"),
        ([str(10115 + 7 * (n % 50)) for n in range(300)], "'x' .* such as postcodes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_text_that_cannot_be_used_is_named(cells, message):
    X = pd.DataFrame({"x": cells, "amount": AMOUNTS})
    assert describe(X)["kind"][0] == "text"
    with pytest.warns(FeatsieveWarning, match=message):
        InfoGain(n_features=1).fit(X, AMOUNTS + NOISE > 2000)


@pytest.mark.parametrize(
    "cells",
    [
        [f"P{n:05}" for n in range(300)],
        [f"{n:05}" for n in range(300)],
        [f"Ann Lee{n}" for n in range(300)],
        ["0", "1", "2", "3+"] * 75,
        ["true", "false"] * 150,
    ],
    ids=lambda cells: cells[-1],
)
def test_labels_and_identifiers_stay_text_without_a_word(cells):
    columns, _ = first_column(cells)
    assert list(columns.labels(0)) == list(dict.fromkeys(cells))
    assert not columns.warnings


def test_a_declared_category_wins():
    cells = ["1.5", "2.5", "10"] * 5
    assert first_column(pd.Categorical(cells))[0].nominal[0]
    assert first_column(cells, categorical=["x"])[0].nominal[0]
    assert not first_column(cells)[0].nominal[0]


@pytest.mark.parametrize("last", ["<0.5", "0.5", "NA", "12"])
def test_partitions_are_typed_as_the_whole_is(last):
    X = pd.DataFrame({"x": [*map(str, range(3000)), last], "day": "01/02/2024"})
    X.loc[3000, "day"] = "25/02/2024"
    whole = read_columns(X)
    parts = [X[:2500], X[2500:3000], X[3000:]]
    first, second, third = (scan_text(read_columns(part, parsers={})) for part in parts)
    parsers, messages = (first + second + third).choose_parsers(list(X))
    assert (parsers, messages) == (whole.parsers, whole.warnings)
    values = [read_columns(part, parsers=parsers).floats([0, 1]) for part in parts]
    np.testing.assert_array_equal(np.vstack(values), whole.floats([0, 1]))


def test_a_dask_frame_is_typed_and_warned_of_as_in_memory():
    dd = pytest.importorskip("dask.dataframe")
    notes = [f"the parcel came {n} days late" for n in range(300)]
    X = pd.DataFrame({"note": notes, "dose": [*map(str, AMOUNTS[:-1]), "<0.5"]})
    y = AMOUNTS + NOISE > 2000
    with pytest.warns(FeatsieveWarning):
        local = InfoGain(n_features=1).fit(X, y)
        lazy = InfoGain(n_features=1).fit(dd.from_pandas(X, npartitions=3), y)
    assert lazy.selected_.tolist() == local.selected_.tolist() == [1]
    assert sorted(lazy.warnings_) == sorted(local.warnings_)


ZONED = {
    "pandas": lambda dates: pd.DataFrame({"t": dates}),
    "objects": lambda dates: pd.DataFrame({"t": dates}, dtype=object),
    "offsets": lambda dates: pd.DataFrame(
        {"t": [datetime.datetime.fromisoformat(str(date)) for date in dates]}, dtype=object
    ),
    "text": lambda dates: pd.DataFrame({"t": dates.astype(str)}),
    "arrow": lambda dates: pa.table({"t": dates}),
    "arrow dtype": lambda dates: pa.table({"t": dates}).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda dates: pl.from_pandas(pd.DataFrame({"t": dates})),
}


@pytest.mark.parametrize("zone", ["America/New_York", "Europe/Paris", "Asia/Kolkata"])
@pytest.mark.parametrize("form", ZONED)
def test_hour_weekday_and_month_are_those_of_the_columns_own_zone(form, zone):
    dates = pd.date_range("2023-01-01", periods=400, freq="23h", tz=zone)
    with warnings.catch_warnings(action="error"):
        columns = read_columns(ZONED[form](dates))
    parts = calendar_parts(columns.floats([0])[:, 0], columns.time_zones[0])
    assert parts["hour of day"].tolist() == dates.hour.tolist()
    assert parts["weekday"].tolist() == dates.day_of_week.tolist()
    assert parts["month"].tolist() == (dates.month - 1).tolist()
