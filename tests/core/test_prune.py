"""Prune against a naive reference, on every kind of table."""

import pickle

import numpy as np
import pandas as pd
import pytest
from naive import likeness as naive
from scipy import sparse
from sklearn.utils import estimator_checks

from featsieve import FeatsieveWarning, OptionError, Prune, load_selection, save_selection
from featsieve.table import describe, pruning


def random_table(seed, n_rows=120):
    """Numbers, labels and flags that are blurred readings of three factors, some with gaps."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(3, n_rows))
    forms = [
        pd.Series,
        lambda x: pd.Series(-np.exp(x)),
        lambda x: pd.Series(x.round()),
        lambda x: pd.Series(pd.cut(x, 4, labels=list("abcd"))),
        lambda x: pd.Series(x > 0, dtype="boolean"),
    ]
    columns = {}
    for j in range(11):
        blurred = factors[rng.integers(3)] + rng.choice([0, 0.1, 0.5]) * rng.normal(size=n_rows)
        column = forms[rng.integers(len(forms))](blurred)
        columns[f"c{j}"] = column.mask(rng.random(n_rows) < rng.choice([0, 0.05, 0.4]))
    return pd.DataFrame(columns)


def messy(n_rows=200):
    rng = np.random.default_rng(0)
    age = rng.integers(18, 90, n_rows)
    town = rng.integers(12, size=n_rows)
    sometimes = np.where(rng.random(n_rows) < 0.3, 1, np.nan)
    return pd.DataFrame(
        {
            "row": np.arange(n_rows),
            "name": [f"name {i}" for i in range(n_rows)],
            "months": np.where(rng.random(n_rows) < 0.1, np.nan, 12 * age),
            "band": pd.cut(age, 8, labels=list("abcdefgh")),
            "age": age,
            "born": pd.Timestamp("2020") - pd.to_timedelta(365 * age + town, unit="D"),
            "country": [f"country {i // 4}" for i in town],
            "town": [f"town {i}" for i in town],
            "site": "north",
            "blank": np.nan,
            "note": np.where(np.arange(n_rows) < 5, age, np.nan),
            "ticked": sometimes,
            "ticked again": sometimes,
        }
    )


MESSY_REASONS = {
    "row": ("identifier", None),
    "name": ("identifier", None),
    "months": ("copy", "age"),
    "band": ("near copy", "age"),
    "born": ("near copy", "age"),
    "country": ("copy", "town"),
    "site": ("constant", None),
    "blank": ("empty", None),
    "note": ("mostly empty", None),
    "ticked again": ("copy", "ticked"),
}


def reasons(fitted):
    dropped = fitted.explain().query("not kept")
    return {row.column: (row.reason, row.related_to) for row in dropped.itertuples()}


@pytest.mark.parametrize("seed", range(8))
def test_no_pair_is_above_the_limit_and_each_dropped_one_has_a_partner(seed, monkeypatch):
    frame = random_table(seed)
    likeness = naive.matrix(frame)
    gaps = frame.isna().sum().to_numpy()
    for limit, block in [(0.5, 3), (0.8, 100), (0.95, 4), (1, 100)]:
        monkeypatch.setattr(pruning, "BLOCK", block)
        fitted = Prune(limit).fit(frame)
        kept = fitted.selected_
        assert np.triu(likeness[np.ix_(kept, kept)], 1).max() <= min(limit, 1 - 1e-9)
        for row in fitted.explain().query("not kept").itertuples():
            partner = frame.columns.get_loc(row.related_to)
            assert partner in kept
            assert row.likeness == pytest.approx(likeness[row.Index, partner])
            assert row.likeness > limit - 1e-6
            assert gaps[partner] <= gaps[row.Index]


def test_a_messy_table():
    frame = messy()
    fitted = Prune().fit(frame)
    assert reasons(fitted) == MESSY_REASONS
    pd.testing.assert_frame_equal(fitted.transform(frame), frame[["age", "town", "ticked"]])
    pd.testing.assert_frame_equal(frame, messy())
    screened = describe(frame).query("screened != ''")
    assert all(MESSY_REASONS[row.column][0] == row.screened for row in screened.itertuples())


def test_a_key_is_dropped_and_the_attributes_that_it_determines_stay():
    rng = np.random.default_rng(0)
    customer = rng.integers(300, size=1_000)
    town = rng.integers(40, size=300)[customer]
    frame = pd.DataFrame(
        {
            "customer": [f"c{i}" for i in customer],
            "age": rng.integers(20, 80, 300)[customer],
            "sex": rng.choice(["m", "f"], 300)[customer],
            "income": rng.normal(size=300)[customer],
            "country": [f"country {i // 8}" for i in town],
            "town": [f"town {i}" for i in town],
        }
    )
    assert list(Prune().fit_transform(frame)) == ["age", "sex", "income", "town"]


def test_options():
    found = reasons(Prune(1, 1, keep=["months", "row"]).fit(messy()))
    assert found["age"] == ("copy", "months")
    assert not {"row", "note", "born", "band"} & set(found)
    codes = np.arange(120) % 6
    relabelled = np.c_[codes, np.array([3, 0, 5, 1, 4, 2])[codes]]
    assert len(Prune().fit(relabelled).selected_) == 2
    assert len(Prune(categorical="all").fit(relabelled).selected_) == 1


@pytest.mark.parametrize("library", ["polars", "pyarrow", "dask"])
def test_other_frames(library):
    module = pytest.importorskip({"dask": "dask.dataframe"}.get(library, library))
    if library == "dask":
        frame = module.from_pandas(messy(), npartitions=3)
    else:
        frame = module.from_pandas(messy()) if library == "polars" else module.table(messy())
    fitted = Prune().fit(frame)
    assert reasons(fitted) == MESSY_REASONS
    assert type(fitted.transform(frame)) is type(frame)


def test_a_dask_table_is_screened_on_all_rows_and_compared_on_a_sample(monkeypatch):
    dask_array = pytest.importorskip("dask.array")
    monkeypatch.setattr("featsieve.distributed.pruning.SAMPLED_CELLS", 1)
    X = np.random.default_rng(0).normal(size=(20_000, 4))
    X[:, 1] = -X[:, 0]
    X[1:, 2] = 0
    X[7, 0] = np.nan
    assert reasons(Prune().fit(dask_array.from_array(X, (6_000, 2)))) == {"x0": ("copy", "x1")}


@pytest.mark.parametrize("n_rows", [300, 20_000])
def test_sparse_input_gives_the_same(n_rows):
    rng = np.random.default_rng(0)
    X = rng.integers(-2, 9, (n_rows, 12)) * (rng.random((n_rows, 12)) < 0.05) * 1.0
    X[:, 3] = 2 * X[:, 7]
    X[::50, 3] = np.nan
    X[:, 4:7] = 0, 5, np.nan
    X[:, 8:10] = 0
    X[[3, 30], 8:10] = 1
    expected = {
        "x3": ("copy", "x7"),
        "x4": ("constant", None),
        "x5": ("constant", None),
        "x6": ("empty", None),
        "x9": ("copy", "x8"),
    }
    assert reasons(Prune().fit(X)) == expected
    fitted = Prune().fit(sparse.coo_array(X))
    assert reasons(fitted) == expected
    assert sparse.issparse(fitted.transform(sparse.coo_array(X)))


def test_a_year_or_everything_is_never_dropped_in_silence():
    with pytest.warns(FeatsieveWarning, match="never repeat: 'year'"):
        Prune().fit(pd.DataFrame({"year": np.arange(1950, 2025), "x": np.arange(75) % 2}))
    with pytest.warns(FeatsieveWarning, match="none is kept"):
        assert not len(Prune().fit(np.ones((5, 2))).selected_)


def test_it_is_saved_and_pickled_without_its_rows(tmp_path):
    frame = messy(2_000)
    fitted = Prune(0.9).fit(frame)
    save_selection(fitted, tmp_path / "pruned.json")
    saved = load_selection(tmp_path / "pruned.json")
    pd.testing.assert_frame_equal(saved.transform(frame.iloc[:, ::-1]), fitted.transform(frame))
    assert reasons(saved)["months"] == ("copy", "age")
    assert len(pickle.dumps(fitted)) < 5_000


@pytest.mark.parametrize(
    "options",
    [
        {"max_correlation": 95},
        {"max_correlation": "0.9"},
        {"max_correlation": np.nan},
        {"max_missing": -1},
        {"keep": ["agee"]},
        {"categorical": "some"},
        {"n_jobs": 0},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        Prune(**options).fit(messy())


@pytest.mark.filterwarnings("ignore::featsieve.FeatsieveWarning")
@estimator_checks.parametrize_with_checks([Prune()])
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_set_output_transform_polars",
    ],
)
def test_feature_names_and_set_output(check):
    getattr(estimator_checks, check)("Prune", Prune())
