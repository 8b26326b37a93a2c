"""Read an array, a sparse matrix or a frame of any library into `Columns`."""

from typing import Any

import numpy as np
import pandas as pd

from featsieve import threads
from featsieve.errors import InputError, Option, OptionError
from featsieve.table import values as typed
from featsieve.table.columns import (
    BOOLEAN,
    CATEGORY,
    NUMBER,
    Block,
    Columns,
    column_positions,
)
from featsieve.table.frames import Groups, arrow_groups, pandas_groups

THREADED_ROWS = 4_000  # Arrow numbers text without the GIL, which pays where columns are long


def is_sparse(X: Any) -> bool:
    return hasattr(type(X), "tocsc")  # without importing SciPy


def is_dask(X: Any) -> bool:
    return hasattr(type(X), "__dask_graph__")


def as_frame(X: Any) -> Any:
    """X as a narwhals frame, if it is a frame of a library other than pandas."""
    if isinstance(X, np.ndarray | pd.DataFrame | list) or is_sparse(X):
        return None
    import narwhals as nw

    if type(X).__name__ == "RecordBatch":
        import pyarrow as pa

        X = pa.Table.from_batches([X])
    try:
        frame = nw.from_native(X, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"There are duplicate column names. {error}") from None
    return frame if isinstance(frame, nw.DataFrame | nw.LazyFrame) else None


def as_matrix(X: Any) -> Any:
    """X, which is no frame, as a two-dimensional array or sparse matrix."""
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float if X.dtype.kind in "biuf" else object), np.nan)
    elif not is_sparse(X):
        try:
            array = np.asarray(X)
        except ValueError as error:
            raise InputError("The rows of X differ in length.") from error
        # NumPy would turn the numbers of mixed lists into text.
        X = (
            np.array(X, object)
            if array.dtype.kind == "U" and isinstance(X, list | tuple)
            else array
        )
    if X.dtype.names or (not X.ndim and isinstance(X.item(), dict)):
        raise InputError("X has named fields but is no frame. Pass pandas.DataFrame(X).")
    if X.ndim != 2:
        raise InputError(
            f"X must be a table of rows and columns, but its shape is {X.shape}. Reshape your "
            "data with X.reshape(-1, 1) if it is a single column."
        )
    return X


def read_columns(
    X: Any, categorical: Any = "auto", origins: dict[int, int] | None = None, names: Any = None
) -> Columns:
    """Type the columns of X, by dtype group and with as few copies as possible."""
    groups, (n_rows, count), header = _unwrap(X)
    if names is not None and len(header := pd.Index(names)) != count:
        raise InputError(f"X has {count} columns, but there are {len(header)} names.")
    if not n_rows:
        raise InputError("The table has no rows (0 samples).")
    if not count:
        raise InputError(
            f"The table has 0 feature(s) (shape={n_rows, count}) while a minimum of 1 is required."
        )
    if header is not None and not header.is_unique:
        raise InputError(
            f"There are duplicate column names, such as {header[header.duplicated()][0]!r}. "
            "Give each column its own name."
        )
    forced = _forced_nominal(categorical, header, count)
    columns = Columns(n_rows, header, np.where(forced, CATEGORY, NUMBER))
    integers, stored, long = [], [], []
    for positions, group in groups:
        if group.dtype.kind == "c":
            raise InputError(f"Complex data not supported: see {columns.names[positions[0]]!r}.")
        if group.dtype.kind in "iu":
            integers.append(positions)
        if is_sparse(group):
            stored.append((positions, group))
        elif not isinstance(group, pd.Series):
            _add_matrix(columns, positions, group, origins)
        elif n_rows < THREADED_ROWS:
            _add_column(columns, positions[0], group, origins)
        else:
            long.append((positions[0], group))
    threads.run(lambda job: _add_column(columns, *job, origins), long)
    columns.integers = np.concatenate([columns.integers, *integers])
    if stored:
        _make_sparse(columns, stored)
    return columns


