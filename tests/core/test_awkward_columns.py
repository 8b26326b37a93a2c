"""Two values, distinct whole numbers, very many levels and unusual types."""

import datetime
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from core.samples import explained, picked, table_t
from scipy import sparse

from featsieve import InfoGain

pytestmark = pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")


@pytest.mark.parametrize("store", [np.int8, np.float64, lambda X: sparse.csr_array(X * 2.5)])
@pytest.mark.parametrize("repeats", [1, 5])
def test_two_values_need_no_cut(make, repeats, store):
    X, y = table_t(repeats)
    X = X.to_numpy(bool)
    as_numbers, as_flags = make().fit(store(X), y), make().fit(X, y)
    assert as_numbers.scores_ == pytest.approx(as_flags.scores_)
    # The first two columns tie exactly, so either may stand for the other.
    assert (as_numbers.selected_ // 2).tolist() == (as_flags.selected_ // 2).tolist()


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("noise", [0.01, 1])
@pytest.mark.parametrize("values", [np.arange(1950, 2025), np.arange(0, 400, 10)])
def test_years_and_doses_are_kept_and_named(values, noise, shuffled):
    rng = np.random.default_rng(0)
    values = rng.permutation(values) if shuffled else values
    X = pd.DataFrame({"other": rng.normal(size=len(values)), "step": values})
    fitted = InfoGain().fit(X, values / values.std() + noise * rng.normal(size=len(values)))
    assert picked(fitted) == ["step"]
    assert any("'step'" in text and "row counter" in text for text in fitted.warnings_)


def test_distinct_prices_are_a_measurement():
    rng = np.random.default_rng(0)
    price, code = rng.choice(np.arange(100_000, 200_000), (2, 3_000), replace=False)
    fitted = InfoGain().fit(
        pd.DataFrame({"price": price, "code": code}), price / 29_000 + rng.normal(size=3_000)
    )
    assert (picked(fitted), fitted.warnings_) == (["price"], [])
    assert explained(fitted)["code"] == "identifier"


def test_a_counter_that_is_related_to_the_classes_is_not_dropped_in_silence():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=300), "day": rng.permutation(300)})
    fitted = InfoGain().fit(X, X.x + X.day / 100 + rng.normal(size=300) > 1.5)
    assert explained(fitted)["day"] == "identifier"
    assert any("'day'" in text and "keep" in text for text in fitted.warnings_)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("levels", "rows"), [(200, 2_000), (3_000, 20_000)])
def test_new_rows_confirm_the_score_of_many_levels(levels, rows, classes):
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.full(classes, 3.0), levels)
    x = rng.integers(levels, size=2 * rows)
    y = (rng.random((2 * rows, 1)) > shares[x].cumsum(axis=1)).sum(axis=1)
    counts = np.full((levels, classes), 3.0)  # the true prior, so the best that can be learned
    np.add.at(counts, (x[:rows], y[:rows]), 1)
    on_new_rows = np.log2(classes * counts[x, y] / counts.sum(axis=1)[x])[rows:].mean()
    score = InfoGain(categorical="all").fit(x[:rows, None], y[:rows]).scores_[0]
    assert 0.4 * on_new_rows < score < 1.3 * on_new_rows


def test_nothing_is_sized_levels_by_classes():
    rng, rows = np.random.default_rng(0), 60_000
    y = rng.integers(1_000, size=rows)
    X = pd.DataFrame({"id": np.arange(rows), "pair": np.arange(rows) // 2, "x": y % 2}).astype(str)
    InfoGain().fit(X[:3_000], y[:3_000])  # so that compiling is not measured
    tracemalloc.start()
    fitted = InfoGain().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert picked(fitted) == ["x"]
    assert peak < rows * 1_000


STEPS = np.random.default_rng(0).integers(6, size=60).tolist()
FAR = [datetime.date(9994 + step, 12, 31) for step in STEPS]
ODD = {
    "a categorical header": lambda: pd.DataFrame({"x": STEPS}, columns=pd.CategoricalIndex(["x"])),
    "Int128": lambda: pl.DataFrame({"x": pl.Series([2**100 + s for s in STEPS], dtype=pl.Int128)}),
    "UInt128": lambda: pl.DataFrame(
        {"x": pl.Series([2**127 + s for s in STEPS], dtype=pl.UInt128)}
    ),
    "small Int128": lambda: pl.DataFrame({"x": pl.Series(STEPS, dtype=pl.Int128)}),
    "Time": lambda: pl.DataFrame({"x": [datetime.time(s) for s in STEPS]}),
    "nanoseconds of a day": lambda: pl.DataFrame({"x": pl.Series(STEPS).cast(pl.Time)}),
    "a null among the levels": lambda: pa.table(
        {"x": pa.DictionaryArray.from_arrays(STEPS, [None, *"abcde"])}
    ),
    "a level listed twice": lambda: pa.table(
        {"x": pa.DictionaryArray.from_arrays(STEPS, list("aabcdd"))}
    ),
    "9999 in pandas": lambda: pd.DataFrame({"x": FAR}),
    "9999 in polars": lambda: pl.DataFrame({"x": FAR}),
    "9999 in Arrow": lambda: pa.table({"x": FAR}),
    "9999 with a zone": lambda: pl.DataFrame({"x": FAR}).select(
        pl.col("x").cast(pl.Datetime).dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Tokyo")
    ),
}


@pytest.mark.parametrize("kind", ODD)
def test_unusual_types(kind):
    if kind == "UInt128" and not hasattr(pl, kind):
        pytest.skip("this polars has no UInt128")
    X = ODD[kind]()
    fitted = InfoGain().fit(X, np.array(STEPS) > 2)
    assert fitted.scores_[0] == pytest.approx(fitted.target_entropy_)
    assert fitted.feature_names_in_.tolist() == fitted.get_feature_names_out().tolist() == ["x"]
    assert fitted.transform(X).shape == (60, 1)
