"""Every way to hold a table gives the same answer, and is left as it was."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from core.samples import LIBRARIES, assert_same_fit, mixed, numbers, picked, whole_weights
from scipy import sparse

from featsieve import FCBF, CCAFusion, InputError, MDLDiscretizer, Sieve
from featsieve.table import Dataset, frames, reading


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def untidy(X):
    """Sparse with duplicate entries, stored zeros and indices out of order."""
    width = X.shape[1]
    indices = np.tile(np.arange(width)[::-1], 2 * len(X))
    data = np.tile(X[:, ::-1] / 2, 2).ravel()
    return sparse.csr_array((data, indices, np.arange(len(X) + 1) * 2 * width), X.shape)


def named(X):
    return pd.DataFrame(X).add_prefix("c")


def partly_sparse(X):
    return named(X).astype({"c1": pd.SparseDtype(float, 0), "c4": pd.SparseDtype(float, 0)})


CONTAINERS = {
    "array": np.array,
    "fortran": np.asfortranarray,
    "strided": lambda X: X[::-1].repeat(2, axis=1)[::-1, ::2],
    "read-only": read_only,
    "big-endian": lambda X: X.astype(">f8"),
    "float32": lambda X: X.astype(np.float32),
    "objects": lambda X: np.where(np.isnan(X), None, X),
    "masked": lambda X: np.ma.masked_array(np.nan_to_num(X), np.isnan(X)),
    "matrix": lambda X: sparse.csr_matrix(X).todense(),
    "lists": lambda X: X.tolist(),
    "tuples": lambda X: tuple(map(tuple, X.tolist())),
    **{f"{f}_array": getattr(sparse, f"{f}_array") for f in ["csr", "csc", "coo", "lil", "dok"]},
    **{f"{f}_matrix": getattr(sparse, f"{f}_matrix") for f in ["csr", "csc", "bsr"]},
    "untidy sparse": untidy,
    "pandas": named,
    "pandas, odd index": lambda X: named(X).set_axis(["same"] * len(X)),
    "pandas, nullable": lambda X: named(X).convert_dtypes(),
    "pandas, sparse": lambda X: named(X).astype(pd.SparseDtype(float, 0)),
    "pandas, partly sparse": partly_sparse,
    "polars": lambda X: pl.from_pandas(named(X)),
    "arrow": lambda X: pa.table(named(X)),
    "arrow, chunks": lambda X: pa.concat_tables([pa.table(named(X[:9])), pa.table(named(X[9:]))]),
}


def sample():
    X, y = numbers(0, 80, 6, gaps=0.1)
    return np.where(abs(X - 1) < 0.5, 0, (X * 64).round() / 64 - 1), y


def snapshot(X):
    if isinstance(X, pd.DataFrame):  # its pickle holds caches too
        return X.to_csv(), str(X.dtypes)
    return X.to_pandas().to_csv() if hasattr(X, "to_pandas") else pickle.dumps(X)


def dense(X):
    if isinstance(X, pd.DataFrame):
        return X.to_numpy(float, na_value=np.nan)
    return np.asarray(X.toarray() if sparse.issparse(X) else X, float)


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container(container):
    X, y = sample()
    held = CONTAINERS[container](X)
    before, found = snapshot(held), FCBF().fit(held, y)
    assert_same_fit(found, FCBF().fit(X, y))
    np.testing.assert_array_equal(dense(found.transform(held)), X[:, found.get_support()])
    assert sparse.issparse(found.transform(held)) == sparse.issparse(held)
    assert snapshot(held) == before


@pytest.mark.parametrize("container", ["fortran", "read-only", "untidy sparse", "pandas, sparse"])
def test_every_selector(make, container):
    X, y = sample()
    held = CONTAINERS[container](X)
    assert_same_fit(make().fit(held, y), make().fit(X, y))


@pytest.mark.parametrize("container", ["array", "fortran", "csc_array", "pandas"])
def test_the_callers_data_is_never_modified(make, container):
    X, y = sample()
    X[0, 0] = np.inf
    data = CONTAINERS[container](X), y, whole_weights(0, len(y)) / 7
    before = snapshot(data)
    make().fit(*data).transform(data[0])
    assert snapshot(data) == before


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("kind", [MDLDiscretizer, CCAFusion])
def test_nor_by_the_transformers(kind, container):
    X, y = sample()
    held = CONTAINERS[container](X)
    before = snapshot(held)
    assert kind().fit_transform(held, y).shape[0] == len(X)
    assert snapshot(held) == before


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_mixed_frame_of_each_library(make, library):
    frame, y = mixed()
    X = LIBRARIES[library](frame)
    found = make().fit(X, y)
    assert_same_fit(found, make().fit(frame, y))
    assert found.transform(X).equals(LIBRARIES[library](frame.loc[:, found.get_support()]))


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_tall_frame_is_read_by_column_to_the_same_effect(library, monkeypatch):
    frame, y = mixed()
    expected = FCBF().fit(frame, y)
    monkeypatch.setattr(frames, "VIEW_ROWS", 10)
    monkeypatch.setattr(reading, "_MIN_ROWS_FOR_THREADS", 10)
    assert_same_fit(FCBF().fit(LIBRARIES[library](frame), y), expected)


@pytest.mark.parametrize(
    "form",
    [np.array, lambda rows: rows.tolist(), lambda rows: tuple(map(tuple, rows))],
    ids=["objects", "lists", "tuples"],
)
def test_mixed_rows_keep_their_types(form):
    frame, y = mixed()
    for part in (frame, frame[["id", "count", "single", "noise"]]):
        assert_same_fit(FCBF().fit(form(part.to_numpy(object)), y), FCBF().fit(part, y))


@pytest.mark.parametrize("dtype", ["U", "S", "T", "datetime64[D]", "timedelta64[s]"])
def test_arrays_of_text_and_times(dtype):
    if dtype == "T":
        pytest.importorskip("numpy", minversion="2")
    X, y = numbers(0)
    X = X.round().astype(int)
    expected = FCBF(categorical="all" if dtype == "S" else "auto").fit(X, y)  # bytes are no text
    assert_same_fit(FCBF().fit(X.astype(dtype), y), expected)
    assert_same_fit(*(FCBF(categorical="all").fit(own, y) for own in (X.astype(dtype), X)))


@pytest.mark.parametrize(
    "labels",
    [
        [10, 20, 30, 40, 50, 60],
        ["a", 1, 2.5, "d", ("e", 1), "f"],
        pd.MultiIndex.from_product([["a", "b"], ["x", "y", "z"]]),
        pd.date_range("2024-01-01", periods=6),
        pd.CategoricalIndex(list("abcdef")),
        ["", " ", "^a.*$", "*", "中", "a\nb"],
    ],
    ids=["integers", "mixed", "two rows", "dates", "categories", "odd text"],
)
def test_column_labels(labels):
    X, y = sample()
    frame = pd.DataFrame(X, columns=labels)
    found = FCBF().fit(frame, y)
    assert picked(found) == [labels[j] for j in FCBF().fit(X, y).selected_]
    assert found.transform(frame).equals(frame.loc[:, found.get_support()])
    assert MDLDiscretizer().fit_transform(frame, y).columns.equals(frame.columns)


@pytest.mark.parametrize("label", [("a", "y"), pd.Timestamp("2024-01-01")])
def test_keep_takes_any_label(label):
    X, y = sample()
    frame = pd.DataFrame(X, columns=[*"abcde", label])
    assert FCBF(keep=[label]).fit(frame, y).selected_[0] == 5


@pytest.mark.parametrize("library", ["polars", "arrow"])
def test_names_that_look_like_patterns(library):
    X, y = sample()
    frame = pd.DataFrame(X, columns=["a", "", "^a.*$", "*", "中", "a\nb"])
    held = pa.table(frame) if library == "arrow" else pl.DataFrame(frame.to_dict("list"))
    out = FCBF(2, keep=["^a.*$", "*"]).fit_transform(held, y)
    np.testing.assert_array_equal(dense(out), X[:, 2:4])


@pytest.mark.parametrize("library", LIBRARIES)
def test_transform_passes_unseen_levels_through(make, library):
    frame, y = mixed()
    found = make(keep=["text"]).fit(LIBRARIES[library](frame), y)
    out = found.transform(LIBRARIES[library](frame[:3].assign(text="unseen")))
    assert np.asarray(out["text"]).tolist() == ["unseen"] * 3


@pytest.mark.parametrize("library", LIBRARIES)
def test_transform_names_an_absent_column(make, library):
    frame, y = mixed()
    found = make(keep=["grade"]).fit(LIBRARIES[library](frame), y)
    with pytest.raises(InputError, match="grade"):
        found.transform(LIBRARIES[library](frame.drop(columns="grade")))


def test_transform_does_not_mistake_one_numbered_column_for_another():
    X, y = sample()
    frame = pd.DataFrame(X, columns=[10, 20, 30, 40, 50, 60])
    with pytest.raises(InputError):
        FCBF().fit(frame, y).transform(frame.iloc[:, ::-1])


def test_a_dataset_is_coded_once_for_many_selectors(make):
    X, y = mixed()
    shared = Dataset(X, y)
    Sieve(missing="ignore").fit(shared)
    assert_same_fit(make().fit(shared), make().fit(X, y))
    assert len(shared.coded) == 1


def test_a_sparse_matrix_is_never_made_dense(make):
    rng = np.random.default_rng(0)
    y = np.arange(1000) % 2
    rare = sparse.random_array((1000, 40_000), density=4e-6, random_state=rng)
    X = sparse.hstack([sparse.csr_array(y[:, None] * rng.random((1000, 1))), rare], "csr")
    make().fit(X[:100, :100], y[:100])  # so that compiling is not measured
    tracemalloc.start()
    found = make(n_features=3).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.scores_.argmax() == 0
    assert peak < X.shape[0] * X.shape[1]  # less than a byte a cell