def _unwrap(X: Any) -> tuple[Groups, tuple[int, int], Any]:
    """The groups of columns, which are made when asked for; the shape; and the column labels."""
    if isinstance(X, pd.DataFrame):
        listed = isinstance(X.columns, pd.CategoricalIndex)
        return pandas_groups(X), X.shape, pd.Index(X.columns.tolist()) if listed else X.columns
    is_lazy = is_dask(X) and hasattr(X, "columns")
    frame = None if is_lazy else as_frame(X)
    if is_lazy or (frame is not None and not hasattr(frame, "to_arrow")):
        raise InputError("X is a lazy frame. Collect it first, or use map_partitions.")
    if frame is not None:
        names = X.schema.names if frame.implementation.is_pyarrow() else frame.columns  # quicker
        return arrow_groups(frame), frame.shape, pd.Index(names, dtype=object)
    X = as_matrix(X)
    if is_sparse(X) or X.dtype.kind in "biufc":
        return iter([(np.arange(X.shape[1]), X)]), X.shape, None
    return pandas_groups(pd.DataFrame(X)), X.shape, None


def _forced_nominal(categorical: Any, header: Any, count: int) -> np.ndarray:
    if isinstance(categorical, str):
        if categorical not in ("auto", "all"):
            raise OptionError(
                Option("categorical"),
                f" must be 'auto', 'all' or a list of columns, not {categorical!r}.",
            )
        return np.full(count, categorical == "all")
    forced = np.zeros(count, bool)
    forced[column_positions(categorical, header, count, "categorical")] = True
    return forced


def _add_column(
    columns: Columns, position: int, column: pd.Series, origins: dict[int, int] | None
) -> None:
    kind = typed.kind_of(column)
    if kind >= BOOLEAN or columns.kinds[position] == CATEGORY:
        columns.kinds[position] = kind if kind >= BOOLEAN else CATEGORY
        columns.blocks.append(typed.level_block(position, column))
        return
    origin = None if origins is None else origins.get(position, 0)
    numbers, origin = typed.as_numbers(column, kind, origin)
    columns.kinds[position] = kind
    columns.blocks.append(Block(np.array([position]), numbers[:, None]))
    if origin:
        columns.origins[position] = origin


def _add_matrix(
    columns: Columns, positions: np.ndarray, matrix: np.ndarray, origins: dict[int, int] | None
) -> None:
    if matrix.dtype == np.bool_:
        columns.kinds[positions] = BOOLEAN
    nominal = columns.kinds[positions] != NUMBER
    if nominal.any():
        columns.blocks += typed.level_blocks(positions[nominal], _take(matrix, nominal))
    if nominal.all():
        return
    positions, matrix = positions[~nominal], _take(matrix, ~nominal)
    if origins or (origins is None and typed.exceeds_floats(matrix)):
        for position, column in zip(positions, matrix.T, strict=True):
            _add_column(columns, position, pd.Series(column), origins)
    else:
        columns.blocks.append(Block(positions, matrix))


def _take(matrix: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return matrix if mask.all() else matrix[:, mask]


def _make_sparse(columns: Columns, stored: list[tuple[np.ndarray, Any]]) -> None:
    """Join the stored groups, and any dense columns beside them, into one CSC matrix."""
    from scipy import sparse

    stored += [(block.positions, block.floats(slice(None))) for block in columns.blocks]
    pieces = [sparse.csc_array(group, dtype=np.float64, copy=True) for _, group in stored]
    matrix = pieces[0]
    if len(pieces) > 1:
        order = np.argsort(np.concatenate([positions for positions, _ in stored]))
        matrix = sparse.hstack(pieces, format="csc")[:, order]
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    for positions, group in stored:
        if group.dtype == np.bool_:
            columns.kinds[positions] = BOOLEAN
    columns.sparse_labels = {j: block.labels for block in columns.blocks for j in block.positions}
    columns.sparse, columns.blocks = matrix, []
